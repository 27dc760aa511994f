package rollout_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

func TestStatefulSets(t *testing.T) {
	grow := func(s *appsv1.StatefulSet) {
		s.Spec.Template.Spec.Containers[0] = Container("app", "cpu", "2")
		s.Status.UpdateRevision = "bigger"
	}
	for name, c := range map[string]struct {
		edit   func(*World, *appsv1.StatefulSet, []*v1.Pod)
		state  State
		reason fit.Reason
	}{
		"full nodes":     {func(*World, *appsv1.StatefulSet, []*v1.Pod) {}, OK, ""},
		"an unready pod": {func(_ *World, _ *appsv1.StatefulSet, pods []*v1.Pod) { unready(pods[0]) }, Blocked, UnreadyPod},
		"an unready pod, Parallel": {func(_ *World, s *appsv1.StatefulSet, pods []*v1.Pod) {
			unready(pods[0])
			s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}, OK, ""},
		"room for one bigger pod": {func(w *World, s *appsv1.StatefulSet, _ []*v1.Pod) {
			grow(s)
			w.Node("c", "2")
		}, Blocked, fit.InsufficientCPU},
		"and a partition that needs one": {func(w *World, s *appsv1.StatefulSet, _ []*v1.Pod) {
			grow(s)
			w.Node("c", "2")
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
		}, OK, ""},
		"room only outside a claim's zone": {func(w *World, s *appsv1.StatefulSet, _ []*v1.Pod) {
			grow(s)
			w.Node("c", "8", zone, "b")
			s.Spec.VolumeClaimTemplates = []v1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
			disk(w, "data-web-0", v1.ReadWriteOnce).Labels = map[string]string{zone: "a"}
			disk(w, "data-web-1", v1.ReadWriteOnce).Labels = map[string]string{zone: "b"}
		}, Blocked, fit.Volume},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "1", zone, "a")
			w.Node("b", "1", zone, "b")
			s := w.StatefulSet("web", 2, "1")
			c.edit(w, s, w.Run(s, "a", "b"))
			equal(t, "surge", expect(t, w, c.state, c.reason).Surge, 0)
		})
	}
}

func TestDaemonSets(t *testing.T) {
	surge := func(d *appsv1.DaemonSet) {
		d.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: new(intstr.FromString("10%")), MaxUnavailable: new(intstr.FromInt32(0))}
	}
	for name, c := range map[string]struct {
		edit  func(*World, *appsv1.DaemonSet)
		state State
		fix   bool
	}{
		"a full node":            {func(*World, *appsv1.DaemonSet) {}, OK, false},
		"a full node with surge": {func(_ *World, d *appsv1.DaemonSet) { surge(d) }, Blocked, true},
		"a node that is too small": {func(w *World, _ *appsv1.DaemonSet) {
			w.Node("c", "500m").Spec.Unschedulable = true
		}, Blocked, false},
		"which it does not target": {func(w *World, _ *appsv1.DaemonSet) {
			w.Node("c", "500m").Spec.Taints = []v1.Taint{{Key: "special", Effect: v1.TaintEffectNoSchedule}}
		}, OK, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "8", "pool", "elastic")
			w.Node("b", "1", "pool", "elastic")
			d := w.DaemonSet("web", "1")
			c.edit(w, d)
			w.Run(d, "a", "b")
			v := expect(t, w, c.state, map[State]fit.Reason{Blocked: fit.InsufficientCPU}[c.state])
			equal(t, "offers a strategy", fixOf(v, ChangeStrategy) != "", c.fix)
		})
	}
}

func TestAWaitingOldPodTakesTheRoomOfAHigherOrdinal(t *testing.T) {
	w := &World{}
	w.Node("a", "750m")
	s := w.StatefulSet("web", 2, "500m")
	s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	w.Run(s, "", "a")
	// At 375m both would fit in the end, but the old web-0 gets in first.
	equal(t, "fix", fixOf(expect(t, w, Blocked, fit.InsufficientCPU), LowerRequest), "Lower the cpu request of container app from 500m to 250m")
}

func TestAnOrderedSetAddsNoPodAboveAnUnreadyOne(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	s := w.StatefulSet("web", 2, "1")
	s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
	unready(w.Run(s, "a")[0])
	expect(t, w, Blocked, UnreadyPod)
}

func TestALargeSetMayLoseAQuarterOfItsPods(t *testing.T) {
	for waiting, below := range map[int32]bool{2: false, 3: true} {
		w := &World{}
		w.Node("a", "0")
		w.Run(w.StatefulSet("web", 8, "1"), append(times("a", 8-waiting), times("", waiting)...)...)
		equal(t, "below minimum", expect(t, w, Blocked, fit.InsufficientCPU).Now.BelowMinimum, below)
	}
}

func TestAnUnreadyPodBelowThePartitionKeepsARolloutFromEnding(t *testing.T) {
	for _, partition := range []int32{1, 2} {
		w := &World{}
		w.Node("a", "8")
		s := w.StatefulSet("web", 2, "1")
		s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}
		unready(w.Run(s, "a", "a")[0])
		expect(t, w, Blocked, UnreadyPod)
	}
}

func TestTheOrderOfNodesDecidesASpreadDaemonSet(t *testing.T) {
	w := &World{}
	for i, name := range []string{"a", "b", "c", "d"} {
		w.Node(name, "8", zone, fmt.Sprint(i%2))
	}
	d := w.DaemonSet("web", "1")
	constraint := spread(&d.Spec.Template.Spec, zone)
	constraint.NodeAffinityPolicy, constraint.MatchLabelKeys = new(v1.NodeInclusionPolicyIgnore), []string{appsv1.ControllerRevisionHashLabelKey}
	w.Run(d, "a", "b", "c", "d")
	expect(t, w, AtRisk, fit.TopologySpread)
}

func TestAWaitingOldPodIsLetInByTheRemovalThatEvensItsSpread(t *testing.T) {
	w := &World{}
	w.Node("a", "750m", zone, "a")
	w.Node("b", "0", zone, "b")
	s := w.StatefulSet("web", 2, "500m")
	s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	spread(&s.Spec.Template.Spec, zone).MatchLabelKeys = []string{appsv1.ControllerRevisionHashLabelKey}
	w.Run(s, "", "a")
	s.Spec.Template.Spec.TopologySpreadConstraints = nil
	equal(t, "fix", fixOf(expect(t, w, Blocked, fit.InsufficientCPU), LowerRequest), "Lower the cpu request of container app from 500m to 250m")
}
