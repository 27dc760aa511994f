package hpa

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
)

// namedRivals bounds the HPAs that a cause names, and with that the work when very many overlap.
const namedRivals = 3

// overlap is the first few HPAs that have something in common.
type overlap []*subject

// join makes s and the HPAs that came before it each other's rivals.
func (o overlap) join(s *subject) overlap {
	for _, other := range o {
		s.meet(other)
	}
	if len(o) <= namedRivals && !slices.Contains(o, s) {
		return append(o, s)
	}
	return o
}

func (s *subject) meet(other *subject) {
	add := func(to, rival *subject) {
		if len(to.rivals) < namedRivals && !slices.Contains(to.rivals, rival) {
			to.rivals = append(to.rivals, rival)
		}
	}
	if s != other {
		add(s, other)
		add(other, s)
	}
}

// findRivals pairs the HPAs that select the same pod. The subjects are in order of namespace.
func findRivals(subjects []*subject) {
	// The controller learns an HPA's selector only on a pass that gets as far as the metrics.
	contenders := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.blocker != nil || s.idle() })
	for len(contenders) > 0 {
		n := 1
		for n < len(contenders) && contenders[n].hpa.Namespace == contenders[0].hpa.Namespace {
			n++
		}
		if n > 1 {
			pairByPods(contenders[:n])
			pairByTemplates(contenders[:n])
		}
		contenders = contenders[n:]
	}
}

// pairByPods looks only at the pods that a target selects and does not control: at most one target
// controls a pod, so every shared pod is among them, and they are few.
func pairByPods(subjects []*subject) {
	byTarget := make(map[cluster.Ref]overlap, len(subjects))
	for _, s := range subjects {
		byTarget[s.target.Ref] = byTarget[s.target.Ref].join(s)
	}
	byLabels := map[cluster.Labels]overlap{}
	for _, s := range subjects {
		t := s.target
		if t.selector == nil || byTarget[t.Ref][0] != s {
			continue
		}
		for i, pod := range t.pods {
			if pod.controlled || i > 0 && pod.Labels == t.pods[i-1].Labels && pod.Owner == t.pods[i-1].Owner {
				continue
			}
			byLabels[pod.Labels] = byLabels[pod.Labels].join(s)
			for _, other := range byTarget[s.Controller(pod.Pod)] {
				if selector := other.target.selector; selector != nil && selector.Matches(pod.Labels) {
					s.meet(other)
				}
			}
		}
	}
}

// pairByTemplates finds the overlaps that will begin when a new HPA's workload gets its first pod.
func pairByTemplates(subjects []*subject) {
	var bySelector map[cluster.Label][]*subject
	for _, s := range subjects {
		w := s.target.workload
		if w == nil || s.status.written() || s.target.newest() != nil {
			continue
		}
		if bySelector == nil {
			bySelector = indexSelectors(subjects)
		}
		try := func(label cluster.Label) {
			for _, other := range bySelector[label] {
				if other.target.selector.Matches(w.Template.Labels) {
					s.meet(other)
				}
			}
		}
		try(cluster.Label{})
		for key, value := range w.Template.Labels.All() {
			try(cluster.Label{Key: key, Value: value})
		}
	}
}

// indexSelectors files each selector under the least used label that it requires, or under the zero Label.
func indexSelectors(subjects []*subject) map[cluster.Label][]*subject {
	index := map[cluster.Label][]*subject{}
	for _, s := range subjects {
		if s.target.selector == nil {
			continue
		}
		var best cluster.Label
		requirements, _ := s.target.selector.Requirements()
		for i := range requirements {
			if label, ok := cluster.RequiredLabel(&requirements[i]); ok && (best == cluster.Label{} || len(index[label]) < len(index[best])) {
				best = label
			}
		}
		index[best] = append(index[best], s)
	}
	return index
}

// selectorProblem says why the controller refuses the target's selector, or returns nil.
func (s *subject) selectorProblem() *Problem {
	t, active := s.target, s.status.active
	if t.selector == nil && (t.replicas != nil || active.Reason == "InvalidSelector") {
		return &Problem{Reason: InvalidSelector, Advice: Advice{
			Cause: fmt.Sprintf("The scale of %s has no usable pod selector, so no metric is computed.", nameOf(t.Ref)),
			Fix:   "Give the target a selector; a custom resource needs labelSelectorPath in its definition, and a controller that fills that field.",
		}}
	}
	const fix = "Keep one HPA for each target, with all the metrics in it, and give different targets selectors that match different pods."
	if len(s.rivals) > 0 {
		names := make([]string, len(s.rivals))
		for i, rival := range s.rivals {
			names[i] = fmt.Sprintf("HPA %s (for %s)", rival.hpa.Name, nameOf(rival.hpa.Target))
		}
		return &Problem{Reason: AmbiguousSelector, Advice: Advice{
			fmt.Sprintf("Its pods are also selected by %s, so the controller computes no metric for any of them.", strings.Join(names, " and ")), fix,
		}}
	}
	// The controller also remembers the selectors of targets that have since gone idle or been deleted.
	if active.Reason == "AmbiguousSelector" {
		return &Problem{Reason: AmbiguousSelector, Advice: Advice{
			fmt.Sprintf("Another HPA selects its pods, so no metric is computed: %s.", quoted(active.Message)), fix,
		}}
	}
	return nil
}

// foreignPods warns of strangers that count in the arithmetic. The controller drops Failed and terminating pods.
func (s *subject) foreignPods(metrics []*metric) *Problem {
	counted := func(pod *member) bool { return pod.foreign && !pod.ignored() }
	first := slices.IndexFunc(s.target.pods, func(pod member) bool { return counted(&pod) })
	if first < 0 || !slices.ContainsFunc(metrics, (*metric).countsPods) {
		return nil
	}
	return &Problem{Reason: ForeignPods, Advice: Advice{
		Cause: fmt.Sprintf("The selector of %s also matches %s that it does not run, such as %s, and the controller counts them as replicas.",
			nameOf(s.target.Ref), english.Count(s.target.count(counted), "pod"), s.describePod(s.target.pods[first].Pod)),
		Fix: fmt.Sprintf("Change their labels so that %q no longer matches them.", s.target.selector),
	}}
}
