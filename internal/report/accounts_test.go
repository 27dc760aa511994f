package report_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

func reportOf(w *World) *report.Report { return report.Build(w.Snapshot(), report.Options{}, Now) }

func wantAmount(t *testing.T, what string, r cluster.Resources, name v1.ResourceName, want int64) {
	t.Helper()
	if got := r.Get(name); got != want {
		t.Errorf("%s %s = %d, want %d", what, name, got, want)
	}
}

func TestNodeAccountsKeepTheirPartsApart(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	setup := Container("setup", "cpu", "2500m")
	setup.Resources.Limits = Resources("cpu", "3")
	w.Pod("init", "a", Container("app", "cpu", "100m")).Spec.InitContainers = []v1.Container{setup}
	w.Pod("leaving", "a", Container("app", "cpu", "1")).DeletionTimestamp = new(metav1.NewTime(Now.Add(10 * time.Minute)))
	w.Pod("overdue", "a", Container("app", "cpu", "200m")).DeletionTimestamp = new(metav1.NewTime(Now.Add(-time.Hour)))
	w.Pod("done", "a", Container("app", "cpu", "4")).Status.Phase = v1.PodSucceeded
	w.Pod("waiting", "", Container("app", "cpu", "20"))
	r := reportOf(w)
	node := r.Nodes[0]
	wantAmount(t, "requested", node.Requested, v1.ResourceCPU, 3700)
	wantAmount(t, "requested", node.Requested, v1.ResourcePods, 3)
	wantAmount(t, "init only", node.InitOnly, v1.ResourceCPU, 2400)
	wantAmount(t, "terminating", node.Terminating, v1.ResourceCPU, 1000)
	wantAmount(t, "unlimited", node.Unlimited, v1.ResourceCPU, 3)
	wantAmount(t, "unscheduled", r.Unscheduled, v1.ResourceCPU, 20000)
}

func TestHugeRequestsDoNotWrapAround(t *testing.T) {
	w := &World{}
	w.Node("a", "1")
	w.Pod("one", "a", Container("app", "cpu", "1e300"))
	w.Pod("two", "a", Container("app", "cpu", "9e18"))
	wantAmount(t, "requested", reportOf(w).Nodes[0].Requested, v1.ResourceCPU, math.MaxInt64)
}

func TestPoolsCountOnlyNodesThatTakePods(t *testing.T) {
	w := &World{}
	w.Node("a", "4")
	w.Node("b", "4").Status.Allocatable = Resources("cpu", "4", "pods", "1")
	w.Node("c", "64").Spec.Unschedulable = true
	w.Pod("one", "a", Container("app", "cpu", "3"))
	w.Pod("two", "b", Container("app", "cpu", "1"))
	p := reportOf(w).Pools[0]
	wantAmount(t, "requested", p.Requested, v1.ResourceCPU, 4000)
	wantAmount(t, "allocatable", p.Allocatable, v1.ResourceCPU, 8000)
	wantAmount(t, "largest pod", p.Largest, v1.ResourceCPU, 1000)
}

func TestUnreadPodsLeaveOutEveryNodeFigure(t *testing.T) {
	w := &World{}
	w.Node("a", "4")
	w.Deployment("web", 1, "1")
	snapshot := w.Snapshot()
	snapshot.Sources = map[cluster.Source]cluster.SourceState{cluster.Pods: cluster.Denied}
	if r := report.Build(snapshot, report.Options{}, Now); len(r.Nodes)+len(r.Pools)+len(r.Rollouts)+len(r.Unscheduled) > 0 {
		t.Errorf("answers without pods: %+v", r)
	}
}

func TestFiltersNarrowTheReportAndNotTheCount(t *testing.T) {
	w := &World{}
	w.Node("a", "4")
	w.Run(w.Deployment("web", 1, "1"), "a")
	muted := w.Deployment("muted", 1, "1")
	muted.Annotations = map[string]string{cluster.IgnoreAnnotation: "true"}
	w.Run(muted, "a")
	w.Namespace = "other"
	w.Run(w.Deployment("elsewhere", 1, "1"), "a")
	r := report.Build(w.Snapshot(), report.Options{IgnoreNamespaces: []string{"other"}}, Now)
	wantAmount(t, "requested", r.Nodes[0].Requested, v1.ResourceCPU, 3000)
	if len(r.Rollouts) != 1 || r.Rollouts[0].Fit != 1 || slices.ContainsFunc(r.Missing, func(m report.Missing) bool { return m.Workload.Name != "web" }) {
		t.Errorf("want only web, with room for 1: %+v, %+v", r.Rollouts, r.Missing)
	}
}

