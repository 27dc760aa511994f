package fit

import (
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// term is a compiled pod affinity or anti-affinity term.
type term struct {
	key               string
	selector          labels.Selector
	namespaces        []string
	namespaceSelector labels.Selector // nil for none
}

func compileTerms(terms []v1.PodAffinityTerm, namespace string, own cluster.Labels) []term {
	compiled := make([]term, len(terms))
	for i := range terms {
		in := &terms[i]
		t := term{key: in.TopologyKey, namespaces: in.Namespaces, selector: withLabelKeys(in.LabelSelector, own, in.MatchLabelKeys, in.MismatchLabelKeys)}
		if in.NamespaceSelector != nil {
			t.namespaceSelector = cluster.SelectorOf(in.NamespaceSelector)
		} else if len(t.namespaces) == 0 {
			t.namespaces = []string{namespace}
		}
		compiled[i] = t
	}
	return compiled
}

// withLabelKeys compiles a selector with the pod's own values for its label keys folded in.
func withLabelKeys(selector *metav1.LabelSelector, own cluster.Labels, match, mismatch []string) labels.Selector {
	if selector == nil {
		return labels.Nothing()
	}
	folded := metav1.LabelSelector{MatchLabels: selector.MatchLabels, MatchExpressions: slices.Clip(selector.MatchExpressions)}
	fold := func(keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, ok := own.Lookup(key); ok {
				folded.MatchExpressions = append(folded.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	fold(match, metav1.LabelSelectorOpIn)
	fold(mismatch, metav1.LabelSelectorOpNotIn)
	return cluster.SelectorOf(&folded)
}

// HasLabelKeys reports whether the pod's rules take values from its own labels, and so may tell its revisions apart.
func (p *Pod) HasLabelKeys() bool {
	return hasLabelKeys(p.Spec.Affinity) || hasLabelKeys(p.Spec.AntiAffinity) ||
		slices.ContainsFunc(p.Spec.Spread, func(c v1.TopologySpreadConstraint) bool { return len(c.MatchLabelKeys) > 0 })
}

func hasLabelKeys(terms []v1.PodAffinityTerm) bool {
	return slices.ContainsFunc(terms, func(t v1.PodAffinityTerm) bool { return len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0 })
}

// readsNamespaces reports whether any term depends on the labels of namespaces.
func readsNamespaces(terms []v1.PodAffinityTerm) bool {
	return slices.ContainsFunc(terms, func(t v1.PodAffinityTerm) bool {
		return t.NamespaceSelector != nil && len(t.NamespaceSelector.MatchLabels)+len(t.NamespaceSelector.MatchExpressions) > 0
	})
}

func (c *Cluster) covers(t *term, namespace string) bool {
	return slices.Contains(t.namespaces, namespace) || t.namespaceSelector != nil && t.namespaceSelector.Matches(c.namespaceLabels(namespace))
}

func (c *Cluster) matches(t *term, namespace string, podLabels cluster.Labels) bool {
	return t.selector.Matches(podLabels) && c.covers(t, namespace)
}

// matching yields the pods on nodes that a term selects.
func (c *Cluster) matching(t *term) iter.Seq[resident] {
	namespaces := slices.Compact(slices.Sorted(slices.Values(t.namespaces)))
	if t.namespaceSelector != nil {
		namespaces = slices.DeleteFunc(slices.Collect(c.PodNamespaces()), func(namespace string) bool { return !c.covers(t, namespace) })
	}
	return func(yield func(resident) bool) {
		for _, namespace := range namespaces {
			for pod := range c.Select(namespace, t.selector) {
				if r, ok := c.residentOf(pod); ok && !yield(r) {
					return
				}
			}
		}
	}
}
