package pool

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// uneven serves pods that select a label which only some of a group's nodes have. Someone may have set it
// by hand, or the group's template may have changed, so a new node may or may not have it.
type uneven struct {
	set     *Set
	nodeIDs []int
	samples func() []*cluster.Node

	values map[string]map[string][]string // by key, then zone
	nodes  map[string][]*cluster.Node     // by placement
}

// nodesFor returns the samples with such labels added, for the zones in which no plain sample suits the pod.
func (u *uneven) nodesFor(q *question) []*cluster.Node {
	if len(q.Selectors) == 0 {
		return nil
	}
	nodes, ok := u.nodes[q.placement()]
	if ok {
		return nodes
	}
	for _, samples := range partition(u.samples(), func(n *cluster.Node) string { return n.Labels.Get(v1.LabelTopologyZone) }) {
		if slices.ContainsFunc(samples, q.selects) {
			continue
		}
		for _, way := range q.alternatives() {
			for _, sample := range samples {
				if node := u.completed(sample, way); node != nil && len(nodes) < mostAlternatives {
					nodes = append(nodes, node)
				}
			}
		}
	}
	u.nodes[q.placement()] = nodes
	return nodes
}

// completed returns a sample with the labels that it lacks, if some node in its zone has each of them.
func (u *uneven) completed(sample *cluster.Node, way constraints) *cluster.Node {
	labels := sample.Labels
	for key, c := range way {
		if labels.Has(key) || c.allowsAbsence() {
			continue
		}
		values := c.among(u.valuesOf(key)[labels.Get(v1.LabelTopologyZone)]...)
		if len(values) == 0 {
			return nil
		}
		labels = labels.With(key, values[0])
	}
	if !way.metBy(labels) {
		return nil
	}
	node := *sample
	node.Labels = labels
	return &node
}

func (u *uneven) valuesOf(key string) map[string][]string {
	byZone := u.values[key]
	if byZone == nil {
		byZone = map[string][]string{}
		for _, id := range u.nodeIDs {
			value, ok := u.set.x.Nodes[id].Labels.Lookup(key)
			zone := u.set.facts[id].zone
			if ok && !u.set.namesMachine(id, key, value) && len(byZone[zone]) < mostAlternatives && !slices.Contains(byZone[zone], value) {
				byZone[zone] = append(byZone[zone], value)
			}
		}
		u.values[key] = byZone
	}
	return byZone
}
