package fit

import (
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// selectorsOf writes a spec's nodeSelector and required node affinity as selectors that must all match.
func selectorsOf(spec *cluster.Spec) []*v1.NodeSelector {
	var selectors []*v1.NodeSelector
	if len(spec.NodeSelector) > 0 {
		var requirements []v1.NodeSelectorRequirement
		for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
			requirements = append(requirements, labelIn(key, spec.NodeSelector[key]))
		}
		selectors = append(selectors, &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: requirements}}})
	}
	if spec.NodeAffinity != nil {
		selectors = append(selectors, spec.NodeAffinity)
	}
	return selectors
}

func labelIn(key string, values ...string) v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: values}
}

// selected returns the nodes that match every selector. It works on label values rather than on
// nodes, as component-helpers does, because 10,000 selectors times 5,000 nodes is too slow.
func (c *Cluster) selected(selectors []*v1.NodeSelector) NodeSet {
	nodes := c.every.clone()
	for _, selector := range selectors {
		either := c.noNodes()
		for _, term := range selector.NodeSelectorTerms {
			if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
				continue
			}
			all := c.every.clone()
			for _, r := range term.MatchExpressions {
				all.and(c.meeting(c.topology(r.Key), r))
			}
			for _, r := range term.MatchFields { // metadata.name is the only field
				all.and(c.meeting(c.byNode, r))
			}
			either.or(all)
		}
		nodes.and(either)
	}
	return nodes
}

// meeting returns the nodes that meet one requirement. The result must not be changed.
func (c *Cluster) meeting(t *topology, r v1.NodeSelectorRequirement) NodeSet {
	nodes := c.noNodes()
	switch r.Operator {
	case v1.NodeSelectorOpExists:
		return t.labelled
	case v1.NodeSelectorOpDoesNotExist:
		return nodes.or(c.every).minus(t.labelled)
	case v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn:
		wanted := r.Operator == v1.NodeSelectorOpIn
		if !wanted {
			nodes.or(c.every)
		}
		for _, value := range r.Values {
			if domain, ok := t.ids[value]; ok {
				t.put(nodes, domain, wanted)
			}
		}
	case v1.NodeSelectorOpGt, v1.NodeSelectorOpLt:
		if len(r.Values) != 1 {
			break
		}
		bound, boundErr := strconv.ParseInt(r.Values[0], 10, 64)
		for value, domain := range t.ids {
			n, err := strconv.ParseInt(value, 10, 64)
			t.put(nodes, domain, boundErr == nil && err == nil && n != bound && n > bound == (r.Operator == v1.NodeSelectorOpGt))
		}
	}
	return nodes
}
