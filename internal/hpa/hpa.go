// Package hpa diagnoses HorizontalPodAutoscalers by the controller's own rules: which metrics can be
// computed, why the count does not shrink, whether it can grow, and what a scale-down would do.
package hpa

import (
	"fmt"
	"slices"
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
	Include func(*cluster.HPA) bool
}

// Planner answers the questions that need admission and the scheduler.
type Planner interface {
	// NextPod is the workload's next-revision pod after admission and injection; nil if unknown.
	NextPod(w *cluster.Workload) *cluster.Spec
	// Unplaceable says how many replicas have no room with `extra` more, and the reason. sample is a live
	// pod of the target, used when the target is a custom kind; it may be nil.
	Unplaceable(target cluster.Ref, sample *cluster.Pod, extra int64) (count int64, reason string, known bool)
}

// Diagnose judges the HPAs of a snapshot, in order of namespace and name. With a nil planner, growth
// and the next rollout are unknown.
func Diagnose(x *cluster.Index, planner Planner, opts Options, now time.Time) []*Diagnosis {
	e := &evaluation{Index: x, planner: planner, tolerance: opts.Tolerance, now: now, targets: make(map[cluster.Ref]*target, len(x.HPAs))}
	subjects := make([]*subject, len(x.HPAs))
	for i, h := range x.HPAs {
		subjects[i] = e.newSubject(h)
	}
	findRivals(subjects)

	diagnoses := make([]*Diagnosis, 0, len(subjects))
	for _, s := range subjects {
		if opts.Include == nil || opts.Include(s.hpa) {
			diagnoses = append(diagnoses, s.diagnose())
		}
	}
	return diagnoses
}

// evaluation is what the HPAs of one snapshot share.
type evaluation struct {
	*cluster.Index
	planner   Planner
	tolerance float64
	now       time.Time

	targets map[cluster.Ref]*target
}

// subject is one HPA under diagnosis.
type subject struct {
	*evaluation
	hpa    *cluster.HPA
	target *target
	status status

	replicas *int32
	blocker  *Problem   // what stops the controller before it reads any metric
	rivals   []*subject // a few of the other HPAs that select some of its pods
	notes    []string
}

func (e *evaluation) newSubject(h *cluster.HPA) *subject {
	s := &subject{evaluation: e, hpa: h, target: e.targetOf(h.Target), status: statusOf(h)}
	s.blocker = s.targetProblem()
	s.replicas = s.target.replicas
	if s.replicas == nil && s.blocker == nil {
		s.replicas = s.status.replicas()
	}
	return s
}

func (s *subject) idle() bool { return s.replicas != nil && *s.replicas == 0 }

func (s *subject) note(format string, args ...any) {
	const mostNotes = 20
	if note := fmt.Sprintf(format, args...); len(s.notes) < mostNotes && !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

func (s *subject) diagnose() *Diagnosis {
	h := s.hpa
	d := &Diagnosis{Key: h.Key, Target: h.Target, MinReplicas: h.MinReplicas, MaxReplicas: h.MaxReplicas, Replicas: s.replicas}
	s.noteLimits()
	if s.blocker == nil && !s.idle() {
		s.blocker = s.selectorProblem()
	}

	metrics := s.judgeMetrics()
	d.Metrics = make([]Metric, len(metrics))
	for i, m := range metrics {
		d.Metrics[i] = m.Metric
	}
	d.Proposal = largestProposal(metrics)
	d.Problems, d.Warnings = s.problems(metrics), s.warnings(metrics)
	d.State = s.state(d)
	if s.replicas != nil {
		d.Hold, d.AtMax, d.Growth = s.hold(metrics), s.atMax(d), s.growth()
		d.ScaleDown = s.scaleDown()
	}
	d.Notes = s.notes
	return d
}

func (s *subject) state(d *Diagnosis) State {
	switch {
	case len(d.Problems) > 0:
		return Broken
	case s.idle():
		return Idle
	case slices.ContainsFunc(d.Metrics, func(m Metric) bool { return m.Availability == Undetermined }):
		return Unknown
	default:
		return Healthy
	}
}

func (s *subject) noteLimits() {
	h := s.hpa
	if s.blocker != nil {
		return
	}
	if s.target.replicas == nil {
		s.note("%s was not read, so the HPA's status stands in for it.", nameOf(h.Target))
	}
	if s.Unread(cluster.Pods) != "" {
		s.note("Pods could not be read, so their requests were not checked.")
	}
	switch {
	case s.idle() && !s.wakesItself() && h.Owner.Group != "keda.sh":
		s.note("%s is at zero replicas, and this HPA will not scale it up from there.", nameOf(h.Target))
	case s.replicas != nil && !s.idle() && (*s.replicas < h.MinReplicas || *s.replicas > h.MaxReplicas):
		s.note("%d replicas is outside %d to %d, so the controller moves to the nearer bound before it reads any metric.", *s.replicas, h.MinReplicas, h.MaxReplicas)
	}
}

// wakesItself reports whether the controller goes on reading metrics at zero replicas.
func (s *subject) wakesItself() bool {
	return s.hpa.MinReplicas == 0 && s.status.active.Reason != "ScalingDisabled"
}

// largestProposal is unknown while a metric that may propose more is.
func largestProposal(metrics []*metric) *int32 {
	var largest *int32
	for _, m := range metrics {
		switch {
		case m.Availability == Unavailable:
		case m.Proposal == nil:
			return nil
		case largest == nil || *m.Proposal > *largest:
			largest = m.Proposal
		}
	}
	return largest
}
