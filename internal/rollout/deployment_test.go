package rollout_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

func TestSurgeAndRounding(t *testing.T) {
	for _, c := range []struct {
		replicas, free     int32
		surge, unavailable string
		state              State
		wantSurge, wantFit int64
	}{
		{1, 50, "25%", "25%", Blocked, 1, 0},
		{2, 50, "25%", "25%", Blocked, 1, 0},
		{3, 50, "25%", "25%", Blocked, 1, 0},
		{4, 50, "25%", "25%", Degraded, 1, 0},
		{3, 100, "25%", "25%", OK, 1, 1},
		{3, 50, "0", "25%", Degraded, 0, 0},
		{8, 100, "3", "0", Degraded, 3, 1},
		{8, 300, "3", "0", OK, 3, 3},
		{1, 100, "5", "0", OK, 1, 1},
		{0, 50, "25%", "25%", OK, 0, 0},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			w := &World{}
			w.Node("a", fmt.Sprintf("%dm", c.replicas*100+c.free))
			w.Run(rolling(w.Deployment("web", c.replicas, "100m"), c.surge, c.unavailable), times("a", c.replicas)...)
			reason := fit.InsufficientCPU
			if c.state == OK {
				reason = ""
			}
			v := expect(t, w, c.state, reason)
			equal(t, "surge", v.Surge, c.wantSurge)
			equal(t, "fit", v.Fit, c.wantFit)
		})
	}
}

func TestFreeRoomIsNeverAddedAcrossNodes(t *testing.T) {
	w := &World{}
	for _, name := range []string{"a", "b", "c"} {
		w.Node(name, "150m")
	}
	w.Run(w.Deployment("web", 3, "100m"), "a", "b", "c")
	v := expect(t, w, Blocked, fit.InsufficientCPU)
	equal(t, "shortfall", *v.Explain().Shortfall, fit.Shortfall{Node: "a", Resource: v1.ResourceCPU, Need: 100, Free: 50})
	equal(t, "request fix", fixOf(v, LowerRequest), "Lower the cpu request of container app from 100m to 50m")
	equal(t, "strategy fix", fixOf(v, ChangeStrategy), "Set maxUnavailable to 1, which leaves 2 of 3 pods serving during a rollout")
	equal(t, "node fix", fixOf(v, AddNodes), "Add 1 node")
}

func TestEveryResourceCounts(t *testing.T) {
	for name, reason := range map[string]fit.Reason{
		"memory": fit.InsufficientMemory, "ephemeral-storage": fit.InsufficientEphemeralStorage,
		"nvidia.com/gpu": fit.InsufficientExtendedResource, "hugepages-2Mi": fit.InsufficientExtendedResource,
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "8").Status.Allocatable = Resources("cpu", "8", "pods", "10", name, "3")
			d := w.Deployment("web", 1, "100m")
			d.Spec.Template.Spec.Containers[0] = Container("app", name, "2")
			w.Run(d, "a")
			expect(t, w, Blocked, reason)
		})
	}
}

func TestWhatIsNotRequestedIsNotChecked(t *testing.T) {
	w := &World{}
	w.Node("a", "1")
	w.Pod("hog", "a", Container("app", "cpu", "2"))
	w.Run(w.Deployment("web", 1, "0"), "a")
	equal(t, "fit", expect(t, w, OK, "").Fit, 100)
}

func TestPodSlots(t *testing.T) {
	w := &World{}
	w.Node("a", "8").Status.Allocatable = Resources("cpu", "8", "pods", "20")
	for i := range 25 {
		if pod := w.Pod(fmt.Sprint("other", i), "a", Container("app")); i >= 19 {
			pod.Status.Phase = v1.PodSucceeded
		}
	}
	w.Run(w.Deployment("web", 1, "0"), "a")
	expect(t, w, Blocked, fit.TooManyPods)
}

func TestRecreateNeedsOnlyItsOwnRoom(t *testing.T) {
	w := &World{}
	w.Node("a", "300m")
	d := w.Deployment("web", 3, "100m")
	d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	w.Run(d, times("a", 3)...)
	equal(t, "surge", expect(t, w, OK, "").Surge, 0)
}

