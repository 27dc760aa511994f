package ship

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	root         = "../../"
	chart        = root + "deploy/helm"
	rulesFile    = root + "alerts/kube-headroom.yaml"
	routingFile  = root + "alerts/examples/alertmanager.yaml"
	ruleTests    = root + "alerts/tests/*.yaml"
	dashboardsAt = root + "dashboards/*.json"
)

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type ruleGroups struct {
	Groups []struct {
		Name  string `json:"name"`
		Rules []rule `json:"rules"`
	} `json:"groups"`
}

func (g ruleGroups) alerts() map[string]rule {
	alerts := map[string]rule{}
	for _, group := range g.Groups {
		for _, r := range group.Rules {
			if r.Alert != "" {
				alerts[r.Alert] = r
			}
		}
	}
	return alerts
}

func shippedRules(t *testing.T) ruleGroups { return decode[ruleGroups](t, read(t, rulesFile)) }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	cp.Must(t, err)
	return string(content)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	cp.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

// encode writes JSON, which every reader of YAML takes.
func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	cp.Must(t, err)
	return string(text)
}

// tryRender runs helm template with the given values, as YAML.
func tryRender(t *testing.T, values string) cp.Result {
	t.Helper()
	return cp.Run(t, values, cp.Program(t, "helm"), "template", "kube-headroom", chart, "--namespace=monitoring", "--values=-")
}

// manifests are the chart's documents by kind.
type manifests map[string][]string

func render(t *testing.T, values string) manifests {
	t.Helper()
	result := tryRender(t, values)
	if result.ExitCode != 0 {
		t.Fatal(result.Stderr)
	}
	byKind := manifests{}
	for document := range strings.SplitSeq(result.Stdout, "\n---\n") {
		kind := decode[struct{ Kind string }](t, document).Kind
		byKind[kind] = append(byKind[kind], document)
	}
	return byKind
}

func (m manifests) one(t *testing.T, kind string) string {
	t.Helper()
	if len(m[kind]) != 1 {
		t.Fatalf("the chart has %d objects of kind %s, want one", len(m[kind]), kind)
	}
	return m[kind][0]
}

func (m manifests) rules(t *testing.T) ruleGroups {
	t.Helper()
	return decode[struct{ Spec ruleGroups }](t, m.one(t, "PrometheusRule")).Spec
}
