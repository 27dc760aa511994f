package report

import (
	"reflect"
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Preview evaluates a snapshot with manifests laid over it. Its rollouts, HPAs and missing resources are
// those of the applied workloads and their HPAs alone, and the last two are as the rollouts would leave them.
// The rollouts also have those that an applied HPA starts, and those that an applied policy makes worse.
func Preview(snapshot, applied *cluster.Snapshot, options Options, now time.Time) *Report {
	preview := rollout.NewPreview(overlay(snapshot, applied), applied, options.Pools, now)
	r := &Report{Time: now, Sources: snapshot.Sources, index: preview.Before, notes: namespaceGaps(snapshot, applied)}
	r.addNodes(preview.Before, preview.Planner.Pools(), options)

	// What is applied is reported in whichever namespace it names.
	options.Namespace = ""
	reported := options.filter(preview.After)
	isApplied := func(ref cluster.Ref) bool {
		return slices.ContainsFunc(applied.Workloads, func(w *cluster.Workload) bool { return w.Ref == ref })
	}
	r.Governed = preview.TryPolicies(snapshot, applied, options.Pools, reported)
	r.Rollouts = slices.DeleteFunc(preview.Verdicts, func(v *rollout.Verdict) bool { return options.SkipRollouts || !reported(v.Ref) })
	r.addHPAs(preview.After, preview.Planner, options, func(h *cluster.HPA) bool {
		return reported(h.Target) && (isApplied(h.Target) || slices.ContainsFunc(applied.HPAs, func(a *cluster.HPA) bool { return a.Key == h.Key }))
	})
	if !options.SkipContainers {
		r.Missing = findMissing(preview.Meant, func(controller, _ cluster.Ref) bool { return reported(controller) && isApplied(controller) })
	}
	return r
}

// overlay returns the snapshot with the applied objects, other than workloads, that bear on a rollout or an HPA.
func overlay(snapshot, applied *cluster.Snapshot) *cluster.Snapshot {
	s := *snapshot
	s.Namespaces = replacing(s.Namespaces, applied.Namespaces)
	s.LimitRanges = replacing(s.LimitRanges, applied.LimitRanges)
	s.Quotas = replacing(s.Quotas, rollout.WithUseOf(s.Quotas, applied.Quotas))
	if len(s.PriorityClasses) == 0 && len(applied.PriorityClasses) > 0 {
		s.PriorityClasses = classesOf(s.Pods)
	}
	s.PriorityClasses = replacing(s.PriorityClasses, applied.PriorityClasses)
	s.RuntimeClasses = replacing(s.RuntimeClasses, applied.RuntimeClasses)
	// Applying storage again does not undo its binding.
	s.Claims, s.Volumes = replacing(applied.Claims, s.Claims), replacing(applied.Volumes, s.Volumes)

	hpas := slices.Clone(applied.HPAs)
	for i, h := range hpas {
		next := *h
		next.Planned, hpas[i] = true, &next
		// The controller's last word still holds for the same metrics of the same target.
		if j := slices.IndexFunc(s.HPAs, func(live *cluster.HPA) bool {
			return live.Key == h.Key && live.Target == h.Target && reflect.DeepEqual(live.Metrics, h.Metrics)
		}); j >= 0 {
			next.Status, next.Planned = s.HPAs[j].Status, false
		}
	}
	s.HPAs = replacing(s.HPAs, hpas)
	return &s
}

// classesOf stands in for the PriorityClasses that were not saved, lest an applied one be taken for the only one.
func classesOf(pods []*cluster.Pod) []*cluster.PriorityClass {
	var classes []*cluster.PriorityClass
	seen := map[string]bool{"": true}
	for _, pod := range pods {
		if spec := pod.Spec; !seen[spec.PriorityClass] {
			seen[spec.PriorityClass] = true
			classes = append(classes, &cluster.PriorityClass{Key: cluster.Key{Name: spec.PriorityClass}, Value: spec.Priority, NeverPreempts: spec.NeverPreempts})
		}
	}
	return classes
}

// replacing returns both lists' objects, the second's where they have the same key.
func replacing[T cluster.Object](first, second []T) []T {
	keys := map[cluster.Key]bool{}
	for _, object := range second {
		keys[object.ObjectKey()] = true
	}
	return append(slices.DeleteFunc(slices.Clone(first), func(object T) bool { return keys[object.ObjectKey()] }), second...)
}
