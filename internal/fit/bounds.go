package fit

import "slices"

// The bounds here settle most rollouts without trying the scheduler's and the controller's choices.

// Independent reports whether the scheduler's choices cannot change how many of n more pods fit: each node
// takes its pods whatever happens on the others, or there are places for all.
func (b *Board) Independent(n int64) bool {
	tied := func(r *rule) bool { return r.kind != exclusion || !r.topology.perNode }
	return b.oneNodeDisk == "" && len(b.Variants) == 1 && len(b.contenders) == 0 && (!slices.ContainsFunc(b.rules, tied) || b.hasPlacesFor(n))
}

func (b *Board) roomFor(id int) int64 {
	if len(b.Variants) == 1 && !b.mounts(id, 0) {
		return 0
	}
	return b.spots[id].room
}

func (b *Board) capacity() int64 {
	var sum int64
	for id := range b.spots {
		sum += b.roomFor(id)
	}
	return sum
}

// Assured reports whether n more pods get placed whatever is chosen, with no help from removing old ones.
func (b *Board) Assured(n int64) bool { return b.Admissible() >= n && b.hasPlacesFor(n) }

// hasPlacesFor is Assured but for quota, which no choice of node changes.
func (b *Board) hasPlacesFor(n int64) bool {
	if b.oneNodeDisk != "" {
		return false
	}
	for variant := range b.Variants {
		lead := func(r *rule) bool { return r.kind == spreading && b.assuredUnder(r, variant, n) }
		if !b.assuredUnder(nil, variant, n) && !slices.ContainsFunc(b.rules, lead) {
			return false
		}
	}
	return true
}

// assuredUnder counts the places that no move can take away but by using them. A spread rule always
// admits its emptiest domain, so the lead rule, if any, needs n such places in every domain.
func (b *Board) assuredUnder(lead *rule, variant int, n int64) bool {
	for _, r := range b.rules {
		if r != lead && (!r.topology.perNode || r.kind == attraction) {
			return false
		}
	}
	if lead != nil && lead.domains < lead.minDomains {
		return false
	}
	domains, places := 1, []int64{0}
	if lead != nil {
		domains, places = lead.domains, make([]int64, len(lead.counts))
	}
	enough := 0
	for id := range b.spots {
		room, domain := b.spots[id].room, int32(0)
		if room == 0 || !b.mounts(id, variant) {
			continue
		}
		for i, slot := range b.slotsOf(id) {
			if r := b.rules[i]; r == lead {
				domain = slot
			} else if r.kind == spreading {
				room = min(room, int64(max(r.maxSkew-r.counts[slot], 0)))
			}
		}
		if places[domain] < n && places[domain]+room >= n {
			enough++
		}
		places[domain] += room
	}
	return n <= 0 || enough == domains && domains > 0
}

// Outlook tries removing every old pod from the starting state.
//
// final is then the most new pods that could be placed, and is exact on an Independent board. There,
// with any k old pods removed, at least k + slack new ones can be placed.
func (b *Board) Outlook() (slack, final int64) {
	defer b.Undo(b.Mark())
	slack = b.capacity()
	admissible, quotaLoss := b.Admissible(), int64(0)
	var removed int64
	remove := func(old int) {
		b.Remove(old)
		removed++
		quotaLoss = max(quotaLoss, removed-(b.Admissible()-admissible))
	}
	for id := range b.spots {
		olds, before, loss := b.spots[id].olds, b.roomFor(id), int64(0)
		for i, old := range olds {
			remove(old)
			loss = max(loss, int64(i+1)-(b.roomFor(id)-before))
		}
		// With unlike pods another order could do worse, so none is relied on.
		if slices.ContainsFunc(olds, func(old int) bool { return !b.alike(old, olds[0]) }) {
			loss = int64(len(olds))
		}
		slack -= loss
	}
	for old := range b.olds {
		if b.olds[old].spot == nowhere {
			remove(old)
			slack--
		}
		if b.Old[old].Spec != b.Old[0].Spec {
			quotaLoss = int64(len(b.olds))
		}
	}
	return min(slack, admissible-quotaLoss), min(b.capacity(), b.Admissible())
}

func (b *Board) alike(i, j int) bool {
	return b.Old[i].Spec == b.Old[j].Spec && slices.Equal(b.olds[i].rules, b.olds[j].rules)
}
