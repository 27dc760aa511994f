package hpa

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var (
	testNow = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	hourAgo = cluster.Time(testNow.Add(-time.Hour).Unix())
)

// world is a snapshot under construction. As a Planner, it takes each template for the next pod.
type world struct {
	cluster.Snapshot
	samples []*cluster.PodUsage // packed into the Snapshot by index
	room    int64               // for more replicas of any target; negative is unknown
}

func (*world) NextPod(w *cluster.Workload) *cluster.Spec { return w.Template.Spec }

func (w *world) Unplaceable(_ cluster.Ref, _ *cluster.Pod, extra int64) (int64, string, bool) {
	return max(extra-w.room, 0), "insufficient_cpu", w.room >= 0
}

// shop is Deployment web with three pods at 50m of a 100m request, and an HPA with no status that aims at 50%.
func shop() *world {
	w := &world{}
	w.Sources = map[cluster.Source]cluster.SourceState{}
	w.add(cluster.Key{Namespace: "shop", Name: "web"}, 3, specOf(containerOf("app", "100m")), 50)
	return w
}

func (w *world) add(key cluster.Key, replicas int, spec *cluster.Spec, cpu int64) {
	ref, app := cluster.Ref{GroupKind: cluster.Deployment, Key: key}, map[string]string{"app": key.Name}
	w.Workloads = append(w.Workloads, &cluster.Workload{
		Ref: ref, Replicas: int32(replicas), Selector: &metav1.LabelSelector{MatchLabels: app},
		Template: cluster.Template{Labels: cluster.LabelsOf(app), Spec: spec}, Status: cluster.WorkloadStatus{Observed: true},
	})
	w.HPAs = append(w.HPAs, &cluster.HPA{Key: key, Target: ref, MinReplicas: 1, MaxReplicas: 100, Metrics: []autoscalingv2.MetricSpec{cpuAt(50)}})
	labels, owner := cluster.LabelsOf(app).With("pod-template-hash", "h"), cluster.Owner{GroupKind: cluster.ReplicaSet, Name: key.Name + "-h"}
	for i := range replicas {
		pod := &cluster.Pod{
			Traits: &cluster.Traits{Namespace: key.Namespace, Labels: labels, Owner: owner, Spec: spec, Phase: v1.PodRunning, ReadyStatus: v1.ConditionTrue},
			Name:   fmt.Sprintf("%s-h-%d", key.Name, i), UID: cluster.UID{byte(i)}, Node: "node", Created: hourAgo, Started: hourAgo, ReadyChanged: hourAgo,
		}
		usage := &cluster.PodUsage{Key: pod.ObjectKey(), Sample: cluster.Sample{Since: cluster.SampledSince(testNow, 15*time.Second)}}
		for _, c := range spec.Containers {
			usage.Containers = append(usage.Containers, cluster.ContainerUsage{ID: cluster.ContainerIDOf(c.Name), CPU: cpu, Memory: 1 << 26})
		}
		w.Pods, w.samples = append(w.Pods, pod), append(w.samples, usage)
	}
}

// lose drops a source's objects.
func (w *world) lose(source cluster.Source, state cluster.SourceState) {
	w.Sources[source] = state
	switch source {
	case cluster.Pods:
		w.Pods = nil
	case cluster.PodMetrics:
		w.samples = nil
	default:
		w.Workloads = nil
	}
}

func (w *world) run(spec *cluster.Spec) {
	for _, pod := range w.Pods {
		pod.Spec = spec
	}
}

// report writes the status of a pass over three replicas; an empty reason is one that succeeded.
func (w *world) report(reason, message string, entries ...autoscalingv2.MetricStatus) {
	able := autoscalingv2.HorizontalPodAutoscalerCondition{Type: autoscalingv2.AbleToScale, Status: v1.ConditionTrue}
	active := autoscalingv2.HorizontalPodAutoscalerCondition{Type: autoscalingv2.ScalingActive, Status: v1.ConditionTrue}
	if failed := &active; reason != "" {
		if strings.HasSuffix(reason, "Scale") {
			failed = &able
		}
		failed.Status, failed.Reason, failed.Message = v1.ConditionFalse, reason, message
	}
	w.HPAs[0].Status = autoscalingv2.HorizontalPodAutoscalerStatus{
		CurrentReplicas: 3, DesiredReplicas: 3, CurrentMetrics: entries, Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{able, active},
	}
}

func (w *world) index() *cluster.Index {
	snapshot := w.Snapshot
	for _, sample := range w.samples {
		snapshot.PodUsage.Add(sample)
	}
	return cluster.NewIndex(&snapshot)
}

func (w *world) diagnose() []*Diagnosis {
	return Diagnose(w.index(), w, Options{Tolerance: DefaultTolerance}, testNow)
}

func containerOf(name, cpu string) cluster.Container {
	c := cluster.Container{Name: name}
	if cpu != "" {
		c.Requests = cluster.QuantitiesOf(v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu), v1.ResourceMemory: resource.MustParse("128Mi")})
	}
	return c
}

func specOf(containers ...cluster.Container) *cluster.Spec {
	return &cluster.Spec{Containers: containers, GracePeriod: 30}
}

func percentOf(name v1.ResourceName, percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: "Resource", Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: autoscalingv2.MetricTarget{AverageUtilization: &percent}}}
}

func cpuAt(percent int32) autoscalingv2.MetricSpec { return percentOf(v1.ResourceCPU, percent) }

func cpuReads(percent int32) autoscalingv2.MetricStatus {
	return autoscalingv2.MetricStatus{Type: "Resource", Resource: &autoscalingv2.ResourceMetricStatus{Name: "cpu", Current: autoscalingv2.MetricValueStatus{AverageUtilization: &percent}}}
}

var appCPU = autoscalingv2.MetricSpec{Type: "ContainerResource", ContainerResource: &autoscalingv2.ContainerResourceMetricSource{
	Name: "cpu", Container: "app", Target: cpuAt(50).Resource.Target,
}}

var queue = autoscalingv2.MetricSpec{Type: "External", External: &autoscalingv2.ExternalMetricSource{
	Metric: autoscalingv2.MetricIdentifier{Name: "queue"}, Target: autoscalingv2.MetricTarget{AverageValue: new(resource.MustParse("10"))},
}}

func queueReads(average string) autoscalingv2.MetricStatus {
	return autoscalingv2.MetricStatus{Type: "External", External: &autoscalingv2.ExternalMetricStatus{
		Metric: queue.External.Metric, Current: autoscalingv2.MetricValueStatus{AverageValue: new(resource.MustParse(average))},
	}}
}

// brief is the state, a 1, 0 or ? for each metric, and then every finding.
func brief(d *Diagnosis) string {
	text := string(d.State) + " "
	for _, m := range d.Metrics {
		text += map[Availability]string{Available: "1", Unavailable: "0", Undetermined: "?"}[m.Availability]
	}
	for _, p := range slices.Concat(d.Problems, d.Warnings) {
		text += strings.TrimSuffix(fmt.Sprintf(" %s:%s", p.Reason, p.Container), ":")
	}
	if d.Hold != nil {
		text += " held:" + string(d.Hold.Reason)
	}
	if d.ScaleDown != nil && d.ScaleDown.Unsafe != nil {
		text += " unsafe:" + string(d.ScaleDown.Unsafe.Reason)
	}
	return text
}

func toJSON(t *testing.T, diagnoses ...*Diagnosis) string {
	t.Helper()
	text, err := json.Marshal(diagnoses)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
