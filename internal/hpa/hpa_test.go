package hpa

import (
	"math"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// These are the situations that one running control plane cannot stage; test/hpas has the rest.
type situation struct {
	name   string
	change func(*world) // applied to shop
	want   string       // see brief
	says   string
}

func play(t *testing.T, situations []situation) {
	for _, s := range situations {
		t.Run(s.name, func(t *testing.T) {
			w := shop()
			s.change(w)
			diagnoses := w.diagnose()
			d := diagnoses[slices.IndexFunc(diagnoses, func(d *Diagnosis) bool { return d.Name == "web" })]
			if got, full := brief(d), toJSON(t, d); got != s.want || !strings.Contains(full, s.says) {
				t.Errorf("got %q, want %q that says %q: %s", got, s.want, s.says, full)
			}
		})
	}
}

var (
	withProxy = specOf(containerOf("app", "100m"), containerOf("proxy", ""))
	failed    = autoscalingv2.MetricStatus{}
	rollout   = cluster.GroupKind{Group: "argoproj.io", Kind: "Rollout"}
)

func TestUnreadSourcesAreNotBlamed(t *testing.T) {
	for _, state := range []cluster.SourceState{cluster.NotSaved, cluster.Denied, cluster.Failing} {
		lose := func(source cluster.Source, then func(*world)) func(*world) {
			return func(w *world) { w.lose(source, state); then(w) }
		}
		working := func(w *world) { w.report("", "", cpuReads(50)) }
		t.Run(string(state), func(t *testing.T) {
			play(t, []situation{
				{"samples", lose(cluster.PodMetrics, working), "healthy 1", `"proposal":3`},
				{"samples and status", lose(cluster.PodMetrics, func(*world) {}), "unknown ?", "unknown"},
				{"samples of a blind HPA", lose(cluster.PodMetrics, func(w *world) { w.run(withProxy) }), "broken 0 missing_request:proxy", ""},
				{"samples of a held HPA", lose(cluster.PodMetrics, func(w *world) { w.report("", "", cpuReads(35)) }), "healthy 1 held:rounding", "shrinks at 33%"},
				{"pods", lose(cluster.Pods, working), "healthy 1", ""},
				{"pods that a webhook completes", lose(cluster.Pods, func(w *world) { working(w); w.Workloads[0].Template.Spec = withProxy }), "healthy 1", ""},
				{"pods of a blind HPA", lose(cluster.Pods, func(w *world) {
					w.report("FailedGetResourceMetric", "missing request for cpu in container proxy of Pod web-1", failed)
				}), "broken 0 missing_request:proxy", ""},
				{"workloads", lose(cluster.Deployments, working), "healthy 1", "status stands in"},
				{"workloads and status", lose(cluster.Deployments, func(*world) {}), "unknown ?", ""},
				{"a workload that is gone", lose(cluster.Deployments, func(w *world) {
					w.report("FailedGetScale", `deployments/scale.apps "web" not found`, cpuReads(50))
				}), "broken 0 target_missing", ""},
			})
		})
	}
	play(t, []situation{
		{"only another namespace's samples", func(w *world) {
			w.samples = []*cluster.PodUsage{{Key: cluster.Key{Namespace: "other", Name: "x"}}}
		}, "unknown ?", ""},
		{"only another workload's samples", func(w *world) {
			w.samples = []*cluster.PodUsage{{Key: cluster.Key{Namespace: "shop", Name: "x"}}}
			w.report("", "", cpuReads(50))
		}, "healthy 1", ""},
		{"only other workloads", func(w *world) { w.Workloads = nil; w.report("", "", cpuReads(50)) }, "healthy 1", ""},
		{"no metrics API at all", func(w *world) { w.lose(cluster.PodMetrics, cluster.Absent) }, "broken 0 metrics_api_unavailable", ""},
		{"a failed metric with no message", func(w *world) {
			w.HPAs[0].Metrics = append(w.HPAs[0].Metrics, queue)
			w.report("", "", cpuReads(50), failed)
		}, "broken 10 metric_failed", "kubectl describe hpa web -n shop"},
	})
}

func TestOtherControllerVersions(t *testing.T) {
	play(t, []situation{
		{"a stale value is left for a failed metric", func(w *world) {
			w.lose(cluster.PodMetrics, cluster.NotSaved)
			w.HPAs[0].Metrics = append(w.HPAs[0].Metrics, queue)
			w.report("FailedGetExternalMetric", "unable to fetch metrics from external metrics API: timeout", cpuReads(10), queueReads("3"))
		}, "broken 10 metrics_api_unavailable held:failed_metric", ""},
		{"no entries are written on a failure", func(w *world) {
			w.lose(cluster.PodMetrics, cluster.NotSaved)
			w.HPAs[0].Metrics = []autoscalingv2.MetricSpec{percentOf("memory", 50), cpuAt(50)}
			w.report("FailedGetResourceMetric", "failed to get cpu utilization: did not receive metrics for any ready pods")
		}, "broken ?0 no_samples", ""},
		{"one pod without the container fails the metric", func(w *world) {
			w.HPAs[0].Metrics, w.Pods[1].Spec = []autoscalingv2.MetricSpec{appCPU}, specOf(containerOf("old", "1"))
			w.report("FailedGetContainerResourceMetric", "container app not found in Pod web-h-1", failed)
		}, "broken 0 container_not_found:app", "pod web-h-1"},
		{"one crashed container fails the metric", func(w *world) {
			w.HPAs[0].Metrics, w.samples[2].Containers[0].ID = []autoscalingv2.MetricSpec{appCPU}, cluster.ContainerIDOf("proxy")
			w.report("FailedGetContainerResourceMetric", "container app not present in metrics for pod shop/web-h-2", failed)
		}, "broken 0 no_samples:app", "pod web-h-2"},
		{"the HPA has its own tolerance", func(w *world) {
			w.HPAs[0].Metrics[0] = cpuAt(80)
			w.HPAs[0].Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleDown: &autoscalingv2.HPAScalingRules{Tolerance: new(resource.MustParse("0.4"))}}
		}, "healthy 1 held:tolerance", "tolerance of 40%; it shrinks at 47%"},
		{"a target that the HPA wakes has a failed metric", func(w *world) {
			w.Workloads[0].Replicas, w.Pods, w.HPAs[0].MinReplicas = 0, nil, 0
			w.HPAs[0].Metrics = append(w.HPAs[0].Metrics, queue)
			w.report("FailedGetResourceMetric", "no metrics returned from resource metrics API", failed, failed)
		}, "broken ?0 metric_failed", ""},
	})
}

