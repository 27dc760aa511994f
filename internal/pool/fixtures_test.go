package pool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

var now = time.Date(2027, 1, 2, 8, 0, 0, 0, time.UTC)

const (
	zone = v1.LabelTopologyZone
	gke  = "cloud.google.com/gke-nodepool"
	eks  = "eks.amazonaws.com/nodegroup"
	karp = "karpenter.sh/nodepool"
	uuid = "5ec7b2a1-0d3f-4c1e-9a77-3b1f6c2d8e90"
)

// world is a cluster under construction. Its objects pass through the real conversion.
type world struct {
	cluster.Snapshot
	opts pool.Options
}

func (w *world) add(source cluster.Source, object runtime.Object) *world {
	kind := cluster.KindOf(source)
	kind.Add(&w.Snapshot, kind.Convert(object))
	return w
}

// pairs reads "a=b,c=d".
func pairs(text string) map[string]string {
	set := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			set[key] = value
		}
	}
	return set
}

func list(text string) v1.ResourceList {
	resources := v1.ResourceList{}
	for name, value := range pairs(text) {
		resources[v1.ResourceName(name)] = resource.MustParse(value)
	}
	return resources
}

// node adds a Ready node of 8 CPUs and 32 GiB.
func (w *world) node(name, labelled string, edits ...func(*v1.Node)) *world {
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(pairs(labelled), labels.Set{v1.LabelHostname: name})},
		Status:     v1.NodeStatus{Capacity: list("cpu=8,memory=32Gi,pods=110"), Allocatable: list("cpu=7900m,memory=30Gi,pods=110")},
	}
	for _, edit := range edits {
		edit(node)
	}
	return w.add(cluster.Nodes, node)
}

func tainted(keys ...string) func(*v1.Node) {
	return func(n *v1.Node) {
		for _, key := range keys {
			n.Spec.Taints = append(n.Spec.Taints, v1.Taint{Key: key, Effect: v1.TaintEffectNoSchedule})
		}
	}
}

func provider(id string) func(*v1.Node) { return func(n *v1.Node) { n.Spec.ProviderID = id } }

func (w *world) statusText(text string) *world {
	meta := metav1.ObjectMeta{Namespace: "kube-system", Name: "cluster-autoscaler-status"}
	return w.add(cluster.ClusterAutoscaler, &v1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"status": text}})
}

const statusHead = "time: 2027-01-02 07:59:52.417702311 +0000 UTC\nautoscalerStatus: Running\n"

func (w *world) status(groups ...string) *world {
	return w.statusText(statusHead + "nodeGroups:\n" + strings.Join(groups, ""))
}

// group is a settled node group, as the autoscaler writes one.
func group(name string, target, most int) string {
	return fmt.Sprintf(`- health:
    cloudProviderTarget: %[2]d
    lastProbeTime: null
    maxSize: %[3]d
    minSize: 0
    nodeCounts:
      longUnregistered: 0
      registered: {notStarted: 0, ready: %[2]d, total: %[2]d, unready: {resourceUnready: 0, total: 0}}
      unregistered: 0
    status: Healthy
  name: %[1]s
  scaleDown: {lastProbeTime: "2027-01-01T00:00:00Z", status: NoCandidates}
  scaleUp: {backoffInfo: {}, status: NoActivity}
`, name, target, most)
}

func mig(zone, name string) string {
	return "https://www.googleapis.com/compute/v1/projects/p/zones/" + zone + "/instanceGroups/" + name + "-grp"
}

// nodePool adds a NodePool from the YAML of its spec and status.
func (w *world) nodePool(name, body string) *world {
	object := cluster.KindOf(cluster.NodePools).New()
	if err := yaml.Unmarshal([]byte("apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: "+name+"}\n"+body), object); err != nil {
		panic(err)
	}
	return w.add(cluster.NodePools, object)
}

func (w *world) source(source cluster.Source, state cluster.SourceState) *world {
	w.Sources = map[cluster.Source]cluster.SourceState{source: state}
	return w
}

func (w *world) with(opts pool.Options) *world {
	w.opts = opts
	return w
}

func (w *world) group() *pool.Set { return pool.Group(cluster.NewIndex(&w.Snapshot), w.opts, now) }

// need is a pod with some requests and a nodeSelector.
func need(requests, selector string) pool.Need {
	n := pool.Need{Requests: cluster.ResourcesOf(list(requests + ",pods=1"))}
	for key, value := range pairs(selector) {
		n.Selectors = append(n.Selectors, selecting(v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}}))
	}
	return n
}

func selecting(requirements ...v1.NodeSelectorRequirement) *v1.NodeSelector {
	return &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: requirements}}}
}

// states spells every pool as "name=state".
func states(s *pool.Set) string {
	var all []string
	for _, p := range s.Pools() {
		all = append(all, p.Name+"="+string(p.State))
	}
	return strings.Join(all, " ")
}

// offered spells each offer as "pool+max@zones", with "?" if it is not sure.
func offered(offers []pool.Offer) string {
	var all []string
	for _, o := range offers {
		text := fmt.Sprintf("%s+%d", o.Pool.Name, o.Max)
		if o.Max == pool.Unlimited {
			text = o.Pool.Name + "+many"
		}
		var zones []string
		for _, n := range o.Nodes {
			zones = append(zones, n.Labels.Get(zone))
		}
		slices.Sort(zones)
		if joined := strings.Join(slices.Compact(zones), "|"); joined != "" {
			text += "@" + joined
		}
		if !o.Sure {
			text += "?"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

type stateCase struct {
	world          *world
	states, offers string // the offers are for a small pod that selects nothing
}

func checkStates(t *testing.T, cases map[string]stateCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := c.world.group()
			expect(t, "states", states(s), c.states)
			expect(t, "offers", offered(s.Offers(need("cpu=1", ""))), c.offers)
		})
	}
}
