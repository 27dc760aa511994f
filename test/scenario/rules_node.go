package scenario

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// These rules decide which nodes may take the next pod, and how much room they have.

// Room is what is left of a node's scarce resource, in pods like the workload's live ones.
type Room struct {
	// Free is held by no pod, Evictable by one of low priority, and Leaving by one that is being deleted.
	Free, Evictable, Leaving float64
}

func (r Room) String() string {
	text := fmt.Sprint(r.Free)
	if r.Evictable > 0 {
		text += fmt.Sprintf("+%v(evictable)", r.Evictable)
	}
	if r.Leaving > 0 {
		text += fmt.Sprintf("+%v(leaving)", r.Leaving)
	}
	return text
}

func fillNodes(c *Case) {
	const nearly = 0.999 // One millicore short, or thereabouts.
	sizes := oneOf(c, []float64{0, 0, 0.5, nearly}, []float64{0, 0, 0, 0.5, nearly, 1}, []float64{0, 0.5, 1, 1.5, 2}, []float64{1, 1, 2, 2.5, 3})
	evictable, leaving := c.chance(20), c.chance(10)
	if c.tangled {
		sizes, evictable = []float64{0, 0, 0.5, 1, 1, 2}, c.chance(30)
	}
	c.SlowExit = leaving && c.chance(50)
	rooms := make([]Room, len(c.Nodes))
	for i := range rooms {
		rooms[i].Free = oneOf(c, sizes...)
		if evictable {
			rooms[i].Evictable = oneOf(c, 0, 0.5, 1, 2)
		}
		if leaving {
			rooms[i].Leaving = oneOf(c, 0, 0.5, 1)
		}
	}
	c.note("room in %s for %v", c.scarce, rooms)
	if c.SlowExit {
		c.note("slow exit")
	}
	c.Fill(rooms...)
}

// Fill adds a later step that fills each node in turn until the given room is left.
func (c *Case) Fill(rooms ...Room) {
	c.Then(func(w *World) {
		each := step(c.scarce)
		if pods := w.Pods(c.Workload); len(pods) > 0 {
			each = c.share(pods[0])
		}
		for i, room := range rooms {
			c.fill(w, c.Nodes[i], room, float64(each))
		}
	})
}

// share is how much of the scarce resource a pod takes.
func (c *Case) share(pod *corev1.Pod) int64 {
	if c.scarce == corev1.ResourcePods {
		return 1
	}
	return amount(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), c.scarce)
}

func (c *Case) fill(w *World, node *corev1.Node, room Room, each float64) {
	taken := int64(room.Free * each)
	for _, pod := range w.podsOn(node.Name) {
		taken += c.share(pod)
	}
	holder := func(name string, size int64) *corev1.Pod {
		pod := c.Neighbour(name, node, nil)
		if c.scarce != corev1.ResourcePods {
			pod.Spec.Containers[0] = Container("app", listOf(c.scarce, size))
			// The API takes huge pages only beside cpu or memory.
			if c.scarce == hugePages {
				setRequest(&pod.Spec.Containers[0], corev1.ResourceCPU, Quantity(corev1.ResourceCPU, 1))
			}
		}
		taken += c.share(pod)
		return pod
	}
	if room.Evictable > 0 {
		pod := holder("batch", int64(room.Evictable*each))
		pod.Spec.PriorityClassName = LowPriority
		w.Create(pod)
	}
	if room.Leaving > 0 {
		pod := holder("leaving", int64(room.Leaving*each))
		pod.Annotations = map[string]string{controlplane.HoldDeletion: "true"}
		pod.Spec.TerminationGracePeriodSeconds = new(int64(3600))
		w.Create(pod)
		w.Delete(pod)
	}
	if c.scarce == corev1.ResourcePods {
		Edit(w, node, func(node *corev1.Node) { node.Status.Allocatable[c.scarce] = Quantity(c.scarce, taken) }, "status")
	} else if rest := amount(node.Status.Allocatable, c.scarce) - taken; rest > 0 {
		pod := holder("filler", rest)
		pod.Spec.PriorityClassName = HighPriority
		w.Create(pod)
	}
}

func waitingStranger(c *Case) {
	c.note("a stranger of the same size asks for a node")
	c.AddStranger()
}

// AddStranger adds a later step that creates an unbound neighbour as big as the workload's app container.
func (c *Case) AddStranger() {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.Neighbours(), Name: "stranger"}}
	pod.Spec.NodeSelector = map[string]string{CaseLabel: c.Name}
	pod.Spec.Containers = []corev1.Container{*c.pod().Containers[0].DeepCopy()}
	pod.Spec.Containers[0].Ports = nil
	c.Then(func(w *World) {
		w.sentinel.pass() // The scheduler has to know of the pods that filled the nodes.
		w.Create(pod)
	})
}

func cordons(c *Case) {
	nodes, names := c.someNodes()
	c.note("%s cordoned later", names)
	c.Cordon(nodes...)
}

// Cordon adds a later step that cordons nodes.
func (c *Case) Cordon(nodes ...*corev1.Node) {
	c.editLater(nodes, func(node *corev1.Node) { node.Spec.Unschedulable = true })
}

