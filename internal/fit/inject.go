package fit

import (
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// injectedContainers names the live pod's containers that a webhook added and would add again.
func injectedContainers(b Blueprint) []string {
	if b.Live == nil || b.Declared == nil {
		return nil
	}
	var names []string
	for i := range b.Live.Spec.Containers {
		if name := b.Live.Spec.Containers[i].Name; !slices.Contains(b.Declared, name) && b.Template.Container(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// withInjected returns a copy of the template's containers with the injected ones among them.
func withInjected(template, live *cluster.Spec, injected []string) []cluster.Container {
	if len(injected) == 0 {
		return slices.Clone(template.Containers)
	}
	// A sidecar adds to the size of the init containers after it, so those put first stay first.
	var leading, trailing, apps []cluster.Container
	afterOwn := false
	for _, c := range live.Containers {
		if !slices.Contains(injected, c.Name) {
			afterOwn = true
			continue
		}
		c.Requests, c.Limits = undefaulted(c.Requests, live.LimitRanged, "request", &c), undefaulted(c.Limits, live.LimitRanged, "limit", &c)
		switch {
		case c.Role == cluster.App:
			apps = append(apps, c)
		case afterOwn:
			trailing = append(trailing, c)
		default:
			leading = append(leading, c)
		}
	}
	inits := 0
	for inits < len(template.Containers) && template.Containers[inits].Role != cluster.App {
		inits++
	}
	return slices.Concat(leading, template.Containers[:inits], trailing, template.Containers[inits:], apps)
}

// undefaulted drops the values that a LimitRange of that time filled in, so that today's can.
// The note reads "LimitRanger plugin set: cpu, memory request for container a; cpu limit for init container b".
func undefaulted(values cluster.Quantities, note, setting string, c *cluster.Container) cluster.Quantities {
	suffix := " " + setting + " for init container " + c.Name
	if c.Role == cluster.App {
		suffix = " " + setting + " for container " + c.Name
	}
	for clause := range strings.SplitSeq(strings.TrimPrefix(note, "LimitRanger plugin set: "), "; ") {
		if list, ok := strings.CutSuffix(clause, suffix); ok {
			names := strings.Split(list, ", ")
			return slices.DeleteFunc(slices.Clone(values), func(q cluster.Quantity) bool { return slices.Contains(names, string(q.Name)) })
		}
	}
	return values
}

// mutation is what webhooks do to a container's requests, or to its limits.
type mutation struct{ filling, overriding cluster.Quantities }

func (m mutation) apply(values cluster.Quantities) cluster.Quantities {
	return withDefaults(m.overriding, withDefaults(values, m.filling))
}

// mutations compares one of the live pod's containers with its own template. A value that differs may also
// be a resize by hand, which the next pod would not get, so it counts only where the VPA has left its mark.
func (b Blueprint) mutations(container string) (requests, limits mutation) {
	if b.MadeFrom == nil {
		return requests, limits
	}
	live, declared := b.Live.Spec.Container(container), b.MadeFrom.Container(container)
	if live == nil || declared == nil {
		return requests, limits
	}
	compare := func(values, given cluster.Quantities, setting string) (m mutation) {
		if b.Live.Spec.SizedByVPA && !values.Equal(given) {
			m.overriding = slices.DeleteFunc(slices.Clone(values), func(q cluster.Quantity) bool {
				value, ok := given.Lookup(q.Name)
				return ok && value.Equal(q.Value)
			})
		}
		for _, q := range undefaulted(values, b.Live.Spec.LimitRanged, setting, live) {
			if !given.Has(q.Name) {
				m.filling = append(m.filling, q)
			}
		}
		return m
	}
	return compare(live.Requests, withDefaults(declared.Requests, declared.Limits), "request"), compare(live.Limits, declared.Limits, "limit")
}
