package fit

import (
	"fmt"
	"math/rand/v2"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/clustertest"
)

func randomSelector(r *rand.Rand) *v1.NodeSelector {
	operators := []v1.NodeSelectorOperator{v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn, v1.NodeSelectorOpExists, v1.NodeSelectorOpDoesNotExist, v1.NodeSelectorOpGt, v1.NodeSelectorOpLt}
	selector := &v1.NodeSelector{NodeSelectorTerms: make([]v1.NodeSelectorTerm, r.IntN(3))}
	for i := range selector.NodeSelectorTerms {
		term := &selector.NodeSelectorTerms[i]
		for range r.IntN(3) {
			operator := r.IntN(len(operators))
			requirement := v1.NodeSelectorRequirement{Key: []string{"few", "many", "absent"}[r.IntN(3)], Operator: operators[operator]}
			for range []int{3, 3, 0, 0, 1, 1}[operator] {
				requirement.Values = append(requirement.Values, fmt.Sprint(r.IntN(6)))
			}
			term.MatchExpressions = append(term.MatchExpressions, requirement)
		}
		if r.IntN(4) == 0 {
			term.MatchFields = []v1.NodeSelectorRequirement{{Key: "metadata.name", Operator: operators[r.IntN(2)], Values: []string{fmt.Sprintf("node-%03d", r.IntN(9))}}}
		}
	}
	return selector
}

func TestSelectorsMatchAsTheSchedulersLibraryDoes(t *testing.T) {
	r, w := rand.New(rand.NewPCG(1, 2)), &clustertest.World{}
	var nodes []*v1.Node
	for i := range 2 * manyDomains {
		node := w.Node(fmt.Sprintf("node-%03d", i), "1", "few", []string{"1", "2", "3", "text", ""}[r.IntN(5)], "many", fmt.Sprint(i))
		delete(node.Labels, []string{"few", "many", "", "", ""}[r.IntN(5)])
		nodes = append(nodes, node)
	}
	c := NewCluster(cluster.NewIndex(w.Snapshot()), clustertest.Now)
	for range 500 {
		selector := randomSelector(r)
		got, library := c.selected([]*v1.NodeSelector{selector}), nodeaffinity.NewLazyErrorNodeSelector(selector)
		for id, node := range nodes {
			if want, err := library.Match(node); err != nil || got.Has(id) != want {
				t.Fatalf("%v on %v: got %t, want %t (%v)", selector, node.Labels, got.Has(id), want, err)
			}
		}
	}
}

func TestLackingFindsEveryNodeThatIsShort(t *testing.T) {
	r, w := rand.New(rand.NewPCG(3, 4)), &clustertest.World{}
	free := make([]int64, 300)
	for i := range free {
		free[i] = r.Int64N(200)
		w.Node(fmt.Sprintf("node-%03d", i), fmt.Sprintf("%dm", free[i]))
	}
	c := NewCluster(cluster.NewIndex(w.Snapshot()), clustertest.Now)
	b := c.emptyBoard()
	b.free = []*freeRoom{c.view(false, false, 0).room(v1.ResourceCPU)}
	for amount := range int64(202) {
		b.need = cluster.Resources{{Name: v1.ResourceCPU, Value: amount}}
		lacking := b.lacking(0)
		for id := range free {
			if lacking.Has(id) != (free[id] < amount) {
				t.Fatalf("a node with %dm free lacks %dm: %t", free[id], amount, lacking.Has(id))
			}
		}
	}
}
