package fit

import (
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// repeller is one anti-affinity term, with the running pods that declare it.
type repeller struct {
	term
	pods *[]resident
}

// repellerIndex finds the terms that may keep a newcomer away, by a namespace and a label that they require.
type repellerIndex struct {
	groups          map[repellerGroup]*[]resident
	byNeed          map[repellerNeed][]repeller
	readsNamespaces bool
}

type repellerGroup struct {
	namespace string
	spec      *cluster.Spec
	labels    cluster.Labels // only where a term has label keys
}

// repellerNeed leaves empty what a term does not narrow.
type repellerNeed struct {
	namespace string
	label     cluster.Label
}

func (x *repellerIndex) add(r resident) {
	group := repellerGroup{namespace: r.Namespace, spec: r.Spec}
	if hasLabelKeys(r.Spec.AntiAffinity) {
		group.labels = r.Labels
	}
	if pods := x.groups[group]; pods != nil {
		*pods = append(*pods, r)
		return
	}
	if x.groups == nil {
		x.groups, x.byNeed = map[repellerGroup]*[]resident{}, map[repellerNeed][]repeller{}
	}
	pods := &[]resident{r}
	x.groups[group] = pods
	x.readsNamespaces = x.readsNamespaces || readsNamespaces(r.Spec.AntiAffinity)
	for _, t := range compileTerms(r.Spec.AntiAffinity, r.Namespace, r.Labels) {
		var need repellerNeed
		if len(t.namespaces) == 1 && t.namespaceSelector == nil {
			need.namespace = t.namespaces[0]
		}
		// Of the labels that it requires, file it under the one with the fewest terms so far.
		requirements, _ := t.selector.Requirements()
		for i := range requirements {
			label, ok := cluster.RequiredLabel(&requirements[i])
			if other := (repellerNeed{need.namespace, label}); ok && (need.label.Key == "" || len(x.byNeed[other]) < len(x.byNeed[need])) {
				need = other
			}
		}
		x.byNeed[need] = append(x.byNeed[need], repeller{t, pods})
	}
}

// addRepelling adds to a pod's rivals those whose own anti-affinity keeps it away.
func (c *Cluster) addRepelling(pod *Pod, n *neighbours) {
	if len(c.repellers.byNeed) == 0 {
		return
	}
	check := func(label cluster.Label) {
		for _, namespace := range [...]string{pod.Namespace, ""} {
			candidates := c.repellers.byNeed[repellerNeed{namespace, label}]
			for i := range candidates {
				if r := &candidates[i]; c.matches(&r.term, pod.Namespace, pod.Labels) {
					rivals := n.rivalsOver(r.key)
					rivals.pods = append(rivals.pods, *r.pods...)
				}
			}
		}
	}
	check(cluster.Label{})
	for key, value := range pod.Labels.All() {
		check(cluster.Label{Key: key, Value: value})
	}
}

// neighbours is the pods that a Pod's affinity, anti-affinity and spread rules count. Every board of
// that pod needs the same ones.
type neighbours struct {
	rivals []rivals // in order of key

	companions    []resident // match every affinity term
	selfCompanion bool

	spreads []spreadCount
}

// rivals is the pods that anti-affinity, in either direction, keeps apart from a Pod over one topology key.
type rivals struct {
	key  string
	pods []resident
	self bool // two new pods repel each other
}

// rivalsOver returns the entry for a key, adding it if need be.
func (n *neighbours) rivalsOver(key string) *rivals {
	i, found := slices.BinarySearchFunc(n.rivals, key, func(r rivals, key string) int { return strings.Compare(r.key, key) })
	if !found {
		n.rivals = slices.Insert(n.rivals, i, rivals{key: key})
	}
	return &n.rivals[i]
}

func (c *Cluster) neighboursOf(pod *Pod) *neighbours {
	if pod.neighbours != nil {
		return pod.neighbours
	}
	n := &neighbours{}
	c.addRepelling(pod, n)
	for _, t := range compileTerms(pod.Spec.AntiAffinity, pod.Namespace, pod.Labels) {
		r := n.rivalsOver(t.key)
		r.pods, r.self = slices.AppendSeq(r.pods, c.matching(&t)), r.self || c.matches(&t, pod.Namespace, pod.Labels)
	}
	n.companions, n.selfCompanion = c.companionsOf(pod)
	n.spreads = c.spreadCountsOf(pod)
	pod.neighbours = n
	return n
}

func (b *Board) addAntiAffinityRules(n *neighbours) {
	for _, r := range n.rivals {
		b.exclude(PodAntiAffinity, b.c.topology(r.key), r.pods, r.self)
	}
}
