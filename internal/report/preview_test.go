package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/files"
)

// shop has a node of 4 cpu, on which "web" runs 2 replicas of 1 cpu.
func shop() *ct.World {
	w := &ct.World{}
	w.Node("a", "4")
	w.Run(w.Deployment("web", 2, "1"), "a", "a")
	return w
}

func manifests(t *testing.T, text string) *cluster.Snapshot {
	t.Helper()
	applied, err := files.ReadManifests([]string{"-"}, strings.NewReader(text), "shop")
	if err != nil {
		t.Fatal(err)
	}
	return applied
}

func gate(live, applied *cluster.Snapshot) *Check {
	return Preview(live, applied, Options{SkipContainers: true}, ct.Now).Check(nil, applied)
}

// expectFindings compares the start of each finding, written as "severity state name: cause. fix".
func expectFindings(t *testing.T, c *Check, want ...string) {
	t.Helper()
	var got []string
	for _, f := range c.Findings {
		got = append(got, fmt.Sprintf("%s %s %s: %s. %s", f.Severity, f.State, f.Object.Name, f.Advice().Cause, f.Advice().Fix))
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func bounded(target string, minimum, maximum int) string {
	return fmt.Sprintf(`---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaler},
 spec: {scaleTargetRef: %s, minReplicas: %d, maxReplicas: %d}}
`, target, minimum, maximum)
}

func TestAnAppliedHPAScalesItsTargetUpToItsMinimum(t *testing.T) {
	const web = "{apiVersion: apps/v1, kind: Deployment, name: web}"
	const blocked = "error blocked web: HPA scaler scales it up to its minReplicas at once. There is room for only 4 of its 6 replicas"
	for manifest, want := range map[string][]string{
		bounded(web, 3, 4): nil,
		bounded(web, 6, 6): {blocked},
		bounded(web, 2, 9): {"warning cannot_grow scaler: Reaching its maximum of 9 takes 7 more replicas, and there is room for 2. Make room for 5 more, or lower maxReplicas to 4"},
		bounded(web, 6, 9): {blocked, "warning cannot_grow scaler: Its maximum is 9, and there is room for only 4 of its present 6 replicas. " +
			"Make room for 5 more, or lower both minReplicas and maxReplicas to 4"},
	} {
		expectFindings(t, gate(shop().Snapshot(), manifests(t, manifest)), want...)
	}
}

func TestAMinimumThatACustomKindCannotReachFails(t *testing.T) {
	w := &ct.World{}
	w.Node("a", "4")
	w.Pod("canary", "a", ct.Container("app", "cpu", "1")).OwnerReferences = ct.OwnedBy("argoproj.io/v1alpha1", "Rollout", "canary")
	live := w.Snapshot()
	live.Scales = map[cluster.Ref]cluster.Scale{live.Pods[0].Owner.In("shop"): {Replicas: 1, Selector: "app=canary"}}
	for minimum, want := range map[int]string{4: "warning cannot_grow", 5: "error cannot_grow"} {
		expectFindings(t, gate(live, manifests(t, bounded("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: canary}", minimum, 9))), want)
	}
}

func cpuQuota(hard string) string {
	return "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget}, spec: {hard: {requests.cpu: " + hard + "}}}\n"
}

func TestAppliedPoliciesAreTriedOnLiveWorkloads(t *testing.T) {
	const (
		blocked = "error blocked web: An applied quota, LimitRange or class turns its verdict from ok to blocked. "
		limit   = "{apiVersion: v1, kind: LimitRange, metadata: {name: sizes, namespace: %s}, spec: {limits: [{type: Container, max: {cpu: 500m}}]}}"
		class   = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: other}, value: 5}"
		sandbox = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: a, overhead: {podFixed: {cpu: 1500m}}}"
	)
	running := func(edit func(*v1.PodSpec)) *ct.World {
		w := &ct.World{}
		w.Node("a", "4")
		ct.Add(w, &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "sandbox"}})
		web := w.Deployment("web", 2, "1")
		edit(&web.Spec.Template.Spec)
		w.Run(web, "a", "a")
		return w
	}
	full := shop()
	full.Pod("filler", "a", ct.Container("app", "cpu", "2")).Namespace = "other"
	for name, c := range map[string]struct {
		live     *ct.World
		manifest string
		want     []string
	}{
		"a quota with no room for the surge": {shop(), cpuQuota("2"), []string{blocked + "The next pod needs 1 of requests.cpu"}},
		"a quota with room":                  {shop(), cpuQuota("3"), nil},
		"it was blocked before":              {full, cpuQuota("2"), nil},
		"a maximum below the request":        {shop(), fmt.Sprintf(limit, "shop"), []string{blocked}},
		"the same in another namespace":      {shop(), fmt.Sprintf(limit, "other"), nil},
		"overhead that has no room":          {running(func(s *v1.PodSpec) { s.RuntimeClassName = new("sandbox") }), sandbox, []string{blocked + "The next pod needs 2500m cpu"}},
		"its own class was not saved":        {running(func(s *v1.PodSpec) { s.PriorityClassName = "own" }), class, nil},
	} {
		t.Run(name, func(t *testing.T) { expectFindings(t, gate(c.live.Snapshot(), manifests(t, c.manifest)), c.want...) })
	}
}

func TestAPolicyIsTriedOnAnUnchangedManifest(t *testing.T) {
	applied := manifests(t, cpuQuota("2"))
	applied.Workloads = shop().Snapshot().Workloads
	c := gate(shop().Snapshot(), applied)
	expectFindings(t, c, "error blocked web: An applied quota")
	if len(c.Rollouts) != 1 {
		t.Errorf("%d verdicts for one workload", len(c.Rollouts))
	}
}

func TestAPolicyIsNotBlamedForTheRoomThatAWorkloadTakes(t *testing.T) {
	applied, added := manifests(t, cpuQuota("100")), &ct.World{}
	added.Deployment("added", 1, "2")
	applied.Workloads = added.Snapshot().Workloads
	expectFindings(t, gate(shop().Snapshot(), applied), "warning next_rollout added")
}

func TestApplyingAQuotaAgainKeepsItsUse(t *testing.T) {
	w := shop()
	ct.Add(w, &v1.ResourceQuota{
		ObjectMeta: w.Meta("budget"), Spec: v1.ResourceQuotaSpec{Hard: ct.Resources("count/replicasets.apps", "9")},
		Status: v1.ResourceQuotaStatus{Used: ct.Resources("count/replicasets.apps", "5")},
	})
	const lowered = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget}, spec: {hard: {count/replicasets.apps: 5}}}"
	expectFindings(t, gate(w.Snapshot(), manifests(t, lowered)), "error blocked web")
}

func TestAHungManifestsMissingResourcesAreItsOwn(t *testing.T) {
	applied := &ct.World{}
	applied.Deployment("web", 2, "64").Spec.Template.Spec.Containers[0].Resources.Requests["memory"] = resource.MustParse("1Gi")
	web := deploymentNamed("web")
	web.Group = ""
	want := []Missing{{web, "app", "cpu", Limit, 2}, {web, "app", "memory", Limit, 2}}
	if got := Preview(shop().Snapshot(), applied.Snapshot(), Options{}, ct.Now).Missing; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
