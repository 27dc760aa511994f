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

	options    map[string][]*option    // by placement
	candidates map[string][]*candidate // by the traits and special resources that a pod asks for
}

func (s *Set) newBuilder(nodePool *cluster.NodePool, nodeIDs []int) *builder {
	requirements := append(slices.Clip(nodePool.Requirements), oneOf(nodePoolLabel, nodePool.Name))
	for key, value := range nodePool.Labels.All() {
		requirements = append(requirements, oneOf(key, value))
	}
	if nodePool.ClassGroup == "eks.amazonaws.com" { // EKS Auto Mode
		requirements = append(requirements, oneOf("eks.amazonaws.com/compute-type", "auto"))
	}
	b := &builder{
		set: s, nodePool: nodePool, required: constraints{}.with(requirements...),
		options: map[string][]*option{}, candidates: map[string][]*candidate{},
	}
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

// candidate is a machine that the NodePool, its limits and a pod all allow.
type candidate struct {
	machine
	most int // how many the limits allow
}

// option is one way of satisfying a pod's selectors that the NodePool can serve.
type option struct {
	*layout
	candidates []*candidate
	nodes      map[*candidate][]*cluster.Node // made on first use
}

// offer picks one size of node for each option. Sizes draw on the same limits, so only with one size
// is the count exact.
func (b *builder) offer(q *question) Offer {
	if !cluster.Tolerates(q.Tolerations, b.nodePool.Taints...) {
		return Offer{}
	}
	options, ok := b.options[q.placement()]
	if !ok {
		options = b.optionsFor(q)
		b.options[q.placement()] = options
	}
	for _, sure := range []bool{true, false} {
		offer := Offer{Max: Unlimited, Sure: sure}
		for _, o := range options {
			if c := b.choose(o, q, sure); c != nil && len(offer.Nodes) < mostAlternatives {
				offer.Nodes, offer.Max = append(offer.Nodes, o.nodes[c]...), min(offer.Max, c.most)
			}
		}
		if offer.Nodes != nil {
			return offer
		}
	}
	return Offer{}
}

// choose returns the first candidate that holds nearly as many of the pods, within the limits, as any does.
func (b *builder) choose(o *option, q *question, sure bool) *candidate {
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
	for _, c := range o.candidates {
		if (c.sure && o.sure) != sure || total(c, q.podsIn(c.allocatable, nil)) <= toBeat {
			continue
		}
		if o.nodes[c] == nil {
			o.nodes[c] = b.nodesOf(&c.machine, o.layout)
		}
		if pods := total(c, q.podsOn(o.nodes[c][0])); pods > toBeat {
			if best, toBeat = c, pods+pods/10; toBeat >= plenty {
				break
			}
		}
	}
	return best
}

func (b *builder) optionsFor(q *question) []*option {
	var options []*option
	for _, asked := range q.alternatives() {
		l := b.layOut(asked, q.TopologyKeys)
		if l == nil {
			continue
		}
		key := string(q.appendSpecial(fmt.Append(nil, l.asked)))
		candidates, ok := b.candidates[key]
		if !ok {
			candidates = b.candidatesFor(l, q.Requests)
			b.candidates[key] = candidates
		}
		if candidates != nil {
			options = append(options, &option{l, candidates, map[*candidate][]*cluster.Node{}})
		}
	}
	return options
}

// candidatesFor lists the machines with a layout's traits: those that have been seen, then the rest from the smallest.
func (b *builder) candidatesFor(l *layout, requests cluster.Resources) []*candidate {
	var seen, estimated []*candidate
	for i, m := range slices.Concat(b.machines, catalogue(l.traits, b.set.survey().types)) {
		suits, surely := l.suits(&m, i < len(b.machines))
		if !suits {
			continue
		}
		c := &candidate{machine: m.equipped(requests, b.disk)}
		c.sure = c.sure && surely
		switch c.most = b.mostOf(&c.machine); {
		case c.most == 0:
		case c.seen != nil:
			seen = append(seen, c)
		default:
			estimated = append(estimated, c)
		}
	}
	slices.SortStableFunc(estimated, func(x, y *candidate) int {
		return cmp.Compare(x.capacity.Get(v1.ResourceCPU), y.capacity.Get(v1.ResourceCPU))
	})
	return append(seen, estimated...)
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

func (b *builder) nodesOf(m *machine, l *layout) []*cluster.Node {
	var nodes []*cluster.Node
	size := fmt.Sprint(m.allocatable, m.capacity)
	for _, labels := range l.labelsOf(m) {
		key := inventedKey{b.nodePool, labels, size}
		if b.set.invented[key] == nil {
			b.set.invented[key] = &cluster.Node{Labels: labels, Taints: b.nodePool.Taints, Allocatable: m.allocatable, Capacity: m.capacity}
		}
		nodes = append(nodes, b.set.invented[key])
	}
	return nodes
}

// survey is what the cluster's nodes show of its cloud.
type survey struct {
	zones, regions []string
	zoneIDs        map[string]string        // by zone
	types          map[string]*cluster.Node // a node of each instance type
}

func (s *Set) takeSurvey() *survey {
	zones, regions := map[string]bool{}, map[string]bool{}
	zoneIDs, types := map[string]string{}, map[string]*cluster.Node{}
	for id, node := range s.x.Nodes {
		f := &s.facts[id]
		zones[f.zone], regions[f.region] = true, true
		if f.zoneID != "" {
			zoneIDs[f.zone] = f.zoneID
		}
		if f.instanceType != "" && node.TakesPods() && types[f.instanceType] == nil {
			types[f.instanceType] = node
		}
	}
	delete(zones, "")
	delete(regions, "")
	return &survey{slices.Sorted(maps.Keys(zones)), slices.Sorted(maps.Keys(regions)), zoneIDs, types}
}
