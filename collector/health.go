package collector

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Health is the exporter's own state at the moment of a scrape.
type Health struct {
	Up       map[cluster.Source]bool
	Current  time.Time     // when the served Report was last known to be current; zero while none is served
	Duration time.Duration // how long it took
	Failures int
}

var (
	sourceUp = describe("source_up", nil, []string{"source"},
		"1 while that API resource is readable and current, otherwise 0. An optional one has a series only where the cluster has it.")
	reportTimestamp = describe("report_timestamp_seconds", nil, nil,
		"When the served answers were last known to be current. It moves on a quiet cluster too.")
	reportDuration = describe("report_duration_seconds", nil, nil, "Time that it took to work out the served answers.")
	reportFailures = describe("report_failures_total", nil, nil, "Evaluations that ended in an internal error.")

	healthDescriptions = []description{sourceUp, reportTimestamp, reportDuration, reportFailures}
)

// HealthCollector exports the Health that it returns at each scrape.
type HealthCollector func() Health

// Describe implements prometheus.Collector.
func (HealthCollector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range healthDescriptions {
		out <- d.desc()
	}
}

// Collect implements prometheus.Collector.
func (c HealthCollector) Collect(out chan<- prometheus.Metric) {
	health, up := c(), sourceUp.desc()
	for source, isUp := range health.Up {
		out <- prometheus.MustNewConstMetric(up, prometheus.GaugeValue, oneIf(isUp), string(source))
	}
	out <- prometheus.MustNewConstMetric(reportFailures.desc(), prometheus.CounterValue, float64(health.Failures))
	if !health.Current.IsZero() {
		out <- prometheus.MustNewConstMetric(reportTimestamp.desc(), prometheus.GaugeValue, float64(health.Current.UnixMilli())/1000)
		out <- prometheus.MustNewConstMetric(reportDuration.desc(), prometheus.GaugeValue, health.Duration.Seconds())
	}
}

func (d description) desc() *prometheus.Desc {
	return prometheus.NewDesc(d.Name, d.Help, d.Labels, nil)
}
