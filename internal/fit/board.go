package fit

import "github.com/kube-headroom/kube-headroom/internal/cluster"

const nowhere = -1

// Board is the state of one replayed rollout: which old pods are left, and where the new ones went.
// Every move can be undone.
type Board struct {
	Setup
	AttachLimited    bool // a CSI attach limit took room away somewhere
	SpreadsEvictable bool // a spread rule counts pods that could be evicted, which the board does not follow

	scratch
	c    *Cluster
	view *view
	need cluster.Resources
	free []*freeRoom // for each entry of need

	open       NodeSet // what is left of the allowed nodes after the barriers
	barriers   []barrier
	rules      []*rule // whose counts change
	standing   []*rule // whose counts do not; they are among the barriers
	noEviction []int

	oneNodeDisk string // a claim that only pods on one node can use at a time
	diskHolders []resident

	spots     []spot
	spotOf    []int32 // by node
	spotFree  []int64 // len(need) entries for each spot
	spotSlots []int32 // len(rules) entries for each spot
	cells     []cell

	addedDomains map[addedDomain]int32

	olds     []oldPod
	oldAt    map[*cluster.Pod]int
	oldsLeft int64

	contenders []contender
	takings    []taking

	quota          []QuotaLine
	quotaContested bool
	running        int64 // new pods that had a node at the start
	prepaid        int64 // those that had none; quota has already admitted them

	placed   int64
	placedOf []int64 // by variant
	trail    []move
}

// spot is a node that takes part in the replay.
type spot struct {
	node  int      // nowhere for an added or virtual one
	added *newNode // what it is like, if added
	cell  int
	open  bool
	limit int64 // the most new pods that it can attach volumes for

	olds        []int
	oldsLeft    int64
	running     int64
	placed      int64
	filling     int64 // the part of placed that the Fill under way has added
	diskHolders int

	room      int64  // further pods that it takes, going by this node alone
	signature uint64 // equal for interchangeable spots; 0 until computed
}

// cell is the spots that share all their domains wider than a node.
type cell struct {
	signature uint64
	spots     []int
	next      int
}

type oldPod struct {
	spot      int
	rules     []int
	disks     int
	holdsRoom bool // false if the view has already evicted it
	removed   bool
}

// move is the placing of pods on a spot, or with pods at 0, the removal of an old pod.
type move struct {
	index, variant int32
	pods           int64
}

func (b *Board) freeOn(id int) []int64  { return b.spotFree[id*len(b.need) : (id+1)*len(b.need)] }
func (b *Board) slotsOf(id int) []int32 { return b.spotSlots[id*len(b.rules) : (id+1)*len(b.rules)] }

// release gives a spot back the room of so many pods; a negative count takes it.
func (b *Board) release(id int, requests cluster.Resources, pods int64) {
	free := b.freeOn(id)
	for i, amount := range b.need {
		free[i] += pods * requests.Get(amount.Name)
	}
}

func (b *Board) refresh(id int) {
	s := &b.spots[id]
	s.room, s.signature = 0, 0
	if !s.open {
		return
	}
	room := s.limit - s.placed
	for i, free := range b.freeOn(id) {
		room = min(room, free/b.need[i].Value)
	}
	for i, slot := range b.slotsOf(id) {
		if r := b.rules[i]; r.kind == exclusion && r.topology.perNode && slot != noDomain {
			if !r.admits(slot) {
				return
			}
			if r.self {
				room = min(room, 1)
			}
		}
	}
	s.room = max(room, 0)
}

// Fits reports whether the scheduler would accept a spot for a pod now. Quota is apart: see Admissible.
func (b *Board) Fits(id, variant int) bool {
	if b.spots[id].room == 0 || !b.mounts(id, variant) {
		return false
	}
	for i, slot := range b.slotsOf(id) {
		if !b.rules[i].admits(slot) {
			return false
		}
	}
	return true
}

// mounts reports whether a spot can reach the volumes of a variant.
func (b *Board) mounts(id, variant int) bool {
	s, v := &b.spots[id], &b.Variants[variant]
	switch {
	case v.nodes == nil:
		return true
	case s.added != nil:
		return s.added.matches(v.selectors)
	}
	return s.node == nowhere || v.nodes.Has(s.node)
}

// Admissible is how many more new pods the quotas let exist now.
func (b *Board) Admissible() int64 {
	room := int64(unlimited)
	for i := range b.quota {
		room = min(room, b.quota[i].room())
	}
	return max(room+b.prepaid-b.placed, 0)
}