func (c *Case) editLater(nodes []*corev1.Node, change func(*corev1.Node)) {
	c.Then(func(w *World) {
		for _, node := range nodes {
			Edit(w, node, change)
		}
	})
}

func taints(c *Case) {
	nodes, names := c.someNodes()
	taint := corev1.Taint{Key: "dedicated", Value: "db", Effect: oneOf(c,
		corev1.TaintEffectNoSchedule, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}
	if c.chance(20) {
		taint = corev1.Taint{Key: oneOf(c, corev1.TaintNodeDiskPressure, corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable), Effect: corev1.TaintEffectNoSchedule}
	}
	tolerated := ""
	if c.chance(35) {
		toleration := oneOf(c,
			corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists},
			corev1.Toleration{Key: taint.Key, Value: "db", Effect: corev1.TaintEffectNoSchedule},
			corev1.Toleration{Key: taint.Key, Value: "cache"},
			corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
		c.pod().Tolerations = append(c.pod().Tolerations, toleration)
		tolerated = fmt.Sprintf(", toleration %s/%s/%s", toleration.Operator, toleration.Value, toleration.Effect)
	}
	add := func(node *corev1.Node) { node.Spec.Taints = append(node.Spec.Taints, taint) }
	if len(nodes) == len(c.Nodes) || c.chance(70) {
		c.note("%s tainted later %s%s", names, taint.ToString(), tolerated)
		c.editLater(nodes, add)
		return
	}
	// Only a taint that was there first can be NoExecute: a later one would evict the pods.
	taint.Effect = oneOf(c, taint.Effect, corev1.TaintEffectNoExecute)
	c.note("%s tainted %s%s", names, taint.ToString(), tolerated)
	for _, node := range nodes {
		add(node)
	}
}

func nodeWithoutZone(c *Case) {
	node := oneOf(c, c.Nodes...)
	c.note("%s has no zone", node.Name)
	delete(node.Labels, corev1.LabelTopologyZone)
	delete(node.Labels, c.privateKey(corev1.LabelTopologyZone))
}

const diskLabel = "scenario.test/disk"

func nodeAffinity(c *Case) {
	for _, node := range c.Nodes {
		node.Labels[diskLabel] = "ssd"
	}
	requirement := oneOf(c,
		corev1.NodeSelectorRequirement{Key: diskLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{"ssd", "nvme"}},
		corev1.NodeSelectorRequirement{Key: diskLabel, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"hdd"}})
	selector := nodeSelector(requirement)
	if c.chance(30) {
		c.note("or zone 0")
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, c.zoneSelector(0).NodeSelectorTerms...)
	}
	affinity(c.pod()).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}
	nodes, names := c.someNodes()
	c.note("node affinity %s, which %s stop matching later", requirement.Operator, names)
	c.editLater(nodes, func(node *corev1.Node) { node.Labels[diskLabel] = "hdd" })
}

func nodeSelector(requirement corev1.NodeSelectorRequirement) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}}}
}

func (c *Case) zoneSelector(zone int) *corev1.NodeSelector {
	return nodeSelector(corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{c.Zone(zone)}})
}

func hostPort(c *Case) {
	c.atMost(len(c.Nodes))
	pod, port := c.pod(), corev1.ContainerPort{ContainerPort: 8080}
	if pod.HostNetwork = c.chance(40); !pod.HostNetwork {
		port.HostPort, port.HostIP = 8080, oneOf(c, "", "", "127.0.0.2")
	}
	pod.Containers[0].Ports = []corev1.ContainerPort{port}
	c.note("host port (hostNetwork %v, IP %q)", pod.HostNetwork, port.HostIP)
	if c.chance(60) {
		return
	}
	theirs := corev1.ContainerPort{ContainerPort: 80, HostPort: 8080, Protocol: oneOf(c, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP), HostIP: oneOf(c, "", "127.0.0.3")}
	nodes, names := c.someNodes()
	c.note("%s port on %q taken later where free on %s", theirs.Protocol, theirs.HostIP, names)
	// No kubelet admits two pods with one port, and the scheduler forgets the port when either of them goes.
	clashes := theirs.Protocol == corev1.ProtocolTCP && (theirs.HostIP == "" || port.HostIP == "")
	c.Then(func(w *World) {
		for _, node := range nodes {
			if !clashes || !slices.ContainsFunc(w.Pods(c.Workload), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name }) {
				pod := c.Neighbour("ingress", node, nil)
				pod.Spec.Containers[0].Ports = []corev1.ContainerPort{theirs}
				w.Create(pod)
			}
		}
	})
}

// atMost lowers the replicas to what a rule lets run, and often to exactly that, where rollouts hang.
func (c *Case) atMost(places int) {
	if w := c.Workload; w.Replicas > int32(places) || c.chance(30) {
		w.Replicas = int32(max(1, places-oneOf(c, 0, 0, 1)))
	}
}

func (c *Case) neighboursLater(name string, nodes []*corev1.Node, shape func(*corev1.Pod)) {
	class := oneOf(c, HighPriority, HighPriority, StandardPriority, LowPriority)
	c.note("%s pods of priority %s", name, class)
	c.Then(func(w *World) {
		for _, node := range nodes {
			pod := c.Neighbour(name, node, nil)
			pod.Spec.PriorityClassName = class
			shape(pod)
			w.Create(pod)
		}
	})
}
