package ship

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	// speedUp divides every "for", so 15 minutes become 3 seconds.
	speedUp = 300
	tick    = 500 * time.Millisecond
)

// notification is what Alertmanager posts to a webhook.
type notification struct {
	Receiver string
	Alerts   []struct {
		Status              string
		Labels, Annotations map[string]string
	}
}

// alerting is Prometheus with the chart's rules, Alertmanager with the example's routes, and a webhook behind them.
type alerting struct {
	*cp.Prometheus
	mutex    sync.Mutex
	received []notification
}

func startAlerting(t *testing.T, targets ...string) *alerting {
	t.Helper()
	a := &alerting{}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Errorf("webhook: %v", err)
		}
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.received = append(a.received, n)
	}))
	t.Cleanup(webhook.Close)

	routing := regexp.MustCompile(`(group_wait|group_interval): \w+`).ReplaceAllString(read(t, routingFile), "$1: 1s")
	routing = regexp.MustCompile(`- name: (pager|chat)`).ReplaceAllString(routing, "- {name: $1, webhook_configs: [{url: '"+webhook.URL+"'}]}")
	address := cp.FreeAddress(t)
	cp.Spawn(t, cp.Program(t, "prometheus-alertmanager"), "--web.listen-address="+address, "--cluster.listen-address=",
		"--config.file="+cp.WriteFile(t, "alertmanager.yaml", routing), "--storage.path="+t.TempDir(),
	).WaitUntil(t, func() error {
		_, err := cp.Get(t, "http://"+address+"/-/ready")
		return err
	})

	a.Prometheus = cp.StartPrometheus(t, fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: %v}
rule_files: [%q]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs: [%s]
`, tick, cp.WriteFile(t, "rules.yaml", encode(t, shortenedRules(t))), address, operatorJob(t, "", targets...)))
	return a
}

func shortenedRules(t *testing.T) ruleGroups {
	t.Helper()
	var overrides strings.Builder
	for name, alert := range shippedRules(t).alerts() {
		wait, err := model.ParseDuration(alert.For)
		cp.Must(t, err)
		// Prometheus takes longer over its first scrape than these two would then wait.
		if name != "KubeHeadroomExporterDown" && name != "KubeHeadroomExporterStale" {
			fmt.Fprintf(&overrides, "%s: {for: %v}, ", name, wait/speedUp)
		}
	}
	return render(t, "prometheusRule: {enabled: true, overrides: {"+overrides.String()+"}}").rules(t)
}

// operatorJob is a scrape configuration with the target labels that the Prometheus operator
// sets, and the chart's ServiceMonitor applied to them. An empty cluster adds no such label.
func operatorJob(t *testing.T, cluster string, targets ...string) string {
	t.Helper()
	type monitor struct {
		Endpoints []struct {
			HonorLabels bool
			Relabelings json.RawMessage
		}
	}
	endpoint := decode[struct{ Spec monitor }](t, render(t, "serviceMonitor: {enabled: true}").one(t, "ServiceMonitor")).Spec.Endpoints[0]
	return fmt.Sprintf(`{job_name: "monitor-%s", honor_labels: %t, relabel_configs: %s,
  static_configs: [{targets: %s, labels: {cluster: %[1]q, namespace: monitoring, container: kube-headroom}}]}`,
		cluster, endpoint.HonorLabels, strings.ReplaceAll(string(endpoint.Relabelings), "targetLabel", "target_label"), encode(t, targets))
}

func (a *alerting) notifications() []notification {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Clone(a.received)
}

// descriptions returns those of the notified alerts with the given status and name.
func (a *alerting) descriptions(status, name string) (found []string) {
	for _, n := range a.notifications() {
		for _, alert := range n.Alerts {
			if alert.Status == status && alert.Labels["alertname"] == name {
				found = append(found, alert.Annotations["description"])
			}
		}
	}
	return found
}

// await waits for a notification of an alert whose description holds the given text.
func (a *alerting) await(t *testing.T, status, name, text string) {
	t.Helper()
	cp.Eventually(t, func() error {
		if slices.ContainsFunc(a.descriptions(status, name), func(d string) bool { return strings.Contains(d, text) }) {
			return nil
		}
		return fmt.Errorf("no %s %s says %q, among %+v", status, name, text, a.notifications())
	})
}

// outlastWarnings waits until the rules have seen answers for long enough that the slowest
// warning, had its condition held from now on, would have been delivered.
func (a *alerting) outlastWarnings(t *testing.T) {
	t.Helper()
	start := a.WaitFor(t, "timestamp(workload:headroom_rollout_state:held) or timestamp(cluster:headroom_complete:group)")[0].Value
	wait := 30*time.Minute/speedUp + 3*time.Second
	a.WaitFor(t, fmt.Sprintf("max(timestamp(workload:headroom_rollout_state:held) or timestamp(cluster:headroom_complete:group)) > %f", float64(start)+wait.Seconds()))
}
