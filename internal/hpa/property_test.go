package hpa

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func maybe[T any](r *rand.Rand, value T) *T { return pick(r, &value, &value, &value, nil) }

func forSeeds(t *testing.T, check func(*rand.Rand) error) {
	t.Helper()
	for seed := range uint64(3000) {
		if err := check(rand.New(rand.NewPCG(seed, 0))); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func oddCount(r *rand.Rand) int32 {
	return pick[int32](r, 0, 1, 1, 2, 3, 3, 50, 80, -1, math.MaxInt32, math.MinInt32)
}

func oddQuantity(r *rand.Rand) *resource.Quantity {
	return maybe(r, resource.MustParse(pick(r, "0", "1m", "100m", "10", "10", "-5", "8Ei", "1e999999", "9223372036854775807m")))
}

// oddMetric gives an entry of the spec and one of the status that may or may not belong together.
func oddMetric(r *rand.Rand) (autoscalingv2.MetricSpec, autoscalingv2.MetricStatus) {
	kind := pick[autoscalingv2.MetricSourceType](r, "Resource", "Resource", "ContainerResource", "Pods", "Object", "External", "")
	name, container, id := pick[v1.ResourceName](r, "cpu", "cpu", "memory", "x"), pick(r, "app", "proxy", ""), autoscalingv2.MetricIdentifier{Name: "queue"}
	target := autoscalingv2.MetricTarget{Type: pick[autoscalingv2.MetricTargetType](r, "Value", "AverageValue", "Utilization", ""),
		Value: oddQuantity(r), AverageValue: pick(r, nil, oddQuantity(r)), AverageUtilization: maybe(r, oddCount(r))}
	current := autoscalingv2.MetricValueStatus{Value: oddQuantity(r), AverageValue: oddQuantity(r), AverageUtilization: maybe(r, oddCount(r))}
	spec := autoscalingv2.MetricSpec{
		Type:              kind,
		Resource:          maybe(r, autoscalingv2.ResourceMetricSource{Name: name, Target: target}),
		ContainerResource: maybe(r, autoscalingv2.ContainerResourceMetricSource{Name: name, Container: container, Target: target}),
		Pods:              maybe(r, autoscalingv2.PodsMetricSource{Metric: id, Target: target}),
		Object:            maybe(r, autoscalingv2.ObjectMetricSource{Metric: id, Target: target}),
		External:          maybe(r, autoscalingv2.ExternalMetricSource{Metric: id, Target: target}),
	}
	status := autoscalingv2.MetricStatus{Type: pick(r, kind, kind, kind, "")}
	switch kind {
	case "Resource":
		status.Resource = maybe(r, autoscalingv2.ResourceMetricStatus{Name: name, Current: current})
	case "ContainerResource":
		status.ContainerResource = maybe(r, autoscalingv2.ContainerResourceMetricStatus{Name: name, Container: container, Current: current})
	case "Pods":
		status.Pods = maybe(r, autoscalingv2.PodsMetricStatus{Metric: id, Current: current})
	case "Object":
		status.Object = maybe(r, autoscalingv2.ObjectMetricStatus{Metric: id, Current: current})
	default:
		status.External = maybe(r, autoscalingv2.ExternalMetricStatus{Metric: id, Current: current})
	}
	return spec, status
}

// oddWorld has objects that no API server would store, as a file can.
func oddWorld(r *rand.Rand) *world {
	oddSpec := func() *cluster.Spec {
		spec := specOf(containerOf("app", pick(r, "100m", "100m", "100m", "0", "", "8Ei")), containerOf("proxy", pick(r, "1m", "1m", "")))
		spec.Containers, spec.PodRequests = spec.Containers[:pick(r, 0, 1, 1, 2)], pick(r, nil, nil, nil, spec.Containers[0].Requests)
		return spec
	}
	w := &world{room: pick[int64](r, -1, 0, 5)}
	w.Sources = map[cluster.Source]cluster.SourceState{}
	for _, name := range []string{"web", "api"} {
		w.add(cluster.Key{Namespace: "shop", Name: name}, r.IntN(6), oddSpec(), pick[int64](r, 0, 20, 49, 500, cluster.NoSample, math.MaxInt64))
	}
	for _, pod := range w.Pods {
		if r.IntN(4) == 0 {
			other := pick(r, w.Pods...)
			pod.Phase, pod.Spec, pod.Labels = pick[v1.PodPhase](r, "", "Pending", "Succeeded", "Failed"), oddSpec(), other.Labels
			pod.Owner, pod.Created, pod.Started = pick(r, other.Owner, cluster.Owner{}), pick[cluster.Time](r, 0, math.MaxInt32), 0
		}
	}
	h := w.HPAs[0]
	h.MinReplicas, h.MaxReplicas, h.Metrics = pick(r, 1, oddCount(r)), pick(r, 100, oddCount(r)), nil
	h.Target.GroupKind = pick(r, cluster.Deployment, cluster.Deployment, cluster.Deployment, rollout)
	w.Scales = pick(r, nil, map[cluster.Ref]cluster.Scale{h.Target: {Replicas: oddCount(r), Selector: pick(r, "", "app=web", "!app")}})
	h.Behavior = maybe(r, autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleDown: maybe(r, autoscalingv2.HPAScalingRules{Tolerance: oddQuantity(r)})})
	w.Workloads[0].Replicas = pick(r, w.Workloads[0].Replicas, max(oddCount(r), 0))
	w.report(
		pick(r, "", "", "", "", "FailedGetResourceMetric", "FailedGetContainerResourceMetric", "FailedGetExternalMetric", "FailedGetScale", "AmbiguousSelector", "ScalingDisabled"),
		pick(r, "", "missing request for cpu", "container app not found in Pod x", "container app not present in metrics", "unable to fetch metrics from", "?"))
	h.Status.CurrentReplicas, h.Status.DesiredReplicas = pick(r, w.Workloads[0].Replicas, oddCount(r)), pick(r, 0, oddCount(r))
	h.Status.Conditions = h.Status.Conditions[:pick(r, 0, 1, 2, 2)]
	for range r.IntN(4) {
		spec, status := oddMetric(r)
		h.Metrics = append(h.Metrics, slices.Repeat([]autoscalingv2.MetricSpec{spec}, pick(r, 1, 1, 1, 2))...)
		h.Status.CurrentMetrics = append(h.Status.CurrentMetrics, status)
	}
	if r.IntN(3) == 0 {
		w.lose(pick(r, cluster.Pods, cluster.PodMetrics, cluster.Deployments), pick(r, cluster.NotSaved, cluster.Denied, cluster.Absent))
	}
	return w
}

func TestOddObjectsGiveCoherentAnswers(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		for _, d := range oddWorld(r).diagnose() {
			text := toJSON(t, d)
			series := map[string]bool{}
			for _, p := range slices.Concat(d.Problems, d.Warnings) {
				key := string(p.Reason) + "/" + p.Container
				if series[key] || p.Cause == "" || p.Fix == "" {
					return fmt.Errorf("%s is repeated or unexplained: %s", key, text)
				}
				series[key] = true
			}
			for _, m := range d.Metrics {
				explained := slices.ContainsFunc(d.Problems, func(p Problem) bool { return p.Reason == m.Reason })
				if explained != (m.Availability == Unavailable) || m.Proposal != nil && (*m.Proposal < 0 || m.Availability != Available) {
					return fmt.Errorf("metric %d contradicts itself or the problems: %s", m.Index, text)
				}
			}
			if strings.Contains(text, "%!") || strings.Contains(text, `\u003cnil`) {
				return fmt.Errorf("a sentence is malformed: %s", text)
			}
		}
		return nil
	})
}

