package cluster

import (
	"iter"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Label is one key with its value.
type Label struct{ Key, Value string }

// labelIndex finds a namespace's pods by label without visiting the others.
type labelIndex struct {
	groups []*podGroup
	byKey  map[string]map[string][]*podGroup // filled for each key that a selector asks about
}

func (l *labelIndex) withLabel(key, value string) []*podGroup {
	byValue, ok := l.byKey[key]
	if !ok {
		byValue = map[string][]*podGroup{}
		for _, group := range l.groups {
			if v, has := group.labels.Lookup(key); has {
				byValue[v] = append(byValue[v], group)
			}
		}
		if l.byKey == nil {
			l.byKey = map[string]map[string][]*podGroup{}
		}
		l.byKey[key] = byValue
	}
	return byValue[value]
}

// candidates narrows the groups by the selector's most telling requirement.
func (l *labelIndex) candidates(requirements labels.Requirements) []*podGroup {
	best := l.groups
	for i := range requirements {
		if label, ok := RequiredLabel(&requirements[i]); ok {
			if groups := l.withLabel(label.Key, label.Value); len(groups) < len(best) {
				best = groups
			}
		}
	}
	return best
}

// RequiredLabel returns the one label that a requirement accepts, if it is that narrow.
func RequiredLabel(r *labels.Requirement) (Label, bool) {
	if op := r.Operator(); op == selection.Equals || op == selection.DoubleEquals || op == selection.In {
		if values := r.ValuesUnsorted(); len(values) == 1 {
			return Label{r.Key(), values[0]}, true
		}
	}
	return Label{}, false
}

// Select yields the pods of a namespace that match, whatever their phase or owner, in no order.
func (x *Index) Select(namespace string, selector labels.Selector) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		index := x.labelled[namespace]
		requirements, selects := selector.Requirements()
		if index == nil || !selects {
			return
		}
		for _, group := range index.candidates(requirements) {
			if !selector.Matches(group.labels) {
				continue
			}
			for _, pod := range group.pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// PodNamespaces yields the namespaces that have pods, in no order.
func (x *Index) PodNamespaces() iter.Seq[string] { return maps.Keys(x.labelled) }

// SelectorOf compiles a selector. A nil or invalid one matches nothing.
func SelectorOf(selector *metav1.LabelSelector) labels.Selector {
	if selector != nil && len(selector.MatchExpressions) == 0 {
		return labels.SelectorFromValidatedSet(selector.MatchLabels) // no pod has an invalid label, and checking is slow
	}
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}
