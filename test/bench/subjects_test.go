package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// subject is a running exporter.
type subject struct {
	*controlplane.Process
	address string
	// full says how many series each of some metrics has in a full answer.
	full map[string]int
}

func startHeadroom(b *testing.B, c *controlplane.Cluster, l *layout) subject {
	e := controlplane.Serve(b, "--kubeconfig="+c.Kubeconfig, "--web.enable-pprof")
	e.WaitReady(b)
	return subject{e.Process, e.Address, map[string]int{
		"headroom_node_schedulable": l.nodes,
		"headroom_node_usage_ratio": 2 * l.nodes,
		"headroom_rollout_state":    len(l.apps),
		"headroom_hpa_info":         l.nodes * 6 / 10,
	}}
}

// The peer is trimmed to the least from which queries could approach our four subjects.
var (
	peerResources = "pods,nodes,deployments,replicasets,statefulsets,daemonsets,horizontalpodautoscalers,resourcequotas,limitranges"
	peerMetrics   = []string{
		"kube_pod_container_info", "kube_pod_container_resource_requests", "kube_pod_container_resource_limits",
		"kube_pod_init_container_resource_requests", "kube_pod_status_phase", "kube_pod_owner", "kube_replicaset_owner",
		"kube_node_status_allocatable", "kube_node_spec_unschedulable", "kube_node_spec_taint",
		"kube_deployment_spec_replicas", "kube_deployment_spec_strategy_rollingupdate_max_surge",
		"kube_deployment_spec_strategy_rollingupdate_max_unavailable", "kube_statefulset_replicas",
		"kube_daemonset_status_desired_number_scheduled", "kube_resourcequota", "kube_limitrange",
		"kube_horizontalpodautoscaler_info", "kube_horizontalpodautoscaler_spec_max_replicas",
		"kube_horizontalpodautoscaler_spec_target_metric", "kube_horizontalpodautoscaler_status_target_metric",
		"kube_horizontalpodautoscaler_status_current_replicas", "kube_horizontalpodautoscaler_status_condition",
	}
)

func startPeer(b *testing.B, c *controlplane.Cluster, l *layout) subject {
	program := goProgram(b, "kube-state-metrics", "k8s.io/kube-state-metrics/v2", peerVersion)
	address := controlplane.FreeAddress(b)
	host, port, _ := net.SplitHostPort(address)
	_, telemetryPort, _ := net.SplitHostPort(controlplane.FreeAddress(b))
	p := controlplane.Spawn(b, program, "--kubeconfig="+c.Kubeconfig, "--host="+host, "--port="+port,
		"--telemetry-host="+host, "--telemetry-port="+telemetryPort,
		"--resources="+peerResources, "--metric-allowlist="+strings.Join(peerMetrics, ","))
	// It does not say when it has listed everything, and scraping it to find out would add to its cost.
	waitUntilIdle(b, p, 0.02)
	return subject{p, address, map[string]int{"kube_pod_owner": len(l.pods) + l.finishedJobs(), "kube_deployment_spec_replicas": 2 * l.nodes}}
}

// scrape asks as Prometheus does, and reads the answer to its end. It counts the series of each metric.
func (s subject) scrape(b *testing.B) (series map[string]int, took time.Duration) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+s.address+"/metrics", nil)
	controlplane.Must(b, err)
	// The transport asks for gzip and inflates it.
	request.Header.Set("Accept", "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1")
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	controlplane.Must(b, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		b.Fatalf("scrape of %s: %s", s.Cmd.Path, response.Status)
	}
	scrapeBuffer.Reset()
	_, err = scrapeBuffer.ReadFrom(response.Body)
	controlplane.Must(b, err)
	took = time.Since(start)

	series = map[string]int{}
	for lines := bufio.NewScanner(&scrapeBuffer); lines.Scan(); {
		if end := bytes.IndexAny(lines.Bytes(), "{ "); end > 0 && lines.Bytes()[0] != '#' {
			series[string(lines.Bytes()[:end])]++
		}
	}
	return series, took
}

// scrapeBuffer is kept, as Prometheus keeps its own, so that growing it is not timed again and again.
var scrapeBuffer bytes.Buffer

// waitForFullAnswer returns the number of series.
func (s subject) waitForFullAnswer(b *testing.B) (total int) {
	controlplane.Eventually(b, func() error {
		series, _ := s.scrape(b)
		for name, want := range s.full {
			if series[name] != want {
				time.Sleep(time.Second)
				return fmt.Errorf("%d series of %s, want %d", series[name], name, want)
			}
		}
		for _, n := range series {
			total += n
		}
		return nil
	})
	return total
}

const scrapeInterval = 30 * time.Second

// startPrometheus returns once it has stored three scrapes of the subject, by when both have settled.
func (s subject) startPrometheus(b *testing.B) *controlplane.Process {
	address := controlplane.FreeAddress(b)
	config := fmt.Sprintf("scrape_configs: [{job_name: subject, scrape_interval: %v, scrape_timeout: %[1]v, static_configs: [{targets: [%q]}]}]", scrapeInterval, s.address)
	p := controlplane.Spawn(b, controlplane.Program(b, "prometheus"), "--web.listen-address="+address,
		"--config.file="+controlplane.WriteFile(b, "prometheus.yaml", config), "--storage.tsdb.path="+b.TempDir())
	controlplane.Within(b, 10*scrapeInterval, func() error {
		answer, err := controlplane.Get(b, "http://"+address+"/api/v1/query?query=sum_over_time(up[5m])>=3")
		if err == nil && !strings.Contains(answer, `"subject"`) {
			err = fmt.Errorf("too few scrapes: %s", answer)
		}
		return err
	})
	return p
}
