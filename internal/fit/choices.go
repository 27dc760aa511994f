package fit

import "slices"

// What a search over the scheduler's and the controller's choices needs in order to try each only once.

// Size is the work of looking at one state.
func (b *Board) Size() int { return len(b.spots) + len(b.olds) }

// Options appends the spots that fit a pod now, leaving out those that are interchangeable with one before.
// rank tells apart the old pods that the controller would.
func (b *Board) Options(into []int, variant int, rank []int) []int {
	if b.Admissible() == 0 {
		return into
	}
	b.seen = b.seen[:0]
	for id := range b.spots {
		if b.Fits(id, variant) && b.isFirst(b.signature(id, rank)) {
			into = append(into, id)
		}
	}
	return into
}

// DistinctOld drops, in place, the old pods that are interchangeable with one before.
func (b *Board) DistinctOld(olds, rank []int) []int {
	b.seen = b.seen[:0]
	return slices.DeleteFunc(olds, func(old int) bool {
		signature := b.oldSignature(old, rank)
		if id := b.olds[old].spot; id != nowhere {
			signature ^= b.signature(id, rank)
		}
		return !b.isFirst(signature)
	})
}

// isFirst adds a signature to those seen, and reports whether it was new.
func (b *Board) isFirst(signature uint64) bool {
	if slices.Contains(b.seen, signature) {
		return false
	}
	b.seen = append(b.seen, signature)
	return true
}

// Key is equal for states that differ only by interchangeable spots and pods.
func (b *Board) Key(rank []int) uint64 {
	var key uint64
	for id := range b.spots {
		key += b.signature(id, rank)
	}
	for old := range b.olds {
		if b.olds[old].spot == nowhere && !b.olds[old].removed {
			key += b.oldSignature(old, rank)
		}
	}
	for _, r := range b.rules {
		if !r.topology.perNode {
			for _, count := range r.counts {
				key = mix(key, int64(count))
			}
		}
	}
	for i := range b.contenders {
		key = mix(mix(key, int64(b.contenders[i].left)), int64(b.contenders[i].took))
	}
	for _, placed := range b.placedOf {
		key = mix(key, placed)
	}
	return key
}

func (b *Board) signature(id int, rank []int) uint64 {
	s := &b.spots[id]
	if s.signature != 0 {
		return s.signature
	}
	left := b.Want - s.placed
	h := mix(uint64(s.cell), min(s.room, left))
	for variant := range b.Variants {
		if b.mounts(id, variant) {
			h = mix(h, int64(variant))
		}
	}
	for i, slot := range b.slotsOf(id) {
		if r := b.rules[i]; r.topology.perNode && slot != noDomain {
			h = mix(h, int64(r.counts[slot]))
		}
	}
	if s.oldsLeft > 0 || b.oneNodeDisk != "" {
		h = mix(mix(mix(h, s.running+s.placed), int64(len(s.olds))), int64(s.diskHolders))
	}
	// Room that is yet to be freed adds to what is free, unless there is enough already.
	if s.oldsLeft > 0 && s.open && s.room < left {
		h = mix(h, s.limit)
		for i := range b.contenders {
			h = mix(h, int64(min(slices.Index(b.contenders[i].spots, id), 0)))
		}
		for _, free := range b.freeOn(id) {
			h = mix(h, free)
		}
	}
	for _, old := range s.olds {
		if !b.olds[old].removed {
			h += b.oldSignature(old, rank)
		}
	}
	s.signature = mix(h, 0) | 1
	return s.signature
}

func (b *Board) oldSignature(old int, rank []int) uint64 {
	h, spec := mix(uint64(rank[old]), int64(b.olds[old].disks)), b.Old[old].Spec
	for _, amount := range b.need {
		h = mix(h, spec.Requests.Get(amount.Name))
	}
	for i := range b.quota {
		h = mix(h, b.quota[i].measures.useOf(spec, b.quota[i].Quota))
	}
	for _, r := range b.olds[old].rules {
		h = mix(h, int64(r))
	}
	return h
}

// Gain is how much room removing an old pod would add to its node.
func (b *Board) Gain(old int) int64 {
	id := b.olds[old].spot
	if id == nowhere {
		return 0
	}
	before := b.spots[id].room
	defer b.Undo(b.Mark())
	b.Remove(old)
	return b.spots[id].room - before
}
