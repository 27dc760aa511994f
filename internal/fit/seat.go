package fit

import "slices"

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
	if !untried || !b.Fits(id, 0) || !b.hasRoom(id, spec) {
		return false
	}
	reach := b.c.reachOf(spec)
	if s.added != nil {
		return s.added.matches(reach.selectors) && tolerates(spec.Tolerations, s.added.Taints...)
	}
	return reach.selected.Has(s.node)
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