func TestAPlaceOnACordonedNodeIsNotGivenBack(t *testing.T) {
	w := &World{}
	w.Node("a", "4").Spec.Unschedulable = true
	w.Run(w.Deployment("web", 4, "100m"), times("a", 4)...)
	equal(t, "fix", fixOf(expect(t, w, Blocked, fit.Cordon), Uncordon), "Uncordon a")
}

// With one old pod to spare, the rollout goes on only if that pod's place can be used.
func TestTheVictimDecides(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(stranded, usable *v1.Pod)
		state State
	}{
		"by chance":            {func(_, _ *v1.Pod) {}, AtRisk},
		"the usable is first":  {func(_, usable *v1.Pod) { usable.Annotations = map[string]string{v1.PodDeletionCost: "-1"} }, Degraded},
		"the stranded is down": {func(stranded, _ *v1.Pod) { unready(stranded) }, Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "1").Spec.Unschedulable = true
			w.Node("b", "1")
			d := rolling(w.Deployment("web", 2, "1"), "0", "1")
			pods := w.Run(d, "a", "b")
			d.Spec.Template.Spec.Containers[0] = Container("app", "cpu", "500m")
			c.edit(pods[0], pods[1])
			expect(t, w, c.state, fit.InsufficientCPU)
		})
	}
}

func TestARolloutUnderWay(t *testing.T) {
	build := func(spare string) (*World, *appsv1.Deployment) {
		w := &World{}
		w.Node("a", "300m")
		w.Node("b", spare)
		d := w.Deployment("web", 3, "100m")
		w.Run(d, times("a", 3)...)
		d.Spec.Template.Annotations = map[string]string{"kubectl.kubernetes.io/restartedAt": "now"}
		w.Run(d, "")
		return w, d
	}
	w, _ := build("0")
	equal(t, "present", expect(t, w, Blocked, fit.InsufficientCPU).Now, Present{UnderWay: true, Desired: 3, Available: 3, Unschedulable: 1})

	w, _ = build("100m")
	expect(t, w, OK, "")

	w, d := build("0")
	d.Spec.Paused = true
	equal(t, "under way while paused", expect(t, w, Blocked, fit.InsufficientCPU).Now.UnderWay, false)
}

func TestNewPodsThatNeverBecomeReadyAreNotOK(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	d := w.Deployment("web", 1, "100m")
	w.Run(d, "a")
	d.Spec.Template.Spec.Containers[0].Image = "broken"
	unready(w.Run(d, "a")[0])
	expect(t, w, Unknown, NewPodsUnready)
}

func TestBelowMinimumAvailability(t *testing.T) {
	for name, c := range map[string]struct {
		nodes []string
		below bool
	}{
		"within maxUnavailable": {[]string{"a", "a", "a", ""}, false},
		"beyond it":             {[]string{"a", "a", "", ""}, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "0")
			w.Run(w.Deployment("web", 4, "100m"), c.nodes...)
			equal(t, "below minimum", expect(t, w, Blocked, fit.InsufficientCPU).Now.BelowMinimum, c.below)
		})
	}
}

func TestTerminatingPods(t *testing.T) {
	for deadline, state := range map[time.Duration]State{10 * time.Minute: OK, -time.Hour: Blocked} {
		w := &World{}
		w.Node("a", "2")
		w.Pod("leaving", "a", Container("app", "cpu", "1")).DeletionTimestamp = new(metav1.NewTime(Now.Add(deadline)))
		w.Run(w.Deployment("web", 1, "1"), "a")
		v := find(t, verdicts(w.Snapshot()), "web")
		equal(t, "state", v.State, state)
		equal(t, "fit now", v.Fit, 0)
	}
}

func TestANominatedPodHoldsItsRoom(t *testing.T) {
	w := &World{}
	w.Node("a", "2")
	w.Pod("urgent", "", Container("app", "cpu", "1")).Status.NominatedNodeName = "a"
	w.Run(w.Deployment("web", 1, "1"), "a")
	expect(t, w, Blocked, fit.InsufficientCPU)
}

