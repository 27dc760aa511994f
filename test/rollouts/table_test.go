package rollouts

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// A situation is a well-known way for a rollout to end. Kubernetes must bear
// out its state, and the product must give that state and reason.
type situation struct {
	name     string
	kind     scenario.Kind
	replicas int32
	zones    []int
	steps    []step
	state    rollout.State
	reason   fit.Reason
	// ready is how many pods still serve once it hangs.
	ready int
}

type step func(*scenario.Case)

const (
	deployment, statefulSet, daemonSet = scenario.Deployment, scenario.StatefulSet, scenario.DaemonSet
	ok, degraded, blocked              = rollout.OK, rollout.Degraded, rollout.Blocked
	cpu                                = fit.InsufficientCPU
)

var one, two, three = []int{0}, []int{0, 1}, []int{0, 1, 2}

var situations = []situation{
	{"full, 4 replicas", deployment, 4, one, []step{free(0)}, degraded, cpu, 0},
	{"full, 4 replicas, one unready", deployment, 4, one, []step{free(0), unready(0)}, degraded, cpu, 0},
	{"full, 3 replicas", deployment, 3, one, []step{free(0)}, blocked, cpu, 3},
	{"full, 1 replica", deployment, 1, one, []step{free(0)}, blocked, cpu, 1},
	{"full, 3 replicas, one unready", deployment, 3, one, []step{free(0), unready(0)}, blocked, cpu, 2},
	{"full, 4 replicas, another pod waiting", deployment, 4, one, []step{free(0), (*scenario.Case).AddStranger}, rollout.AtRisk, cpu, 3},
	{"one free slot", deployment, 3, one, []step{free(1)}, ok, "", 0},
	{"a pod of lower priority", deployment, 3, one, []step{evictable}, rollout.Preempts, cpu, 0},
	{"full, both bounds round to 0", deployment, 3, one, []step{free(0), bounds("0", "10%")}, degraded, cpu, 0},
	{"full, Recreate", deployment, 3, one, []step{free(0), recreate}, ok, "", 0},
	{"room for 3 of 4", deployment, 4, one, []step{roomFor(3)}, blocked, cpu, 3},
	{"room for 7 of 8", deployment, 8, one, []step{roomFor(7)}, blocked, cpu, 7},
	{"all nodes cordoned", deployment, 4, two, []step{cordonAll}, blocked, fit.Cordon, 3},
	{"request doubled, one node big enough", deployment, 4, []int{0, 0, 0, 0, 0}, []step{doubledWithOneBigNode}, blocked, cpu, 3},

	{"one a node, 3 of 3", deployment, 3, three, []step{apart(false)}, blocked, fit.PodAntiAffinity, 3},
	{"one a node, 4 of 4", deployment, 4, []int{0, 1, 2, 0}, []step{apart(false)}, degraded, fit.PodAntiAffinity, 0},
	{"one a node for each revision", deployment, 3, three, []step{apart(true)}, ok, "", 0},
	{"host network, 2 of 2", deployment, 2, two, []step{hostNetwork}, blocked, fit.HostPort, 2},
	{"ReadWriteOncePod", deployment, 1, two, []step{exclusiveDisk}, blocked, fit.Volume, 1},

	{"spread, room everywhere", deployment, 3, three, []step{spread(nil)}, ok, "", 0},
	{"spread, one zone full", deployment, 3, three, []step{spread(nil), free(3, 3, 0)}, ok, "", 0},
	{"spread for each revision, one zone full", deployment, 3, three, []step{spread(perRevision), free(3, 3, 0)}, blocked, "", 3},
	{"spread 2/1, the second full", deployment, 3, two, []step{spread(nil), secondZoneTakesOne}, blocked, "", 3},
	{"spread 1/1/0, the third tainted", deployment, 2, three, []step{spread(nil), taintLast}, blocked, fit.TopologySpread, 2},
	{"spread, too few domains", deployment, 2, two, []step{spread(threeDomains)}, blocked, fit.TopologySpread, 2},

	{"quota full, 3 replicas", deployment, 3, one, []step{podQuota(0)}, blocked, fit.Quota, 3},
	{"quota full, 4 replicas", deployment, 4, one, []step{podQuota(0)}, degraded, fit.Quota, 0},
	{"quota of 3, 4 running", deployment, 4, one, []step{podQuota(-1)}, blocked, fit.Quota, 3},

	{"StatefulSet, full", statefulSet, 3, one, []step{free(0)}, ok, "", 0},
	{"StatefulSet, one unready", statefulSet, 3, one, []step{unready(0)}, blocked, rollout.UnreadyPod, 2},
	{"StatefulSet, one Pending", statefulSet, 3, one, []step{roomFor(2)}, blocked, "", 2},
	{"DaemonSet, full", daemonSet, 0, three, []step{free(0, 0, 0)}, ok, "", 0},
	{"DaemonSet, cordoned", daemonSet, 0, three, []step{cordonAll}, ok, "", 0},
	{"DaemonSet, one node too small", daemonSet, 0, three, []step{roomFor(0)}, blocked, cpu, 2},
	{"DaemonSet with surge, full", daemonSet, 0, three, []step{bounds("1", "0"), free(0, 0, 0)}, blocked, cpu, 3},
	{"DaemonSet with surge, host port", daemonSet, 0, three, []step{bounds("1", "0"), hostNetwork}, blocked, fit.HostPort, 3},
}

