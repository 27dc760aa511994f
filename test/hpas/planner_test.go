package hpas

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

// reported is verdict by way of a whole Report, so with admission and the scheduler's rules.
func (s *scene) reported(phrases ...string) verdict {
	s.t.Helper()
	s.await(web, phrases...)
	r := report.Build(s.snapshot(s.t), report.Options{Namespace: s.namespace, Tolerance: hpa.DefaultTolerance}, time.Now())
	return verdict{s.t, r.HPAs[0]}
}

func limitRangeRemoved(s *scene) {
	s.Apply(s.t, `{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "defaults"}, "spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]}}`, "-n", s.namespace)
	s.deploy(1, podSpec(container("app")))
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 1, 5, cpu50))
	s.reported(active).is("healthy 1")

	s.Kubectl(s.t, "delete", "limitrange/defaults", "-n", s.namespace)
	s.reported(active).is("healthy 1 next_rollout_missing_request:app")

	// Admission remembers a LimitRange for up to half a minute.
	cp.Eventually(s.t, func() error {
		probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: podSpec(container("app"))}
		probe = succeed(s.Client.CoreV1().Pods(s.namespace).Create(s.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(s.t)
		if len(probe.Spec.Containers[0].Resources.Requests) > 0 {
			return fmt.Errorf("a new pod still gets %v", probe.Spec.Containers[0].Resources.Requests)
		}
		return nil
	})
	s.Kubectl(s.t, "rollout", "restart", "deployment/web", "-n", s.namespace)
	s.Kubectl(s.t, "rollout", "status", "deployment/web", "-n", s.namespace)
	s.use("cpu", "50m")
	s.reported("missing request").is("broken 0 missing_request:app")
}

func onePerNode(_ *scene, spec *corev1.PodSpec) {
	spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{LabelSelector: &metav1.LabelSelector{MatchLabels: appLabel(web)}, TopologyKey: corev1.LabelHostname},
	}}}
}

func quotaOfFive(s *scene, _ *corev1.PodSpec) {
	s.Apply(s.t, `{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "pods"}, "spec": {"hard": {"pods": "5"}}}`, "-n", s.namespace)
	s.Kubectl(s.t, "wait", "--for=jsonpath={.status.used.pods}=0", "--timeout=2m", "resourcequota/pods", "-n", s.namespace)
}

// growth predicts how many replicas have no room, and then has the HPA really go to its maximum.
func growth(reason string, restrict func(*scene, *corev1.PodSpec)) func(*scene) {
	const maximum = 10
	return func(s *scene) {
		own := map[string]string{"scene": s.namespace}
		for i, cpu := range []string{"350m", "250m", "199m", "100m"} {
			s.AddNode(s.t, cp.Node(fmt.Sprint(s.namespace, "-", i), own, cp.Resources("cpu", cpu, "memory", "8Gi")))
		}
		spec := corev1.PodSpec{NodeSelector: own, Containers: []corev1.Container{app}}
		restrict(s, &spec)
		s.deploy(2, spec)
		s.use("cpu", "50m")
		s.autoscale(autoscaler(web, 1, maximum, cpu50))
		predicted := s.reported(active).Growth
		if predicted == nil || predicted.Reason != reason {
			s.t.Fatalf("got %s, want the reason %s", show(predicted), reason)
		}

		s.use("cpu", "2")
		s.await(web, fmt.Sprintf(`"currentReplicas":%d`, maximum))
		var running int64
		cp.Eventually(s.t, func() error {
			running = 0
			pods := s.pods()
			for _, pod := range pods {
				refused := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
				if pod.Spec.NodeName != "" {
					running++
				} else if !refused {
					return fmt.Errorf("the scheduler has not tried %s", pod.Name)
				}
			}
			d := succeed(s.Client.AppsV1().Deployments(s.namespace).Get(s.t.Context(), web, metav1.GetOptions{}))(s.t)
			if len(pods) < maximum && (len(pods) != int(d.Status.Replicas) || !strings.Contains(show(d.Status), "exceeded quota")) {
				return fmt.Errorf("only %d pods exist", len(pods))
			}
			return nil
		})
		if predicted.Unplaceable != maximum-running {
			s.t.Errorf("%d of %d replicas got a node; the prediction was %s", running, maximum, show(predicted))
		}
	}
}
