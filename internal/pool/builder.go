package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// builder makes up nodes to suit a pod, as Karpenter does for one NodePool.
type builder struct {
	set      *Set
	nodePool *cluster.NodePool
	required constraints
	left     cluster.Resources // under each limit
	anyLabel bool              // a pod may ask for labels that the NodePool does not define

	machines  []machine         // those that it runs now
	inherited map[string]string // the labels on all its nodes, traits aside
	disk      int64             // its nodes' ephemeral storage; 0 if not known

	plans map[string][][]*candidate // by placement
}

func (s *Set) newBuilder(nodePool *cluster.NodePool, nodeIDs []int) *builder {
	requirements := append(slices.Clip(nodePool.Requirements), oneOf(nodePoolLabel, nodePool.Name))
	for key, value := range nodePool.Labels.All() {
		requirements = append(requirements, oneOf(key, value))
	}
	if nodePool.ClassGroup == "eks.amazonaws.com" { // EKS Auto Mode
		requirements = append(requirements, oneOf("eks.amazonaws.com/compute-type", "auto"))
	}
	b := &builder{set: s, nodePool: nodePool, required: constraints{}.with(requirements...), plans: map[string][][]*candidate{}}
	if len(nodeIDs) == 0 {
		return b
	}
	b.inherited = s.commonLabels(nodeIDs)
	maps.DeleteFunc(b.inherited, func(key, _ string) bool { return traitOf(canonical(key)) != "" })
	for _, samples := range partition(s.samplesOf(nodeIDs), func(n *cluster.Node) string {
		return fmt.Sprint(n.Labels.Get(v1.LabelInstanceTypeStable), n.Labels.Get(v1.LabelArchStable), n.Allocatable.Get(v1.ResourceCPU), n.Allocatable.Get(v1.ResourceMemory)/gibibyte)
	}) {
		b.machines = append(b.machines, machineOf(samples[0]))
		b.disk = max(b.disk, samples[0].Allocatable.Get(v1.ResourceEphemeralStorage))
	}
	return b
}

// candidate is a machine that suits both the NodePool and one way of satisfying a pod's selectors.
type candidate struct {
	machine
	most   int // how many the limits allow
	layout *layout
	nodes  []*cluster.Node // made on first use
}

// offer picks, for each way of satisfying the pod's selectors, one size of node. Sizes draw on the same
// limits, so only with one size is the count exact.
func (b *builder) offer(q *question) Offer {
	if !q.tolerates(b.nodePool.Taints) {
		return Offer{}
	}
	plan, ok := b.plans[q.placement()]
	if !ok {
		plan = b.plan(q)
		b.plans[q.placement()] = plan
	}
	for _, sure := range []bool{true, false} {
		offer := Offer{Max: Unlimited, Sure: sure}
		for _, candidates := range plan {
			if c := b.choose(candidates, q, sure); c != nil && len(offer.Nodes) < mostAlternatives {
				offer.Nodes, offer.Max = append(offer.Nodes, c.nodes...), min(offer.Max, c.most)
			}
		}
		if offer.Nodes != nil {
			return offer
		}
	}
	return Offer{}
}

// choose returns the first candidate that holds nearly as many of the pods, within the limits, as any does.
func (b *builder) choose(candidates []*candidate, q *question, sure bool) *candidate {
	const plenty = 1000 // pods; beyond it the limits do not matter
	onePerNode := slices.Contains(q.TopologyKeys, v1.LabelHostname)
	total := func(c *candidate, perNode int64) int64 {
		if onePerNode {
			perNode = min(perNode, 1)
		}
		return min(plenty, perNode*int64(c.most))
	}
	var best *candidate
	var toBeat int64
	for _, c := range candidates {
		if c.sure != sure || total(c, q.podsIn(c.allocatable, nil)) <= toBeat {
			continue
		}
		if c.nodes == nil {
			c.nodes = b.nodesOf(c)
		}
		if pods := total(c, q.podsOn(c.nodes[0])); pods > toBeat {
			if best, toBeat = c, pods+pods/10; toBeat >= plenty {
				break
			}
		}
	}
	return best
}

// plan lists the candidates for each way of satisfying a pod's selectors that has any: the machines that
// have been seen first, and otherwise the smallest.
func (b *builder) plan(q *question) [][]*candidate {
	var plan [][]*candidate
	for _, asked := range q.alternatives() {
		l := b.layOut(asked, q.TopologyKeys)
		if l == nil {
			continue
		}
		var candidates []*candidate
		for i, m := range slices.Concat(b.machines, catalogue(l.traits, b.set.survey().types)) {
			suits, surely := l.suits(&m, i < len(b.machines))
			if !suits {
				continue
			}
			m = m.equipped(q.Requests, b.disk)
			m.sure = m.sure && surely && l.sure
			if most := b.mostOf(&m); most > 0 {
				candidates = append(candidates, &candidate{machine: m, most: most, layout: l})
			}
		}
		slices.SortStableFunc(candidates, func(x, y *candidate) int {
			return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.capacity.Get(v1.ResourceCPU), y.capacity.Get(v1.ResourceCPU)))
		})
		if candidates != nil {
			plan = append(plan, candidates)
		}
	}
	return plan
}

func (c *candidate) rank() int {
	if c.seen != nil {
		return 0
	}
	return 1
}

// mostOf counts the machines that fit under the limits. Karpenter launches none while any limit is exceeded.
func (b *builder) mostOf(m *machine) int {
	most := int64(Unlimited)
	for _, left := range b.left {
		each := m.capacity.Get(left.Name)
		if left.Name == cluster.NodeCount {
			each = 1
		}
		if left.Value < 0 {
			return 0
		}
		if each > 0 {
			most = min(most, left.Value/each)
		}
	}
	return int(most)
}

// inventedKey tells made-up nodes apart, so that equal ones share a pointer and the caller's work on it.
type inventedKey struct {
	nodePool *cluster.NodePool
	labels   cluster.Labels
	size     string
}

func (b *builder) nodesOf(c *candidate) []*cluster.Node {
	var nodes []*cluster.Node
	size := fmt.Sprint(c.allocatable, c.capacity)
	for _, labels := range c.layout.labelsOf(&c.machine) {
		key := inventedKey{b.nodePool, labels, size}
		if b.set.invented[key] == nil {
			b.set.invented[key] = &cluster.Node{Labels: labels, Taints: b.nodePool.Taints, Allocatable: c.allocatable, Capacity: c.capacity}
		}
		nodes = append(nodes, b.set.invented[key])
	}
	return nodes
}

// survey is what the cluster's nodes show of its cloud.
type survey struct {
	zones, regions []string
	types          map[string]*cluster.Node // a node of each instance type
}

func (s *Set) takeSurvey() *survey {
	zones, regions := map[string]bool{}, map[string]bool{}
	types := map[string]*cluster.Node{}
	for id, node := range s.x.Nodes {
		f := &s.facts[id]
		zones[f.zone], regions[f.region] = true, true
		if f.instanceType != "" && node.TakesPods() && types[f.instanceType] == nil {
			types[f.instanceType] = node
		}
	}
	delete(zones, "")
	delete(regions, "")
	return &survey{slices.Sorted(maps.Keys(zones)), slices.Sorted(maps.Keys(regions)), types}
}
