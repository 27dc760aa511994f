package fit

import "slices"

// companionsOf returns the pods that match all of a pod's affinity terms at once, and whether it does itself.
func (c *Cluster) companionsOf(pod *Pod) (companions []resident, self bool) {
	terms := compileTerms(pod.Spec.Affinity, pod.Namespace, pod.Labels)
	if len(terms) == 0 {
		return nil, false
	}
	for r := range c.matching(&terms[0]) {
		if !slices.ContainsFunc(terms[1:], func(t term) bool { return !c.matches(&t, r.Namespace, r.Labels) }) {
			companions = append(companions, r)
		}
	}
	return companions, !slices.ContainsFunc(terms, func(t term) bool { return !c.matches(&t, pod.Namespace, pod.Labels) })
}

// addAffinityRules confines the pod to the domains that hold a companion.
func (b *Board) addAffinityRules(n *neighbours) {
	for i := range b.Pod.Spec.Affinity {
		r := b.newRule(attraction, PodAffinity, b.c.topology(b.Pod.Spec.Affinity[i].TopologyKey), n.selfCompanion)
		evictable := map[int]int32{}
		for _, companion := range n.companions {
			if b.view.gone(companion.Pod) {
				continue
			}
			b.count(r, companion)
			if b.view.evictable(companion.Pod) {
				evictable[companion.node]++
			}
		}
		// Preemption tries a node with all its lower-priority pods removed, the companions among them too.
		for node, count := range evictable {
			if domain := r.topology.domainOf[node]; domain != noDomain && r.counts[r.slot(domain)] == count && (!r.self || r.total > count) {
				b.noEviction = append(b.noEviction, node)
			}
		}
		b.bar(PodAffinity, b.allBut(r.topology.labelled))
		if r.self || len(r.olds) > 0 {
			b.addRule(r)
		} else {
			b.bar(PodAffinity, b.refusing(r))
			b.standing = append(b.standing, r)
		}
	}
}
