package ship

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

type dashboard struct {
	UID        string
	Templating struct{ List []variable }
	Panels     []struct {
		Title, Type string
		Targets     []target
	}
}

type variable struct{ Name, Type, Query, AllValue string }

type target struct {
	RefID, Expr string
	Range       bool
}

// choice is a value for each variable.
type choice map[string]string

func (c choice) fill(text string) string {
	return regexp.MustCompile(`\$\w+`).ReplaceAllStringFunc(text, func(name string) string {
		if value, ok := c[name[1:]]; ok {
			return value
		}
		return name
	})
}

// options answers a variable's label_values query as Grafana does.
func (v variable) options(t *testing.T, p *cp.Prometheus, chosen choice) (values []string) {
	t.Helper()
	parts := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(chosen.fill(v.Query))
	p.API(t, "label/"+parts[2]+"/values", url.Values{"match[]": {parts[1]}}, &values)
	if len(values) == 0 {
		t.Errorf("the variable %s has no options for %v", v.Name, chosen)
	}
	return values
}

// choices lists every way to set the variables after the cluster, with All wherever it is offered.
func (d dashboard) choices(t *testing.T, p *cp.Prometheus, cluster string) []choice {
	t.Helper()
	all := []choice{{"cluster": cluster}}
	for _, v := range d.Templating.List {
		if v.Type != "query" || v.Name == "cluster" {
			continue
		}
		var longer []choice
		for _, chosen := range all {
			values := v.options(t, p, chosen)
			if v.AllValue != "" {
				values = []string{v.AllValue}
			}
			for _, value := range values {
				next := maps.Clone(chosen)
				next[v.Name] = value
				longer = append(longer, next)
			}
		}
		all = longer
	}
	return all
}

// figures returns a query's present values by label set.
func figures(t *testing.T, p *cp.Prometheus, expr string) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	for _, sample := range p.Query(t, expr) {
		values[sample.Metric.String()] = float64(sample.Value)
	}
	return values
}

func graphed(t *testing.T, p *cp.Prometheus, expr string) bool {
	t.Helper()
	var data struct{ Result model.Matrix }
	now := time.Now()
	p.API(t, "query_range", url.Values{
		"query": {expr}, "step": {"1"},
		"start": {now.Add(-3 * time.Second).Format(time.RFC3339Nano)}, "end": {now.Format(time.RFC3339Nano)},
	}, &data)
	return len(data.Result) > 0
}

// One Prometheus holds the demo three times: with no cluster label, as the cluster
// "single", and as the cluster "double", which has two exporters.
func TestDashboards(t *testing.T) {
	t.Parallel()
	first, second := cp.Serve(t, "--demo"), cp.Serve(t, "--demo")
	p := cp.StartPrometheus(t, fmt.Sprintf("{global: {scrape_interval: 2s}, scrape_configs: [%s, %s, %s]}",
		operatorJob(t, "", first.Address), operatorJob(t, "single", first.Address), operatorJob(t, "double", first.Address, second.Address)))
	p.WaitFor(t, "count(headroom_report_timestamp_seconds) == 4")
	if blamed := p.Query(t, `{__name__=~"headroom_hpa_.+", container="kube-headroom"} or {exported_namespace!=""}`); len(blamed) > 0 {
		t.Errorf("the scrape target's labels got into %v", blamed)
	}

	for _, path := range glob(t, dashboardsAt) {
		d := decode[dashboard](t, read(t, path))
		t.Run(d.UID, func(t *testing.T) {
			if clusters := d.Templating.List[1].options(t, p, nil); !slices.Equal(clusters, []string{"double", "single"}) {
				t.Errorf("the clusters on offer are %v", clusters)
			}
			choices := d.choices(t, p, "")
			for _, panel := range d.Panels {
				for _, q := range panel.Targets {
					t.Run(panel.Title+" "+q.RefID, func(t *testing.T) { checkQuery(t, p, q, choices) })
				}
			}
		})
	}
}

func checkQuery(t *testing.T, p *cp.Prometheus, q target, choices []choice) {
	t.Helper()
	i := slices.IndexFunc(choices, func(c choice) bool { return len(p.Query(t, c.fill(q.Expr))) > 0 })
	if i < 0 {
		t.Fatalf("no data for the demo, whatever the variables: %s", q.Expr)
	}
	chosen := maps.Clone(choices[i])
	if q.Range && !graphed(t, p, chosen.fill(q.Expr)) {
		t.Errorf("no data over a range for %v", chosen)
	}
	want := figures(t, p, chosen.fill(q.Expr))
	for _, cluster := range []string{"single", "double"} {
		chosen["cluster"] = cluster
		timing := strings.Contains(q.Expr, "headroom_report_") // differs between processes and moments
		same := func(a, b float64) bool { return timing || math.Abs(a-b) <= 1e-9*math.Abs(b) }
		if got := figures(t, p, chosen.fill(q.Expr)); !maps.EqualFunc(got, want, same) {
			t.Errorf("for %v it reads %v, want %v", chosen, got, want)
		}
	}
	chosen["cluster"] = "unscraped"
	if got := p.Query(t, chosen.fill(q.Expr)); len(got) > 0 {
		t.Errorf("with no data it reads %v", got)
	}
}
