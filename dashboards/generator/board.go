package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// Links and bookmarks depend on these.
const (
	overviewUID = "kube-headroom-overview"
	poolsUID    = "kube-headroom-pools"
	workloadUID = "kube-headroom-workload"
)

const tag = "kube-headroom"

// Label matchers and label lists that queries share. Where series have no
// cluster label the variable is empty, and an empty value matches them.
const (
	inCluster    = `cluster="$cluster"`
	inNamespaces = inCluster + `, namespace=~"$namespace"`
	workloadKey  = "namespace, workload, workload_type"
	hpaKey       = "namespace, horizontalpodautoscaler"
)

// anyWorkload also finds the kinds that have an HPA but no rollout verdict.
const anyWorkload = `__name__=~"headroom_rollout_state|headroom_hpa_info|headroom_containers_missing_resources"`

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

type panel = cog.Builder[dashboard.Panel]

// A row's panels fill lines of 24 columns exactly: the layout wraps only then.
type row struct {
	title  string
	panels []panel
}

type board struct {
	uid, title, description string
	variables               []*dashboard.QueryVariableBuilder
	rows                    []row
}

//nolint:staticcheck // The SDK deprecates the classic schema, but that is the one that older Grafana reads.
func (b board) build() (dashboard.Dashboard, error) {
	builder := dashboard.NewDashboardBuilder("kube-headroom / "+b.title).
		Uid(b.uid).Description(b.description).Tags([]string{tag}).
		Time("now-6h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(variable("cluster", "Cluster", "headroom_build_info"))
	for _, v := range b.variables {
		builder.WithVariable(v)
	}
	builder.Link(dashboard.NewDashboardLinkBuilder("kube-headroom").
		Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}).IncludeVars(true).KeepTime(true))
	for _, r := range b.rows {
		builder.WithRow(dashboard.NewRowBuilder(r.title))
		for _, p := range r.panels {
			builder.WithPanel(p)
		}
	}
	built, err := builder.Build()
	if err != nil {
		return built, err
	}
	built.Links[0].Placement = nil // The builder's default tucks the links away in a menu.
	var id uint32
	for _, p := range built.Panels {
		id++
		if p.Panel != nil {
			p.Panel.Id = new(id)
		} else {
			p.RowPanel.Id = id
		}
	}
	return built, nil
}

// variable offers one value of the label of the same name, from the given series.
func variable(name, title, series string) *dashboard.QueryVariableBuilder {
	query := fmt.Sprintf("label_values(%s, %s)", series, name)
	return dashboard.NewQueryVariableBuilder(name).Label(title).Datasource(datasource).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

// anyOf lets a variable take several values, and all of them at first.
func anyOf(v *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	return v.Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

func namespaceVariable() *dashboard.QueryVariableBuilder {
	return variable("namespace", "Namespace", "{"+anyWorkload+", "+inCluster+"}")
}

// merged selects a metric with one series for each value of the given labels, however many exporters report it.
func merged(labels, metric, matchers string) string {
	return fmt.Sprintf("max by (%s) (%s{%s})", labels, metric, matchers)
}

// link opens another dashboard, with the given variables taken from the table row that was clicked.
func link(title, uid string, labels ...string) dashboard.DashboardLink {
	url := "/d/" + uid + "?${datasource:queryparam}&${cluster:queryparam}&${__url_time_range}"
	for _, label := range labels {
		url += fmt.Sprintf("&var-%s=${__data.fields.%[1]s:percentencode}", label)
	}
	return dashboard.DashboardLink{Title: title, Type: dashboard.DashboardLinkTypeLink, Url: &url, Tags: []string{}}
}