func TestOrderOfObjectsDoesNotMatter(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		w := oddWorld(r)
		before := toJSON(t, w.diagnose()...)
		r.Shuffle(len(w.Pods), func(i, j int) { w.Pods[i], w.Pods[j] = w.Pods[j], w.Pods[i] })
		slices.Reverse(w.HPAs)
		if after := toJSON(t, w.diagnose()...); after != before {
			return fmt.Errorf("\n%s\n%s", before, after)
		}
		return nil
	})
}

// The count shrinks at the value that is promised, and not at the next one up.
func TestShrinksAtIsTheBoundary(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		replicas, goal, silent := 2+r.IntN(20), int32(5+r.IntN(150)), r.IntN(2)
		at := func(percent int64) Metric {
			w := &world{}
			w.add(cluster.Key{Name: "web"}, replicas, specOf(containerOf("app", "100m")), percent)
			w.HPAs[0].Metrics[0], w.samples = cpuAt(goal), w.samples[silent:]
			return w.diagnose()[0].Metrics[0]
		}
		threshold := int64(-1)
		if v := at(int64(goal)).ShrinksAt; v != nil {
			threshold = int64(v.Amount)
		}
		// A whole percent stands for a range of use, of which the promise must hold for the highest.
		shrinks := func(percent int64) bool { return int(*at(percent).Proposal) < replicas }
		if threshold >= 0 && !shrinks(threshold) || shrinks(threshold+1+int64(silent)) {
			return fmt.Errorf("%d replicas, %d without a sample, aiming at %d%%: the boundary is not %d%%", replicas, silent, goal, threshold)
		}
		return nil
	})
}
