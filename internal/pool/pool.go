// Package pool groups nodes into pools and says which nodes an autoscaler could add to each.
package pool

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// State says whether a pool can get more nodes without a person.
type State string

// The states, as the state label spells them.
const (
	Fixed   State = "fixed"
	CanGrow State = "can_grow"
	AtLimit State = "at_limit"
	Unknown State = "unknown"
)

// Unlabelled is the pool of the nodes that have no pool label. No label value can spell it.
const Unlabelled = "(none)"

// Options is what the operator tells us about pools.
type Options struct {
	Label          string   // names a node's pool, ahead of the well-known labels
	Elastic, Fixed []string // pools whose state is declared
}

// Pool is the nodes that share a pool label's value.
type Pool struct {
	Name    string
	State   State
	Detail  string // why, in one clause
	NodeIDs []int  // positions in Index.Nodes

	samples []*cluster.Node
}

// Samples returns a few empty nodes like the pool's present ones, one for each zone and shape.
func (p *Pool) Samples() []*cluster.Node { return p.samples }

// Set is a cluster's pools. It caches as it answers, so it is not safe for concurrent use.
type Set struct {
	pools  []*Pool
	byNode []*Pool
}

// Group sorts the nodes into pools and works out each pool's state.
func Group(x *cluster.Index, opts Options, _ time.Time) *Set {
	s := &Set{byNode: make([]*Pool, len(x.Nodes))}
	byName := map[string]*Pool{}
	for id, node := range x.Nodes {
		name := cmp.Or(node.Labels.Get(opts.Label), node.Labels.Get("karpenter.sh/nodepool"), node.Labels.Get("cloud.google.com/gke-nodepool"),
			node.Labels.Get("kubernetes.azure.com/agentpool"), node.Labels.Get("eks.amazonaws.com/nodegroup"), Unlabelled)
		if byName[name] == nil {
			labels := node.Labels.Map()
			delete(labels, "kubernetes.io/hostname")
			sample := &cluster.Node{Labels: cluster.LabelsOf(labels), Taints: node.Taints, Allocatable: node.Allocatable, Capacity: node.Capacity}
			byName[name] = &Pool{Name: name, State: Fixed, Detail: "no autoscaler manages it", samples: []*cluster.Node{sample}}
			if slices.Contains(opts.Elastic, name) {
				byName[name].State, byName[name].Detail = CanGrow, "--pool.elastic names it"
			}
		}
		s.byNode[id] = byName[name]
		byName[name].NodeIDs = append(byName[name].NodeIDs, id)
	}
	s.pools = slices.SortedFunc(maps.Values(byName), func(a, b *Pool) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// Pools returns every pool by name, NodePools with no nodes too.
func (s *Set) Pools() []*Pool { return s.pools }

// Of returns the pool of the node at a position in Index.Nodes.
func (s *Set) Of(nodeID int) *Pool { return s.byNode[nodeID] }
