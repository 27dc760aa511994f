package hpas

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

// scene is one situation, in its own namespace. Its Deployment and HPA are named web.
type scene struct {
	*lab
	t         *testing.T
	namespace string
}

const web = "web"

// play runs the situations side by side, however few cores there are: they mostly wait for the controller.
func (l *lab) play(t *testing.T, situations map[string]func(*scene)) {
	var running sync.WaitGroup
	for name, situation := range situations {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := &scene{l, t, strings.ReplaceAll(name, " ", "-")}
				l.AddNamespace(t, s.namespace)
				situation(s)
			})
		})
	}
	running.Wait()
}

func (s *scene) pods() []corev1.Pod {
	return succeed(s.Client.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{}))(s.t).Items
}

// settle waits for a number of pods, all of which the kubelet is done with.
func (s *scene) settle(count int) (pods []corev1.Pod) {
	s.t.Helper()
	cp.Eventually(s.t, func() error {
		if pods = s.pods(); len(pods) != count || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !cp.KubeletDone(&pod) }) {
			return fmt.Errorf("%d pods, want %d that have settled", len(pods), count)
		}
		return nil
	})
	return pods
}

func (s *scene) deploy(replicas int32, spec corev1.PodSpec) {
	s.t.Helper()
	s.create(deployment(web, replicas, spec))
	s.settle(int(replicas))
}

func (s *scene) create(d *appsv1.Deployment) {
	s.t.Helper()
	succeed(s.Client.AppsV1().Deployments(s.namespace).Create(s.t.Context(), d, metav1.CreateOptions{}))(s.t)
}

// addPod creates a pod that the selector of web matches, and that another object owns.
func (s *scene) addPod(name string, owner []metav1.OwnerReference, phase corev1.PodPhase, c corev1.Container) {
	s.t.Helper()
	pods := s.Client.CoreV1().Pods(s.namespace)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: appLabel(web), OwnerReferences: owner}, Spec: podSpec(c)}
	if phase != corev1.PodRunning {
		pod.Annotations = map[string]string{cp.ManualStatus: "true"}
	}
	pod = succeed(pods.Create(s.t.Context(), pod, metav1.CreateOptions{}))(s.t)
	if phase != corev1.PodRunning {
		pod.Status.Phase = phase
		succeed(pods.UpdateStatus(s.t.Context(), pod, metav1.UpdateOptions{}))(s.t)
	}
}

// samples gives each container of each running pod the same use.
func (s *scene) samples(usage ...string) (samples []metrics.PodMetrics) {
	for _, pod := range s.pods() {
		if pod.Status.Phase == corev1.PodRunning {
			samples = append(samples, cp.Sample(&pod, cp.Resources(usage...)))
		}
	}
	return samples
}

func (s *scene) use(usage ...string) { s.metrics.SetPods(s.namespace, s.samples(usage...)...) }

func (s *scene) autoscale(h *autoscalingv2.HorizontalPodAutoscaler) {
	s.t.Helper()
	succeed(s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Create(s.t.Context(), h, metav1.CreateOptions{}))(s.t)
}

// await waits until the JSON of an HPA's status has all the phrases.
func (s *scene) await(name string, phrases ...string) {
	s.t.Helper()
	cp.Eventually(s.t, func() error {
		h := succeed(s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Get(s.t.Context(), name, metav1.GetOptions{}))(s.t)
		if status := show(h.Status); slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(status, p) }) {
			return fmt.Errorf("the status lacks one of %q: %s", phrases, status)
		}
		return nil
	})
}

// verdict is the diagnosis of web once the controller has written the phrases.
func (s *scene) verdict(phrases ...string) verdict {
	s.t.Helper()
	s.await(web, phrases...)
	return s.verdictOn(s.snapshot(s.t), web)
}

func (s *scene) verdictOn(snapshot *cluster.Snapshot, name string) verdict {
	return verdict{s.t, diagnose(snapshot)[cluster.Key{Namespace: s.namespace, Name: name}]}
}

type verdict struct {
	t *testing.T
	*hpa.Diagnosis
}

// is checks the diagnosis in brief: its state, a 1, 0 or ? for each metric, and then every finding.
func (v verdict) is(want string) verdict {
	v.t.Helper()
	words := []string{string(v.State), ""}
	for _, m := range v.Metrics {
		words[1] += map[hpa.Availability]string{hpa.Available: "1", hpa.Unavailable: "0", hpa.Undetermined: "?"}[m.Availability]
	}
	for _, p := range slices.Concat(v.Problems, v.Warnings) {
		words = append(words, strings.TrimSuffix(string(p.Reason)+":"+p.Container, ":"))
	}
	if v.Hold != nil {
		words = append(words, "held:"+string(v.Hold.Reason))
	}
	if v.AtMax != nil {
		words = append(words, "max:"+string(v.AtMax.State))
	}
	if got := strings.Join(words, " "); got != want {
		v.t.Errorf("got %q, want %q: %s", got, want, show(v.Diagnosis))
	}
	return v
}

func (v verdict) says(phrases ...string) verdict {
	v.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(show(v.Diagnosis), phrase) {
			v.t.Errorf("%q is not in %s", phrase, show(v.Diagnosis))
		}
	}
	return v
}
