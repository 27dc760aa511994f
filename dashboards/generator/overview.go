package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func overview() board {
	return board{
		uid: overviewUID, title: "Overview",
		description: "What is broken now, what will break next, and how fresh these answers are.",
		variables:   []*dashboard.QueryVariableBuilder{anyOf(namespaceVariable())},
		rows:        []row{summary(), brokenNow(), breaksNext(), freshness()},
	}
}

func workloads(metric string) string { return merged(workloadKey, metric, inNamespaces) }

func inState(states string) string {
	return merged(workloadKey+", state, reason", "headroom_rollout_state", fmt.Sprintf("%s, state=~%q", inNamespaces, states))
}

// withTarget adds the HPA's workload, for the link. That side is cut to one series an HPA, or
// the join would fail while two exporters disagree about the target.
func withTarget(expr string) string {
	return fmt.Sprintf("(%s) * on (%s) group_left (workload, workload_type) topk by (%[2]s) (1, %s)",
		expr, hpaKey, merged(hpaKey+", workload, workload_type", "headroom_hpa_info", inNamespaces))
}

func stuck() string {
	return fmt.Sprintf("%s and on (%s) %s", inState("blocked"), workloadKey, workloads("headroom_rollout_in_progress"))
}

func next(states string) string {
	return fmt.Sprintf("%s unless on (%s) (%s)", inState(states), workloadKey, stuck())
}

func summary() row {
	each := func(expr string) string { return fmt.Sprintf("group by (%s) (%s)", workloadKey, expr) }
	verdicts := "headroom_rollout_state{" + inNamespaces + "}"
	known := "headroom_rollout_state{" + inNamespaces + `, state!="unknown"}`
	return row{"Summary", []panel{
		tally("Below minimum", "Workloads under their minimum availability because pods do not fit.", "red",
			workloads("headroom_workload_below_min_available"), known),
		tally("Stuck rollouts", "Rollouts under way that hang until someone acts.", "red", each(stuck()), known),
		tally("HPAs with a problem", "HPAs with a fault, such as a metric that cannot be computed.", "red",
			merged(hpaKey, "headroom_hpa_problem", inNamespaces), "headroom_hpa_metric_available{"+inNamespaces+"}"),
		tally("Will or may hang", "Workloads whose next rollout is blocked or at risk.", "orange", each(next("blocked|at_risk")), known),
		tally("No verdict", "Workloads whose rollout depends on something unread or not modelled.", "purple", each(inState("unknown")), verdicts),
		answerAge(),
	}}
}

func answerAge() panel {
	return figure("Age of answers", "Time since the answers were last known to be current, scrape delay included.", units.Seconds,
		"time() - max(headroom_report_timestamp_seconds{"+inCluster+"})", from(0, "green"), from(120, "orange"), from(180, "red"))
}

// asProblem gives every series a constant label, so that one table can hold several kinds of fault.
func asProblem(expr, problem string) string {
	return fmt.Sprintf(`label_replace(%s, "problem", %q, "", "")`, expr, problem)
}

func brokenNow() row {
	hpas := func(labels, metric, matchers, problem string) string {
		return asProblem(withTarget(merged(hpaKey+labels, metric, inNamespaces+matchers)), problem)
	}
	faults := []string{
		asProblem(workloads("headroom_workload_below_min_available"), "below minimum availability"),
		asProblem(workloads("headroom_workload_unschedulable_pods"), "pods cannot be scheduled"),
		asProblem(workloads("headroom_workload_refused_pods"), "pods are refused"),
		asProblem(fmt.Sprintf("max by (%s, reason) (%s)", workloadKey, stuck()), "rollout is stuck"),
		hpas(", reason, container", "headroom_hpa_problem", "", "HPA fault"),
		hpas(", reason", "headroom_hpa_scale_down_held", `, reason=~"failed_metric|unexplained"`, "HPA does not scale down"),
		hpas("", "headroom_hpa_at_max", `, state="wants_more"`, "HPA wants more than its maximum"),
	}
	return row{"Broken now", []panel{
		list("Faults", limited("Harm that is happening. For the fixes, run kube-headroom explain KIND/NAME -n NAMESPACE."),
			[]string{"namespace", "workload_type", "workload", "problem", "reason", "horizontalpodautoscaler", "container"},
			query{expr: top(strings.Join(faults, "\nor "))}).Span(24),
	}}
}

func limited(description string) string {
	return fmt.Sprintf("%s At most %d rows: choose a namespace to see others. An empty table is good news only if the summary has figures.", description, maxRows)
}

func breaksNext() row {
	// The values rank the rows, so that the limit drops the milder states first.
	ranked := fmt.Sprintf("3 * (%s) or 2 * %s or %s", next("blocked"), inState("at_risk"), inState("unknown"))
	missing := merged(workloadKey+", container, resource", "headroom_containers_missing_resources", inNamespaces+`, setting="request"`)
	return row{"Breaks next", []panel{
		list("Next rollouts", limited("Rollouts that will hang, may hang or have no verdict, and why."),
			[]string{"namespace", "workload_type", "workload", "state", "reason"}, query{expr: top(ranked)}),
		graph("Workloads by rollout state", "Every state but ok. degraded, preempts and needs_node still finish.",
			query{"{{state}}", units.Short, fmt.Sprintf("count by (state) (%s)", merged(workloadKey+", state", "headroom_rollout_state", inNamespaces+`, state!="ok"`))}).Height(9),
		descending(list("HPAs that cannot reach their maximum", limited("Replicas between now and maxReplicas that have no room."),
			[]string{"namespace", "horizontalpodautoscaler", "workload_type", "workload"},
			query{"no room for", units.Short, top(withTarget(merged(hpaKey, "headroom_hpa_unplaceable_replicas", inNamespaces) + " > 0"))}), "no room for"),
		descending(list("Missing requests", limited("Containers of live pods with no CPU or memory request."),
			[]string{"namespace", "workload_type", "workload", "container", "resource"}, query{"containers", units.Short, top(missing)}), "containers"),
	}}
}

func freshness() row {
	sources := merged("source", "headroom_source_up", inCluster)
	return row{"Freshness", []panel{
		tally("Unreadable sources", "API resources that no exporter can read.", "red", sources+" == 0", sources).Height(8),
		list("Sources", "Answers that need an unreadable source are left out, or unknown.", []string{"source"},
			query{"readable", units.BoolYesNo, "sort(" + sources + ")"}).Span(8).Height(8),
		graph("Age and cost of answers", "How old the served answers were, and how long they took to compute.",
			query{"age", units.Seconds, "time() - max(headroom_report_timestamp_seconds{" + inCluster + "})"},
			query{"time to compute", units.Seconds, "max(headroom_report_duration_seconds{" + inCluster + "})"}),
	}}
}
