package fit

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// AddedNodes is a number of empty nodes that a replay has on top of the cluster's.
type AddedNodes struct {
	Like  *cluster.Node
	Count int
}

// newNode is a node that does not exist yet, with the DaemonSet pods that it would get.
type newNode struct {
	*cluster.Node
	api      *v1.Node
	daemons  []*Pod
	reserved cluster.Resources
	matched  map[*v1.NodeSelector]bool
}

// daemon is a DaemonSet's template with the pod that it gives.
type daemon struct {
	selectors   []*v1.NodeSelector
	tolerations []v1.Toleration
	pod         *Pod
}

// AddDaemon makes a DaemonSet take its share of every new node that it targets. Call it before any board is made.
func (c *Cluster) AddDaemon(template *cluster.Spec, pod *Pod) {
	if template.NodeName == "" {
		c.daemons = append(c.daemons, daemon{selectorsOf(template), daemonTolerations(template), pod})
	}
}

func (c *Cluster) newNode(like *cluster.Node) *newNode {
	if n := c.newNodes[like]; n != nil {
		return n
	}
	const unborn = "new-node." // no real node can be called this, so no selector names it
	n := &newNode{Node: like, api: &v1.Node{}, matched: map[*v1.NodeSelector]bool{}}
	n.api.Name, n.api.Labels = unborn, like.Labels.With(v1.LabelHostname, unborn).Map()
	for _, d := range c.daemons {
		if cluster.Tolerates(d.tolerations, like.Taints...) && n.matches(d.selectors) {
			n.daemons = append(n.daemons, d.pod)
			n.reserved.Add(d.pod.Spec.Requests...)
		}
	}
	c.newNodes[like] = n
	return n
}

func (n *newNode) matches(selectors []*v1.NodeSelector) bool {
	for _, selector := range selectors {
		matched, known := n.matched[selector]
		if !known {
			matched, _ = nodeaffinity.NewLazyErrorNodeSelector(selector).Match(n.api) // an invalid term matches nothing
			n.matched[selector] = matched
		}
		if !matched {
			return false
		}
	}
	return true
}

// Reserved is the DaemonSets' share of a new node.
func (c *Cluster) Reserved(like *cluster.Node) cluster.Resources { return c.newNode(like).reserved }

// Selectors returns what a node must match to run any of the new pods.
func (b *Board) Selectors() []*v1.NodeSelector {
	selectors := slices.Concat(b.Pod.reach.selectors, b.Pod.storage.selectors)
	if len(b.Variants) == 1 {
		selectors = append(selectors, b.Variants[0].selectors...)
	}
	return selectors
}

// TopologyKeys returns the labels by which the pod's rules, or its replicas' volumes, tell nodes apart.
func (b *Board) TopologyKeys() []string {
	var keys []string
	for _, r := range slices.Concat(b.rules, b.standing) {
		if t := r.topology; t != b.c.whole {
			keys = append(keys, cmp.Or(t.key, v1.LabelHostname))
		}
	}
	for i := 0; i < len(b.Variants) && len(b.Variants) > 1; i++ {
		for _, selector := range b.Variants[i].selectors {
			if terms := selector.NodeSelectorTerms; len(terms) > 0 && len(terms[0].MatchExpressions) > 0 {
				keys = append(keys, terms[0].MatchExpressions[0].Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// addedDomain is a label value that only added nodes have.
type addedDomain struct {
	topology *topology
	value    string
}

// domainOn returns the domain of a new node; serial tells it from the others where each is its own.
func (b *Board) domainOn(n *newNode, t *topology, serial int) int32 {
	if t.perNode {
		return int32(len(t.members) + serial)
	}
	value, labelled := n.Labels.Lookup(t.key)
	if !labelled && t != b.c.whole {
		return noDomain
	}
	if domain, ok := t.ids[value]; ok {
		return domain
	}
	key := addedDomain{t, value}
	if _, ok := b.addedDomains[key]; !ok {
		if b.addedDomains == nil {
			b.addedDomains = map[addedDomain]int32{}
		}
		b.addedDomains[key] = int32(len(t.members) + len(b.addedDomains))
	}
	return b.addedDomains[key]
}

// allowsOn reports whether rules let the pod onto a new node as their counts stand.
func (b *Board) allowsOn(n *newNode, rules []*rule) bool {
	for _, r := range rules {
		domain, count := b.domainOn(n, r.topology, len(b.spots)), int32(0)
		if domain != noDomain && int(domain) < len(r.slotOf) && r.slotOf[domain] != noDomain {
			count = r.counts[r.slotOf[domain]]
		}
		if domain == noDomain && r.kind != exclusion || !r.allows(count) {
			return false
		}
	}
	return true
}

// isOpen reports whether nothing bars the pod from a new node for good.
func (b *Board) isOpen(n *newNode) bool {
	spec := b.Pod.Spec
	unlabelled := func(r *rule) bool { return r.kind != exclusion && b.domainOn(n, r.topology, 0) == noDomain }
	return cluster.Tolerates(spec.Tolerations, n.Taints...) && n.matches(b.Pod.reach.selectors) && n.matches(b.Pod.storage.selectors) &&
		b.allowsOn(n, b.standing) && !slices.ContainsFunc(b.rules, unlabelled) &&
		!slices.ContainsFunc(n.daemons, func(d *Pod) bool { return portsClash(spec, d.Spec) })
}

func (n *newNode) free(name v1.ResourceName) int64 {
	return n.Allocatable.Get(name) - n.reserved.Get(name)
}

// RoomOn returns how many pods of a variant a node like this would have room for, or 0 if it would not take one now.
func (b *Board) RoomOn(like *cluster.Node, variant int) int64 {
	n := b.c.newNode(like)
	room := int64(unlimited)
	for _, amount := range b.need {
		room = min(room, n.free(amount.Name)/amount.Value)
	}
	if room <= 0 || b.Admissible() == 0 || !b.isOpen(n) || !n.matches(b.Variants[variant].selectors) || !b.allowsOn(n, b.rules) {
		return 0
	}
	if slices.ContainsFunc(b.rules, func(r *rule) bool { return r.kind == exclusion && r.self }) {
		return 1
	}
	return room
}

func (b *Board) addNewSpots() {
	for _, added := range b.Added {
		n := b.c.newNode(added.Like)
		if !b.isOpen(n) {
			continue
		}
		for range added.Count {
			for _, amount := range b.need {
				b.spotFree = append(b.spotFree, n.free(amount.Name))
			}
			b.addSpot(spot{node: nowhere, added: n, open: true, limit: unlimited}, func(r *rule) int32 {
				domain := b.domainOn(n, r.topology, len(b.spots))
				if r.kind == spreading && !b.spreadsOver(r, domain) {
					r.domains++
				}
				return domain
			})
		}
	}
}

// spreadsOver reports whether a domain is among those that a spread rule already compares.
func (b *Board) spreadsOver(r *rule, domain int32) bool {
	if int(domain) < len(r.topology.members) && slices.ContainsFunc(r.topology.members[domain], func(id int32) bool { return r.eligible.Has(int(id)) }) {
		return true
	}
	if r.topology.perNode {
		return false
	}
	return slices.ContainsFunc(b.spots, func(s spot) bool { return s.added != nil && b.domainOn(s.added, r.topology, 0) == domain })
}
