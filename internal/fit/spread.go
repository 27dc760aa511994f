package fit

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// spreadCount is the pods that one hard spread constraint counts, wherever they are.
type spreadCount struct {
	pods []resident
	self bool
}

func (c *Cluster) spreadCountsOf(pod *Pod) []spreadCount {
	counts := make([]spreadCount, len(pod.Spec.Spread))
	for i := range counts {
		constraint := &pod.Spec.Spread[i]
		t := term{namespaces: []string{pod.Namespace}, selector: withLabelKeys(constraint.LabelSelector, pod.Labels, constraint.MatchLabelKeys, nil)}
		if t.selector.Empty() {
			continue // counts nothing
		}
		counts[i].self = t.selector.Matches(pod.Labels)
		for r := range c.matching(&t) {
			if !r.Terminating() {
				counts[i].pods = append(counts[i].pods, r)
			}
		}
	}
	return counts
}

// addSpreadRules keeps each domain within maxSkew of the emptiest.
func (b *Board) addSpreadRules(n *neighbours) {
	constraints := b.Pod.Spec.Spread
	if len(constraints) == 0 {
		return
	}
	labelled := b.copyOf(b.c.every)
	for i := range constraints {
		labelled.and(b.c.topology(constraints[i].TopologyKey).labelled)
	}
	b.bar(TopologySpread, b.allBut(labelled))
	for i := range constraints {
		constraint, eligible := &constraints[i], b.copyOf(labelled)
		if ptr.Deref(constraint.NodeAffinityPolicy, v1.NodeInclusionPolicyHonor) == v1.NodeInclusionPolicyHonor {
			if b.Pinned != nil {
				continue // a DaemonSet's pod sees only its own node
			}
			eligible.and(b.Pod.reach.selected)
		}
		if ptr.Deref(constraint.NodeTaintsPolicy, v1.NodeInclusionPolicyIgnore) == v1.NodeInclusionPolicyHonor {
			eligible.minus(b.Pod.reach.tainted)
		}
		r := b.newRule(spreading, TopologySpread, b.c.topology(constraint.TopologyKey), n.spreads[i].self)
		r.maxSkew, r.minDomains, r.eligible = constraint.MaxSkew, int(ptr.Deref(constraint.MinDomains, 1)), eligible
		r.domains = r.topology.domainsIn(eligible)
		for _, pod := range n.spreads[i].pods {
			if eligible.Has(pod.node) {
				b.count(r, pod)
				b.SpreadsEvictable = b.SpreadsEvictable || b.view.evictable(pod.Pod)
			}
		}
		b.addRule(r)
	}
}

// tally sorts the domains by their counts, so that the smallest can be kept up to date in constant time.
func (r *rule) tally() {
	r.domainsAt = append(r.domainsAt, int32(r.domains))
	for _, count := range r.counts {
		if count > 0 {
			r.move(0, count)
		}
	}
}

// move records that a domain's count has changed.
func (r *rule) move(from, to int32) {
	for int(to) >= len(r.domainsAt) {
		r.domainsAt = append(r.domainsAt, 0)
	}
	r.domainsAt[from]--
	r.domainsAt[to]++
	r.least = min(r.least, to)
	for r.domainsAt[r.least] == 0 {
		r.least++
	}
}

// skewAllows reports whether a domain with this count can take the pod.
func (r *rule) skewAllows(count int32) bool {
	if r.domains >= r.minDomains {
		count -= r.least
	}
	return count < r.maxSkew || !r.self && count == r.maxSkew
}
