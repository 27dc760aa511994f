package fit

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// limitRangeDefaults returns what a container gets for the requests and limits that it leaves out.
// Where LimitRanges disagree the API server picks one at random; the largest is the safe guess.
func limitRangeDefaults(ranges []*cluster.LimitRange) (requests, limits cluster.Quantities) {
	for _, lr := range ranges {
		var ownRequests, ownLimits cluster.Quantities
		for _, item := range lr.Items {
			if item.Type == v1.LimitTypeContainer {
				ownRequests, ownLimits = withDefaults(item.DefaultRequest, ownRequests), withDefaults(item.Default, ownLimits)
			}
		}
		requests, limits = largest(requests, ownRequests), largest(limits, ownLimits)
	}
	return requests, limits
}

func largest(a, b cluster.Quantities) cluster.Quantities {
	for _, q := range b {
		if other, ok := a.Lookup(q.Name); !ok || q.Value.Cmp(other) > 0 {
			a = a.With(q.Name, q.Value)
		}
	}
	return a
}

// checkLimitRanges applies validation to the defaulted pod, and then every bound.
func checkLimitRanges(spec *cluster.Spec, ranges []*cluster.LimitRange) *Cause {
	if len(ranges) == 0 {
		return nil
	}
	if cause := checkDefaults(spec); cause != nil {
		return cause
	}
	for _, lr := range ranges {
		for i := range lr.Items {
			item := &lr.Items[i]
			var subjects []bounded
			if item.Type == v1.LimitTypePod {
				pod, options := spec.SizingPod(), helpers.PodResourcesOptions{ExcludeOverhead: true}
				subjects = append(subjects, bounded{"", cluster.QuantitiesOf(helpers.PodRequests(pod, options)), cluster.QuantitiesOf(helpers.PodLimits(pod, options))})
			}
			for j := 0; item.Type == v1.LimitTypeContainer && j < len(spec.Containers); j++ {
				c := &spec.Containers[j]
				subjects = append(subjects, bounded{c.Name, c.Requests, c.Limits})
			}
			for _, subject := range subjects {
				if cause := cmp.Or(subject.checkMin(item), subject.checkMax(item), subject.checkRatio(item)); cause != nil {
					cause.Detail += " of LimitRange " + lr.Name
					return cause
				}
			}
		}
	}
	return nil
}

// checkDefaults finds a valid template that the LimitRange's defaults make an invalid pod.
func checkDefaults(spec *cluster.Spec) *Cause {
	for i := range spec.Containers {
		c := &spec.Containers[i]
		for _, request := range c.Requests {
			if limit, ok := c.Limits.Lookup(request.Name); ok && request.Value.Cmp(limit) > 0 {
				return causef(LimitRange, "container %s requests %s %s, above the limit of %s that a LimitRange gives it", c.Name, text(request.Value), request.Name, text(limit))
			}
		}
		for _, whole := range spec.PodLimits {
			if limit, ok := c.Limits.Lookup(whole.Name); ok && c.Role == cluster.App && limit.Cmp(whole.Value) > 0 {
				return causef(LimitRange, "a LimitRange gives container %s a %s limit of %s, above the pod's own %s", c.Name, whole.Name, text(limit), text(whole.Value))
			}
		}
	}
	return nil
}

// checkPodLevel finds containers, with what was injected or defaulted, that ask for more than their pod does.
func checkPodLevel(spec *cluster.Spec, defaulted bool) *Cause {
	for _, whole := range spec.PodRequests {
		if sum := helpers.AggregateContainerRequests(spec.SizingPod(), helpers.PodResourcesOptions{})[whole.Name]; sum.Cmp(whole.Value) > 0 {
			cause := causef(Admission, "the containers request %s %s, above the pod's own %s", text(sum), whole.Name, text(whole.Value))
			if defaulted {
				cause.Reason, cause.Detail = LimitRange, "with a LimitRange's defaults "+cause.Detail
			}
			return cause
		}
	}
	return nil
}

// HasLimitRange reports whether a namespace has one.
func (c *Cluster) HasLimitRange(namespace string) bool { return len(c.limitRanges[namespace]) > 0 }

// bounded is a container or a whole pod, under one LimitRange item.
type bounded struct {
	container        string // empty for the pod
	requests, limits cluster.Quantities
}

func (b bounded) name() string {
	if b.container == "" {
		return "the pod"
	}
	return "container " + b.container
}

func (b bounded) checkMin(item *cluster.LimitRangeItem) *Cause {
	for _, bound := range item.Min {
		if !b.requests.Has(bound.Name) {
			return causef(LimitRange, "%s has no %s request to meet the minimum %s", b.name(), bound.Name, text(bound.Value))
		}
		if cause := b.beyond(bound, -1, "below the minimum"); cause != nil {
			return cause
		}
	}
	return nil
}

func (b bounded) checkMax(item *cluster.LimitRangeItem) *Cause {
	for _, bound := range item.Max {
		if !b.limits.Has(bound.Name) {
			return causef(LimitRange, "%s has no %s limit to meet the maximum %s", b.name(), bound.Name, text(bound.Value))
		}
		if cause := b.beyond(bound, 1, "above the maximum"); cause != nil {
			return cause
		}
	}
	return nil
}

// beyond finds a request or limit that compares to the bound with the given sign.
func (b bounded) beyond(bound cluster.Quantity, sign int, words string) *Cause {
	for i, values := range []cluster.Quantities{b.requests, b.limits} {
		if value, ok := values.Lookup(bound.Name); ok && value.Cmp(bound.Value) == sign {
			return causef(LimitRange, "%s has a %s %s of %s, %s %s", b.name(), bound.Name, [...]string{"request", "limit"}[i], text(value), words, text(bound.Value))
		}
	}
	return nil
}

func (b bounded) checkRatio(item *cluster.LimitRangeItem) *Cause {
	for _, bound := range item.MaxRatio {
		request, _ := b.requests.Lookup(bound.Name)
		limit, _ := b.limits.Lookup(bound.Name)
		if request.IsZero() || limit.IsZero() {
			return causef(LimitRange, "%s needs both a %s request and a limit for the largest ratio %s", b.name(), bound.Name, text(bound.Value))
		}
		// The same floating-point steps as the plugin, so that a ratio at the bound falls the same way.
		if float64(limit.MilliValue())/float64(request.MilliValue())*1000 > float64(bound.Value.MilliValue()) {
			return causef(LimitRange, "%s has a %s limit of %s on a request of %s, above the largest ratio %s", b.name(), bound.Name, text(limit), text(request), text(bound.Value))
		}
	}
	return nil
}

// text formats a copy, so that the checks that pass allocate nothing.
func text(q resource.Quantity) string { return q.String() }