func TestPendingChanges(t *testing.T) {
	next := func(spec *cluster.Spec) func(*world) {
		return func(w *world) { w.Workloads[0].Template.Spec, w.Workloads[0].Status.Observed = spec, false }
	}
	play(t, []situation{
		{"a sidecar is added", next(withProxy), "healthy 1 next_rollout_missing_request:proxy", "next pods of Deployment web"},
		{"a sidecar is added, and no pods were saved", func(w *world) {
			w.lose(cluster.Pods, cluster.NotSaved)
			w.report("", "", cpuReads(50))
			next(withProxy)(w)
		}, "healthy 1 next_rollout_missing_request:proxy", ""},
		{"the request becomes zero", next(specOf(containerOf("app", "0"))), "healthy 1 next_rollout_zero_request", ""},
		{"the container is renamed", func(w *world) {
			w.HPAs[0].Metrics[0] = appCPU
			next(specOf(containerOf("main", "1")))(w)
		}, "healthy 1 next_rollout_container_not_found:app", "one of main"},
		{"the fix is not yet rolled out", func(w *world) { w.run(withProxy) }, "broken 0 missing_request:proxy", "Replace the old pods"},
		{"the fault is in both revisions", func(w *world) { w.run(withProxy); next(withProxy)(w) }, "broken 0 missing_request:proxy", "Give container proxy"},
		{"the fix is newer than the status", func(w *world) {
			w.report("FailedGetResourceMetric", "missing request for cpu in container app of Pod old", failed)
		}, "healthy 1", ""},
		{"a new workload is blind", func(w *world) { w.Pods = nil; next(withProxy)(w) }, "broken 0 missing_request:proxy", ""},
		{"a new workload is sound", func(w *world) { w.Pods = nil }, "unknown ?", ""},
		{"a new workload falls under another's selector", func(w *world) {
			w.add(cluster.Key{Namespace: "shop", Name: "canary"}, 1, w.Pods[0].Spec, 50)
			w.Pods = w.Pods[:3]
			w.Workloads[1].Template.Labels = cluster.LabelsOf(map[string]string{"app": "web", "track": "canary"})
		}, "broken 0 ambiguous_selector", "HPA canary"},
		{"the missing target is created", func(w *world) { w.report("FailedGetScale", `deployments/scale.apps "web" not found`) }, "healthy 1", ""},
		{"a metric is put before the others", func(w *world) {
			w.HPAs[0].Metrics = []autoscalingv2.MetricSpec{cpuAt(50), queue}
			w.report("", "", queueReads("10"))
		}, "healthy 11", ""},
		{"the failed metric is replaced", func(w *world) {
			w.HPAs[0].Metrics[0] = queue
			w.report("FailedGetResourceMetric", "missing request for cpu", failed)
		}, "unknown ?", ""},
		{"the grace period is removed", next(&cluster.Spec{Containers: withProxy.Containers[:1]}), "healthy 1 unsafe:no_grace_period", ""},
	})
}

