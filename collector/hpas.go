package collector

import (
	"strconv"

	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

var hpaFamilies = []family{
	perHPA("hpa_info", []string{"workload", "workload_type"}, "1 for each HPA, with its target.",
		func(d *hpa.Diagnosis, s *series) { s.add(1, d.Target.Name, d.Target.Type()) }),
	perHPA("hpa_metric_available", []string{"index", "metric_type", "metric"},
		"1 if the controller can compute this entry of spec.metrics, 0 if it cannot. Absent when that is unknown or the target is idle.",
		func(d *hpa.Diagnosis, s *series) {
			for _, m := range d.Metrics {
				if m.Availability != hpa.Undetermined {
					s.add(oneIf(m.Availability == hpa.Available), strconv.Itoa(m.Index), string(m.Type), m.Name)
				}
			}
		}),
	perHPA("hpa_problem", []string{"reason", "container"}, "1 for each cause that breaks the HPA now. A healthy HPA has none.",
		func(d *hpa.Diagnosis, s *series) { s.addProblems(d.Problems) }),
	perHPA("hpa_warning", []string{"reason", "container"},
		"1 for each thing that distorts the HPA's metrics, or will break them at the next rollout.",
		func(d *hpa.Diagnosis, s *series) { s.addProblems(d.Warnings) }),
	perHPA("hpa_scale_down_held", []string{"reason"},
		"1 while replicas are above the minimum and some metric is under its target, yet the count stays.",
		func(d *hpa.Diagnosis, s *series) {
			if d.Hold != nil {
				s.add(1, string(d.Hold.Reason))
			}
		}),
	perHPA("hpa_replicas", nil, "Replicas that the HPA's target is set to.",
		func(d *hpa.Diagnosis, s *series) {
			if d.Replicas != nil {
				s.add(float64(*d.Replicas))
			}
		}),
	perHPA("hpa_max_replicas", nil, "The HPA's maxReplicas.",
		func(d *hpa.Diagnosis, s *series) { s.add(float64(d.MaxReplicas)) }),
	perHPA("hpa_at_max", []string{"state"}, "1 while the HPA is at its maximum: wants_more, content, or pinned when the minimum is the maximum.",
		func(d *hpa.Diagnosis, s *series) {
			if d.AtMax != nil {
				s.add(1, string(d.AtMax.State))
			}
		}),
	perHPA("hpa_unplaceable_replicas", nil, "Replicas between now and maxReplicas that have no room.",
		func(d *hpa.Diagnosis, s *series) {
			if d.Growth != nil {
				s.add(float64(d.Growth.Unplaceable))
			}
		}),
	perHPA("hpa_target_grace_period_seconds", nil, "Time that the target's pods get to stop when the HPA removes them.",
		func(d *hpa.Diagnosis, s *series) {
			if d.ScaleDown != nil {
				s.add(float64(d.ScaleDown.GracePeriodSeconds))
			}
		}),
	perHPA("hpa_target_prestop_hook", nil, "1 if the target's pods have a preStop hook, otherwise 0.",
		func(d *hpa.Diagnosis, s *series) {
			if d.ScaleDown != nil {
				s.add(oneIf(d.ScaleDown.PreStopHook))
			}
		}),
	perHPA("hpa_unsafe_scale_down", []string{"reason"},
		"1 if a scale-down kills pods before they can finish: no_grace_period or prestop_exceeds_grace.",
		func(d *hpa.Diagnosis, s *series) {
			if d.ScaleDown != nil && d.ScaleDown.Unsafe != nil {
				s.add(1, string(d.ScaleDown.Unsafe.Reason))
			}
		}),
}

func perHPA(name string, labels []string, help string, collect func(*hpa.Diagnosis, *series)) family {
	return family{describe(name, []string{"namespace", "horizontalpodautoscaler"}, labels, help), func(r *report.Report, s *series) {
		for _, d := range r.HPAs {
			s.of(d.Namespace, d.Name)
			collect(d, s)
		}
	}}
}

func (s *series) addProblems(problems []hpa.Problem) {
	for _, p := range problems {
		s.add(1, string(p.Reason), p.Container)
	}
}