func TestTheLargestReplicaCount(t *testing.T) {
	for _, spreads := range []bool{false, true} {
		w := &World{}
		w.Node("a", "1", zone, "a")
		d := w.Deployment("web", math.MaxInt32, "100m")
		if spreads {
			spread(&d.Spec.Template.Spec, zone)
		}
		w.Run(d, "a")
		equal(t, "fit", expect(t, w, Blocked, fit.InsufficientCPU).Fit, 9)
	}
}

func TestWhatIsNotModelledIsUnknown(t *testing.T) {
	for reason, edit := range map[fit.Reason]func(*World, *v1.PodSpec){
		fit.OtherScheduler:  func(_ *World, s *v1.PodSpec) { s.SchedulerName = "batch" },
		fit.SchedulingGates: func(_ *World, s *v1.PodSpec) { s.SchedulingGates = []v1.PodSchedulingGate{{Name: "queue"}} },
		fit.ResourceClaims:  func(_ *World, s *v1.PodSpec) { s.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu"}} },
		fit.PresetNodeName:  func(_ *World, s *v1.PodSpec) { s.NodeName = "a" },
		fit.UnboundVolume: func(w *World, s *v1.PodSpec) {
			Add(w, &v1.PersistentVolumeClaim{ObjectMeta: w.Meta("data")})
			mount(s, "data")
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			w := &World{}
			w.Node("a", "8")
			edit(w, &w.Deployment("web", 1, "100m").Spec.Template.Spec)
			equal(t, "fit is known", expect(t, w, Unknown, reason).FitKnown, false)
		})
	}
}

func TestAnUnreadQuotaLeavesOnlyWhatCannotFitKnown(t *testing.T) {
	w := &World{}
	w.Node("a", "1")
	w.Run(w.Deployment("small", 1, "100m"), "a")
	w.Run(w.Deployment("large", 1, "700m"), "a")
	snapshot := w.Snapshot()
	snapshot.Sources = map[cluster.Source]cluster.SourceState{cluster.Quotas: cluster.Denied}
	all := verdicts(snapshot)
	check(t, find(t, all, "small"), Unknown, fit.SourceUnread)
	check(t, find(t, all, "large"), Blocked, fit.InsufficientCPU)
}

func TestAWaitingPodMayTakeTheRoomThatIsFreed(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*v1.PodSpec)
		state State
	}{
		"it fits there":     {func(*v1.PodSpec) {}, AtRisk},
		"it is too large":   {func(s *v1.PodSpec) { s.Containers[0] = Container("app", "cpu", "5") }, Degraded},
		"it needs a device": {func(s *v1.PodSpec) { s.Containers[0] = Container("app", "cpu", "1", "example.com/gpu", "1") }, Degraded},
		"it selects others": {func(s *v1.PodSpec) { s.NodeSelector = map[string]string{"role": "none"} }, Degraded},
		"it is less urgent": {func(s *v1.PodSpec) { s.Priority = new(int32(-1)) }, Degraded},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "4")
			w.Run(w.Deployment("web", 4, "1"), times("a", 4)...)
			c.edit(&w.Pod("waiting", "", Container("app", "cpu", "1")).Spec)
			expect(t, w, c.state, fit.InsufficientCPU)
		})
	}
}

func TestFixesLeaveRoomForThePodsThatAreWaiting(t *testing.T) {
	w := &World{}
	w.Node("a", "1")
	w.Node("b", "1").Spec.Unschedulable = true
	w.Run(w.Deployment("web", 1, "1"), "a")
	w.Pod("waiting", "", Container("app", "cpu", "1"))
	v := expect(t, w, Blocked, fit.InsufficientCPU)
	equal(t, "uncordon fix", fixOf(v, Uncordon), "")
	equal(t, "node fix", fixOf(v, AddNodes), "Add 2 nodes")
}
