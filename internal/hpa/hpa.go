// Package hpa diagnoses HorizontalPodAutoscalers by the controller's own rules: which metrics can be
// computed, why the count does not shrink, whether it can grow, and what a scale-down would do.
package hpa

import (
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// DefaultTolerance is kube-controller-manager's --horizontal-pod-autoscaler-tolerance unless it is set.
const DefaultTolerance = 0.1

// Options are what cannot be read from the cluster.
type Options struct {
	// Tolerance is the controller's. Zero means none, not DefaultTolerance.
	Tolerance float64
	// Include picks the HPAs to report; nil is all. The others still make a selector ambiguous.
	// HPAs that carry the ignore annotation, or whose target does, are always left out.
	Include func(*cluster.HPA) bool
}

// Planner answers the questions that need admission and the scheduler.
type Planner interface {
	// NextPod is the workload's next-revision pod after admission and injection; nil if unknown.
	NextPod(w *cluster.Workload) *cluster.Spec
	// Unplaceable says how many of `extra` more replicas have no room, and the reason. sample is a live
	// pod of the target, used when the target is a custom kind; it may be nil.
	Unplaceable(target cluster.Ref, sample *cluster.Pod, extra int64) (count int64, reason string, known bool)
}

// Diagnose judges the HPAs of a snapshot, in order of namespace and name. With a nil planner, growth
// and the next rollout are unknown.
func Diagnose(x *cluster.Index, planner Planner, opts Options, now time.Time) []*Diagnosis {
	var diagnoses []*Diagnosis
	for _, h := range x.HPAs {
		if !h.Ignored && (opts.Include == nil || opts.Include(h)) {
			diagnoses = append(diagnoses, &Diagnosis{Key: h.Key, Target: h.Target, State: Unknown, MinReplicas: h.MinReplicas, MaxReplicas: h.MaxReplicas})
		}
	}
	return diagnoses
}