func TestKnownSituations(t *testing.T) {
	var cases []*scenario.Case
	for i, s := range situations {
		c := scenario.New(fmt.Sprint("known-", i), s.zones...)
		c.Traits, c.Workload.Kind, c.Workload.Replicas = []string{s.name}, s.kind, s.replicas
		for _, step := range s.steps {
			step(c)
		}
		cases = append(cases, c)
	}
	w := scenario.Start(t, cases)
	p := predict(t, w)
	w.Roll()
	for i, c := range cases {
		s, v, outcome := situations[i], p.verdicts[c.Name], w.Outcome(c)
		if s.name == "one a node for each revision" && !w.AtLeast(t, "1.31") {
			// Older servers drop matchLabelKeys from affinity terms.
			s.state, s.reason, s.ready = blocked, fit.PodAntiAffinity, 3
		}
		if contradicts(outcome, s.state) || !outcome.Finished && outcome.Ready != s.ready {
			t.Errorf("%s: Kubernetes should show %s with %d ready, but it %v", s.name, s.state, s.ready, outcome)
		}
		// Where two rules stop the pod equally, either may be named.
		if v.State != s.state || v.Reason != s.reason && (s.reason != "" || s.state == ok) {
			w.Disagree(c, p.dump, "", "predicted %s, want %s/%s", describe(v), s.state, s.reason)
		}
	}
}

// free leaves each node in turn room for so many more pods.
func free(pods ...float64) step {
	rooms := make([]scenario.Room, len(pods))
	for i := range pods {
		rooms[i].Free = pods[i]
	}
	return func(c *scenario.Case) { c.Fill(rooms...) }
}

func evictable(c *scenario.Case) { c.Fill(scenario.Room{Evictable: 1}) }

func resize(node *corev1.Node, pods int64) {
	node.Status.Allocatable[corev1.ResourceCPU] = scenario.Quantity(corev1.ResourceCPU, 500*pods+100)
}

// roomFor makes the first node only big enough for so many pods.
func roomFor(pods int64) step { return func(c *scenario.Case) { resize(c.Nodes[0], pods) } }

func secondZoneTakesOne(c *scenario.Case) { resize(c.Nodes[1], 1) }

func doubledWithOneBigNode(c *scenario.Case) {
	big := c.Nodes[4]
	c.Nodes = c.Nodes[:4]
	for _, node := range c.Nodes {
		resize(node, 1)
	}
	resize(big, 2)
	c.Then(func(w *scenario.World) { w.Create(big) })
	c.Underway = &scenario.Underway{Change: func(w *scenario.Workload) { w.Resize(corev1.ResourceCPU, 2) }}
}

func unready(index int) step {
	return func(c *scenario.Case) { c.Then(func(w *scenario.World) { w.MakeUnready(w.Pods(c.Workload)[index]) }) }
}

func bounds(surge, unavailable string) step {
	return func(c *scenario.Case) { c.Workload.Surge, c.Workload.Unavailable = surge, unavailable }
}

func recreate(c *scenario.Case)      { c.Workload.Recreate = true }
func cordonAll(c *scenario.Case)     { c.Cordon(c.Nodes...) }
func exclusiveDisk(c *scenario.Case) { c.Mount("data", corev1.ReadWriteOncePod) }

func taintLast(c *scenario.Case) {
	c.Nodes[len(c.Nodes)-1].Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
}

func hostNetwork(c *scenario.Case) {
	pod := &c.Workload.Template.Spec
	pod.HostNetwork, pod.Containers[0].Ports = true, []corev1.ContainerPort{{ContainerPort: 8080}}
}

func apart(perRevision bool) step {
	return func(c *scenario.Case) {
		term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: c.Workload.Selector()}
		if perRevision {
			term.MatchLabelKeys = []string{c.Workload.HashLabel()}
		}
		scenario.Repel(&c.Workload.Template.Spec, term)
	}
}

func spread(option func(*corev1.TopologySpreadConstraint)) step {
	return func(c *scenario.Case) {
		constraint := corev1.TopologySpreadConstraint{
			TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: c.Workload.Selector(),
		}
		if option != nil {
			option(&constraint)
		}
		c.Workload.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{constraint}
	}
}

func perRevision(c *corev1.TopologySpreadConstraint) {
	c.MatchLabelKeys = []string{"pod-template-hash"}
}
func threeDomains(c *corev1.TopologySpreadConstraint) { c.MinDomains = new(int32(3)) }

func podQuota(spare float64) step {
	return func(c *scenario.Case) {
		c.Then(func(w *scenario.World) { w.Create(c.Quota(w, corev1.ResourcePods, spare, corev1.ResourceQuotaSpec{})) })
	}
}
