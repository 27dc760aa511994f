package pools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// stage is a World whose autoscalers have spoken.
type stage struct {
	*scenario.World
	t     *testing.T
	flags []string
}

func start(t *testing.T, cases []*managed) *stage {
	s := &stage{t: t}
	var plain []*scenario.Case
	for _, m := range cases {
		if plain = append(plain, m.Case); m.scaler == declared {
			s.flags = append(s.flags, "--pool.elastic="+m.Name)
		}
	}
	s.World = scenario.Start(t, plain)
	writeStatus(t, s.World, cases, time.Now())
	writeNodePools(t, s.World, cases)
	return s
}

// verdictOf returns the state and the reason of a case's rollout.
func (s *stage) verdictOf(metrics controlplane.Metrics, m *managed) (state, reason string) {
	found := metrics.Select("headroom_rollout_state", "namespace", m.Name, "workload", m.Workload.Name)
	if len(found) != 1 {
		s.t.Fatalf("%d states for %v", len(found), m)
	}
	return found[0].Labels["state"], found[0].Labels["reason"]
}

// promise is some of the nodes that explain says the autoscaler would add.
type promise struct {
	Pool        string
	Count       int
	Labels      map[string]string
	Taints      []corev1.Taint
	Allocatable corev1.ResourceList
}

func (p promise) String() string {
	return fmt.Sprintf("%d of %v CPUs in %s", p.Count, p.Allocatable.Cpu(), p.Labels[zoneLabel])
}

// promisesFor returns the nodes that explain lists for a case, and checks that its pool has room for them.
func (s *stage) promisesFor(m *managed) []promise {
	args := []string{"explain", strings.ToLower(string(m.Workload.Kind)) + "/" + m.Workload.Name, "-n", m.Name, "-o", "json", "--kubeconfig", s.Kubeconfig}
	var explained struct{ Rollout struct{ NewNodes []promise } }
	controlplane.Must(s.t, json.Unmarshal([]byte(controlplane.MustRun(s.t, "", controlplane.Product(s.t), append(args, s.flags...)...)), &explained))
	byZone, millicores := map[string]int{}, int64(0)
	for _, p := range explained.Rollout.NewNodes {
		zone := p.Labels[zoneLabel]
		byZone[zone] += p.Count
		millicores += int64(p.Count) * p.Allocatable.Cpu().MilliValue()
		if p.Pool != m.Name || m.scaler == groups && byZone[zone] > m.room || len(m.Nodes) > 0 && m.zones()[zone] == 0 {
			s.t.Errorf("%v cannot add %+v", m, p)
		}
	}
	if m.scaler == karpenter {
		if used, limit := m.cpus(); millicores > (limit-used)*1000 {
			s.t.Errorf("%v is promised %dm with %d of %d CPUs in use", m, millicores, used, limit)
		}
	}
	return explained.Rollout.NewNodes
}

// keep adds promised nodes, and counts them.
func (s *stage) keep(m *managed, promises []promise) (added int) {
	for _, p := range promises {
		for range p.Count {
			added++
			s.addNode(m, added, p)
		}
	}
	return added
}

func (s *stage) addNode(m *managed, number int, like promise) {
	node := controlplane.Node(fmt.Sprint(m.Name, "-added", number), like.Labels, like.Allocatable)
	node.Spec.Taints = like.Taints
	node.Labels[corev1.LabelHostname], node.Labels[m.Name+".scenario.test/hostname"] = node.Name, node.Name
	s.AddNode(s.t, node)
}

// growFully adds copies of the case's nodes until its pool is full, without asking the product.
// A declared pool has no end, so it gets room nodes for each zone.
func (s *stage) growFully(m *managed) {
	byZone, added := map[string]int{}, 0
	for i := range len(m.Nodes) * m.room {
		node, err := s.Client.CoreV1().Nodes().Get(s.t.Context(), m.Nodes[i%len(m.Nodes)].Name, metav1.GetOptions{})
		controlplane.Must(s.t, err)
		zone := node.Labels[zoneLabel]
		if byZone[zone] == m.room || m.scaler == karpenter && added == m.room {
			continue
		}
		like := promise{Labels: node.Labels, Allocatable: node.Status.Allocatable}
		if m.scaler == karpenter { // its nodes have what the NodePool says, and nothing else
			like.Labels = map[string]string{scenario.CaseLabel: m.Name, zoneLabel: zone}
		} else {
			like.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
		}
		byZone[zone]++
		added++
		s.addNode(m, added, like)
	}
}
