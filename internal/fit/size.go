package fit

import (
	"slices"

	helpers "k8s.io/component-helpers/resource"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Origin says where a request of the next pod comes from.
type Origin string

// The origins.
const (
	FromTemplate   Origin = "template"
	FromLimit      Origin = "limit" // copied from a limit, as the template has no request
	FromLimitRange Origin = "limit_range"
	FromInjection  Origin = "injected"
	FromWebhook    Origin = "webhook"   // set on one of the template's containers, as by the Vertical Pod Autoscaler
	FromPodLevel   Origin = "pod_level" // spec.resources, which replaces the containers' sum
	FromOverhead   Origin = "overhead"  // the RuntimeClass's
)

// Part is one request that goes into the next pod's size.
type Part struct {
	Container string // empty for FromPodLevel and FromOverhead
	Role      cluster.ContainerRole
	Origin    Origin
	cluster.Amount
}

// applySizes fills in requests and limits as the API server would, and says where each came from.
func applySizes(spec *cluster.Spec, b Blueprint, injected []string, ranges []*cluster.LimitRange) []Part {
	defaultRequests, defaultLimits := limitRangeDefaults(ranges)
	var parts []Part
	var requested cluster.Quantities // by any container, before the LimitRange
	for i := range spec.Containers {
		c := &spec.Containers[i]
		declared, copied := c.Requests, withDefaults(c.Requests, c.Limits)
		defaulted := withDefaults(copied, defaultRequests)
		requests, limits := b.mutations(c.Name)
		c.Requests, c.Limits = requests.apply(defaulted), limits.apply(withDefaults(c.Limits, defaultLimits))
		requested = withDefaults(requested, copied)
		for _, q := range c.Requests {
			origin := FromTemplate
			switch {
			case !defaulted.Has(q.Name) || requests.overriding.Has(q.Name):
				origin = FromWebhook
			case !copied.Has(q.Name):
				origin = FromLimitRange
			case slices.Contains(injected, c.Name):
				origin = FromInjection
			case !declared.Has(q.Name):
				origin = FromLimit
			}
			parts = append(parts, Part{c.Name, c.Role, origin, cluster.AmountOf(q.Name, q.Value)})
		}
	}
	// A pod-level limit becomes the request only where no container asks for that resource.
	uncovered := slices.DeleteFunc(slices.Clone(spec.PodLimits), func(q cluster.Quantity) bool { return requested.Has(q.Name) })
	spec.PodRequests = withDefaults(spec.PodRequests, uncovered)
	for _, q := range spec.PodRequests {
		parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Name == q.Name })
		parts = append(parts, Part{Origin: FromPodLevel, Amount: cluster.AmountOf(q.Name, q.Value)})
	}
	for _, q := range spec.Overhead {
		parts = append(parts, Part{Origin: FromOverhead, Amount: cluster.AmountOf(q.Name, q.Value)})
	}
	return parts
}

// setTotals sums a spec. Mostly it is sized like its template or a live pod, whose sums are known.
func setTotals(spec *cluster.Spec, summed ...*cluster.Spec) {
	for _, other := range summed {
		if other != nil && other.Requests != nil && !other.Resizing && sameSizes(spec, other) {
			spec.Requests, spec.Limits = other.Requests, other.Limits
			return
		}
	}
	pod := spec.SizingPod()
	spec.Requests = cluster.ChargeOf(helpers.PodRequests(pod, helpers.PodResourcesOptions{}))
	spec.Limits = cluster.ResourcesOf(helpers.PodLimits(pod, helpers.PodResourcesOptions{}))
}

func sameSizes(a, b *cluster.Spec) bool {
	return a.PodRequests.Equal(b.PodRequests) && a.PodLimits.Equal(b.PodLimits) && a.Overhead.Equal(b.Overhead) &&
		slices.EqualFunc(a.Containers, b.Containers, func(x, y cluster.Container) bool {
			return x.Role == y.Role && x.Requests.Equal(y.Requests) && x.Limits.Equal(y.Limits)
		})
}

// withDefaults returns the values with those that they lack taken from the defaults. It changes neither.
func withDefaults(values, defaults cluster.Quantities) cluster.Quantities {
	if len(values) == 0 {
		return defaults
	}
	for _, q := range defaults {
		if !values.Has(q.Name) {
			values = values.With(q.Name, q.Value)
		}
	}
	return values
}
