package collector

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// scraped maps a series, written as its name without the prefix and its label values, to its value.
type scraped map[string]float64

// scrape reads the metrics back with Prometheus' parser, and fails on what Prometheus or its linter would refuse.
func scrape(t *testing.T, snapshot *cluster.Snapshot) scraped {
	t.Helper()
	var text bytes.Buffer
	if err := Write(&text, report.Build(snapshot, report.Options{Tolerance: 0.1}, ct.Now)); err != nil {
		t.Fatal(err)
	}
	if problems, err := promlint.New(bytes.NewReader(text.Bytes())).Lint(); err != nil || len(problems) > 0 {
		t.Fatalf("lint: %v %v", problems, err)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(&text)
	if err != nil {
		t.Fatal(err)
	}
	all := scraped{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			key := strings.TrimPrefix(name, "headroom_")
			for _, label := range metric.GetLabel() {
				key += " " + label.GetValue()
			}
			value := metric.GetGauge().GetValue()
			if _, repeated := all[key]; repeated || math.IsNaN(value) || math.IsInf(value, 0) {
				t.Errorf("%q is repeated or not finite: %v", key, value)
			}
			all[key] = value
		}
	}
	return all
}

func (s scraped) expect(t *testing.T, want scraped, absentPrefixes ...string) {
	t.Helper()
	for key, value := range want {
		if got, ok := s[key]; !ok || math.Abs(got-value) > 1e-9 {
			t.Errorf("%q = %v (present: %v), want %v", key, got, ok, value)
		}
	}
	for key := range s {
		if slices.ContainsFunc(absentPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			t.Errorf("%q should be absent", key)
		}
	}
}

func TestNodes(t *testing.T) {
	var w ct.World
	w.Node("busy", "4").Status.Allocatable["hugepages-2Mi"] = ct.Resources("a", "0")["a"]
	w.Node("empty", "4").Spec.Unschedulable = true
	w.Node("fargate", "1", "eks.amazonaws.com/compute-type", "fargate")
	ct.Add(&w, &metricsv1beta1.NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: "busy"}, Usage: ct.Resources("cpu", "200m", "memory", "16Gi")})
	app := w.Pod("app", "busy", ct.Container("app", "cpu", "100m", "memory", "1Gi"))
	app.Spec.Containers[0].Resources.Limits = ct.Resources("memory", "2Gi")
	app.Spec.InitContainers = []v1.Container{ct.Container("migrate", "cpu", "2500m")}
	w.Pod("leaving", "busy", ct.Container("app", "cpu", "500m")).DeletionTimestamp = &metav1.Time{Time: ct.Now}
	w.Pod("waiting", "", ct.Container("app", "cpu", "8"))
	w.Pod("made-to-measure", "fargate", ct.Container("app", "cpu", "1"))

	scrape(t, w.Snapshot()).expect(t, scraped{
		"node_requested busy cpu": 3, "node_allocatable busy cpu": 4, "node_request_ratio busy cpu": 0.75,
		"node_requested busy memory": 1 << 30, "node_requested busy pods": 2,
		"node_usage_ratio busy cpu": 0.05, "node_usage_ratio busy memory": 0.25,
		"node_limits busy memory": 2 << 30, "node_unlimited_containers busy cpu": 2, "node_unlimited_containers busy memory": 1,
		"node_init_only_requested busy cpu": 2.4, "node_terminating_requested busy cpu": 0.5,
		"node_request_ratio empty cpu": 0, "node_request_ratio empty memory": 0, "node_request_ratio empty pods": 0,
		"node_schedulable busy": 1, "node_schedulable empty": 0, "node_schedulable fargate": 0, "node_info busy (none)": 1,
		"unscheduled_requested cpu": 8, "unscheduled_requested pods": 1,
		"pool_state (none) fixed": 1, "pool_request_ratio (none) cpu": 0.75, "pool_largest_pod (none) cpu": 1,
		"containers_missing_resources shop (no owner) pod app cpu limit": 3,
	}, "node_allocatable busy hugepages", "node_request_ratio fargate", "node_usage_ratio empty", "node_terminating_requested empty")
}

func addHPA(w *ct.World, target string, maxReplicas int32, resources ...v1.ResourceName) {
	spec := autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: target}, MaxReplicas: maxReplicas,
	}
	for _, name := range resources {
		spec.Metrics = append(spec.Metrics, autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: name, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(50))},
		}})
	}
	ct.Add(w, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: w.Meta(target), Spec: spec})
}

