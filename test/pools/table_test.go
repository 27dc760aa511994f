package pools

import (
	"fmt"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// A situation starts from one node of 8 CPUs, and on it one replica of 5 CPUs that must surge to roll.
type situation struct {
	name    string
	scaler  scaler
	room    int
	steps   []step
	pool    string // its state
	verdict string // state/reason
	nodes   int    // that it takes
}

type step func(*managed)

const (
	needsCPU   = "needs_node/insufficient_cpu"
	blockedCPU = "blocked/insufficient_cpu"
)

var situations = []situation{
	{"no autoscaler", nothing, 0, nil, "fixed", blockedCPU, 0},
	{"a group with room", groups, 3, nil, "can_grow", needsCPU, 1},
	{"a group at its maximum", groups, 0, nil, "at_limit", blockedCPU, 0},
	{"a declared pool", declared, 2, nil, "can_grow", needsCPU, 1},
	{"40 of 100 CPUs", karpenter, 7, []step{using(40)}, "can_grow", needsCPU, 1},
	{"96 of 100 CPUs", karpenter, 0, []step{using(96)}, "can_grow", blockedCPU, 0},
	{"100 of 100 CPUs", karpenter, 0, []step{using(100)}, "at_limit", blockedCPU, 0},
	{"a NodePool with no nodes yet", karpenter, 0, []step{using(0), noNodes}, "can_grow", "needs_node/no_matching_node", 1},

	{"one a host, in a group", groups, 1, []step{asks("1"), apart}, "can_grow", "needs_node/pod_anti_affinity", 1},
	{"one a host, in a NodePool", karpenter, 1, []step{asks("1"), apart}, "can_grow", "needs_node/pod_anti_affinity", 1},
	{"a host port", declared, 1, []step{asks("1"), hostPort}, "can_grow", "needs_node/host_port", 1},
	{"a volume in the zone", groups, 1, []step{volumeOn(zoneLabel)}, "can_grow", needsCPU, 1},
	{"the only node is cordoned", groups, 1, []step{cordoned}, "can_grow", "needs_node/cordon", 1},
	{"grown too big for the group", groups, 2, []step{growsTo("9")}, "can_grow", blockedCPU, 0},
	{"grown, and Karpenter has bigger", karpenter, 2, []step{growsTo("9")}, "can_grow", needsCPU, 1},
	{"DaemonSets leave just enough", groups, 1, []step{agent("1"), growsTo("7")}, "can_grow", needsCPU, 1},
	{"DaemonSets leave too little", groups, 1, []step{agent("1"), growsTo("7001m")}, "can_grow", blockedCPU, 0},
	{"an old pod waits too", groups, 2, []step{twoReplicas, growsTo("6")}, "can_grow", needsCPU, 2},
	{"an old pod waits for the last node", groups, 1, []step{twoReplicas, growsTo("6")}, "can_grow", blockedCPU, 0},

	{"a quota", groups, 2, []step{quota}, "can_grow", "blocked/quota", 0},
	{"a volume on one node", karpenter, 2, []step{volumeOn(corev1.LabelHostname)}, "can_grow", blockedCPU, 0},
	{"a DaemonSet's surge", declared, 2, []step{surgingDaemonSet}, "can_grow", blockedCPU, 0},
}

func using(cpus int64) step { return func(m *managed) { m.used, m.limit = cpus, 100 } }

func twoReplicas(m *managed) { m.Workload.Replicas = 2 }

func noNodes(m *managed) { m.Nodes = nil }

func asks(cpu string) step {
	return func(m *managed) {
		m.Workload.Template.Spec.Containers[0] = scenario.Container("app", controlplane.Resources("cpu", cpu))
	}
}

func growsTo(cpu string) step {
	return func(m *managed) {
		m.Underway = &scenario.Underway{Started: 1, Change: func(*scenario.Workload) { asks(cpu)(m) }}
	}
}

func apart(m *managed) {
	scenario.Repel(&m.Workload.Template.Spec, corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: m.Workload.Selector()})
}

func hostPort(m *managed) {
	m.Workload.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
}

func volumeOn(key string) step {
	return func(m *managed) {
		here := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{m.Nodes[0].Labels[key]}}
		m.Mount("data", corev1.ReadWriteMany).Spec.NodeAffinity = &corev1.VolumeNodeAffinity{
			Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{here}}}},
		}
	}
}

func cordoned(m *managed) { m.Cordon(m.Nodes...) }

func agent(cpu string) step {
	return func(m *managed) {
		agent := m.NewWorkload("agent")
		agent.Kind, agent.Template.Spec.PriorityClassName = scenario.DaemonSet, scenario.HighPriority
		agent.Template.Spec.Containers[0] = scenario.Container("agent", controlplane.Resources("cpu", cpu))
		m.Objects = append(m.Objects, agent.Object())
	}
}