func TestTargets(t *testing.T) {
	aim := func(kind cluster.GroupKind, scale *cluster.Scale) func(*world) {
		return func(w *world) {
			if w.HPAs[0].Target.GroupKind = kind; scale != nil {
				w.Scales = map[cluster.Ref]cluster.Scale{w.HPAs[0].Target: *scale}
			}
		}
	}
	play(t, []situation{
		{"wrong kind", aim(cluster.StatefulSet, nil), "broken 0 target_missing", "If Deployment web is meant"},
		{"retired group", aim(cluster.GroupKind{Group: "extensions", Kind: "Deployment"}, nil), "broken 0 target_missing", "apps/v1"},
		{"DaemonSet", aim(cluster.DaemonSet, nil), "broken 0 target_missing", "no replica count"},
		{"unread custom kind", aim(rollout, nil), "unknown ?", ""},
		{"no selector", aim(rollout, &cluster.Scale{Replicas: 3}), "broken 0 invalid_selector", ""},
		{"bad selector", aim(rollout, &cluster.Scale{Replicas: 3, Selector: "a in ("}), "broken 0 invalid_selector", ""},
		{"pods owned through unread objects", aim(rollout, &cluster.Scale{Replicas: 3, Selector: "app=web"}), "healthy 1", ""},
		{"refused to the controller", func(w *world) { w.report("FailedGetScale", "forbidden") }, "broken 0 scale_failed", "forbidden"},
		{"write refused", func(w *world) { w.report("FailedUpdateScale", "denied by a webhook", cpuReads(50)) }, "broken 1 scale_failed", "webhook"},
		{"write conflict", func(w *world) { w.report("FailedUpdateScale", "the object has been modified", cpuReads(50)) }, "healthy 1", ""},
		{"idle rival", func(w *world) {
			w.add(cluster.Key{Namespace: "shop", Name: "old"}, 0, withProxy, 0)
			w.Workloads[1].Selector = w.Workloads[0].Selector
		}, "healthy 1", ""},
		{"ignored rival", func(w *world) {
			w.HPAs = append(w.HPAs, &cluster.HPA{Key: cluster.Key{Namespace: "shop", Name: "twin"}, Target: w.HPAs[0].Target, Ignored: true})
		}, "broken 0 ambiguous_selector", "HPA twin"},
		{"two resources, one container", func(w *world) {
			w.run(withProxy)
			w.HPAs[0].Metrics = []autoscalingv2.MetricSpec{cpuAt(50), percentOf("memory", 50), cpuAt(50)}
		}, "broken 000 missing_request:proxy", "no cpu and memory request on container proxy in pod web-h-0 and 2 more"},
		{"no source for the type", func(w *world) { w.HPAs[0].Metrics[0].Resource = nil }, "broken 0 invalid_metric", ""},
		{"no metrics", func(w *world) { w.HPAs[0].Metrics = nil }, "healthy 1", `"amount":80`},
	})
}

