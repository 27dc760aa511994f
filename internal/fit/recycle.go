package fit

import "slices"

// An evaluation lays out some 25,000 boards. Reusing their memory halves its time, and keeps it from raising the peak.

// mostSpareBoards is more than one verdict uses without new nodes.
const mostSpareBoards = 8

// Scope starts a scope and returns the function that ends it. The boards made within it, and their
// obstacles, must not be used afterwards.
func (c *Cluster) Scope() (end func()) {
	mark := len(c.boards)
	return func() {
		for _, b := range c.boards[mark:] {
			if len(c.spareBoards) < mostSpareBoards {
				c.spareBoards = append(c.spareBoards, b)
			}
		}
		c.boards = slices.Delete(c.boards, mark, len(c.boards))
	}
}

// scratch is the memory of a board that outlives it.
type scratch struct {
	sets      []NodeSet
	setsUsed  int
	allRules  []*rule
	rulesUsed int
	seen      []uint64 // signatures
}

func (c *Cluster) emptyBoard() *Board {
	if len(c.spareBoards) == 0 {
		c.spareBoards = append(c.spareBoards, &Board{spotOf: slices.Repeat([]int32{nowhere}, len(c.Nodes))})
	}
	b := c.spareBoards[len(c.spareBoards)-1]
	c.spareBoards, c.boards = c.spareBoards[:len(c.spareBoards)-1], append(c.boards, b)
	for i := range b.spots {
		if node := b.spots[i].node; node != nowhere {
			b.spotOf[node] = nowhere
		}
	}
	*b = Board{
		c: c, scratch: scratch{sets: b.sets, allRules: b.allRules, seen: b.seen}, spotOf: b.spotOf,
		spots: b.spots[:0], spotFree: b.spotFree[:0], spotSlots: b.spotSlots[:0], cells: b.cells[:0], olds: b.olds[:0], trail: b.trail[:0],
		need: b.need[:0], free: b.free[:0], rules: b.rules[:0], barriers: b.barriers[:0], placedOf: b.placedOf[:0],
	}
	return b
}

// copyOf returns a copy of a set that lives as long as the board.
func (b *Board) copyOf(nodes NodeSet) NodeSet {
	if b.setsUsed == len(b.sets) {
		b.sets = append(b.sets, b.c.noNodes())
	}
	b.setsUsed++
	copy(b.sets[b.setsUsed-1], nodes)
	return b.sets[b.setsUsed-1]
}

func (b *Board) noNodes() NodeSet { return b.copyOf(b.c.none) }

func (b *Board) allBut(nodes NodeSet) NodeSet { return b.copyOf(b.c.every).minus(nodes) }

func (b *Board) newRule(kind ruleKind, reason Reason, t *topology, self bool) *rule {
	if b.rulesUsed == len(b.allRules) {
		b.allRules = append(b.allRules, &rule{slotOf: slices.Repeat([]int32{noDomain}, len(b.c.Nodes))})
	}
	r := b.allRules[b.rulesUsed]
	b.rulesUsed++
	for _, domain := range r.domainIn {
		r.slotOf[domain] = noDomain
	}
	*r = rule{kind: kind, reason: reason, topology: t, self: self, slotOf: r.slotOf, domainIn: r.domainIn[:0], counts: r.counts[:0], olds: r.olds[:0], domainsAt: r.domainsAt[:0]}
	return r
}

// addCell appends a cell, keeping the list of spots of the one that had its place.
func (b *Board) addCell(signature uint64) {
	b.cells = slices.Grow(b.cells, 1)[:len(b.cells)+1]
	c := &b.cells[len(b.cells)-1]
	*c = cell{signature: signature, spots: c.spots[:0]}
}
