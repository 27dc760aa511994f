package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

func deploymentNamed(name string) cluster.Ref {
	return cluster.Ref{GroupKind: cluster.Deployment, Key: cluster.Key{Namespace: "shop", Name: name}}
}

func TestFindingsComeWorstFirst(t *testing.T) {
	held := func(reason hpa.HoldReason) *hpa.Hold { return &hpa.Hold{Reason: reason} }
	r := &Report{
		Rollouts: []*rollout.Verdict{
			{Ref: deploymentNamed("fine"), State: rollout.OK},
			{Ref: deploymentNamed("unsure"), State: rollout.Unknown},
			{Ref: deploymentNamed("slow"), State: rollout.Degraded},
			{Ref: deploymentNamed("starved"), State: rollout.NeedsNode, Now: rollout.Present{BelowMinimum: true}},
			{Ref: deploymentNamed("risky"), State: rollout.AtRisk},
			{Ref: deploymentNamed("doomed"), State: rollout.Blocked},
			{Ref: deploymentNamed("stuck"), State: rollout.Blocked, Now: rollout.Present{UnderWay: true}},
			{Ref: deploymentNamed("down"), State: rollout.Blocked, Now: rollout.Present{BelowMinimum: true}},
		},
		HPAs: []*hpa.Diagnosis{
			{Key: cluster.Key{Name: "settling"}, Hold: held(hpa.HeldByStabilization), AtMax: &hpa.AtMax{State: hpa.Content}},
			{Key: cluster.Key{Name: "idle-at-max"}, Hold: held(hpa.HeldByOtherMetric), AtMax: &hpa.AtMax{State: hpa.Content}},
			{Key: cluster.Key{Name: "blind"}, Hold: held(hpa.HeldByFailedMetric), Problems: []hpa.Problem{{Reason: hpa.MissingRequest}}},
		},
		Missing: []Missing{{deploymentNamed("bare"), "app", "cpu", Limit, 1}, {deploymentNamed("bare"), "app", "memory", Limit, 1}},
	}
	var got []string
	for _, f := range r.Findings() {
		got = append(got, string(f.Severity)+" "+f.Object.Name)
	}
	want := []string{
		"error down", "error stuck", "error doomed", "error blind", "error risky",
		"warning idle-at-max", "warning starved", "info slow", "info bare",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestCheckResult(t *testing.T) {
	type sources = map[cluster.Source]cluster.SourceState
	states := func(states ...rollout.State) (verdicts []*rollout.Verdict) {
		for _, state := range states {
			verdicts = append(verdicts, &rollout.Verdict{State: state})
		}
		return verdicts
	}
	manifest := &cluster.Snapshot{Workloads: []*cluster.Workload{{Ref: deploymentNamed("web")}}}
	for name, c := range map[string]struct {
		report  Report
		failOn  FailOn
		applied *cluster.Snapshot
		want    Result
	}{
		"rollouts that finish":                 {report: Report{Rollouts: states(rollout.OK, rollout.Degraded, rollout.Preempts, rollout.NeedsNode)}, want: Clean},
		"a state asked for":                    {report: Report{Rollouts: states(rollout.Degraded)}, failOn: FailOn{"degraded"}, want: Failed},
		"a severity asked for":                 {report: Report{Rollouts: states(rollout.Preempts)}, failOn: FailOn{"info"}, want: Failed},
		"under the severity asked for":         {report: Report{Rollouts: states(rollout.Degraded)}, failOn: FailOn{"warning"}, want: Clean},
		"an unknown rollout":                   {report: Report{Rollouts: states(rollout.OK, rollout.Unknown)}, want: CouldNotTell},
		"a finding beside an unknown":          {report: Report{Rollouts: states(rollout.AtRisk, rollout.Unknown)}, want: Failed},
		"an unknown HPA":                       {report: Report{HPAs: []*hpa.Diagnosis{{State: hpa.Unknown}}}, want: CouldNotTell},
		"no pods saved":                        {report: Report{Sources: sources{cluster.Pods: cluster.NotSaved}}, want: CouldNotTell},
		"no HPAs saved":                        {report: Report{Sources: sources{cluster.HPAs: cluster.NotSaved}}, want: Clean},
		"HPAs denied":                          {report: Report{Sources: sources{cluster.HPAs: cluster.Denied}}, want: CouldNotTell},
		"StatefulSets denied":                  {report: Report{Sources: sources{cluster.StatefulSets: cluster.Denied}}, want: CouldNotTell},
		"a source that nothing needed":         {report: Report{Sources: sources{cluster.Jobs: cluster.Denied, cluster.NodeMetrics: cluster.Absent}}, want: Clean},
		"a source that --fail-on needs":        {report: Report{Sources: sources{cluster.Jobs: cluster.Denied}}, failOn: FailOn{"missing_limits"}, want: CouldNotTell},
		"denied, but not the kind applied":     {report: Report{Sources: sources{cluster.StatefulSets: cluster.Denied}}, applied: manifest, want: Clean},
		"a quota on workloads that are denied": {report: Report{Sources: sources{cluster.StatefulSets: cluster.Denied}}, applied: &cluster.Snapshot{Quotas: []*cluster.Quota{{}}}, want: CouldNotTell},
		"the kind applied is denied":           {report: Report{Sources: sources{cluster.Deployments: cluster.Denied}}, applied: manifest, want: CouldNotTell},
	} {
		if got := c.report.Check(c.failOn, c.applied).Result; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestEvictingAPlaceholderNeedsNoFix(t *testing.T) {
	for priority, want := range map[int32]string{-10: "None is needed", 0: "Use the Recreate strategy"} {
		w := &ct.World{}
		w.Node("a", "2")
		w.Pod("other", "a", ct.Container("app", "cpu", "1")).Spec.Priority = &priority
		w.Run(w.Deployment("web", 1, "1"), "a")[0].Spec.Priority = new(int32(100))
		f := Build(w.Snapshot(), Options{}, ct.Now).Findings()[0]
		if f.State != Preempts || !strings.HasPrefix(f.Advice().Fix, want) {
			t.Errorf("beside priority %d: %s, %+v", priority, f.State, f.Advice())
		}
	}
}
