package controlplane

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Get returns the body at a URL. Any status but 200 is an error.
func Get(t testing.TB, url string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	Must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

// Series is one sample of a scrape.
type Series struct {
	Name   string
	Labels map[string]string
	Value  float64
}

// Metrics is a scrape, or part of one.
type Metrics []Series

// ParseMetrics reads Prometheus' text format.
func ParseMetrics(t testing.TB, text string) Metrics {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	Must(t, err)
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	Must(t, err)
	metrics := make(Metrics, len(samples))
	for i, sample := range samples {
		metrics[i] = Series{Name: string(sample.Metric[model.MetricNameLabel]), Labels: map[string]string{}, Value: float64(sample.Value)}
		for name, value := range sample.Metric {
			if name != model.MetricNameLabel {
				metrics[i].Labels[string(name)] = string(value)
			}
		}
	}
	return metrics
}

// Select returns the series of a metric that have the given labels, as names
// and values in turn: Select("headroom_node_requested", "node", "a").
func (m Metrics) Select(name string, labels ...string) Metrics {
	var found Metrics
	for _, series := range m {
		matches := series.Name == name
		for i := 0; matches && i+1 < len(labels); i += 2 {
			matches = series.Labels[labels[i]] == labels[i+1]
		}
		if matches {
			found = append(found, series)
		}
	}
	return found
}

// Value returns the value of the one series that Select finds.
func (m Metrics) Value(name string, labels ...string) (float64, error) {
	found := m.Select(name, labels...)
	if len(found) != 1 {
		all := m.Select(name)
		return 0, fmt.Errorf("%d series match %s%q, among %v", len(found), name, labels, all[:min(len(all), 20)])
	}
	return found[0].Value, nil
}

// Expect returns an error unless Value is the wanted one, give or take floating-point rounding.
func (m Metrics) Expect(want float64, name string, labels ...string) error {
	got, err := m.Value(name, labels...)
	if err == nil && (math.IsNaN(got) || math.Abs(got-want) > 1e-12*math.Abs(want)) {
		err = fmt.Errorf("%s%q is %v, want %v", name, labels, got, want)
	}
	return err
}
