package rollout

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// requestSteps are the resources whose requests can be lowered, with the step in which people write them.
var requestSteps = map[v1.ResourceName]int64{v1.ResourceCPU: 1, v1.ResourceMemory: 1 << 20, v1.ResourceEphemeralStorage: 1 << 20}

// lowerRequests finds the largest request with which the rollout finishes. It lowers the template's largest
// request for the resource that is short, and those for the other short resources only if it must.
// The fix is drastic if it leaves less than a third of a request, or less than the container uses.
// Such a one comes last, so it is only looked for when asked.
func (t trial) lowerRequests(e *Explanation) (mild []Fix, drastic func() []Fix) {
	var short []v1.ResourceName
	if o := t.judged.obstacle; o != nil && o.Quota != nil {
		short = append(short, o.Quota.Amount(0).Name)
	}
	for _, refusal := range e.Refusals {
		short = append(short, refusal.Resource)
	}
	var parts []fit.Part
	for _, name := range append(short, v1.ResourceCPU, v1.ResourceMemory) {
		if part, ok := t.largestPart(name); ok && !slices.Contains(parts, part) && (len(parts) > 0 || slices.Contains(short, name)) {
			parts = append(parts, part)
		}
	}
	if live := t.p.applied[t.Ref]; len(parts) > 0 && scalesFirst(live, t.Workload) && live.Template.ID == t.Template.ID {
		// The fix turns a mere scale-up into a new template too. No trial adds nodes, so the pools do not matter.
		scaled := cluster.NewIndex(t.p.withScaleUp(live, t.Replicas))
		t.situation = newPlanner(scaled, pool.Options{}, t.p.now, t.p.applied).situationOf(t.Workload)
	}
	search := sync.OnceValues(func() (fixes []Fix, isMild bool) {
		for n := 1; n <= len(parts); n++ {
			if lowered := t.largestThatFit(parts[:n]); lowered != nil {
				isMild = slices.EqualFunc(parts[:n], lowered, func(from, to fit.Part) bool { return to.Value >= t.leastMild(from) })
				return []Fix{t.requestFix(parts[:n], lowered)}, isMild
			}
		}
		return nil, false
	})
	if len(parts) > 0 && t.mayBeMild(parts) {
		if fixes, isMild := search(); isMild {
			return fixes, func() []Fix { return nil }
		}
	}
	return nil, func() []Fix {
		fixes, _ := search()
		return fixes
	}
}

// leastMild is the lowest request that is not drastic.
func (t trial) leastMild(part fit.Part) int64 { return max(part.Value/3, t.highestUse(part).Value) }

// mayBeMild spares a search by one replay, of the deepest cuts that are not drastic.
func (t trial) mayBeMild(parts []fit.Part) bool {
	lowered := slices.Clone(parts)
	for i, part := range parts {
		lowered[i].Value = min(max(t.leastMild(part), 1), part.Value)
	}
	s := t.withRequests(lowered)
	return s.pod.Refused != nil || t.cures(s, t.setupOf(s), fixBudget)
}

// highestUse is the most that a container uses of a resource in any pod that has a sample.
func (t trial) highestUse(part fit.Part) cluster.Amount {
	use := cluster.Amount{Name: part.Name}
	for _, pod := range t.pods {
		usage, _ := t.p.c.PodUsage.Of(pod)
		for _, c := range usage.Containers {
			if c.ID == cluster.ContainerIDOf(part.Container) {
				use.Value = max(use.Value, map[v1.ResourceName]int64{v1.ResourceCPU: c.CPU, v1.ResourceMemory: c.Memory}[part.Name])
			}
		}
	}
	return use
}

// largestPart returns the largest request for a resource that the template can change.
func (t trial) largestPart(name v1.ResourceName) (largest fit.Part, ok bool) {
	for _, part := range t.pod.Parts {
		own := part.Origin == fit.FromPodLevel || t.Template.Spec.Container(part.Container) != nil
		if part.Name == name && own && part.Value > largest.Value {
			largest = part
		}
	}
	return largest, requestSteps[name] > 0 && largest.Value > requestSteps[name]
}

