package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const (
	inNamespace  = inCluster + `, namespace="$namespace"`
	thisWorkload = inNamespace + `, workload_type="$workload_type", workload="$workload"`
)

func workload() board {
	return board{
		uid: workloadUID, title: "Workload",
		description: "One workload: its surge against the room for it, its HPA and its containers.",
		variables: []*dashboard.QueryVariableBuilder{
			namespaceVariable(),
			variable("workload_type", "Kind", "{"+anyWorkload+", "+inNamespace+"}"),
			variable("workload", "Workload", "{"+anyWorkload+", "+inNamespace+`, workload_type="$workload_type"}`),
		},
		rows: []row{rollout(), autoscaler(), containers()},
	}
}

func own(metric string) string { return fmt.Sprintf("max(%s{%s})", metric, thisWorkload) }

// ownOrZero fills in a metric that is left out while it is 0, but only while the workload is reported on.
func ownOrZero(metric string) string { return own(metric) + " or 0 * " + own("headroom_rollout_state") }

func rollout() row {
	state := merged("state, reason", "headroom_rollout_state", thisWorkload)
	return row{"Rollout", []panel{
		list("Verdict", "For the arithmetic and the fixes, run kube-headroom explain $workload_type/$workload -n $namespace.",
			[]string{"state", "reason"}, query{expr: state}).Span(8).Height(4),
		figure("Surge headroom", "Pods that fit, less the surge asked for. A rollout that is short may still finish: see the verdict.",
			units.Short, own("headroom_rollout_surge_headroom_pods")),
		figure("Rollout under way", "Whether a rollout has begun and is not paused.", units.BoolYesNo, ownOrZero("headroom_rollout_in_progress")),
		figure("Below minimum", "Whether pods that do not fit leave it under its minimum availability.", units.BoolYesNo,
			ownOrZero("headroom_workload_below_min_available"), from(1, "red")),
		answerAge(),
		graph("Surge against fit", "Extra pods that the strategy asks for, against pods of the next revision that fit now. The fit count is capped.",
			query{"fit", units.Short, own("headroom_rollout_fit_pods")},
			query{"surge", units.Short, own("headroom_rollout_surge_pods")},
			query{"unschedulable now", units.Short, ownOrZero("headroom_workload_unschedulable_pods")},
			query{"refused now", units.Short, ownOrZero("headroom_workload_refused_pods")}),
		timeline("Verdict over time", "The state and its reason. A gap means no answer.", query{name: "{{state}} {{reason}}", expr: state}),
	}}
}

// ofItsHPA selects a metric of the HPAs that target the workload.
func ofItsHPA(labels, metric string) string {
	return fmt.Sprintf("%s and on (horizontalpodautoscaler) headroom_hpa_info{%s}", merged("horizontalpodautoscaler"+labels, metric, inNamespace), thisWorkload)
}

func autoscaler() row {
	const hpa = "{{horizontalpodautoscaler}} "
	return row{"HPA", []panel{
		graph("Replicas", "Current and maximum replicas, and how many of those between have no room. Empty without an HPA.",
			query{hpa + "current", units.Short, ofItsHPA("", "headroom_hpa_replicas")},
			query{hpa + "maximum", units.Short, ofItsHPA("", "headroom_hpa_max_replicas")},
			query{hpa + "no room for", units.Short, ofItsHPA("", "headroom_hpa_unplaceable_replicas")}),
		timeline("Problems and holds", "Faults, what keeps it from scaling down, and time at the maximum.",
			query{name: "problem: {{reason}} {{container}}", expr: ofItsHPA(", reason, container", "headroom_hpa_problem")},
			query{name: "held by: {{reason}}", expr: ofItsHPA(", reason", "headroom_hpa_scale_down_held")},
			query{name: "at maximum: {{state}}", expr: ofItsHPA(", state", "headroom_hpa_at_max")}),
		list("Metrics", "Each entry of spec.metrics. One unavailable metric stops every scale-down.",
			[]string{"horizontalpodautoscaler", "index", "metric_type", "metric"},
			query{"available", units.BoolYesNo, ofItsHPA(", index, metric_type, metric", "headroom_hpa_metric_available")}).Height(6),
		list("Scale-down safety", "The HPA removes pods whatever they are doing; this is the time that they get to finish.",
			[]string{"horizontalpodautoscaler"},
			query{"grace period", units.Seconds, ofItsHPA("", "headroom_hpa_target_grace_period_seconds")},
			query{"preStop hook", units.BoolYesNo, ofItsHPA("", "headroom_hpa_target_prestop_hook")}).Height(6),
	}}
}

func containers() row {
	return row{"Containers", []panel{
		list("Missing requests and limits", "Judged on live pods, so injected sidecars and LimitRange defaults count.",
			[]string{"container", "resource", "setting"},
			query{"containers", units.Short, merged("container, resource, setting", "headroom_containers_missing_resources", thisWorkload)}).Span(24),
	}}
}
