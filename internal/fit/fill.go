package fit

import "slices"

// Fill places up to n pods of a variant, as one of the orders that the scheduler might choose, and returns how many.
func (b *Board) Fill(variant int, n int64) int64 {
	n = min(n, b.Admissible())
	inBulk, start := !b.OneByOne(), b.Mark()
	var placed int64
	full := make([]bool, len(b.cells))
	for progress := true; progress; {
		progress = false
		for i := 0; i < len(b.cells) && placed < n; {
			id, ok := b.nextIn(i, variant, &full[i])
			if ok {
				pods := int64(1)
				if inBulk {
					pods = min(n-placed, b.spots[id].room)
				}
				if b.spots[id].filling == 0 {
					b.trail = append(b.trail, move{index: int32(id), variant: int32(variant)})
				}
				b.spots[id].filling += pods
				b.apply(move{int32(id), int32(variant), pods}, 1)
				placed, progress = placed+pods, true
			}
			if !ok || !inBulk {
				i++
			}
		}
	}
	// One move for each spot keeps the trail short however many pods there are.
	for i := start; i < len(b.trail); i++ {
		s := &b.spots[b.trail[i].index]
		b.trail[i].pods, s.filling = s.filling, 0
	}
	return placed
}

// OneByOne reports whether placing a pod can close other nodes, or its own, before they run out of room.
func (b *Board) OneByOne() bool {
	return slices.ContainsFunc(b.rules, func(r *rule) bool { return r.self && (r.kind != exclusion || !r.topology.perNode) })
}

// nextIn finds a spot of a cell that fits, going round so that no spot is passed over again and again.
func (b *Board) nextIn(index, variant int, full *bool) (id int, ok bool) {
	c := &b.cells[index]
	if *full {
		return 0, false
	}
	for i, slot := range b.slotsOf(c.spots[0]) {
		if r := b.rules[i]; !r.topology.perNode && !r.admits(slot) {
			return 0, false
		}
	}
	anyRoom := false
	for range c.spots {
		id, c.next = c.spots[c.next], (c.next+1)%len(c.spots)
		if b.Fits(id, variant) {
			return id, true
		}
		anyRoom = anyRoom || b.spots[id].room > 0
	}
	*full = !anyRoom
	return 0, false
}