// Place puts a new pod on a spot that Fits.
func (b *Board) Place(id, variant int) { b.do(move{int32(id), int32(variant), 1}) }

// Remove takes away an old pod, by its position in Old.
func (b *Board) Remove(old int) { b.do(move{index: int32(old)}) }

// Mark returns the present state, for Undo.
func (b *Board) Mark() int { return len(b.trail) }

// Undo takes back every move since a Mark. 0 is the start.
func (b *Board) Undo(mark int) {
	for ; len(b.trail) > mark; b.trail = b.trail[:len(b.trail)-1] {
		b.apply(b.trail[len(b.trail)-1], -1)
	}
	for i := 0; mark == 0 && i < len(b.cells); i++ {
		b.cells[i].next = 0 // so that the same calls play the same rollout again
	}
}

func (b *Board) do(m move) {
	b.trail = append(b.trail, m)
	b.apply(m, 1)
}

func (b *Board) apply(m move, sign int64) {
	if m.pods == 0 {
		b.applyRemoval(int(m.index), sign)
		return
	}
	id, pods := int(m.index), m.pods*sign
	b.placed += pods
	b.placedOf[m.variant] += pods
	b.spots[id].placed += pods
	b.release(id, b.need, -pods)
	for i, slot := range b.slotsOf(id) {
		if r := b.rules[i]; r.self {
			r.add(slot, int32(pods))
		}
	}
	b.refresh(id)
}

func (b *Board) applyRemoval(index int, sign int64) {
	old, spec := &b.olds[index], b.Old[index].Spec
	if old.removed = sign > 0; old.removed {
		defer b.releaseWon(index, b.oldsLeft == 1, sign)
	} else {
		b.releaseWon(index, b.oldsLeft == 0, sign)
	}
	b.oldsLeft -= sign
	for i := 0; i < len(b.quota) && !b.quotaContested; i++ {
		line := &b.quota[i]
		line.Used -= sign * line.measures.useOf(spec, line.Quota)
	}
	if old.spot == nowhere {
		return
	}
	s := &b.spots[old.spot]
	s.oldsLeft -= sign
	s.diskHolders -= int(sign) * old.disks
	if old.holdsRoom {
		b.release(old.spot, spec.Requests, sign)
	}
	if old.removed {
		b.offer(index, old.spot)
	} else {
		b.withdraw(index, old.spot)
	}
	for _, i := range old.rules {
		b.rules[i].add(b.slotsOf(old.spot)[i], int32(-sign))
	}
	b.refresh(old.spot)
}

// Placed counts the new pods that have a node, those that had one at the start included.
func (b *Board) Placed() int64 { return b.running + b.placed }

// PlacedOf counts the pods of a variant placed since the start.
func (b *Board) PlacedOf(variant int) int64 { return b.placedOf[variant] }

// Available counts the new pods that can become ready where they are.
func (b *Board) Available() int64 {
	if b.oneNodeDisk == "" {
		return b.Placed()
	}
	var most int64
	for i := range b.spots {
		s := &b.spots[i]
		if s.diskHolders > 0 {
			return s.running + s.placed
		}
		most = max(most, s.running+s.placed)
	}
	return most
}

// OldLeft counts the old pods not yet removed.
func (b *Board) OldLeft() int64 { return b.oldsLeft }

// Removed reports whether an old pod has been removed.
func (b *Board) Removed(old int) bool { return b.olds[old].removed }

// Crowd counts the workload's pods on an old pod's node, and the old ones already removed from it.
func (b *Board) Crowd(old int) (pods, removed int64) {
	if b.olds[old].spot == nowhere {
		return 0, 0
	}
	s := &b.spots[b.olds[old].spot]
	return s.oldsLeft + s.running + s.placed, int64(len(s.olds)) - s.oldsLeft
}

// SpotOn returns the spot of a pinned node, with the old pods on it.
func (b *Board) SpotOn(node int) (id int, olds []int) {
	id = int(b.spotOf[node])
	return id, b.spots[id].olds
}

// Placements yields each node that got new pods, with how many. An added or virtual node has no name.
func (b *Board) Placements(yield func(node string, pods int64) bool) {
	for i := range b.spots {
		s, name := &b.spots[i], ""
		if s.node != nowhere {
			name = b.c.Nodes[s.node].Name
		}
		if s.placed > 0 && !yield(name, s.placed) {
			return
		}
	}
}
