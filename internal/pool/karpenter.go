package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const nodePoolsUnread = "Karpenter's NodePools cannot be read"

// readKarpenter sets the state of the NodePools and of their nodes, which it takes out of the map.
func (s *Set) readKarpenter(nodeIDs map[string][]int) {
	for _, nodePool := range cluster.SortedByKey(s.x.NodePools) {
		if !nodePool.Unreadable {
			s.supplyNodePool(nodePool, nodeIDs[nodePool.Name])
			delete(nodeIDs, nodePool.Name)
		} else if nodeIDs[nodePool.Name] == nil {
			s.named(s.homeOf(nodePool)).raise(Unknown, missingNodePool(nodePool.Name))
			s.unseenRoom = Unlimited
		}
	}
	unread := s.x.Unread(cluster.NodePools) != ""
	for _, name := range slices.Sorted(maps.Keys(nodeIDs)) {
		why := missingNodePool(name)
		if unread {
			why = nodePoolsUnread
		}
		s.supplyElastic(nodeIDs[name])
		s.doubt(nodeIDs[name], why)
		if len(s.undeclared(nodeIDs[name])) > 0 {
			s.unseenRoom = Unlimited // Karpenter is not bound to the sizes that it has chosen so far
		}
	}
}

func missingNodePool(name string) string { return "NodePool " + name + " is missing or malformed" }

func (s *Set) supplyNodePool(nodePool *cluster.NodePool, nodeIDs []int) {
	var pools []*Pool
	for _, ids := range s.byPool(nodeIDs) {
		pools = append(pools, s.byNode[ids[0]])
	}
	if pools == nil {
		pools = []*Pool{s.named(s.homeOf(nodePool))}
	}
	b := s.newBuilder(nodePool, nodeIDs)
	pools = slices.DeleteFunc(pools, func(p *Pool) bool {
		fixed := p.declared && !p.elastic()
		if fixed {
			b.required = b.required.with(v1.NodeSelectorRequirement{Key: s.labels[0], Operator: v1.NodeSelectorOpNotIn, Values: []string{p.Name}})
		}
		return fixed
	})
	if len(pools) == 0 {
		return
	}
	state := CanGrow
	if !slices.ContainsFunc(pools, (*Pool).elastic) {
		var detail string
		b.left = s.leftOf(nodePool, nodeIDs)
		state, detail = stateOf(nodePool, b)
		for _, p := range pools {
			p.raise(state, "NodePool "+nodePool.Name+" "+detail)
		}
	}
	if state == CanGrow || state == Unknown {
		s.suppliers = append(s.suppliers, func(q *question) Offer {
			offer := b.offer(q)
			offer.Pool, offer.Sure = pools[0], offer.Sure && state == CanGrow
			if len(pools) > 1 && len(offer.Nodes) > 0 {
				name := offer.Nodes[0].Labels.Get(s.labels[0])
				offer.Pool = pools[max(0, slices.IndexFunc(pools, func(p *Pool) bool { return p.Name == name }))]
			}
			return offer
		})
	}
}

// leftOf returns what remains under each of a NodePool's limits. Past a limit it is negative.
func (s *Set) leftOf(nodePool *cluster.NodePool, nodeIDs []int) cluster.Resources {
	present := cluster.Resources{{Name: cluster.NodeCount, Value: int64(len(nodeIDs))}}
	for _, id := range nodeIDs {
		present.Add(capacityOf(s.x.Nodes[id])...)
	}
	left := slices.Clone(nodePool.Limits)
	for i, limit := range left {
		// Karpenter's own count has the nodes that are on their way, and leaves out those that are going.
		used, counted := nodePool.Used.Lookup(limit.Name)
		if !counted {
			used = present.Get(limit.Name)
		}
		left[i].Value -= used
	}
	return left
}

func capacityOf(node *cluster.Node) cluster.Resources {
	if node.Capacity == nil {
		return node.Allocatable
	}
	return node.Capacity
}

// stateOf returns a NodePool's state, and why, as a clause that follows its name.
func stateOf(nodePool *cluster.NodePool, b *builder) (State, string) {
	switch {
	case nodePool.Static:
		return Fixed, "keeps a set number of nodes"
	case nodePool.Deleting:
		return Fixed, "is being deleted"
	case nodePool.Ready == metav1.ConditionFalse:
		return AtLimit, "is not ready"
	case len(b.optionsFor(&question{})) == 0:
		return AtLimit, useOf(nodePool, b.left) + ", and no machine that it allows fits in what is left"
	case nodePool.Ready == metav1.ConditionUnknown:
		return Unknown, "is not known to be ready"
	case nodePool.NodesFailToStart:
		return Unknown, "launches nodes that fail to register"
	default:
		return CanGrow, useOf(nodePool, b.left)
	}
}

func useOf(nodePool *cluster.NodePool, left cluster.Resources) string {
	if len(left) == 0 {
		return "has no limit"
	}
	uses := make([]string, len(left))
	for i, limit := range nodePool.Limits {
		uses[i] = fmt.Sprintf("%s of %s %s", cluster.Amount{Name: limit.Name, Value: limit.Value - left[i].Value}, limit, limit.Name)
	}
	return "uses " + strings.Join(uses, " and ")
}
