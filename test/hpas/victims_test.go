package hpas

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

const victimCases = 30

// testVictims predicts which pods go, and then has the real HPA remove them.
func testVictims(t *testing.T, l *lab) {
	situations := map[string]func(*scene){"victims of a statefulset": statefulSetVictims}
	for seed := *firstSeed; seed < *firstSeed+victimCases; seed++ {
		situations[fmt.Sprintf("victims %d", seed)] = func(s *scene) { replicaSetVictims(s, newDice(seed)) }
	}
	l.play(t, situations)
}

func statefulSetVictims(s *scene) {
	set := statefulSet(deployment(web, 12, podSpec(app)))
	set.Spec.PodManagementPolicy = "Parallel"
	succeed(s.Client.AppsV1().StatefulSets(s.namespace).Create(s.t.Context(), set, metav1.CreateOptions{}))(s.t)
	s.settle(12)
	s.expectVictims("StatefulSet", 12, 4)
}

func replicaSetVictims(s *scene, d dice) {
	replicas := 4 + d.IntN(6)
	workload := deployment(web, int32(replicas), corev1.PodSpec{InitContainers: []corev1.Container{sidecar("proxy")}, Containers: []corev1.Container{app}})
	workload.Spec.Template.Spec.SchedulerName = "test"
	workload.Spec.Template.Annotations = map[string]string{cp.ManualStatus: "true"}
	s.create(workload)

	// Ready times are all equal or all different, and restarts all different. Otherwise the controller's
	// comparison can be circular or tied, and its choice then follows the order of its cache.
	together, restarts, nodes, now := d.percent(30), d.Perm(replicas), pick(d, 1, 3, 3, 100), time.Now()
	pods, ready := s.Client.CoreV1().Pods(s.namespace), int32(0)
	for i, pod := range s.settle(replicas) {
		status := corev1.PodStatus{Phase: corev1.PodPending, QOSClass: pod.Status.QOSClass}
		if d.percent(92) {
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: "node-" + strconv.Itoa(d.IntN(nodes))}}
			cp.Must(s.t, pods.Bind(s.t.Context(), binding, metav1.CreateOptions{}))
			status.Phase = corev1.PodRunning
		}
		if status.Phase == corev1.PodRunning && d.percent(12) {
			status.Phase = pick(d, corev1.PodPending, corev1.PodUnknown)
		}
		if status.Phase == corev1.PodRunning && d.percent(88) {
			// Each age is far from a power of two of nanoseconds, so that the test does not cross one.
			age := time.Duration(3) << 42
			if !together {
				age = time.Duration(3)<<(42+d.IntN(3)) + time.Duration(i)*time.Minute
			}
			status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now.Add(-age))}}
			ready++
		}
		status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", RestartCount: int32(restarts[i] / 3)}}
		status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "proxy", RestartCount: int32(restarts[i] % 3)}}
		if s.older {
			status.ContainerStatuses[0].RestartCount = int32(restarts[i])
		}
		if d.percent(15) {
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, corev1.PodDeletionCost, pick(d, "-5", "7"))
			succeed(pods.Patch(s.t.Context(), pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}))(s.t)
		}
		succeed(pods.Patch(s.t.Context(), pod.Name, types.MergePatchType, []byte(`{"status": `+show(status)+`}`), metav1.PatchOptions{}, "status"))(s.t)
	}
	cp.Eventually(s.t, func() error {
		if got := succeed(s.Client.AppsV1().Deployments(s.namespace).Get(s.t.Context(), web, metav1.GetOptions{}))(s.t).Status.ReadyReplicas; got != ready {
			return fmt.Errorf("the controller has seen %d of %d ready pods", got, ready)
		}
		return nil
	})
	s.expectVictims("Deployment", replicas, 1+d.IntN(min(replicas-1, 5)))
}

func (s *scene) expectVictims(kind string, replicas, cut int) {
	h := autoscaler(web, 1, int32(replicas), cpu50)
	h.Spec.ScaleTargetRef.Kind, h.Spec.Behavior = kind, frozen()
	s.autoscale(h)
	var want []string
	for _, pod := range s.pods() {
		want = append(want, pod.Name)
	}
	victims := s.verdictOn(s.snapshot(s.t), web).ScaleDown.Victims()
	for _, victim := range victims[:cut] {
		want = slices.DeleteFunc(want, func(name string) bool { return name == victim.Pod })
	}

	patch := fmt.Appendf(nil, `{"spec": {"maxReplicas": %d}}`, replicas-cut)
	succeed(s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Patch(s.t.Context(), web, types.MergePatchType, patch, metav1.PatchOptions{}))(s.t)
	var left []string
	for _, pod := range s.settle(replicas - cut) {
		left = append(left, pod.Name)
	}
	if !slices.Equal(left, want) {
		s.t.Errorf("after removing %d, %q are left; the victims were to be %s", cut, left, show(victims))
	}
	cp.Must(s.t, s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Delete(s.t.Context(), web, metav1.DeleteOptions{}))
}
