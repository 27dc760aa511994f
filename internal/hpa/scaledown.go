package hpa

import (
	"fmt"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

func (s *subject) scaleDown() *ScaleDown {
	spec := s.stoppingSpec()
	if spec == nil {
		return nil
	}
	d := &ScaleDown{
		GracePeriodSeconds: spec.GracePeriod,
		PreStopHook:        slices.ContainsFunc(spec.Containers, func(c cluster.Container) bool { return c.PreStop }),
	}
	if s.hpa.MinReplicas < s.hpa.MaxReplicas {
		d.Unsafe = unsafeStop(spec)
	}
	x, h, pods, now := s.Index, s.hpa, s.target.selected, s.now // and not s, which is large
	d.Victims = func() []Victim { return victimsAmong(membersOf(x, h.Target, pods), h, now) }
	return d
}

// stoppingSpec is the pod whose stopping is judged: a live one, which shows what webhooks have done,
// unless the workload has none, or has a template that its controller has yet to see.
func (s *subject) stoppingSpec() *cluster.Spec {
	w, live := s.target.workload, s.target.newest()
	if live != nil && (w == nil || w.Status.Observed) {
		return live.Spec
	}
	if next := s.nextPod(); next != nil || w == nil {
		return next
	}
	return w.Template.Spec
}

func unsafeStop(spec *cluster.Spec) *Unsafe {
	if spec.GracePeriod <= 0 {
		return &Unsafe{Reason: NoGracePeriod, Advice: Advice{
			"Its pods have no grace period, so a scale-down kills them in the middle of their work.",
			"Set terminationGracePeriodSeconds to the longest that a pod needs to finish its work.",
		}}
	}
	for i := range spec.Containers {
		if c := &spec.Containers[i]; c.PreStopSleep > spec.GracePeriod {
			return &Unsafe{Reason: PreStopExceedsGrace, Container: c.Name, Advice: Advice{
				fmt.Sprintf("The preStop hook of container %s sleeps for %d s of a %d s grace period, which leaves it no time to shut down.", c.Name, c.PreStopSleep, spec.GracePeriod),
				fmt.Sprintf("Set terminationGracePeriodSeconds to %d plus the time that the container needs to finish its work.", c.PreStopSleep),
			}}
		}
	}
	return nil
}
