package ship

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

const poolLabel = "eks.amazonaws.com/nodegroup"

// app is a Deployment of one replica with the default strategy, so its rollout needs room for a second pod.
func app(namespace, name, pool, cpu string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %s, name: %s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      nodeSelector: {%s: %s}
      containers: [{name: app, image: app, resources: {requests: {cpu: %s, memory: 100Mi}}}]
---`, namespace, name, poolLabel, pool, cpu)
}

func scaledApp(namespace, name string) string {
	return app(namespace, name, "roomy", "10m") + fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: %s, name: %s}
spec:
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[2]s}
  metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}]
---`, namespace, name)
}

func addNode(t *testing.T, c *cp.Cluster, name, pool, cpu string) {
	t.Helper()
	c.AddNode(t, cp.Node(name, map[string]string{poolLabel: pool}, cp.Resources("cpu", cpu, "memory", "100Gi", "pods", "500")))
}

// settle waits for the rollout of shop/api, and gives its pods samples that are exactly on target.
func settle(t *testing.T, c *cp.Cluster, api *cp.MetricsAPI) {
	t.Helper()
	c.Kubectl(t, "rollout", "status", "deployment/api", "--namespace=shop", "--timeout=2m")
	pods, err := c.Client.CoreV1().Pods("shop").List(t.Context(), metav1.ListOptions{})
	cp.Must(t, err)
	var samples []metrics.PodMetrics
	for i := range pods.Items {
		samples = append(samples, cp.Sample(&pods.Items[i], cp.Resources("cpu", "1m", "memory", "50Mi")))
	}
	api.SetPods("shop", samples...)
}

// replicas are two exporters that come back on the same addresses.
type replicas struct {
	cluster   *cp.Cluster
	exporters []*cp.Exporter
}

func (r replicas) stop() {
	for _, e := range r.exporters {
		e.Kill()
	}
}

func (r replicas) start(t *testing.T) {
	t.Helper()
	for _, e := range r.exporters {
		e.Process = cp.Spawn(t, cp.Product(t), "--kubeconfig="+r.cluster.Kubeconfig, "--web.listen-address="+e.Address)
	}
}

func TestFaultsArriveWithTheirCauseAndResolve(t *testing.T) {
	t.Parallel()
	c := cp.Start(t, cp.Options{ControllerManagerFlags: []string{"--horizontal-pod-autoscaler-sync-period=1s"}})
	api := c.StartMetricsAPI(t, cp.ResourceMetrics)
	addNode(t, c, "tight-1", "tight", "1")
	addNode(t, c, "roomy-1", "roomy", "8")
	c.AddNamespace(t, "shop")
	c.Apply(t, app("shop", "web", "tight", "400m")+scaledApp("shop", "api"))
	settle(t, c, api)
	c.Kubectl(t, "wait", "hpa/api", "--namespace=shop", "--for=condition=ScalingActive", "--timeout=2m")

	pair := replicas{c, []*cp.Exporter{c.Serve(t), c.Serve(t)}}
	a := startAlerting(t, pair.exporters[0].Address, pair.exporters[1].Address)
	a.WaitFor(t, `count(headroom_hpa_metric_available == 1) == 2 and count(headroom_rollout_state{state="ok"}) == 4`)
	a.outlastWarnings(t)
	if sent := a.notifications(); len(sent) > 0 {
		t.Fatalf("a healthy cluster sent %+v", sent)
	}

	c.Apply(t, `
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: neighbour}
spec:
  nodeName: tight-1
  containers: [{name: app, image: app, resources: {requests: {cpu: 300m, memory: 1Mi}}}]`)
	c.Kubectl(t, "patch", "deployment/api", "--namespace=shop", `--patch={"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy"}]}}}}`)
	settle(t, c, api)
	a.await(t, "firing", "KubeHeadroomRolloutWillHang", "deployment shop/web will hang. Cause: insufficient_cpu. Pool tight has no room for it.")
	a.await(t, "firing", "KubeHeadroomHPAMetricUnavailable", "Cause: missing_request in container proxy.")

	c.Kubectl(t, "rollout", "restart", "deployment/web", "--namespace=shop")
	a.await(t, "firing", "KubeHeadroomRolloutStuck", "deployment shop/web is stuck. Cause: insufficient_cpu.")

	for name, want := range map[string]string{"KubeHeadroomRolloutStuck": "400m", "KubeHeadroomHPAMetricUnavailable": "proxy"} {
		_, command, _ := strings.Cut(a.descriptions("firing", name)[0], "run: kube-headroom ")
		if result := cp.Run(t, "", cp.Product(t), append(strings.Fields(command), "--kubeconfig="+c.Kubeconfig)...); !strings.Contains(result.Stdout, want) {
			t.Errorf("the next step of %s, %q, does not mention %s: %+v", name, command, want, result)
		}
	}

	// Two replicas make one alert for each fault, and its clock outlives them both.
	const clocks = `sum by (alertname) (ALERTS_FOR_STATE{alertname=~"KubeHeadroom(RolloutStuck|HPAMetricUnavailable)"})`
	before := a.Query(t, "sum("+clocks+")")[0].Value
	pair.stop()
	a.WaitFor(t, `max(max_over_time(up{job="kube-headroom"}[3s])) == 0`)
	pair.start(t)
	a.WaitFor(t, `min(min_over_time(up{job="kube-headroom"}[3s])) == 1 and on () cluster:headroom_complete:group`)
	if after := a.Query(t, "sum("+clocks+")"); len(after) != 1 || after[0].Value != before {
		t.Errorf("restarting the exporters restarted a clock: the start times added up to %v, and now %v", before, a.Query(t, clocks))
	}
	if firing := a.Query(t, `ALERTS{alertstate="firing", severity!="info"}`); len(firing) != 2 {
		t.Errorf("two faults raise %v", firing)
	}
	for _, name := range []string{"KubeHeadroomRolloutStuck", "KubeHeadroomHPAMetricUnavailable"} {
		if resolved := a.descriptions("resolved", name); len(resolved) > 0 {
			t.Errorf("%s resolved before it was fixed: %v", name, resolved)
		}
	}

	addNode(t, c, "tight-2", "tight", "1")
	c.Kubectl(t, "set", "resources", "deployment/api", "--namespace=shop", "--containers=proxy", "--requests=cpu=10m,memory=100Mi")
	settle(t, c, api)
	c.Kubectl(t, "rollout", "status", "deployment/web", "--namespace=shop", "--timeout=2m")
	a.await(t, "resolved", "KubeHeadroomRolloutStuck", "shop/web")
	a.await(t, "resolved", "KubeHeadroomHPAMetricUnavailable", "shop/api")
	a.WaitFor(t, `absent(ALERTS{alertstate="firing", severity!="info"})`)
}

