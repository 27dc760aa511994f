package pool

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// supplyUnseen offers, never surely, whatever node a pod would need from the groups that have no node to
// show their labels, taints or size. Groups that rest at zero are mostly special ones, and offering them
// to every pod would hide every pool that is at its limit. So they go only to pods that are evidently
// meant for some node that is not there. NodePools that cannot be read go to all.
func (s *Set) supplyUnseen(opts Options) {
	unread := s.x.Unread(cluster.NodePools) != ""
	if unread {
		s.unseenRoom = Unlimited
	}
	if s.unseenRoom == 0 || slices.Contains(opts.Fixed, Unseen) {
		return
	}
	var known []string
	for name, p := range s.byName {
		shapesAreKnown := len(p.NodeIDs) > 0 && s.facts[p.NodeIDs[0]].nodePool == ""
		if p.State != Unknown || shapesAreKnown {
			known = append(known, name)
		}
	}
	b := s.newBuilder(&cluster.NodePool{}, nil)
	b.anyLabel, b.required = true, constraints{}
	for _, key := range s.labels {
		b.required[key] = constraint{{Key: key, Operator: v1.NodeSelectorOpNotIn, Values: known}}
	}
	p := &Pool{Name: Unseen, State: Unknown, Detail: "a node group has no node to show what a new one is like", samples: func() []*cluster.Node { return nil }}
	if unread {
		p.Detail = nodePoolsUnread
	}
	selected := map[string][]*cluster.Node{} // by placement
	s.suppliers = append(s.suppliers, func(q *question) Offer {
		samples, ok := selected[q.placement()]
		if !ok && !unread {
			samples = s.samplesSelectedBy(q)
			selected[q.placement()] = samples
		}
		if slices.ContainsFunc(samples, func(n *cluster.Node) bool { return cluster.Tolerates(q.Tolerations, n.Taints...) && q.podsOn(n) > 0 }) {
			return Offer{}
		}
		return Offer{Pool: p, Nodes: b.offer(q).Nodes, Max: s.unseenRoom}
	})
}

// samplesSelectedBy returns the kinds of present node that a pod's selectors accept. It returns none if
// they also ask by name for a pool that has no nodes.
func (s *Set) samplesSelectedBy(q *question) []*cluster.Node {
	var samples []*cluster.Node
	for _, way := range q.alternatives() {
		for _, key := range s.labels {
			names, _ := way[key].listed()
			if slices.ContainsFunc(names, func(name string) bool { return s.byName[name] == nil || len(s.byName[name].NodeIDs) == 0 }) {
				return nil
			}
		}
		for _, p := range s.pools {
			for _, sample := range p.Samples() {
				if way.metBy(sample.Labels) {
					samples = append(samples, sample)
				}
			}
		}
	}
	return samples
}
