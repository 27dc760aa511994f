package fit

import (
	"math"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// unlimited is more pods than any workload can ask for.
const unlimited = math.MaxInt32 + 1

// noVariants is the one variant of pods that all mount the same.
var noVariants = []Storage{{}}

// Setup describes one replay.
type Setup struct {
	Pod  *Pod
	Old  []*cluster.Pod // the pods that the rollout may remove
	New  []*cluster.Pod // the pods of the new revision that exist already
	Want int64          // the most pods that will be placed

	FirstBatch int // so many of Old, from its start, are removed at once

	Variants []Storage // the claims of single replicas, one entry for each set of nodes that they allow
	Pinned   NodeSet   // for a DaemonSet: the nodes that each get a pod

	Settled            bool // pods being deleted have gone
	Preempt            bool // pods of lower priority may be evicted
	IgnoreAttachLimits bool

	Added       []AddedNodes
	QueuesFirst bool  // the added and the uncordoned nodes must also hold the pods that are waiting
	QuotaPods   int64 // raise each quota, where need be, to leave room for this many pods
}

// NewBoard lays out a replay. Of the nodes that no rule tells apart it keeps only as many as could be used,
// so a board is as small as its workload, however large the cluster.
func (c *Cluster) NewBoard(setup Setup) *Board {
	pod := setup.Pod
	if len(setup.Variants) == 0 {
		setup.Variants = noVariants
	}
	b := c.emptyBoard()
	b.Setup, b.view, b.quota = setup, c.view(setup.Settled, setup.Preempt, pod.Spec.Priority), c.QuotaLines(pod, setup.Settled)
	b.open = b.copyOf(pod.reach.allowed).minus(c.virtual)
	b.oldsLeft, b.placedOf = int64(len(setup.Old)), append(b.placedOf, make([]int64, len(setup.Variants))...)
	for i := range b.quota {
		b.quota[i].Hard = b.quota[i].HardFor(setup.QuotaPods)
	}
	for range setup.Old {
		b.olds = append(b.olds, oldPod{spot: nowhere})
	}
	for _, existing := range setup.New {
		if existing.Node == "" {
			b.prepaid++
		} else {
			b.running++
		}
	}
	if pod.Virtual {
		b.addSpot(spot{node: nowhere, open: true, limit: unlimited}, nil)
		return b
	}
	for _, amount := range pod.Spec.Requests {
		if amount.Value > 0 { // what a pod does not ask for is not checked
			b.need, b.free = append(b.need, amount), append(b.free, b.view.room(amount.Name))
		}
	}
	b.addRules()
	b.addOwnSpots()
	b.addPlainSpots()
	b.addNewSpots()
	for _, r := range b.rules {
		if r.kind == spreading {
			r.tally()
		}
	}
	if setup.QueuesFirst {
		b.seatQueues()
	}
	b.seatWaitingOld()
	return b
}

func (b *Board) addRules() {
	if nodes := b.Pod.storage.nodes; nodes != nil {
		b.bar(Volume, b.allBut(nodes))
	}
	b.addClashRule(HostPort, portsClash)
	b.addClashRule(Volume, disksClash)
	b.addOnePodRule()
	b.findDiskHolders()
	n := b.c.neighboursOf(b.Pod)
	b.addSpreadRules(n)
	b.addAffinityRules(n)
	b.addAntiAffinityRules(n)
}

// oldIndex finds a pod in Old.
func (b *Board) oldIndex(pod *cluster.Pod) (int, bool) {
	if b.oldAt == nil && len(b.Old) > 0 {
		b.oldAt = make(map[*cluster.Pod]int, len(b.Old))
		for i, old := range b.Old {
			b.oldAt[old] = i
		}
	}
	i, ok := b.oldAt[pod]
	return i, ok
}

// addOwnSpots adds the nodes that stand out: those with the workload's pods, or with pods that a rule counts.
func (b *Board) addOwnSpots() {
	b.spots = slices.Grow(b.spots, max(len(b.Old), b.Pinned.Len()))
	for i, pod := range b.Old {
		if r, ok := b.c.residentOf(pod); ok {
			id := b.nodeSpot(r.node)
			b.olds[i].spot, b.olds[i].holdsRoom = id, b.viewOn(r.node).holds(pod)
			b.spots[id].olds = append(b.spots[id].olds, i)
			b.spots[id].oldsLeft++
		}
	}
	for _, pod := range b.New {
		if r, ok := b.c.residentOf(pod); ok {
			b.spots[b.nodeSpot(r.node)].running++
		}
	}
	for _, r := range b.c.nominated {
		// The room that is kept for one of its own pods is the workload's to use.
		if r.Spec.Priority >= b.view.priority && (slices.Contains(b.New, r.Pod) || slices.Contains(b.Old, r.Pod)) {
			b.release(b.nodeSpot(r.node), r.Spec.Requests, 1)
		}
	}
	for _, holder := range b.diskHolders {
		b.spots[b.nodeSpot(holder.node)].diskHolders++
		if old, isOld := b.oldIndex(holder.Pod); isOld {
			b.olds[old].disks++
		}
	}
	marked := b.noNodes()
	for _, node := range b.noEviction {
		marked.add(node)
	}
	for _, r := range b.rules {
		for _, domain := range r.domainIn {
			if r.topology.perNode {
				r.topology.put(marked, domain, true)
			}
		}
	}
	if marked.and(b.open); b.Pinned != nil {
		marked.or(b.Pinned)
	}
	for node := range marked.All {
		b.nodeSpot(node)
	}
	for id := range b.spots {
		s := &b.spots[id]
		s.limit = b.attachCap(s.node, len(s.olds))
		b.refresh(id)
	}
}

// addPlainSpots adds, from each group of interchangeable nodes with room, enough for every pod wanted.
func (b *Board) addPlainSpots() {
	if b.Pinned != nil {
		return
	}
	roomy := b.copyOf(b.open)
	for i := range b.need {
		roomy.minus(b.lacking(i))
	}
	for i := range b.spots {
		roomy.remove(b.spots[i].node)
	}
	var shared []*topology
	oneEach := b.oneNodeDisk != "" // where it matters which node, each counts as one place
	for _, r := range b.rules {
		if r.topology.perNode {
			oneEach = true
		} else {
			shared = append(shared, r.topology)
		}
	}
	candidates := b.noNodes()
	for _, variant := range b.Variants {
		for _, group := range b.c.partition(shared) {
			if copy(candidates, roomy); variant.nodes != nil {
				candidates.and(variant.nodes)
			}
			var places int64
			for node := range candidates.and(group).All {
				room := b.spots[b.nodeSpot(node)].room
				if oneEach {
					room = min(room, 1)
				}
				if places += room; places > b.Want {
					break
				}
			}
		}
	}
}

// viewOn is the view that holds on one node.
func (b *Board) viewOn(node int) *view {
	if slices.Contains(b.noEviction, node) {
		return b.c.view(b.Settled, false, b.Pod.Spec.Priority)
	}
	return b.view
}

// nodeSpot returns a node's spot, adding it if need be.
func (b *Board) nodeSpot(node int) int {
	if id := b.spotOf[node]; id != nowhere {
		return int(id)
	}
	view := b.viewOn(node)
	for i, amount := range b.need {
		free := b.free[i]
		if view != b.view {
			free = view.room(amount.Name)
		}
		b.spotFree = append(b.spotFree, free.onNode[node])
	}
	b.spotOf[node] = int32(len(b.spots))
	return b.addSpot(spot{node: node, open: b.open.Has(node), limit: b.attachCap(node, 0)}, func(r *rule) int32 { return r.topology.domainOf[node] })
}

// addSpot completes a spot whose free room is already at the end of spotFree.
func (b *Board) addSpot(s spot, domainOf func(*rule) int32) int {
	id := len(b.spots)
	var signature uint64
	for _, r := range b.rules {
		slot := r.slot(domainOf(r))
		b.spotSlots = append(b.spotSlots, slot)
		if !r.topology.perNode {
			signature = mix(signature, int64(slot))
		}
	}
	s.cell = slices.IndexFunc(b.cells, func(c cell) bool { return c.signature == signature })
	if s.cell < 0 {
		s.cell = len(b.cells)
		b.addCell(signature)
	}
	b.cells[s.cell].spots = append(b.cells[s.cell].spots, id)
	b.spots = slices.Grow(b.spots, 1)[:id+1]
	s.olds = b.spots[id].olds[:0] // of the recycled board
	b.spots[id] = s
	b.refresh(id)
	return id
}