func TestOneFaultIsOneNotification(t *testing.T) {
	t.Parallel()
	const blocked, blind, namespaces = 40, 200, 10
	c := cp.Start(t, cp.Options{})
	api := c.StartMetricsAPI(t, cp.ResourceMetrics)
	addNode(t, c, "full-1", "full", "4")
	addNode(t, c, "roomy-1", "roomy", "64")
	for i := range namespaces {
		c.AddNamespace(t, fmt.Sprint("team-", i))
	}
	var objects strings.Builder
	for i := range blocked {
		objects.WriteString(app(fmt.Sprint("team-", i%namespaces), fmt.Sprint("web-", i), "full", "100m"))
	}
	for i := range blind {
		objects.WriteString(scaledApp(fmt.Sprint("team-", i%namespaces), fmt.Sprint("api-", i)))
	}
	c.Apply(t, objects.String(), "--server-side", "--validate=false")
	api.SetFault(cp.ResourceMetrics, cp.Unavailable)

	// With "for" cut to seconds, the faults must be whole before the clocks start.
	exporter := c.Serve(t)
	exporter.WaitFor(t, 1, "headroom_node_request_ratio", "node", "full-1", "resource", "cpu")
	c.Kubectl(t, "rollout", "status", "deployment/web-0", "--namespace=team-0", "--timeout=2m")
	c.Kubectl(t, "rollout", "restart", "deployment/web-0", "--namespace=team-0")
	cp.Eventually(t, func() error {
		m := exporter.Scrape(t)
		got := [...]int{
			len(m.Select("headroom_rollout_state", "state", "blocked")), len(m.Select("headroom_rollout_in_progress")),
			len(m.Select("headroom_hpa_problem", "reason", "metrics_api_unavailable")), len(m.Select("headroom_hpa_problem")),
			len(m.Select("headroom_workload_unschedulable_pods")),
		}
		if want := [...]int{blocked, 1, blind, blind, 1}; got != want {
			return fmt.Errorf("blocked, under way, HPAs with no API, HPA problems, unschedulable: %v, want %v", got, want)
		}
		return nil
	})

	a := startAlerting(t, exporter.Address)
	a.await(t, "firing", "KubeHeadroomMetricsAPIUnavailable", "200 HPAs get no answer from metrics.k8s.io")
	a.await(t, "firing", "KubeHeadroomRolloutStuck", "Pool full has no room")
	a.WaitFor(t, `ALERTS{alertname="KubeHeadroomSourceUnreadable", alertstate="firing"}`) // and is inhibited
	a.outlastWarnings(t)
	sent := a.notifications()
	if len(sent) != 2 || len(sent[0].Alerts)+len(sent[1].Alerts) != blocked+1 || len(a.descriptions("firing", "KubeHeadroomRolloutWillHang")) != blocked-1 {
		t.Errorf("want one notification for the pool with its %d workloads and one for the API, got %+v", blocked, sent)
	}
}
