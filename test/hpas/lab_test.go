// Package hpas compares HPA diagnoses with what the real HPA controller does.
package hpas

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/watch"
	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	hpaController       = "horizontal-pod-autoscaler-controller"
	workloadControllers = "deployment-controller,replicaset-controller,statefulset-controller,resourcequota-controller,"
)

// lab is a control plane with all three metrics APIs.
type lab struct {
	*cp.Cluster
	metrics *cp.MetricsAPI
	older   bool // than 1.34, whose rules are the ones followed; docs/hpas.md lists the differences
}

func startLab(t *testing.T, options cp.Options, syncPeriod time.Duration) *lab {
	t.Helper()
	options.PodAge = time.Hour
	options.ControllerManagerFlags = []string{
		"--horizontal-pod-autoscaler-sync-period=" + syncPeriod.String(), "--horizontal-pod-autoscaler-downscale-stabilization=0s",
		"--vmodule=horizontal=4", // logs each proposal, which no status shows
	}
	c := cp.Start(t, options)
	return &lab{c, c.StartMetricsAPI(t, cp.ResourceMetrics, cp.CustomMetrics, cp.ExternalMetrics), !c.AtLeast(t, "1.34")}
}

func (l *lab) snapshot(t *testing.T) *cluster.Snapshot {
	t.Helper()
	snapshot, err := watch.Once(t.Context(), l.Config, watch.Options{})
	cp.Must(t, err)
	return snapshot
}

func diagnose(snapshot *cluster.Snapshot) map[cluster.Key]*hpa.Diagnosis {
	byKey := map[cluster.Key]*hpa.Diagnosis{}
	for _, d := range hpa.Diagnose(cluster.NewIndex(snapshot), nil, hpa.Options{Tolerance: hpa.DefaultTolerance}, time.Now()) {
		byKey[d.Key] = d
	}
	return byKey
}

func show(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func condition(status *autoscalingv2.HorizontalPodAutoscalerStatus, kind autoscalingv2.HorizontalPodAutoscalerConditionType) autoscalingv2.HorizontalPodAutoscalerCondition {
	for _, c := range status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}
}

func hasReason(problems []hpa.Problem, reason hpa.Reason) bool {
	return slices.ContainsFunc(problems, func(p hpa.Problem) bool { return p.Reason == reason })
}

// succeed takes a client call's results, and returns a function that fails the test on its error.
func succeed[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		cp.Must(t, err)
		return value
	}
}

func container(name string, requests ...string) corev1.Container {
	return corev1.Container{Name: name, Image: "image", Resources: corev1.ResourceRequirements{Requests: cp.Resources(requests...)}}
}

func sidecar(name string, requests ...string) corev1.Container {
	c := container(name, requests...)
	c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	return c
}

// podSpec names a node, which need not exist, so that its pods run without the scheduler.
func podSpec(containers ...corev1.Container) corev1.PodSpec {
	return corev1.PodSpec{NodeName: "node", Containers: containers}
}

func appLabel(name string) map[string]string { return map[string]string{"app": name} }

func deployment(name string, replicas int32, spec corev1.PodSpec) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: appLabel(name)},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: appLabel(name)}, Spec: spec},
	}}
}

func statefulSet(d *appsv1.Deployment) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.StatefulSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template}}
}

func ownedBy(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: "uid", Controller: new(true)}}
}

// autoscaler describes an HPA for the Deployment of the same name.
func autoscaler(name string, minimum, maximum int32, metrics ...autoscalingv2.MetricSpec) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name},
		MinReplicas:    &minimum, MaxReplicas: maximum, Metrics: metrics,
	}}
}

// frozen lets the controller compute everything and change nothing.
func frozen() *autoscalingv2.HorizontalPodAutoscalerBehavior {
	never := &autoscalingv2.HPAScalingRules{SelectPolicy: new(autoscalingv2.DisabledPolicySelect)}
	return &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: never, ScaleDown: never}
}

func utilization(percent int32) autoscalingv2.MetricTarget {
	return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent}
}

func average(quantity string) autoscalingv2.MetricTarget {
	return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse(quantity))}
}

func total(quantity string) autoscalingv2.MetricTarget {
	return autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: new(resource.MustParse(quantity))}
}

func resourceMetric(name corev1.ResourceName, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: target}}
}

func containerMetric(container string, name corev1.ResourceName, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type:              autoscalingv2.ContainerResourceMetricSourceType,
		ContainerResource: &autoscalingv2.ContainerResourceMetricSource{Name: name, Container: container, Target: target},
	}
}

func podsMetric(name string, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type: autoscalingv2.PodsMetricSourceType,
		Pods: &autoscalingv2.PodsMetricSource{Metric: autoscalingv2.MetricIdentifier{Name: name}, Target: target},
	}
}

const describedService = "front"

func objectMetric(name string, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ObjectMetricSourceType, Object: &autoscalingv2.ObjectMetricSource{
		DescribedObject: autoscalingv2.CrossVersionObjectReference{APIVersion: "v1", Kind: "Service", Name: describedService},
		Metric:          autoscalingv2.MetricIdentifier{Name: name}, Target: target,
	}}
}

func externalMetric(name string, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type:     autoscalingv2.ExternalMetricSourceType,
		External: &autoscalingv2.ExternalMetricSource{Metric: autoscalingv2.MetricIdentifier{Name: name}, Target: target},
	}
}

func millis(n int) string { return fmt.Sprintf("%dm", n) }