// shop has 300m free: room for three of small's pods and none of big's.
func shop() *ct.World {
	w := &ct.World{}
	w.Node("a", "1")
	w.Run(w.Deployment("big", 1, "600m"), "a")
	w.Run(w.Deployment("small", 1, "100m"), "a")
	w.Run(w.Deployment("homeless", 1, "2"), "")
	w.Deployment("paused", 0, "1").Spec.Paused = true
	addHPA(w, "small", 6, v1.ResourceMemory, v1.ResourceMemory)
	return w
}

func TestRolloutsAndHPAs(t *testing.T) {
	scrape(t, shop().Snapshot()).expect(t, scraped{
		"rollout_state shop big deployment blocked insufficient_cpu": 1, "rollout_blocking_pool shop big deployment (none)": 1,
		"rollout_fit_pods shop big deployment": 0, "rollout_surge_pods shop big deployment": 1, "rollout_surge_headroom_pods shop big deployment": -1,
		"rollout_state shop small deployment ok ": 1, "rollout_surge_headroom_pods shop small deployment": 2,
		"workload_unschedulable_pods shop homeless deployment": 1, "workload_below_min_available shop homeless deployment": 1,
		"rollout_paused shop paused deployment": 1,
		"hpa_info shop small small deployment":  1, "hpa_replicas shop small": 1, "hpa_max_replicas shop small": 6,
		"hpa_metric_available shop small 0 Resource memory": 0, "hpa_metric_available shop small 1 Resource memory": 0,
		"hpa_problem shop small missing_request app": 1, "hpa_unplaceable_replicas shop small": 2,
		"hpa_target_grace_period_seconds shop small": 30, "hpa_target_prestop_hook shop small": 0,
	}, "rollout_blocking_pool shop small", "rollout_in_progress", "rollout_paused shop big", "workload_unschedulable_pods shop big", "hpa_at_max")
}

func TestUnreadPodsAreNeverZero(t *testing.T) {
	snapshot := shop().Snapshot()
	snapshot.Pods, snapshot.Sources = nil, map[cluster.Source]cluster.SourceState{cluster.Pods: cluster.Denied}
	scrape(t, snapshot).expect(t, scraped{"hpa_max_replicas shop small": 6},
		"node_request", "pool_request", "unscheduled", "rollout_fit", "rollout_state shop small deployment ok", "hpa_metric_available", "hpa_unplaceable")
}

func TestOddObjects(t *testing.T) {
	var w ct.World
	w.Node("none", "0")
	w.Pod("over", "none", ct.Container("app", "cpu", "1e30", "example.com/gone", "1"))
	ct.Add(&w, &metricsv1beta1.NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: "none"}, Usage: ct.Resources("cpu", "0")})
	w.Node("quote\"back\\slash\nline", "1")
	w.Node("invalid\xff", "1")
	w.Node("invalid\xfe", "1")
	w.Pod("upper", "", ct.Container("app")).OwnerReferences = ct.OwnedBy("a/v1", "THING", "x")
	w.Pod("lower", "", ct.Container("app")).OwnerReferences = ct.OwnedBy("a/v1", "thing", "x")

	scrape(t, w.Snapshot()).expect(t, scraped{
		"node_allocatable none cpu": 0, "node_requested none example.com/gone": 1,
		"node_schedulable quote\"back\\slash\nline": 1, "node_schedulable invalid\uFFFD": 1,
	}, "node_request_ratio none cpu", "node_request_ratio none example.com/gone", "node_usage_ratio")
}

func TestPoolUsageCoversSampledNodesInService(t *testing.T) {
	var w ct.World
	w.Node("small", "1")
	w.Node("large", "3")
	w.Node("new", "8")
	w.Node("cordoned", "8").Spec.Unschedulable = true
	w.Node("alone", "1", "karpenter.sh/nodepool", "unsampled")
	for _, node := range []string{"small", "large", "cordoned"} {
		ct.Add(&w, &metricsv1beta1.NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: node}, Usage: ct.Resources("cpu", "1")})
	}
	scrape(t, w.Snapshot()).expect(t, scraped{"pool_usage_ratio (none) cpu": 0.5}, "pool_usage_ratio (none) memory", "pool_usage_ratio unsampled")
}
