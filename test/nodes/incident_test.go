package nodes

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// The template asks for 500m and its RuntimeClass adds 250m, so 600m free is 150m short.
const shop = `
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 250m}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      runtimeClassName: sandbox
      containers: [{name: app, image: shop, resources: {requests: {cpu: 500m}}}]
`

// TestBlockedRolloutEndToEnd sees the whole incident as an operator would: through Prometheus and kubectl.
func TestBlockedRolloutEndToEnd(t *testing.T) {
	promtool := controlplane.Program(t, "promtool")
	c := controlplane.Start(t, controlplane.Options{})
	size := controlplane.Resources("cpu", "1350m", "memory", "4Gi")
	c.AddNode(t, controlplane.Node("first", nil, size))
	c.Apply(t, shop)
	c.Kubectl(t, "rollout", "status", "deployment/shop", "--timeout=2m")

	exporter := c.Serve(t)
	expect := startPrometheus(t, exporter)
	expect(`headroom_rollout_state{workload="shop", state="blocked", reason="insufficient_cpu"} == 1`)
	expect(`headroom_rollout_surge_headroom_pods{workload="shop"} == -1`)
	expect(`absent(headroom_rollout_in_progress)`)

	c.Kubectl(t, "rollout", "restart", "deployment/shop")
	expect(`headroom_workload_unschedulable_pods{workload="shop"} == 1 and headroom_rollout_in_progress`)
	if status := c.TryKubectl(t, "rollout", "status", "deployment/shop", "--timeout=3s"); !strings.Contains(status.Stderr, "timed out") {
		t.Fatalf("the rollout did not hang: %+v", status)
	}
	expect(`headroom_rollout_state{workload="shop", state="blocked"} == 1`)
	text, err := controlplane.Get(t, exporter.URL+"/metrics")
	controlplane.Must(t, err)
	if lint := controlplane.Run(t, text, promtool, "check", "metrics"); lint != (controlplane.Result{}) {
		t.Errorf("promtool check metrics: %+v", lint)
	}

	c.AddNode(t, controlplane.Node("second", nil, size))
	c.Kubectl(t, "rollout", "status", "deployment/shop", "--timeout=2m")
	expect(`headroom_rollout_state{workload="shop", state="ok"} == 1 unless on (workload) headroom_rollout_in_progress`)
	expect(`count(headroom_rollout_state) == 1`)
}

// startPrometheus scrapes the exporter, and returns a function that waits until a query has a result.
func startPrometheus(t *testing.T, exporter *controlplane.Exporter) func(query string) {
	address := controlplane.FreeAddress(t)
	config := controlplane.WriteFile(t, "prometheus.yaml", fmt.Sprintf(
		"scrape_configs: [{job_name: kube-headroom, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", exporter.Address))
	prometheus := controlplane.Spawn(t, controlplane.Program(t, "prometheus"),
		"--config.file="+config, "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address)
	return func(query string) {
		t.Helper()
		prometheus.WaitUntil(t, func() error {
			body, err := controlplane.Get(t, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query))
			if err != nil {
				return err
			}
			var answer struct {
				Data struct{ Result []json.RawMessage }
			}
			controlplane.Must(t, json.Unmarshal([]byte(body), &answer))
			if len(answer.Data.Result) == 0 {
				return fmt.Errorf("no result for %s", query)
			}
			return nil
		})
	}
}