func missingLines(w *World) (lines []string) {
	for _, m := range reportOf(w).Missing {
		lines = append(lines, fmt.Sprintf("%s/%s %s %s %s %d", m.Workload.Type(), m.Workload.Name, m.Container, m.Resource, m.Setting, m.Count))
	}
	return lines
}

// lacksCPULimit has every setting but that one.
func lacksCPULimit(name string) v1.Container {
	c := Container(name, "cpu", "0", "memory", "1Gi")
	c.Resources.Limits = Resources("memory", "1Gi")
	return c
}

func TestMissingResourcesRollUpToTheTopOwner(t *testing.T) {
	w := &World{}
	d := w.Deployment("web", 50, "1")
	d.Spec.Template.Spec.Containers = []v1.Container{lacksCPULimit("app")}
	sidecar := lacksCPULimit("proxy")
	sidecar.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
	d.Spec.Template.Spec.InitContainers = []v1.Container{Container("setup"), sidecar}
	w.Run(d, slices.Repeat([]string{"a"}, 50)...)[0].Status.Phase = v1.PodFailed

	Add(w, &batchv1.Job{ObjectMeta: w.Meta("backup-1")}).OwnerReferences = OwnedBy("batch/v1", "CronJob", "backup")
	w.Pod("backup-1-x", "a", lacksCPULimit("dump")).OwnerReferences = OwnedBy("batch/v1", "Job", "backup-1")
	w.Pod("db-0", "a", lacksCPULimit("db")).OwnerReferences = OwnedBy("example.com/v1", "Database", "db")
	for _, node := range []string{"a", "b"} {
		w.Pod("etcd-"+node, node, lacksCPULimit("etcd")).OwnerReferences = OwnedBy("v1", "Node", node)
	}
	covered := w.Pod("covered", "a", Container("bare"))
	covered.Spec.Resources = &v1.ResourceRequirements{Requests: Resources("cpu", "1", "memory", "1Gi"), Limits: Resources("cpu", "1", "memory", "1Gi")}

	want := []string{
		"cronjob/backup dump cpu limit 1", "database/db db cpu limit 1", "staticpod/etcd etcd cpu limit 2",
		"deployment/web app cpu limit 49", "deployment/web proxy cpu limit 49",
	}
	if got := missingLines(w); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestOwnerlessPodsMakeABoundedNumberOfEntries(t *testing.T) {
	w := &World{}
	for i := range 500 {
		w.Pod(fmt.Sprint("debug-", i), "a", lacksCPULimit(fmt.Sprint("debug-", i)))
	}
	if got := missingLines(w); len(got) != 11 || got[0] != "pod/(no owner) (other) cpu limit 490" {
		t.Errorf("got %q", got)
	}
}

func TestAnOwnerLoopEnds(t *testing.T) {
	w := &World{}
	d := w.Deployment("web", 1, "1")
	d.Spec.Template.Spec.Containers = []v1.Container{lacksCPULimit("app")}
	d.OwnerReferences = w.Run(d, "a")[0].OwnerReferences
	if got, want := missingLines(w), []string{"deployment/web app cpu limit 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPodFindsItsDeploymentWithoutItsReplicaSet(t *testing.T) {
	w := &World{}
	w.Deployment("web", 1, "1")
	w.Pod("plain", "a", lacksCPULimit("app")).OwnerReferences = OwnedBy("apps/v1", "ReplicaSet", "web-abc")
	argo := w.Pod("argo", "a", lacksCPULimit("app"))
	argo.OwnerReferences, argo.Labels["rollouts-pod-template-hash"] = OwnedBy("apps/v1", "ReplicaSet", "web-def"), "def"
	if got, want := missingLines(w), []string{"deployment/web app cpu limit 1", "replicaset/web-def app cpu limit 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheWaitingPodsOfACustomTargetAreCounted(t *testing.T) {
	w := &World{}
	w.Node("a", "1")
	for i, node := range []string{"a", "", ""} {
		w.Pod(fmt.Sprint("web-", i), node, Container("app", "cpu", "1")).OwnerReferences = OwnedBy("argoproj.io/v1alpha1", "Rollout", "web")
	}
	Add(w, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: w.Meta("web")}).Spec.ScaleTargetRef =
		autoscalingv2.CrossVersionObjectReference{APIVersion: "argoproj.io/v1alpha1", Kind: "Rollout", Name: "web"}
	if got := reportOf(w).Waiting; len(got) != 1 || got[0].Type() != "rollout" || got[0].Pods != 2 {
		t.Errorf("waiting = %+v, want 2 pods of the Rollout", got)
	}
}
