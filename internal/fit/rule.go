package fit

import "slices"

// ruleKind is how a count of pods in a domain decides whether the domain takes another.
type ruleKind uint8

const (
	exclusion  ruleKind = iota // only where there is none: anti-affinity, host ports, exclusive volumes
	attraction                 // only where there is one: affinity
	spreading                  // only where there are not many more than elsewhere
)

// rule counts pods by topology domain while a rollout is played.
type rule struct {
	kind     ruleKind
	reason   Reason
	topology *topology
	self     bool // new pods count too

	// Only the domains that matter have a slot in counts.
	slotOf   []int32 // by domain
	domainIn []int32 // by slot
	counts   []int32
	total    int32
	olds     []int // the old pods that it counts

	// Spreading only.
	eligible            NodeSet
	maxSkew, least      int32
	domains, minDomains int
	domainsAt           []int32 // how many domains have each count
}

// slot returns a domain's position in counts, giving it one if need be.
func (r *rule) slot(domain int32) int32 {
	if domain == noDomain {
		return noDomain
	}
	for int(domain) >= len(r.slotOf) { // that of an added node
		r.slotOf = append(r.slotOf, noDomain)
	}
	if r.slotOf[domain] == noDomain {
		r.slotOf[domain] = int32(len(r.counts))
		r.domainIn, r.counts = append(r.domainIn, domain), append(r.counts, 0)
	}
	return r.slotOf[domain]
}

func (r *rule) add(slot, pods int32) {
	if slot == noDomain {
		return
	}
	if len(r.domainsAt) > 0 {
		r.move(r.counts[slot], r.counts[slot]+pods)
	}
	r.counts[slot] += pods
	r.total += pods
}

// admits reports whether the domain in a slot takes the pod. Affinity and spread have already barred unlabelled nodes.
func (r *rule) admits(slot int32) bool { return slot == noDomain || r.allows(r.counts[slot]) }

func (r *rule) allows(count int32) bool {
	switch r.kind {
	case exclusion:
		return count == 0
	case attraction:
		// The first of a group that wants to be together may start anywhere.
		return count > 0 || r.self && r.total == 0
	default:
		return r.skewAllows(count)
	}
}

// refusing returns the labelled nodes whose domains do not take the pod now.
func (b *Board) refusing(r *rule) NodeSet {
	nodes := b.noNodes()
	if !r.allows(0) {
		nodes.or(r.topology.labelled)
	}
	for slot, domain := range r.domainIn {
		if int(domain) < len(r.topology.members) { // the others are those of added nodes
			r.topology.put(nodes, domain, !r.admits(int32(slot)))
		}
	}
	return nodes
}

// count makes a rule count a pod, until the pod is removed if it is an old one.
func (b *Board) count(r *rule, pod resident) {
	domain := r.topology.domainOf[pod.node]
	if domain == noDomain {
		return
	}
	slot := r.slot(domain)
	r.add(slot, 1)
	if old, isOld := b.oldIndex(pod.Pod); isOld {
		r.olds = append(r.olds, old)
	}
}

func (b *Board) addRule(r *rule) {
	for _, old := range r.olds {
		b.olds[old].rules = append(b.olds[old].rules, len(b.rules))
	}
	b.rules = append(b.rules, r)
}

// exclude keeps the pod out of its rivals' domains: for good, unless they are old pods or can be evicted.
func (b *Board) exclude(reason Reason, t *topology, rivals []resident, self bool) {
	if len(rivals) == 0 && !self {
		return
	}
	r, standing := b.newRule(exclusion, reason, t, self), b.newRule(exclusion, reason, t, false)
	// Preemption evicts from one node only, so that node opens if every rival of its domain is on it.
	const none = -1
	opening := map[int32]int{}
	for _, rival := range rivals {
		domain := t.domainOf[rival.node]
		_, isOld := b.oldIndex(rival.Pod)
		evictable := b.view.evictable(rival.Pod)
		switch {
		case domain == noDomain || b.view.gone(rival.Pod) || evictable && t.perNode:
		case isOld && !evictable:
			b.count(r, rival)
		default:
			standing.add(standing.slot(domain), 1)
			if node, seen := opening[domain]; evictable && (!seen || node == rival.node) {
				opening[domain] = rival.node
			} else if b.Preempt {
				opening[domain] = none
			}
		}
	}
	if standing.total > 0 {
		barred := b.refusing(standing)
		for _, node := range opening {
			if node != none {
				barred.remove(node)
			}
		}
		b.bar(reason, barred)
		b.standing = append(b.standing, standing)
	}
	if r.self || len(r.olds) > 0 {
		b.addRule(r)
	}
}

// barrier is a set of nodes that one reason closes to the pod.
type barrier struct {
	reason Reason
	nodes  NodeSet
}

// bar closes nodes for the whole rollout.
func (b *Board) bar(reason Reason, nodes NodeSet) {
	b.open.minus(nodes)
	b.barriers = b.withBarrier(b.barriers, reason, nodes)
}

func (b *Board) withBarrier(barriers []barrier, reason Reason, nodes NodeSet) []barrier {
	if i := slices.IndexFunc(barriers, func(other barrier) bool { return other.reason == reason }); i >= 0 {
		barriers[i].nodes = b.copyOf(barriers[i].nodes).or(nodes)
		return barriers
	}
	return append(barriers, barrier{reason, nodes})
}
