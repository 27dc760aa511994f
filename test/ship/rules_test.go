package ship

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

func TestRules(t *testing.T) {
	promtool := cp.Program(t, "promtool")
	cp.MustRun(t, "", promtool, "check", "config", "--lint-fatal", root+"alerts/examples/prometheus.yaml")
	cp.MustRun(t, "", promtool, append([]string{"test", "rules"}, glob(t, ruleTests)...)...)
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	type ruleTest struct {
		Cases []struct {
			Alertname string
			Expected  []struct{} `json:"exp_alerts"`
		} `json:"alert_rule_test"`
	}
	firing, silent := map[string]bool{}, map[string]bool{}
	for _, path := range glob(t, ruleTests) {
		for _, test := range decode[struct{ Tests []ruleTest }](t, read(t, path)).Tests {
			for _, c := range test.Cases {
				firing[c.Alertname] = firing[c.Alertname] || len(c.Expected) > 0
				silent[c.Alertname] = silent[c.Alertname] || len(c.Expected) == 0
			}
		}
	}
	runbooks, table := read(t, root+"docs/runbooks.md"), read(t, root+"docs/alerts.md")
	for name, alert := range shippedRules(t).alerts() {
		if !firing[name] || !silent[name] {
			t.Errorf("%s needs a promtool case in which it fires, and one in which it is silent", name)
		}
		_, runbook, _ := strings.Cut(runbooks, "\n## "+name+"\n")
		runbook, _, _ = strings.Cut(runbook, "\n## ")
		for _, part := range []string{"Meaning", "Impact", "Diagnosis", "Mitigation"} {
			if !strings.Contains(runbook, "**"+part+".**") {
				t.Errorf("the runbook of %s lacks its %s", name, part)
			}
		}
		row := "[" + name + "](runbooks.md#" + strings.ToLower(name) + ") | " + alert.Labels["severity"] + " | " + alert.For + " | `" + alert.Labels["headroom_group"] + "` |"
		if !strings.Contains(table, row) {
			t.Errorf("docs/alerts.md lacks the row %s", row)
		}
	}
}

// promtool's input is written by hand, so it cannot tell that a metric was renamed.
func TestQueriesUseDocumentedMetrics(t *testing.T) {
	metric := regexp.MustCompile(`[^:\w](headroom_\w+)`)
	reference := read(t, root+"docs/metrics.md")
	for _, path := range append(glob(t, dashboardsAt), rulesFile) {
		for _, match := range metric.FindAllStringSubmatch(read(t, path), -1) {
			if name := match[1]; name != "headroom_group" && !strings.Contains(reference, "`"+name+"`") {
				t.Errorf("%s uses %s, which docs/metrics.md does not list", filepath.Base(path), name)
			}
		}
	}
}

func TestRouting(t *testing.T) {
	receivers := map[string]string{"critical": "pager", "warning": "chat", "info": "null"}
	alerts := shippedRules(t).alerts()
	for name, alert := range alerts {
		got := cp.MustRun(t, "", cp.Program(t, "amtool"), "config", "routes", "test", "--config.file="+routingFile,
			"severity="+alert.Labels["severity"], "headroom_group="+alert.Labels["headroom_group"])
		if want := receivers[alert.Labels["severity"]]; strings.TrimSpace(got) != want {
			t.Errorf("%s goes to %q, want %q", name, got, want)
		}
	}
}

func TestChartCopiesAreCurrent(t *testing.T) {
	sources := slices.Concat(glob(t, root+"alerts/*.yaml"), glob(t, dashboardsAt))
	if copies := glob(t, chart+"/files/*"); len(copies) != len(sources) {
		t.Errorf("the chart holds %v, want copies of %v: run make generate-chart", copies, sources)
	}
	for _, source := range sources {
		if read(t, source) != read(t, chart+"/files/"+filepath.Base(source)) {
			t.Errorf("the chart's copy of %s differs: run make generate-chart", filepath.Base(source))
		}
	}
}
