package ship

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

func (m manifests) container(t *testing.T) corev1.Container {
	t.Helper()
	return decode[appsv1.Deployment](t, m.one(t, "Deployment")).Spec.Template.Spec.Containers[0]
}

func TestChartDefaults(t *testing.T) {
	cp.MustRun(t, "", cp.Program(t, "helm"), "lint", "--strict", chart)
	m := render(t, "")
	want := []string{"ClusterRole", "ClusterRoleBinding", "Deployment", "Role", "RoleBinding", "Service", "ServiceAccount"}
	if kinds := slices.Sorted(maps.Keys(m)); !slices.Equal(kinds, want) {
		t.Errorf("the default kinds are %v, want %v", kinds, want)
	}
	c := m.container(t)
	if env := c.Env[0]; env.Name != "GOMEMLIMIT" || env.ValueFrom.ResourceFieldRef.Resource != "limits.memory" || c.Resources.Limits.Memory().IsZero() {
		t.Errorf("the Go memory limit does not follow a container limit: %v, %v", env, c.Resources)
	}
	if env := render(t, "env: [{name: GOMEMLIMIT, value: 200MiB}]").container(t).Env; len(env) != 1 || env[0].Value != "200MiB" {
		t.Errorf("the user's GOMEMLIMIT does not replace ours: %v", env)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for values, want := range map[string]string{
		"replica: 2":                      "replica",
		"collectors: {node: false}":       "node",
		"serviceMonitor: {interval: 1x}":  "interval",
		"serviceAccount: {create: false}": "serviceAccount.name is required",
		"prometheusRule: {enabled: true, disabled: {RolloutStuck: true}}":                   `no alert is named "RolloutStuck"`,
		"prometheusRule: {enabled: true, overrides: {KubeHeadroomRolloutStuck: {for: 30}}}": "for",
	} {
		if result := tryRender(t, values); result.ExitCode == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: exit %d, want an error that names %s\n%s", values, result.ExitCode, want, result.Stderr)
		}
	}
}

func TestChartCarriesRulesAndDashboardsUnchanged(t *testing.T) {
	m := render(t, "{prometheusRule: {enabled: true}, dashboards: {enabled: true}}")
	if !reflect.DeepEqual(m.rules(t), shippedRules(t)) {
		t.Errorf("the PrometheusRule differs from the rule file:\n%s", m.one(t, "PrometheusRule"))
	}
	carried := map[string]string{}
	for _, document := range m["ConfigMap"] {
		configMap := decode[corev1.ConfigMap](t, document+"\n")
		if configMap.Labels["grafana_dashboard"] == "1" {
			maps.Copy(carried, configMap.Data)
		}
	}
	for _, path := range glob(t, dashboardsAt) {
		if carried[filepath.Base(path)] != read(t, path) {
			t.Errorf("no ConfigMap for Grafana's sidecar holds %s", path)
		}
	}
}

func TestChartRuleOptions(t *testing.T) {
	got := render(t, `
prometheusRule:
  enabled: true
  runbookUrl: http://localhost/runbooks.md
  additionalRuleLabels: {team: platform}
  disabled: {KubeHeadroomHPAMaxedOut: true, KubeHeadroomRolloutStuck: false}
  overrides:
    KubeHeadroomRolloutWillHang: {for: 2h, labels: {severity: info, team: apps}}
`).rules(t).alerts()

	want := shippedRules(t).alerts()
	delete(want, "KubeHeadroomHPAMaxedOut")
	for name, alert := range want {
		alert.Labels["team"] = "platform"
		alert.Annotations["runbook_url"] = "http://localhost/runbooks.md#" + strings.ToLower(name)
		if name == "KubeHeadroomRolloutWillHang" {
			alert.For, alert.Labels["severity"], alert.Labels["team"] = "2h", "info", "apps"
		}
		if !reflect.DeepEqual(got[name], alert) {
			t.Errorf("got %+v\nwant %+v", got[name], alert)
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d alerts, want %d", len(got), len(want))
	}
}

// spawnContainer runs the program with a container's arguments and some more, and returns its address.
func spawnContainer(t *testing.T, c corev1.Container, more ...string) (*cp.Process, string) {
	t.Helper()
	address := cp.FreeAddress(t)
	return cp.Spawn(t, cp.Product(t), slices.Concat(c.Args, more, []string{"--web.listen-address=" + address})...), address
}

// probe does what the kubelet does, against the given address.
func probe(t *testing.T, p *corev1.Probe, address string) error {
	t.Helper()
	if p.HTTPGet != nil {
		_, err := cp.Get(t, "http://"+address+p.HTTPGet.Path)
		return err
	}
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

func TestChartFlags(t *testing.T) {
	all := cp.Serve(t, "--demo")
	all.WaitReady(t)
	namespace := all.Scrape(t).Select("headroom_rollout_state")[0].Labels["namespace"]
	pool := all.Scrape(t).Select("headroom_node_info")[0].Labels["node"]

	c := render(t, fmt.Sprintf(`
ignoreNamespaces: [%s]
collectors: {hpas: false}
pools: {label: kubernetes.io/hostname, elastic: [%s], fixed: [other]}
log: {level: debug, format: json}
extraArgs: [--demo]
`, namespace, pool)).container(t)
	process, address := spawnContainer(t, c)
	process.WaitUntil(t, func() error { return probe(t, c.ReadinessProbe, address) })
	cp.Must(t, probe(t, c.LivenessProbe, address))

	metrics := (&cp.Exporter{URL: "http://" + address}).Scrape(t)
	cp.Must(t, metrics.Expect(1, "headroom_pool_state", "pool", pool, "state", "can_grow"))
	if left := slices.Concat(metrics.Select("headroom_rollout_state", "namespace", namespace), metrics.Select("headroom_hpa_info")); len(left) > 0 {
		t.Errorf("these should be left out: %v", left)
	}
}

func TestProbesPassWithTLSAndBasicAuth(t *testing.T) {
	c := render(t, "webConfig: {existingSecret: web}").container(t)
	pair := cp.NewKeyPair(t)
	config := cp.WriteFile(t, "web-config.yaml", fmt.Sprintf(`
tls_server_config: {cert_file: %q, key_file: %q}
basic_auth_users: {prometheus: $2y$04$aaaaaaaaaaaaaaaaaaaaaOaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
`, pair.CertFile, pair.KeyFile))
	for i := range c.Args {
		c.Args[i] = strings.Replace(c.Args[i], c.VolumeMounts[0].MountPath, filepath.Dir(config), 1)
	}
	process, address := spawnContainer(t, c, "--demo")
	process.WaitUntil(t, func() error { return probe(t, c.ReadinessProbe, address) })
	cp.Must(t, probe(t, c.LivenessProbe, address))

	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(pair.CertPEM)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+address+"/metrics", nil)
	cp.Must(t, err)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}).RoundTrip(request)
	cp.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		t.Errorf("without a password the answer is %s", response.Status)
	}
}
