package collector

import (
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

var rolloutFamilies = []family{
	perRollout("rollout_state", []string{"state", "reason"},
		"1 for how the rollout under way, or else the next one, ends: ok, degraded, preempts, needs_node, at_risk, blocked or unknown.",
		func(v *rollout.Verdict, s *series) { s.add(1, string(v.State), string(v.Reason)) }),
	perRollout("rollout_fit_pods", nil,
		"More pods of the next revision that would be admitted and placed now, with nothing evicted. Counted up to a cap of at least 100.",
		func(v *rollout.Verdict, s *series) {
			if v.FitKnown {
				s.add(float64(v.Fit))
			}
		}),
	perRollout("rollout_surge_pods", nil, "Extra pods that the workload's strategy asks for during a rollout.",
		func(v *rollout.Verdict, s *series) { s.add(float64(v.Surge)) }),
	perRollout("rollout_surge_headroom_pods", nil, "Pods that fit minus the surge. Negative when short.",
		func(v *rollout.Verdict, s *series) {
			if v.FitKnown {
				s.add(float64(v.Fit - v.Surge))
			}
		}),
	perRollout("rollout_blocking_pool", []string{"pool"},
		"1 for the pool whose lack of room stops a blocked, at_risk or needs_node rollout. Absent when the cause is not room.",
		func(v *rollout.Verdict, s *series) {
			if v.Pool != "" {
				s.add(1, v.Pool)
			}
		}),
	perRollout("rollout_in_progress", nil, "1 while a rollout is under way and not paused. Absent otherwise.",
		func(v *rollout.Verdict, s *series) { s.addNonZero(oneIf(v.Now.UnderWay)) }),
	perRollout("rollout_paused", nil, "1 while the workload's rollouts are paused. Absent otherwise.",
		func(v *rollout.Verdict, s *series) { s.addNonZero(oneIf(v.Now.Paused)) }),
	{
		describe("workload_unschedulable_pods", workloadLabels, nil, "Pods of the workload, or of any other HPA target, that the scheduler cannot place now. Absent when 0."),
		func(r *report.Report, s *series) {
			for _, v := range r.Rollouts {
				s.ofWorkload(v.Ref)
				s.addNonZero(float64(v.Now.Unschedulable))
			}
			for _, waiting := range r.Waiting {
				s.ofWorkload(waiting.Ref)
				s.add(float64(waiting.Pods))
			}
		},
	},
	perRollout("workload_refused_pods", nil, "Pods of the workload that admission refuses now. Absent when 0.",
		func(v *rollout.Verdict, s *series) { s.addNonZero(float64(v.Now.Refused)) }),
	perRollout("workload_below_min_available", nil,
		"1 while unschedulable or refused pods leave the workload below its minimum availability. Absent otherwise.",
		func(v *rollout.Verdict, s *series) { s.addNonZero(oneIf(v.Now.BelowMinimum)) }),
}

func perRollout(name string, labels []string, help string, collect func(*rollout.Verdict, *series)) family {
	return family{describe(name, workloadLabels, labels, help), func(r *report.Report, s *series) {
		for _, v := range r.Rollouts {
			s.ofWorkload(v.Ref)
			collect(v, s)
		}
	}}
}
