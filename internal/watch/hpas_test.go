package watch

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

func testHPA(namespace, apiVersion, kind, name string, types ...autoscalingv2.MetricSourceType) *autoscalingv2.HorizontalPodAutoscaler {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: kind + name}}
	hpa.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: apiVersion, Kind: kind, Name: name}
	for _, metric := range types {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, autoscalingv2.MetricSpec{Type: metric})
	}
	return hpa
}

func (f *fixture) addSamples(namespaces ...string) {
	for _, namespace := range namespaces {
		f.put(cluster.PodMetrics, &metrics.PodMetrics{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}})
	}
}

func TestPodUsageIsReadOnlyWhereThereAreHPAs(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.addSamples("a", "b", "c", "d", "e", "unscaled")
		f.put(cluster.HPAs, testHPA("a", "apps/v1", "Deployment", "web"))
		f.start()
		if usage, requests := f.snapshot().PodUsage, f.takeRequests("v1beta1/namespaces/"); usage.Len() != 1 || len(requests) != 1 {
			f.Errorf("usage %v after %v", usage, requests)
		}
		for _, namespace := range []string{"b", "c", "d", "e"} {
			f.put(cluster.HPAs, testHPA(namespace, "apps/v1", "Deployment", "web"))
		}
		f.within(2*time.Second, "samples for the new HPAs", func() bool { return f.snapshot().PodUsage.Len() == 5 })
		if requests := f.takeRequests("v1beta1/pods"); len(requests) != 1 {
			f.Errorf("most namespaces were not read in one request: %v", requests)
		}
	})
}

func TestMetricsAPIFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault fault
		state cluster.SourceState
	}{
		"hangs":   {silence, cluster.Failing},
		"is down": {always(http.StatusServiceUnavailable, ""), cluster.Failing},
		"denies":  {always(http.StatusForbidden, ""), cluster.Denied},
		"is gone": {always(http.StatusNotFound, ""), cluster.Absent},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.addSamples("shop")
				f.put(cluster.HPAs, testHPA("shop", "apps/v1", "Deployment", "web"))
				failed := func() bool {
					s := f.snapshot()
					return s != nil && s.Sources[cluster.PodMetrics] == c.state && s.Sources[cluster.NodeMetrics] == c.state && s.PodUsage.Len() == 0 && len(s.HPAs) == 1
				}
				f.setFault(only("metrics.k8s.io", c.fault))
				f.start()
				f.within(optionalWait+time.Second, "a first snapshot without usage", failed)
				f.setFault(nil)
				f.within(time.Minute, "usage", func() bool { return f.snapshot().PodUsage.Len() == 1 && f.w.Up()[cluster.NodeMetrics] })
				time.Sleep(2 * shortPatience) // setFault cuts every watch, and two cuts in a row would back them off

				f.setFault(only("metrics.k8s.io", c.fault))
				f.put(cluster.Pods, testPod("a", "1"))
				f.within(2*time.Second, "other sources", f.hasPods("a"))
				f.within(time.Minute, "usage withdrawn", failed)
				if up, listed := f.w.Up()[cluster.PodMetrics]; up || listed != (c.state != cluster.Absent) {
					f.Errorf("up: %v", f.w.Up())
				}
			})
		})
	}
}

func scaleAPI(r *http.Request) *reply {
	switch r.URL.Path {
	case "/apis/argoproj.io":
		return answer(http.StatusOK, `{"versions":[{"version":"v2"},{"version":"v1"}]}`)
	case "/apis/argoproj.io/v2":
		return answer(http.StatusOK, `{"resources":[{"name":"workflows","kind":"Workflow"}]}`)
	case "/apis/argoproj.io/v1":
		return answer(http.StatusOK, `{"resources":[{"name":"rollouts/status","kind":"Rollout"},{"name":"rollouts","kind":"Rollout"}]}`)
	case "/apis/argoproj.io/v1/namespaces/shop/rollouts/web/scale":
		return answer(http.StatusOK, `{"spec":{"replicas":3},"status":{"replicas":2,"selector":"app=web"}}`)
	case "/apis/argoproj.io/v1/namespaces/shop/rollouts/private/scale":
		return answer(http.StatusForbidden, "")
	case "/apis/custom.metrics.k8s.io/v1beta1":
		return answer(http.StatusOK, "{}")
	}
	return nil
}

func TestScalesAndMetricsAPIs(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.setFault(scaleAPI)
		for _, name := range []string{"web", "private", "gone", "../../../../secrets", "a?b"} {
			f.put(cluster.HPAs, testHPA("shop", "argoproj.io/v1", "Rollout", name, autoscalingv2.PodsMetricSourceType))
		}
		f.put(cluster.HPAs, testHPA("shop", "nowhere.example/v1", "Thing", "web", autoscalingv2.ExternalMetricSourceType))
		f.put(cluster.HPAs, testHPA("shop", "apps/v1", "Deployment", "web"))
		f.start()
		f.within(2*time.Second, "a snapshot", func() bool { return f.snapshot() != nil })

		want := map[string]cluster.Scale{
			"Rollout/web": {Replicas: 3, Selector: "app=web"}, "Rollout/gone": {Missing: true}, "Thing/web": {Missing: true},
			"Rollout/../../../../secrets": {Missing: true}, "Rollout/a?b": {Missing: true},
		}
		check := func(s *cluster.Snapshot) {
			f.Helper()
			got := map[string]cluster.Scale{}
			for target, scale := range s.Scales {
				got[target.Kind+"/"+target.Name] = scale
			}
			if !maps.Equal(got, want) {
				f.Errorf("scales: %v", got)
			}
			if external, asked := s.MetricsAPIs[cluster.ExternalMetricsAPI]; external || !asked || !s.MetricsAPIs[cluster.CustomMetricsAPI] {
				f.Errorf("APIs: %v", s.MetricsAPIs)
			}
		}
		check(f.snapshot())
		check(must(Once(f.Context(), f.config(), Options{})))
		if requests := f.takeRequests(""); slices.ContainsFunc(requests, func(r string) bool { return strings.Contains(r, "secrets") || strings.Contains(r, "a?b") }) {
			f.Errorf("a target's name escaped its place: %v", requests)
		}

		time.Sleep(time.Minute)
		if n := f.logCount("scale subresource"); n != 1 {
			f.Errorf("the denial was logged %d times", n)
		}
		for _, code := range []int{http.StatusServiceUnavailable, http.StatusNotFound} {
			f.setFault(always(code, ""))
			time.Sleep(testStaleAfter / 2)
			check(f.snapshot())
		}
	})
}
