// Package pool groups nodes into pools and says which nodes an autoscaler could add to each.
package pool

import (
	"cmp"
	"maps"
	"slices"
	"sync"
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

// byHope orders the states. A pool takes the most hopeful state among its parts.
var byHope = []State{Fixed, AtLimit, Unknown, CanGrow}

// Options is what the operator tells us about pools.
type Options struct {
	Label          string   // names a node's pool, ahead of the well-known labels
	Elastic, Fixed []string // pools whose state is declared; Fixed wins
}

// Pool is the nodes that share a pool label's value.
type Pool struct {
	Name    string
	State   State
	Detail  string // why, in one clause
	NodeIDs []int  // positions in Index.Nodes

	declared bool // by a flag
	samples  func() []*cluster.Node
}

// Samples returns a few empty nodes like the pool's present ones, one for each zone and shape.
func (p *Pool) Samples() []*cluster.Node { return p.samples() }

// Set is a cluster's pools. Offers caches as it answers, so it is not safe for concurrent use.
type Set struct {
	x      *cluster.Index
	labels []string // the keys that name a pool, in order of precedence
	facts  []nodeFacts
	byName map[string]*Pool
	byNode []*Pool
	pools  []*Pool

	unmatched  []string
	suppliers  []supplier
	unseenRoom int // nodes that could come from groups with none to look at
	invented   map[inventedKey]*cluster.Node
	survey     func() *survey
}

// Group sorts the nodes into pools and works out each pool's state.
func Group(x *cluster.Index, opts Options, now time.Time) *Set {
	s := &Set{
		x: x, labels: poolLabels, facts: make([]nodeFacts, len(x.Nodes)),
		byName: map[string]*Pool{}, byNode: make([]*Pool, len(x.Nodes)), invented: map[inventedKey]*cluster.Node{},
	}
	s.survey = sync.OnceValue(s.takeSurvey)
	if opts.Label != "" {
		s.labels = append([]string{opts.Label}, poolLabels...)
	}
	karpenters := map[string][]int{} // by NodePool
	var others []int
	for id, node := range x.Nodes {
		s.facts[id] = factsOf(node, opts.Label)
		p := s.named(s.facts[id].pool)
		s.byNode[id], p.NodeIDs = p, append(p.NodeIDs, id)
		switch {
		case node.Virtual || p.Name == ControlPlane:
		case s.facts[id].nodePool != "":
			karpenters[s.facts[id].nodePool] = append(karpenters[s.facts[id].nodePool], id)
		default:
			others = append(others, id)
		}
	}
	for _, nodePool := range x.NodePools {
		if karpenters[nodePool.Name] == nil {
			s.named(s.homeOf(nodePool))
		}
	}
	s.unmatched = s.findUnmatched(opts)
	s.declare(opts, others)
	s.readKarpenter(karpenters)
	s.readClusterAutoscaler(others, now)
	s.supplyUnseen(opts)
	s.pools = slices.SortedFunc(maps.Values(s.byName), func(a, b *Pool) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// Pools returns every pool by name, NodePools with no nodes too.
func (s *Set) Pools() []*Pool { return s.pools }

// Of returns the pool of the node at a position in Index.Nodes.
func (s *Set) Of(nodeID int) *Pool { return s.byNode[nodeID] }

const unmanaged = "no autoscaler manages it"

// named returns a pool, which it makes on first use.
func (s *Set) named(name string) *Pool {
	p := s.byName[name]
	if p == nil {
		p = &Pool{Name: name, State: Fixed, Detail: unmanaged}
		p.samples = sync.OnceValue(func() []*cluster.Node { return s.samplesOf(p.NodeIDs) })
		s.byName[name] = p
	}
	return p
}

// declare applies the flags. An elastic pool grows by copies of its nodes, but for Karpenter's, which
// readKarpenter frees of their limits.
func (s *Set) declare(opts Options, nodeIDs []int) {
	for _, name := range opts.Fixed {
		if p := s.byName[name]; p != nil {
			p.declared, p.State, p.Detail = true, Fixed, "--pool.fixed names it"
		}
	}
	for _, name := range opts.Elastic {
		if slices.Contains(opts.Fixed, name) {
			continue
		}
		if p := s.byName[name]; p != nil {
			p.declared, p.State, p.Detail = true, CanGrow, "--pool.elastic names it"
			continue
		}
		p := s.named(name)
		p.declared, p.State, p.Detail = true, Unknown, "--pool.elastic names it, but it has no node to show what a new one is like"
		s.unseenRoom = Unlimited
	}
	s.supplyElastic(nodeIDs)
}

// supplyElastic offers copies of those of the nodes that are in a pool declared elastic.
func (s *Set) supplyElastic(nodeIDs []int) {
	for _, ids := range s.byPool(nodeIDs) {
		if s.byNode[ids[0]].elastic() {
			s.supplyCopies(ids, s.samplesOf, Unlimited, true)
		}
	}
}

func (p *Pool) elastic() bool { return p.declared && p.State == CanGrow }

// raise tells a pool the state of one of its parts.
func (p *Pool) raise(state State, detail string) {
	if !p.declared && (p.Detail == unmanaged || slices.Index(byHope, state) > slices.Index(byHope, p.State)) {
		p.State, p.Detail = state, detail
	}
}

// doubt marks nodes whose autoscaler, if they have one, cannot be read. More of them might come.
func (s *Set) doubt(nodeIDs []int, why string) {
	for _, ids := range s.byPool(s.undeclared(nodeIDs)) {
		s.byNode[ids[0]].raise(Unknown, why)
		s.supplyCopies(ids, s.samplesOf, Unlimited, false)
	}
}

func (s *Set) undeclared(nodeIDs []int) []int {
	return slices.DeleteFunc(slices.Clone(nodeIDs), func(id int) bool { return s.byNode[id].declared })
}

// byPool splits nodes by pool, in order of first appearance.
func (s *Set) byPool(nodeIDs []int) [][]int {
	return partition(nodeIDs, func(id int) *Pool { return s.byNode[id] })
}

// partition gathers the items that have the same key, in order of first appearance.
func partition[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var parts [][]T
	positions := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		i, ok := positions[key]
		if !ok {
			i, positions[key], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], item)
	}
	return parts
}
