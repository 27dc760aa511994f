package fit

import (
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// seatWaitingOld gives the room that is about to appear to the old pods that have no node: they are
// ahead of any new pod in the scheduler's queue. The new pod's rules stand in for theirs.
func (b *Board) seatWaitingOld() {
	if b.Pinned != nil || len(b.Variants) > 1 {
		return
	}
	next := 0 // no spot before this one has room, for pods of the last shape
	for old := b.FirstBatch; old < len(b.Old); old++ {
		if pod := b.Old[old]; pod.Node != "" || !pod.Unschedulable {
			continue
		}
		if old > 0 && b.Old[old].Spec != b.Old[old-1].Spec {
			next = 0
		}
		for next < len(b.spots) && !b.takesOld(next, old) {
			next++
		}
		if next < len(b.spots) {
			b.seat(old, next)
		}
	}
}

// takesOld reports whether a spot has room that an unschedulable old pod has not been tried on, and could use.
func (b *Board) takesOld(id, old int) bool {
	s, spec := &b.spots[id], b.Old[old].Spec
	untried := s.added != nil || b.c.Nodes[s.node].Cordoned || b.Settled && b.c.emptying.Has(s.node)
	return untried && b.Fits(id, 0) && b.suits(id, spec)
}

// suits reports whether a spot has room for another kind of pod, and is one that it may use once opened.
func (b *Board) suits(id int, spec *cluster.Spec) bool {
	s, reach := &b.spots[id], b.c.reachOf(spec)
	if s.added == nil {
		return reach.selected.Has(s.node) && b.hasRoom(id, spec)
	}
	return s.added.matches(reach.selectors) && cluster.Tolerates(spec.Tolerations, s.added.Taints...) && b.hasRoom(id, spec) &&
		!slices.ContainsFunc(spec.Requests, func(a cluster.Amount) bool { return a.Value > s.added.Allocatable.Get(a.Name) })
}

// seatQueues gives the added and the uncordoned nodes to other workloads' waiting pods first.
func (b *Board) seatQueues() {
	for _, q := range b.c.queues() {
		spec, left := q.pods[0].Spec, len(q.pods)
		if spec.Priority < b.Pod.Spec.Priority || slices.Contains(b.Old, q.pods[0]) || slices.Contains(b.New, q.pods[0]) {
			continue
		}
		for id := range b.spots {
			s := &b.spots[id]
			for ; left > 0 && s.open && (s.added != nil || b.c.Nodes[s.node].Cordoned) && b.suits(id, spec); left-- {
				b.release(id, spec.Requests, -1)
				b.refresh(id)
			}
		}
	}
}

func (b *Board) seat(old, id int) {
	seated := oldPod{spot: id, holdsRoom: true}
	for i, r := range b.rules {
		// A rule with label keys counts the new pods and not the old; a placed old pod shows which.
		twin := slices.IndexFunc(b.olds, func(other oldPod) bool { return other.spot != nowhere })
		if twin < 0 && r.self || twin >= 0 && slices.Contains(b.olds[twin].rules, i) {
			seated.rules = append(seated.rules, i)
			r.add(b.slotsOf(id)[i], 1)
		}
	}
	b.olds[old] = seated
	b.spots[id].olds = append(b.spots[id].olds, old)
	b.spots[id].oldsLeft++
	b.release(id, b.Old[old].Spec.Requests, -1)
	b.refresh(id)
}
