package files_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/pool"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// The demo's HPA incidents are checked in package hpa.

func demo(t *testing.T) *cluster.Snapshot {
	t.Helper()
	snapshot, err := files.Demo()
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func judge(s *cluster.Snapshot) *report.Report {
	return report.Build(s, report.Options{Tolerance: hpa.DefaultTolerance}, s.SavedAt)
}

func verdict(r *report.Report, name string) *rollout.Verdict {
	return r.Rollouts[slices.IndexFunc(r.Rollouts, func(v *rollout.Verdict) bool { return v.Name == name })]
}

func TestDemoRollouts(t *testing.T) {
	r := judge(demo(t))
	got := map[string]string{}
	for _, v := range r.Rollouts {
		got[v.Name] = strings.TrimSpace(fmt.Sprint(v.State, " ", v.Reason, " ", v.Pool))
	}
	want := map[string]string{
		"wiki": "blocked insufficient_cpu tools", "web": "blocked insufficient_cpu workers", "search": "blocked insufficient_cpu workers",
		"preview": "blocked quota", "reports": "needs_node insufficient_cpu batch",
		"cart": "at_risk insufficient_cpu workers", "catalog": "at_risk insufficient_cpu workers",
		"coredns": "ok", "prometheus": "ok", "log-agent": "ok", "wiki-db": "ok", "invoices": "ok", "transcoder": "ok", "sessions": "ok",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if now := verdict(r, "search").Now; !now.UnderWay || now.Unschedulable != 1 {
		t.Errorf("search is not stuck now: %+v", now)
	}
	if now := verdict(r, "preview").Now; now.Refused != 1 || !now.BelowMinimum {
		t.Errorf("preview has no refused pod: %+v", now)
	}
	states := map[string]pool.State{}
	for _, p := range r.Pools {
		states[p.Name] = p.State
	}
	if states["batch"] != pool.CanGrow || states["workers"] != pool.AtLimit {
		t.Errorf("got pools %v", states)
	}
}

func TestDemoWebIsBlockedByTheLimitRange(t *testing.T) {
	s := demo(t)
	if cpu := verdict(judge(s), "web").Explain().NextPod.Get(v1.ResourceCPU); cpu != 180 {
		t.Errorf("the next pod needs %dm, want the default 80m and the proxy's 100m", cpu)
	}
	// The pending pod of search needs 280m, so it does not compete for the 100m that are free.
	s.LimitRanges = nil
	if v := verdict(judge(s), "web"); v.State != rollout.OK {
		t.Errorf("without the LimitRange: %s", v.State)
	}
}

func TestDemoWikiFitsAtHalfItsRequest(t *testing.T) {
	const halved = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki}
spec:
  selector: {matchLabels: {app: wiki}}
  template:
    metadata: {labels: {app: wiki}}
    spec:
      nodeSelector: {eks.amazonaws.com/nodegroup: tools}
      containers: [{name: app, image: "wiki:5.2.0", resources: {requests: {cpu: 250m, memory: 1Gi}}}]
`
	applied, err := files.ReadManifests([]string{"-"}, strings.NewReader(halved), "tools")
	if err != nil {
		t.Fatal(err)
	}
	s := demo(t)
	if v := verdict(report.Preview(s, applied, report.Options{}, s.SavedAt), "wiki"); v.State != rollout.OK {
		t.Errorf("got %s", v.State)
	}
}
