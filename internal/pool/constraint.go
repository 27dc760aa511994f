package pool

import (
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// aliases are labels that repeat another's value, and that Karpenter reads as that other.
var aliases = map[string]string{
	v1.LabelFailureDomainBetaZone:             v1.LabelTopologyZone,
	"topology.ebs.csi.aws.com/zone":           v1.LabelTopologyZone,
	"topology.ebs.csi.eks.amazonaws.com/zone": v1.LabelTopologyZone,
	"topology.disk.csi.azure.com/zone":        v1.LabelTopologyZone,
	"topology.gke.io/zone":                    v1.LabelTopologyZone,
	v1.LabelFailureDomainBetaRegion:           v1.LabelTopologyRegion,
	v1.LabelInstanceType:                      v1.LabelInstanceTypeStable,
	"beta.kubernetes.io/arch":                 v1.LabelArchStable,
	"beta.kubernetes.io/os":                   v1.LabelOSStable,
}

func canonical(key string) string {
	if main, ok := aliases[key]; ok {
		return main
	}
	return key
}

// Karpenter has two operators that Kubernetes lacks.
const (
	opGte v1.NodeSelectorOperator = "Gte"
	opLte v1.NodeSelectorOperator = "Lte"
)

// constraint is everything that is required of one label.
type constraint []v1.NodeSelectorRequirement

// allows reports whether the label may have a value.
func (c constraint) allows(value string) bool {
	return !slices.ContainsFunc(c, func(r v1.NodeSelectorRequirement) bool { return !meets(value, &r) })
}

func meets(value string, r *v1.NodeSelectorRequirement) bool {
	switch r.Operator {
	case v1.NodeSelectorOpIn:
		return slices.Contains(r.Values, value)
	case v1.NodeSelectorOpNotIn:
		return !slices.Contains(r.Values, value)
	case v1.NodeSelectorOpExists:
		return true
	}
	n, err := strconv.ParseInt(value, 10, 64)
	bound, bounded := boundOf(r)
	return err == nil && bounded && (r.Operator == v1.NodeSelectorOpGt && n > bound || r.Operator == opGte && n >= bound ||
		r.Operator == v1.NodeSelectorOpLt && n < bound || r.Operator == opLte && n <= bound)
}

func boundOf(r *v1.NodeSelectorRequirement) (int64, bool) {
	if len(r.Values) != 1 {
		return 0, false
	}
	bound, err := strconv.ParseInt(r.Values[0], 10, 64)
	return bound, err == nil
}

// allowsAbsence reports whether a node may lack the label.
func (c constraint) allowsAbsence() bool {
	return !slices.ContainsFunc(c, func(r v1.NodeSelectorRequirement) bool {
		return r.Operator != v1.NodeSelectorOpNotIn && r.Operator != v1.NodeSelectorOpDoesNotExist
	})
}

// among keeps the values that are allowed.
func (c constraint) among(values ...string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !c.allows(value) })
}

// listed returns every allowed value, if a list closes the choice.
func (c constraint) listed() (values []string, closed bool) {
	for _, r := range c {
		if r.Operator == v1.NodeSelectorOpIn {
			return c.among(r.Values...), true
		}
	}
	return nil, false
}

// examples returns the listed values, or else makes one up. It returns none if no value is allowed.
func (c constraint) examples() []string {
	if values, closed := c.listed(); closed {
		return values
	}
	guesses := []string{"any"}
	for i := range c {
		if bound, ok := boundOf(&c[i]); ok {
			guesses = append(guesses, strconv.FormatInt(bound, 10), strconv.FormatInt(bound+1, 10), strconv.FormatInt(bound-1, 10))
		}
	}
	allowed := c.among(guesses...)
	return allowed[:min(1, len(allowed))]
}

// constraints is what is required of a node's labels, by canonical key.
type constraints map[string]constraint

// with returns the constraints narrowed by more requirements.
func (cs constraints) with(requirements ...v1.NodeSelectorRequirement) constraints {
	narrowed := make(constraints, len(cs)+len(requirements))
	maps.Copy(narrowed, cs)
	for _, r := range requirements {
		key := canonical(r.Key)
		narrowed[key] = append(slices.Clip(narrowed[key]), r)
	}
	return narrowed
}

func (cs constraints) metBy(labels cluster.Labels) bool {
	for key, c := range cs {
		if value, ok := labels.Lookup(key); ok && !c.allows(value) || !ok && !c.allowsAbsence() {
			return false
		}
	}
	return true
}

func oneOf(key string, values ...string) v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: values}
}

// alternativesOf multiplies out selectors, each a choice of terms, into the ways for a new node to
// satisfy them all. The result is not nil.
func alternativesOf(selectors []*v1.NodeSelector) []constraints {
	ways := []constraints{{}}
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		next := []constraints{}
		for _, way := range ways {
			for _, term := range selector.NodeSelectorTerms {
				// An empty term matches nothing, and the only field is the name, which a new node will not have.
				if len(term.MatchExpressions)+len(term.MatchFields) > 0 && constraint(term.MatchFields).allowsAbsence() && len(next) < mostAlternatives {
					next = append(next, way.with(term.MatchExpressions...))
				}
			}
		}
		ways = next
	}
	return ways
}
