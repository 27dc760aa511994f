package hpas

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
)

func withoutStatus(snapshot *cluster.Snapshot) *cluster.Snapshot {
	changed := *snapshot
	changed.HPAs = nil
	for _, h := range snapshot.HPAs {
		bare := *h
		bare.Status = autoscalingv2.HorizontalPodAutoscalerStatus{}
		changed.HPAs = append(changed.HPAs, &bare)
	}
	return &changed
}

func withoutSamples(snapshot *cluster.Snapshot) *cluster.Snapshot {
	changed := *snapshot
	changed.PodUsage, changed.MetricsAPIs, changed.Sources = cluster.UsageTable{}, nil, maps.Clone(snapshot.Sources)
	changed.Sources[cluster.PodMetrics] = cluster.Denied
	return &changed
}

func isResource(m hpa.Metric) bool { return strings.HasSuffix(string(m.Type), "Resource") }

// comparison sets diagnoses of one HPA against its status.
type comparison struct {
	t     *testing.T
	hpa   *cluster.HPA
	tally map[string]int
}

func (c comparison) differ(d *hpa.Diagnosis, format string, args ...any) {
	c.t.Errorf("%s: %s\n  diagnosis: %s\n  status: %s", c.hpa.Name, fmt.Sprintf(format, args...), show(d), show(c.hpa.Status))
}

func (c comparison) computed(index int) bool {
	return index < len(c.hpa.Status.CurrentMetrics) && c.hpa.Status.CurrentMetrics[index].Type != ""
}

func (c comparison) flag(d *hpa.Diagnosis, index int, view string) {
	want := hpa.Unavailable
	if c.computed(index) {
		want = hpa.Available
	}
	if got := d.Metrics[index].Availability; got != want {
		c.differ(d, "metric %d is %s %s, want %s", index, got, view, want)
	}
}

// values compares the readings that were worked out from samples with the controller's.
func (c comparison) values(d *hpa.Diagnosis) {
	for _, m := range d.Metrics {
		if !isResource(m) || !c.computed(m.Index) || m.Current == nil {
			continue
		}
		var current autoscalingv2.MetricValueStatus
		if entry := c.hpa.Status.CurrentMetrics[m.Index]; entry.Resource != nil {
			current = entry.Resource.Current
		} else {
			current = entry.ContainerResource.Current
		}
		want := float64(current.AverageValue.MilliValue()) / 1000
		if current.AverageUtilization != nil {
			want = float64(*current.AverageUtilization)
		}
		if m.Current.Amount != want {
			c.differ(d, "metric %d reads %v, want %v", m.Index, m.Current.Amount, want)
		}
	}
}

// The causes that each of the controller's complaints can have.
var complaints = map[string][]hpa.Reason{
	"request for":                     {hpa.MissingRequest},
	"matched known pods":              {hpa.ZeroRequest, hpa.ContainerNotFound},
	"did not receive metrics":         {hpa.NoSamples, hpa.ContainerNotFound, hpa.MissingRequest, hpa.ZeroRequest},
	"no metrics returned from":        {hpa.NoSamples, hpa.NoPods, hpa.ContainerNotFound, hpa.MissingRequest, hpa.ZeroRequest},
	"could not find the metric":       {hpa.NoSamples, hpa.NoPods},
	"no pods returned":                {hpa.NoPods},
	"not found in Pod":                {hpa.ContainerNotFound},
	"not present in metrics":          {hpa.ContainerNotFound, hpa.NoSamples, hpa.MissingRequest, hpa.ZeroRequest},
	"controlled by multiple HPAs":     {hpa.AmbiguousSelector},
	"get the target's current scale:": {hpa.TargetMissing},
}

func (c comparison) cause(d *hpa.Diagnosis) {
	for _, problem := range d.Problems {
		c.tally[string(problem.Reason)]++
	}
	if working := !slices.ContainsFunc(d.Metrics, func(m hpa.Metric) bool { return !c.computed(m.Index) }); working != (len(d.Problems) == 0) {
		c.differ(d, "there are %d problems", len(d.Problems))
	}
	for _, condition := range c.hpa.Status.Conditions {
		if condition.Status == "True" || condition.Type == autoscalingv2.ScalingLimited {
			continue
		}
		explained := false
		for phrase, reasons := range complaints {
			explained = explained || strings.Contains(condition.Message, phrase) && slices.ContainsFunc(reasons, func(r hpa.Reason) bool { return hasReason(d.Problems, r) })
		}
		if !explained {
			c.differ(d, "no problem accounts for %q", condition.Message)
		}
	}
}

func (c comparison) proposal(d *hpa.Diagnosis, logged string) {
	if condition(&c.hpa.Status, autoscalingv2.ScalingActive).Status != "True" {
		// It gives up only when no metric proposes at least the present count.
		if d.Proposal != nil && *d.Proposal >= *d.Replicas {
			c.differ(d, "the controller would have acted on %d", *d.Proposal)
		}
		return
	}
	if d.Proposal == nil && strings.Contains(show(c.hpa.Status), "922337203685477580") {
		c.tally["proposals unknown, the status having divided by zero pods"]++
		return
	}
	c.tally["proposals"]++
	if show(d.Proposal) != logged {
		c.differ(d, "the proposal is %s, want %s", show(d.Proposal), logged)
	}
}
