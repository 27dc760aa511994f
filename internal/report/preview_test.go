package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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