func quota(m *managed) {
	m.Objects = append(m.Objects, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.Name, Name: "one-pod"}, Spec: corev1.ResourceQuotaSpec{Hard: controlplane.Resources("pods", "1")},
	})
}

func surgingDaemonSet(m *managed) {
	m.Workload.Kind, m.Workload.Surge, m.Workload.Unavailable = scenario.DaemonSet, "1", "0"
}

// newCase has one node of 8 CPUs, all of them allocatable.
func newCase(name string, by scaler, room int, steps ...step) *managed {
	c := scenario.New(name, 0)
	for _, node := range c.Nodes {
		node.Status.Allocatable = controlplane.Resources("cpu", "8", "memory", "32Gi", "pods", "110")
		node.Status.Capacity = node.Status.Allocatable
	}
	m := manage(c, by, room)
	for _, step := range slices.Concat([]step{asks("5")}, steps) {
		step(m)
	}
	return m
}

func TestSituations(t *testing.T) {
	t.Parallel()
	var cases []*managed
	for i, c := range situations {
		cases = append(cases, newCase(fmt.Sprint("case-", i), c.scaler, c.room, c.steps...))
	}
	s := start(t, cases)
	exporter := s.Serve(t, s.flags...)
	metrics := exporter.Scrape(t)
	promised := make([][]promise, len(cases))
	for i, c := range situations {
		if state, reason := s.verdictOf(metrics, cases[i]); state+"/"+reason != c.verdict {
			t.Errorf("%s: got %s/%s, want %s", c.name, state, reason, c.verdict)
		}
		if err := metrics.Expect(1, "headroom_pool_state", "pool", cases[i].Name, "state", c.pool); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		if err := metrics.Expect(1, "headroom_rollout_blocking_pool", "namespace", cases[i].Name, "workload", "web", "pool", cases[i].Name); err != nil && c.verdict == blockedCPU {
			t.Errorf("%s: %v", c.name, err)
		}
		if c.nodes > 0 {
			promised[i] = s.promisesFor(cases[i])
		}
	}

	// Once the autoscaler falls silent, what a node would cure is unknown, and the rest is as it was.
	writeStatus(t, s.World, cases, time.Now().Add(-time.Hour))
	for name, state := range map[string]string{
		"a group with room": "unknown", "a group at its maximum": "unknown", "a quota": "blocked", "grown too big for the group": "blocked",
		"40 of 100 CPUs": "needs_node", "a declared pool": "needs_node",
	} {
		m := cases[slices.IndexFunc(situations, func(c situation) bool { return c.name == name })]
		exporter.WaitFor(t, 1, "headroom_pool_state", "pool", cases[1].Name, "state", "unknown")
		exporter.WaitFor(t, 1, "headroom_rollout_state", "namespace", m.Name, "workload", "web", "state", state)
	}
	exporter.Kill()

	s.Roll()
	for i, c := range situations {
		if s.Finished(cases[i].Workload) {
			t.Errorf("%s: it finished with no new node", c.name)
		}
		if c.nodes == 0 {
			s.growFully(cases[i])
		} else if added := s.keep(cases[i], promised[i]); added != c.nodes {
			t.Errorf("%s: %d nodes were promised, want %d", c.name, added, c.nodes)
		}
	}
	s.Settle()
	for i, c := range situations {
		if outcome := s.Outcome(cases[i].Case); outcome.Finished != (c.nodes > 0) {
			t.Errorf("%s: with the new nodes it %v", c.name, outcome)
		}
	}
}

const maxReplicas = 10

func withHPA(m *managed) {
	m.Objects = append(m.Objects, &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.Name, Name: "web"},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			MaxReplicas: maxReplicas, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		},
	})
}

// TestUnplaceableReplicas scales each target to its HPA's maximum, in a pool that has grown all it can.
func TestUnplaceableReplicas(t *testing.T) {
	t.Parallel()
	cases := []*managed{
		newCase("fixed", nothing, 0, asks("3"), withHPA),
		newCase("group", groups, 2, asks("3"), withHPA),
		newCase("daemons", groups, 2, asks("3"), agent("2500m"), withHPA),
		newCase("limited", karpenter, 1, asks("3"), withHPA),
		newCase("declared", declared, 4, asks("3"), withHPA),
	}
	s := start(t, cases)
	metrics := s.Serve(t, s.flags...).Scrape(t)
	for _, m := range cases {
		s.growFully(m)
	}
	s.Settle()
	s.Play(func(c *scenario.Case) {
		controlplane.Must(t, s.Patch(c.Workload.Object(), fmt.Sprintf(`{"spec":{"replicas":%d}}`, maxReplicas)))
	})
	for _, m := range cases {
		if err := metrics.Expect(float64(s.Outcome(m.Case).Unschedulable), "headroom_hpa_unplaceable_replicas", "namespace", m.Name); err != nil {
			t.Errorf("%s: %v", m.Name, err)
		}
	}
}
