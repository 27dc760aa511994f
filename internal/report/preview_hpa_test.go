package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
)

func TestPreviewJudgesHPAsOnThePodsToCome(t *testing.T) {
	deployment := func(name, proxyResources string) string {
		return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers:
      - {name: app, image: next, resources: {requests: {memory: 1Mi}}}
      - {name: db-proxy, image: next, resources: %[2]s}
`, name, proxyResources)
	}
	autoscaler := func(name, metric string) string {
		return fmt.Sprintf(`---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, maxReplicas: 3, metrics: [%[2]s]}
`, name, metric)
	}
	const (
		requested = "{requests: {memory: 1Mi}}"
		memory    = "{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}"
		appMemory = "{type: ContainerResource, containerResource: {name: memory, container: app, target: {type: Utilization, averageUtilization: 70}}}"
		queue     = "{type: External, external: {metric: {name: queue}, target: {type: Value, value: 5}}}"
	)
	served := func(up bool) map[cluster.MetricsAPI]bool {
		return map[cluster.MetricsAPI]bool{cluster.ExternalMetricsAPI: up}
	}
	// In the demo, the HPA invoices is blind because db-proxy has no request.
	for _, c := range []struct {
		name, manifests string
		apis            map[cluster.MetricsAPI]bool
		state           hpa.State
		reason          hpa.Reason
	}{
		{"the request is added", deployment("invoices", requested), nil, hpa.Healthy, ""},
		{"the request is still missing", deployment("invoices", "{}"), nil, hpa.Broken, hpa.MissingRequest},
		{"the metric leaves the proxy out", autoscaler("invoices", appMemory), nil, hpa.Healthy, ""},
		{"a new pair is sound", deployment("new", requested) + autoscaler("new", memory), nil, hpa.Healthy, ""},
		{"a new pair is blind", deployment("new", "{}") + autoscaler("new", memory), nil, hpa.Broken, hpa.MissingRequest},
		{"a new HPA has no target", autoscaler("new", memory), nil, hpa.Broken, hpa.TargetMissing},
		{"the adapter answers", autoscaler("invoices", queue), served(true), hpa.Healthy, ""},
		{"there is no adapter", autoscaler("invoices", queue), served(false), hpa.Broken, hpa.MetricsAPIUnavailable},
		{"the adapter was not asked", autoscaler("invoices", queue), nil, hpa.Unknown, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			snapshot, err := files.Demo()
			if err != nil {
				t.Fatal(err)
			}
			snapshot.MetricsAPIs = c.apis
			applied, err := files.ReadManifests([]string{"-"}, strings.NewReader(c.manifests), "billing")
			if err != nil {
				t.Fatal(err)
			}
			got := Preview(snapshot, applied, Options{Tolerance: hpa.DefaultTolerance}, snapshot.SavedAt).HPAs
			if len(got) != 1 {
				t.Fatalf("%d HPAs are reported", len(got))
			}
			if d := got[0]; d.State != c.state || d.Metrics[0].Reason != c.reason || len(d.Warnings) > 0 {
				t.Errorf("want %s %s, got %+v", c.state, c.reason, d)
			}
		})
	}
}
