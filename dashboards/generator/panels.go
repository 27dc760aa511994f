package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// neutral is the base colour of every panel. Grafana paints "No data" in the base colour, which is green unless set.
const neutral = "text"

// maxRows bounds the tables that could otherwise list every node or workload.
const maxRows = 100

var stateColours = map[string]string{
	"ok": "green", "degraded": "blue", "preempts": "blue", "needs_node": "blue",
	"at_risk": "orange", "blocked": "red", "unknown": "purple",
}

// A query is one line of a graph or one value column of a table.
type query struct{ name, unit, expr string }

func top(expr string) string { return fmt.Sprintf("topk(%d, %s)", maxRows, expr) }

func target(i int, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Datasource(datasource).RefId(refID(i)).Expr(expr)
}

func refID(i int) string { return string("ABCDEFGH"[i]) }

func from(value float64, colour string) dashboard.Threshold {
	return dashboard.Threshold{Value: &value, Color: colour}
}

func thresholds(steps ...dashboard.Threshold) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps(append([]dashboard.Threshold{{Color: neutral}}, steps...))
}

// figure shows the present value only: over a range, Grafana would show the last one known, however old.
func figure(title, description, unit, expr string, steps ...dashboard.Threshold) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Span(4).Height(4).
		Unit(unit).NoValue("No data").Thresholds(thresholds(steps...)).
		Orientation(common.VizOrientationAuto).ColorMode(common.BigValueColorModeValue).GraphMode(common.BigValueGraphModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(target(0, expr).Instant())
}

// tally counts faults. It reads 0, in green, only while the series in judged show that someone looked.
func tally(title, description, colour, faults, judged string) *stat.PanelBuilder {
	return figure(title, description, units.Short, fmt.Sprintf("count(%s) or 0 * count(%s)", faults, judged), from(0, "green"), from(1, colour))
}

// graph draws its queries, which share the unit of the first, over time.
func graph(title, description string, queries ...query) *timeseries.PanelBuilder {
	p := timeseries.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Span(12).Height(8).
		Unit(queries[0].unit).Thresholds(thresholds()).AxisSoftMin(0).LineInterpolation(common.LineInterpolationStepAfter).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, q := range queries {
		p.WithTarget(target(i, q.expr).LegendFormat(q.name).Range())
	}
	return p
}

// timeline draws a bar for the time during which each series existed, coloured by the rollout state that starts its name.
func timeline(title, description string, queries ...query) *statetimeline.PanelBuilder {
	fixed := func(colour string) *dashboard.FieldColor {
		return &dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &colour}
	}
	p := statetimeline.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Span(12).Height(8).
		Unit(units.NoUnit).Thresholds(thresholds()).ShowValue(common.VisibilityModeNever).MergeValues(true).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor("orange")).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(false).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
	for _, state := range slices.Sorted(maps.Keys(stateColours)) {
		p.OverrideByRegexp("/^"+state+"( .*)?$/", []dashboard.DynamicConfigValue{{Id: "color", Value: fixed(stateColours[state])}})
	}
	for i, q := range queries {
		p.WithTarget(target(i, q.expr).LegendFormat(q.name).Range())
	}
	return p
}

// organize holds the options of Grafana's transformation of that name.
type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Index   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

// list is a table of the present: the given labels, then a column for each query that has a name.
// Rows of several queries are merged on their labels.
func list(title, description string, labels []string, queries ...query) *table.PanelBuilder {
	p := table.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Span(12).Height(9).
		Thresholds(thresholds()).Filterable(true)
	columns := organize{Exclude: map[string]bool{"Time": true}, Index: map[string]int{}, Rename: map[string]string{}}
	for i, label := range labels {
		columns.Index[label] = i
		if links, ok := columnLinks[label]; ok {
			p.OverrideByName(label, []dashboard.DynamicConfigValue{{Id: "links", Value: links}})
		}
	}
	for i, q := range queries {
		p.WithTarget(target(i, q.expr).Format(prometheus.PromQueryFormatTable).Instant())
		column := "Value"
		if len(queries) > 1 {
			column += " #" + refID(i)
		}
		if q.name == "" {
			columns.Exclude[column] = true
			continue
		}
		columns.Index[column], columns.Rename[column] = len(labels)+i, q.name
		p.OverrideByName(q.name, []dashboard.DynamicConfigValue{{Id: "unit", Value: q.unit}})
	}
	return p.WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: columns})
}

var columnLinks = map[string][]dashboard.DashboardLink{
	"workload": {link("Open the workload", workloadUID, "namespace", "workload_type", "workload")},
	"pool":     {link("Open the pool", poolsUID, "pool")},
}

func descending(p *table.PanelBuilder, column string) *table.PanelBuilder {
	return p.WithTransformation(dashboard.DataTransformerConfig{Id: "sortBy", Options: map[string][]sortField{"sort": {{Field: column, Desc: true}}}})
}

type sortField struct {
	Field string `json:"field"`
	Desc  bool   `json:"desc"`
}