func (t trial) withRequests(parts []fit.Part) *situation {
	return t.edited(func(w *cluster.Workload) {
		spec := *w.Template.Spec
		spec.Containers = slices.Clone(spec.Containers)
		for _, part := range parts {
			requests := &spec.PodRequests
			if part.Container != "" {
				requests = &spec.Container(part.Container).Requests
			}
			*requests = requests.With(part.Name, part.Quantity())
		}
		spec.Requests, spec.Limits = nil, nil // no longer its sums
		w.Template.Spec, w.Status.CreateFailure = &spec, ""
	})
}

// largestThatFit returns the parts with the largest values that work, or nil. Where it can, it leaves room for the rollout after this one.
func (t trial) largestThatFit(parts []fit.Part) []fit.Part {
	finishes := func(s *situation, budget int) bool { return t.cures(s, t.setupOf(s), budget) }
	// A Deployment that may not go below its count needs room for one pod more once its old pods have gone.
	leavesRoom := func(s *situation, budget int) bool {
		return s.GroupKind != cluster.Deployment || s.surge == 0 || s.unavailable > 0 ||
			finishes(s.edited(func(w *cluster.Workload) { w.Strategy, w.Replicas = cluster.Recreate, w.Replicas+1 }), budget)
	}
	lowered := t.largestWith(parts, finishes)
	if lowered == nil || leavesRoom(t.withRequests(lowered), fixBudget) {
		return lowered
	}
	if lasting := t.largestWith(parts, func(s *situation, budget int) bool { return leavesRoom(s, budget) && finishes(s, budget) }); lasting != nil {
		return lasting
	}
	return lowered
}

// largestWith returns the parts with the largest values that pass a test, or nil.
func (t trial) largestWith(parts []fit.Part, passes func(s *situation, budget int) bool) []fit.Part {
	works := func(lowered []fit.Part, budget int) (cured, refused bool) {
		s := t.withRequests(lowered)
		return passes(s, budget), s.pod.Refused != nil
	}
	lowered := slices.Clone(parts)
	// raise finds the highest n up to limit that works. What a LimitRange refuses is too low, not too high.
	raise := func(limit int64, budget int, set func(n int64)) bool {
		n := sort.Search(int(limit), func(i int) bool {
			set(int64(i) + 1)
			cured, refused := works(lowered, budget)
			return !cured && !refused
		})
		set(int64(n))
		return n > 0
	}
	for _, budget := range []int{firstBudget, fixBudget} {
		// With several, shrink them all alike first, so that no one of them has to give everything.
		const shares = 100
		if len(parts) > 1 && !raise(shares, budget, func(share int64) {
			for i, part := range parts {
				step := requestSteps[part.Name]
				lowered[i].Value = max(part.Value/step/shares*share+part.Value/step%shares*share/shares, 1) * step
			}
		}) {
			return nil
		}
		for i, part := range parts {
			step := requestSteps[part.Name]
			if !raise((part.Value-1)/step+1, budget, func(n int64) { lowered[i].Value = min(n*step, part.Value) }) {
				return nil
			}
		}
		if cured, _ := works(lowered, fixBudget); cured && !slices.Equal(lowered, parts) {
			return lowered
		}
	}
	return nil
}

func (t trial) requestFix(parts, lowered []fit.Part) Fix {
	var words []string
	requests := map[string]object{}
	spec := object{}
	for i, part := range lowered {
		if part == parts[i] {
			continue
		}
		whose := "the pod"
		if part.Container != "" {
			whose = "container " + part.Container
		}
		words = append(words, fmt.Sprintf("the %s request of %s from %s to %s", part.Name, whose, parts[i].Amount, part.Amount))
		if use := t.highestUse(part); use.Value > part.Value {
			words[len(words)-1] += fmt.Sprintf(" (it uses %s)", use.Rounded())
		}
		if requests[part.Container] == nil {
			requests[part.Container] = object{}
			resources := object{"requests": requests[part.Container]}
			switch list := containerList(part.Role); part.Container {
			case "":
				spec["resources"] = resources
			default:
				others, _ := spec[list].([]object)
				spec[list] = append(others, object{"name": part.Container, "resources": resources})
			}
		}
		requests[part.Container][string(part.Name)] = part.String()
	}
	return Fix{Kind: LowerRequest, Summary: "Lower " + strings.Join(words, " and "), Patches: []Patch{patch(t.Ref, object{"template": object{"spec": spec}})}}
}

func containerList(role cluster.ContainerRole) string {
	if role == cluster.App {
		return "containers"
	}
	return "initContainers"
}
