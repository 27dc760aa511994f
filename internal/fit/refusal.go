package fit

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Refusal counts the nodes that turn a pod away for one reason. Each node is counted once.
type Refusal struct {
	Reason   Reason
	Resource v1.ResourceName // for a lack of room
	Nodes    int
}

// Shortfall describes the node that comes closest to having room.
type Shortfall struct {
	Node       string
	Resource   v1.ResourceName
	Need, Free int64 // in the units of cluster.Amount; Free is never negative
}

// Obstacle is why a pod cannot be placed in one state of a board. It stays valid after further moves.
type Obstacle struct {
	Reason   Reason
	Resource v1.ResourceName // for a lack of room
	Allowed  NodeSet         // the nodes that its selector and tolerations allow
	Quota    *QuotaLine      // the entry that is used up, with the new pods so far in Used
	Disk     string          // the claim that a placed pod waits for

	board    *Board
	among    NodeSet
	refusals []refusing // the main one first
	spotFree []int64
}

type refusing struct {
	barrier
	resource v1.ResourceName
	count    int
}

// filterOrder settles which of two reasons that refuse as many nodes is named.
var filterOrder = []Reason{
	HostPort, Volume, PodAntiAffinity, PodAffinity, TooManyPods, InsufficientCPU, InsufficientMemory,
	InsufficientEphemeralStorage, InsufficientExtendedResource, TopologySpread, CSIAttachLimit,
}

// Obstacle finds what stops a pod of a variant now, on the given nodes or, for nil, on all.
func (b *Board) Obstacle(variant int, among NodeSet) *Obstacle {
	if among == nil {
		among = b.c.every
	}
	reach := b.Pod.reach
	o := &Obstacle{board: b, among: among, Allowed: b.copyOf(reach.allowed).and(among).minus(b.c.virtual)}
	if b.Admissible() == 0 && len(b.quota) > 0 {
		return b.QuotaObstacle()
	}
	if o.Allowed.isEmpty() {
		switch selected := b.copyOf(reach.selected).and(among).minus(b.c.virtual); {
		case selected.isEmpty():
			o.Reason = NoMatchingNode
		case selected.meets(reach.cordoned):
			o.Reason = Cordon
		default:
			o.Reason = Taint
		}
		return o
	}
	o.refusals, o.spotFree = b.refusals(variant, o.Allowed), slices.Clone(b.spotFree)
	o.Reason, o.Resource = o.refusals[0].reason, o.refusals[0].resource
	return o
}

// QuotaObstacle is the obstacle of a pod that the tightest quota refuses.
func (b *Board) QuotaObstacle() *Obstacle {
	line := slices.MinFunc(b.quota, func(a, b QuotaLine) int { return cmp.Compare(a.room(), b.room()) })
	line.Used += line.room() * line.Need
	return &Obstacle{Reason: Quota, Quota: &line, board: b, among: b.c.none, Allowed: b.c.none}
}

// DiskObstacle is the obstacle of a pod that has a node but not its disk.
func (b *Board) DiskObstacle() *Obstacle {
	return &Obstacle{Reason: Volume, Disk: b.oneNodeDisk, board: b, among: b.c.none, Allowed: b.c.none}
}

// refusals lists every rule with the allowed nodes that fail it, the one that most fail first.
func (b *Board) refusals(variant int, allowed NodeSet) []refusing {
	barriers := slices.Clone(b.barriers)
	if nodes := b.Variants[variant].nodes; nodes != nil {
		barriers = b.withBarrier(barriers, Volume, b.allBut(nodes))
	}
	for _, r := range b.rules {
		barriers = b.withBarrier(barriers, r.reason, b.refusing(r))
	}
	list := make([]refusing, 0, len(barriers)+len(b.need)+1)
	for _, barrier := range barriers {
		list = append(list, refusing{barrier: barrier})
	}
	for i, amount := range b.need {
		lacking := b.lacking(i)
		for id := range b.spots {
			if node := b.spots[id].node; node != nowhere {
				lacking.put(node, b.freeOn(id)[i] < amount.Value)
			}
		}
		list = append(list, refusing{barrier: barrier{Shortage(amount.Name), lacking}, resource: amount.Name})
	}
	capped := b.noNodes()
	for i := range b.spots {
		if s := &b.spots[i]; s.node != nowhere && s.placed >= s.limit {
			capped.add(s.node)
		}
	}
	list = append(list, refusing{barrier: barrier{CSIAttachLimit, capped}})
	for i := range list {
		list[i].count = list[i].nodes.Shared(allowed)
	}
	slices.SortStableFunc(list, func(a, b refusing) int {
		if a.count != b.count {
			return b.count - a.count
		}
		return slices.Index(filterOrder, a.reason) - slices.Index(filterOrder, b.reason)
	})
	return list
}

// Involves reports whether a rule refuses any allowed node.
func (o *Obstacle) Involves(reason Reason) bool {
	return slices.ContainsFunc(o.refusals, func(r refusing) bool { return r.reason == reason && r.count > 0 })
}

// Refusals counts the nodes by why they refuse the pod, the main reason first.
func (o *Obstacle) Refusals() []Refusal {
	var counts []Refusal
	take := func(left NodeSet, r refusing) {
		if n := left.Shared(r.nodes); n > 0 {
			counts = append(counts, Refusal{r.reason, r.resource, n})
			left.minus(r.nodes)
		}
	}
	allowed := o.Allowed.clone()
	for _, r := range o.refusals {
		take(allowed, r)
	}
	c, reach := o.board.c, o.board.Pod.reach
	others := o.among.clone().minus(o.Allowed).minus(c.virtual)
	take(others, refusing{barrier: barrier{NoMatchingNode, c.every.clone().minus(reach.selected)}})
	take(others, refusing{barrier: barrier{Cordon, reach.cordoned}})
	take(others, refusing{barrier: barrier{Taint, reach.tainted}})
	return counts
}

// Shortfall finds the node that lacks the least, preferring one that nothing else closes. It is nil if none lacks room.
func (o *Obstacle) Shortfall() *Shortfall {
	first := slices.IndexFunc(o.refusals, func(r refusing) bool { return r.resource != "" && r.count > 0 })
	if first < 0 {
		return nil
	}
	b, short := o.board, o.refusals[first]
	candidates := o.Allowed.clone().and(short.nodes)
	only := candidates.clone()
	for i, r := range o.refusals {
		if i != first {
			only.minus(r.nodes)
		}
	}
	if !only.isEmpty() {
		candidates = only
	} else if first > 0 {
		return nil // more room would not help
	}
	index := slices.IndexFunc(b.need, func(a cluster.Amount) bool { return a.Name == short.resource })
	var best *Shortfall
	for node := range candidates.All {
		free := b.free[index].onNode[node]
		if id := int(b.spotOf[node]); id != nowhere {
			free = o.spotFree[id*len(b.need)+index]
		}
		if best == nil || free > best.Free {
			best = &Shortfall{b.c.Nodes[node].Name, short.resource, b.need[index].Value, max(free, 0)}
		}
	}
	return best
}
