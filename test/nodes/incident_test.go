package nodes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const sandbox = `
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 250m}}
`

// The template asks for 500m and its RuntimeClass adds 250m, so 600m free is 150m short.
const shop = sandbox + `---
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
	prometheus := controlplane.StartPrometheus(t, fmt.Sprintf(
		"scrape_configs: [{job_name: kube-headroom, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", exporter.Address))
	prometheus.WaitFor(t, `headroom_rollout_state{workload="shop", state="blocked", reason="insufficient_cpu"} == 1`)
	prometheus.WaitFor(t, `headroom_rollout_surge_headroom_pods{workload="shop"} == -1`)
	prometheus.WaitFor(t, `absent(headroom_rollout_in_progress)`)

	c.Kubectl(t, "rollout", "restart", "deployment/shop")
	prometheus.WaitFor(t, `headroom_workload_unschedulable_pods{workload="shop"} == 1 and headroom_rollout_in_progress`)
	if status := c.TryKubectl(t, "rollout", "status", "deployment/shop", "--timeout=3s"); !strings.Contains(status.Stderr, "timed out") {
		t.Fatalf("the rollout did not hang: %+v", status)
	}
	prometheus.WaitFor(t, `headroom_rollout_state{workload="shop", state="blocked"} == 1`)
	text, err := controlplane.Get(t, exporter.URL+"/metrics")
	controlplane.Must(t, err)
	if lint := controlplane.Run(t, text, promtool, "check", "metrics"); lint != (controlplane.Result{}) {
		t.Errorf("promtool check metrics: %+v", lint)
	}

	c.AddNode(t, controlplane.Node("second", nil, size))
	c.Kubectl(t, "rollout", "status", "deployment/shop", "--timeout=2m")
	prometheus.WaitFor(t, `headroom_rollout_state{workload="shop", state="ok"} == 1 unless on (workload) headroom_rollout_in_progress`)
	prometheus.WaitFor(t, `count(headroom_rollout_state) == 1`)
}
