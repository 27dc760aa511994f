package fit

import (
	"maps"
	"slices"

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

// repelling adds to rivals, by topology key, the pods whose own anti-affinity keeps this one away.
func (c *Cluster) repelling(pod *Pod, rivals map[string][]resident) {
	if len(c.repellers.byNeed) == 0 {
		return
	}
	check := func(label cluster.Label) {
		for _, namespace := range [...]string{pod.Namespace, ""} {
			candidates := c.repellers.byNeed[repellerNeed{namespace, label}]
			for i := range candidates {
				if r := &candidates[i]; c.matches(&r.term, pod.Namespace, pod.Labels) {
					rivals[r.key] = append(rivals[r.key], *r.pods...)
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
	rivals     map[string][]resident // by topology key, from anti-affinity in both directions
	selfRivals map[string]bool       // the keys over which two new pods repel each other

	companions    []resident // match every affinity term
	selfCompanion bool

	spreads []spreadCount
}

func (c *Cluster) neighboursOf(pod *Pod) *neighbours {
	if pod.neighbours != nil {
		return pod.neighbours
	}
	n := &neighbours{rivals: map[string][]resident{}, selfRivals: map[string]bool{}}
	c.repelling(pod, n.rivals)
	for _, t := range compileTerms(pod.Spec.AntiAffinity, pod.Namespace, pod.Labels) {
		n.rivals[t.key] = slices.AppendSeq(n.rivals[t.key], c.matching(&t))
		n.selfRivals[t.key] = n.selfRivals[t.key] || c.matches(&t, pod.Namespace, pod.Labels)
	}
	n.companions, n.selfCompanion = c.companionsOf(pod)
	n.spreads = c.spreadCountsOf(pod)
	pod.neighbours = n
	return n
}

func (b *Board) addAntiAffinityRules(n *neighbours) {
	if len(n.rivals) == 0 {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(n.rivals)) {
		b.exclude(PodAntiAffinity, b.c.topology(key), n.rivals[key], n.selfRivals[key])
	}
}
