package rollout_test

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

// preview applies manifests to a node of so much cpu that runs "web": 2 replicas of 1 cpu.
func preview(cpu string, write func(manifests *World)) []*Verdict {
	live, manifests := &World{}, &World{}
	live.Node("a", cpu)
	live.Run(live.Deployment("web", 2, "1"), "a", "a")
	write(manifests)
	return NewPreview(live.Snapshot(), manifests.Snapshot(), pool.Options{}, Now).Verdicts
}

func TestAnUnchangedManifestStartsNothing(t *testing.T) {
	v := preview("2", func(m *World) { m.Deployment("web", 9, "1").Spec.Replicas = nil })[0]
	equal(t, "unchanged", check(t, v, OK, "").Unchanged, true)
}

func TestScalingNeedsNoSurge(t *testing.T) {
	v := check(t, preview("3", func(m *World) { m.Deployment("web", 3, "1") })[0], OK, "")
	check(t, v.Next, Blocked, fit.InsufficientCPU)
	check(t, preview("3", func(m *World) { m.Deployment("web", 4, "1") })[0], Blocked, fit.InsufficientCPU)
}

func TestTheOldRevisionIsScaledBeforeTheRolloutStarts(t *testing.T) {
	check(t, preview("3", func(m *World) { m.Deployment("web", 3, "900m") })[0], Blocked, fit.InsufficientCPU)
}

func TestTheRolloutAfterThisOne(t *testing.T) {
	v := check(t, preview("4", func(m *World) { m.Deployment("web", 2, "1500m") })[0], OK, "")
	check(t, v.Next, Blocked, fit.InsufficientCPU)
	equal(t, "present", v.Now, Present{Desired: 2, Available: 2})
	equal(t, "next", preview("4500m", func(m *World) { m.Deployment("web", 2, "1500m") })[0].Next, nil)
}

func TestAppliedWorkloadsCompeteForRoom(t *testing.T) {
	for _, v := range preview("3", func(m *World) {
		m.Deployment("one", 1, "1")
		m.Deployment("two", 1, "1")
	}) {
		check(t, v, AtRisk, fit.InsufficientCPU)
	}
}

func TestAnAppliedWorkloadMayUseRoomThatAnotherFrees(t *testing.T) {
	for _, v := range preview("2100m", func(m *World) {
		m.Deployment("added", 1, "1900m")
		m.Deployment("web", 2, "100m")
	}) {
		check(t, v, OK, "")
	}
}

func TestAnAppliedWorkloadMayTakeWhatAnotherFreesForItself(t *testing.T) {
	for reason, cpu := range map[fit.Reason]string{fit.InsufficientCPU: "2", fit.Quota: "8"} {
		live, manifests := &World{}, &World{}
		live.Node("a", cpu)
		live.Run(live.Deployment("web", 2, "1"), "a", "a")
		if reason == fit.Quota {
			quota(live, "pods", "2", "2")
		}
		manifests.Deployment("added", 1, "1")
		rolling(manifests.Deployment("web", 2, "999m"), "0", "1")
		for _, v := range NewPreview(live.Snapshot(), manifests.Snapshot(), pool.Options{}, Now).Verdicts {
			check(t, v, AtRisk, reason)
		}
	}
}

func atLeast(w *World, target string, minimum int32) {
	Add(w, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: w.Meta("scaler"), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: target},
		MinReplicas:    &minimum, MaxReplicas: 10,
	}})
}

func TestALiveHPAUndoesACountBelowItsMinimum(t *testing.T) {
	for replicas, unchanged := range map[int32]bool{1: true, 0: false} { // at zero the controller stands by
		live, manifests := &World{}, &World{}
		live.Node("a", "2")
		live.Run(live.Deployment("web", 2, "1"), "a", "a")
		atLeast(live, "web", 2)
		manifests.Deployment("web", replicas, "1")
		equal(t, "unchanged", NewPreview(live.Snapshot(), manifests.Snapshot(), pool.Options{}, Now).Verdicts[0].Unchanged, unchanged)
	}
}

// With a lower request the manifest has a new template too. The old ReplicaSet then takes the room first,
// and with 3 of 4 replicas available no old pod may go.
func TestALowerRequestForAScaleUpComesAfterTheOldPods(t *testing.T) {
	v := check(t, preview("3", func(m *World) { m.Deployment("web", 4, "1") })[0], Blocked, fit.InsufficientCPU)
	equal(t, "cause", v.Explain().Cause, "there is room for only 3 of its 4 replicas: the next pod needs 1 cpu, and the best node has 0 free")
	equal(t, "adds", v.Explain().Adds, 2)
	equal(t, "fix on a full node", fixOf(v, LowerRequest), "")
	v = check(t, preview("3200m", func(m *World) { m.Deployment("web", 4, "1") })[0], Blocked, fit.InsufficientCPU)
	equal(t, "fix with 200m left", fixOf(v, LowerRequest), "Lower the cpu request of container app from 1 to 200m")
}

// Two pods of 2500m would finish this rollout on 6, beside the last old pod. The next one needs room for three.
func TestALowerRequestLeavesRoomForTheRolloutAfter(t *testing.T) {
	v := check(t, preview("6", func(m *World) { m.Deployment("web", 2, "64") })[0], Blocked, fit.InsufficientCPU)
	equal(t, "fix", fixOf(v, LowerRequest), "Lower the cpu request of container app from 64 to 2")
	equal(t, "next", check(t, preview("6", func(m *World) { m.Deployment("web", 2, "2") })[0], OK, "").Next, nil)
}
