package controlplane

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
)

func TestMetricsAPI(t *testing.T) {
	c := Start(t, Options{NoScheduler: true, NoControllers: true, NoKubelet: true})
	m := c.StartMetricsAPI(t, ResourceMetrics)
	pod := func(name string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}},
		}
	}
	m.SetPods("shop", Sample(pod("a"), Resources("cpu", "1")), Sample(pod("b"), Resources("cpu", "2")))
	pods := metrics.NewForConfigOrDie(c.Config).PodMetricses("shop")

	list, err := pods.List(t.Context(), metav1.ListOptions{LabelSelector: "app=b"})
	Must(t, err)
	if len(list.Items) != 1 || list.Items[0].Containers[0].Usage.Cpu().Value() != 2 {
		t.Errorf("app=b selected %v", list.Items)
	}
	m.SetFault(ResourceMetrics, Unavailable)
	if _, err := pods.List(t.Context(), metav1.ListOptions{}); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("during an outage: %v", err)
	}
}