func TestUnsafeScaleDown(t *testing.T) {
	stop := func(grace, sleep int64) func(*world) {
		return func(w *world) {
			c := containerOf("app", "100m")
			c.PreStop, c.PreStopSleep = sleep > 0, sleep
			w.run(&cluster.Spec{Containers: []cluster.Container{c}, GracePeriod: grace})
		}
	}
	play(t, []situation{
		{"no grace", stop(0, 0), "healthy 1 unsafe:no_grace_period", `"cpu":{"amount":0.05`},
		{"a short grace", stop(1, 0), "healthy 1", `"preStopHook":false`},
		{"a sleep as long as the grace", stop(30, 30), "healthy 1", `"preStopHook":true`},
		{"a longer sleep", stop(30, 31), "healthy 1 unsafe:prestop_exceeds_grace", "sleeps for 31 s of a 30 s"},
		{"never scaled down", func(w *world) { stop(0, 0)(w); w.HPAs[0].MinReplicas, w.HPAs[0].MaxReplicas = 3, 3 }, "healthy 1", `"pinned"`},
	})
}

func TestVictimsThatOnlyCreationOrNothingSeparates(t *testing.T) {
	w := shop()
	w.Pods[2].Created += 3000
	victims := w.diagnose()[0].ScaleDown.Victims()
	if len(victims) != 2 || victims[0].Pod != "web-h-2" || victims[0].Tied || !victims[1].Tied {
		t.Errorf("want the youngest, then a tie, and one pod spared: %+v", victims)
	}
	w.Pods[0].Owner.Name, w.Pods[0].Labels = "web-g", w.Pods[0].Labels.With("pod-template-hash", "g")
	if victims := w.diagnose()[0].ScaleDown.Victims(); victims != nil {
		t.Errorf("during a rollout the victims are %+v", victims)
	}
}

func TestGrowth(t *testing.T) {
	w := shop()
	w.HPAs[0].MaxReplicas, w.room = math.MaxInt32, 7
	if got, want := w.diagnose()[0].Growth, (Growth{math.MaxInt32 - 3, math.MaxInt32 - 10, "insufficient_cpu", 0}); *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	w.room = -1
	if got := w.diagnose()[0].Growth; got != nil {
		t.Errorf("unknown room gives %+v", got)
	}
}

func TestWhatIsReported(t *testing.T) {
	w := shop()
	for _, name := range []string{"filtered", "api"} {
		w.add(cluster.Key{Namespace: "shop", Name: name}, 1, withProxy, 0)
	}
	got := Diagnose(cluster.NewIndex(&w.Snapshot), nil, Options{Include: func(h *cluster.HPA) bool { return h.Name != "filtered" }}, testNow)
	if len(got) != 2 || got[0].Name != "api" || got[1].Name != "web" {
		t.Errorf("got %s", toJSON(t, got...))
	}
}

func TestFailedPodsStillNeedRequests(t *testing.T) {
	w := shop()
	w.Pods[1].Phase, w.Pods[1].Spec = v1.PodFailed, withProxy
	if d := w.diagnose()[0]; brief(d) != "broken 0 missing_request:proxy" || !strings.HasPrefix(d.Problems[0].Fix, "Delete the finished pod web-h-1") {
		t.Errorf("got %s", toJSON(t, d))
	}
}

func TestValueString(t *testing.T) {
	for value, want := range map[Value]string{{53, Percent}: "53%", {0.25, Cores}: "250m", {2, Cores}: "2", {64<<20 + 5, Bytes}: "64Mi", {7.5, Plain}: "7.5"} {
		if got := value.String(); got != want {
			t.Errorf("%#v is %q, want %q", value, got, want)
		}
	}
}

func TestAFinishedForeignPodIsToBeDeleted(t *testing.T) {
	w := shop()
	w.Pods[1].Phase, w.Pods[1].Spec, w.Pods[1].Owner = v1.PodSucceeded, withProxy, cluster.Owner{GroupKind: cluster.BatchJob, Name: "migrate"}
	if d := w.diagnose()[0]; len(d.Problems) != 1 || !strings.HasPrefix(d.Problems[0].Fix, "Delete the finished pod web-h-1. So that the next") {
		t.Errorf("got %s", toJSON(t, d))
	}
}
