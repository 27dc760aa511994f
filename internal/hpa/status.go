package hpa

import (
	"math"
	"regexp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	conditionTrue  = v1.ConditionTrue
	conditionFalse = v1.ConditionFalse
)

// status is what the controller last wrote. A condition that it has not written is the zero value.
type status struct {
	*autoscalingv2.HorizontalPodAutoscalerStatus
	able, active, limited autoscalingv2.HorizontalPodAutoscalerCondition
}

func statusOf(h *cluster.HPA) status {
	s := status{HorizontalPodAutoscalerStatus: &h.Status}
	for _, c := range h.Status.Conditions {
		switch c.Type {
		case autoscalingv2.AbleToScale:
			s.able = c
		case autoscalingv2.ScalingActive:
			s.active = c
		case autoscalingv2.ScalingLimited:
			s.limited = c
		default:
		}
	}
	return s
}

// written reports whether the controller has made a pass over the HPA.
func (s *status) written() bool {
	return len(s.Conditions) > 0 || len(s.CurrentMetrics) > 0 || s.CurrentReplicas > 0
}

// completed reports whether the last pass ran to its end. One that fails leaves desiredReplicas and ScalingLimited stale.
func (s *status) completed() bool {
	return s.written() && s.able.Status != conditionFalse && s.active.Status != conditionFalse
}

// rescaled reports whether the last pass changed the replica count.
func (s *status) rescaled() bool {
	return s.completed() && (s.able.Reason == "SucceededRescale" || s.DesiredReplicas > 0 && s.DesiredReplicas != s.CurrentReplicas)
}

func (s *status) limitedBy(reason string) bool {
	return s.completed() && s.limited.Status == conditionTrue && s.limited.Reason == reason
}

// replicas is the target's count after the last pass, or nil.
func (s *status) replicas() *int32 {
	switch {
	case s.rescaled():
		return new(max(s.DesiredReplicas, 0))
	case s.CurrentReplicas > 0:
		return new(s.CurrentReplicas)
	case s.active.Reason == "ScalingDisabled" || s.completed() && s.active.Status == conditionTrue:
		return new(int32(0))
	default:
		return nil
	}
}

// slot is what the status says of one metric. The zero slot says nothing.
type slot struct {
	computed, failed bool
	current          autoscalingv2.MetricValueStatus
	message          string // only the first failure has one, and only when it stops the pass
}

// overflowed reports whether the controller divided a total by zero pods, which leaves a limit of int64 as the average.
func (s *slot) overflowed() bool {
	return s.current.AverageValue != nil && math.Abs(s.current.AverageValue.AsApproximateFloat64()) >= math.MaxInt64/1001
}

// fillSlots gives each metric its entry of status.currentMetrics.
func (s *status) fillSlots(metrics []*metric) {
	if s.able.Reason == "FailedGetScale" {
		return // The rest is from before the target went.
	}
	// Entries line up with the spec by index, unless the spec has changed since the last pass.
	aligned := len(s.CurrentMetrics) == len(metrics)
	for i := 0; aligned && i < len(metrics); i++ {
		entry := &s.CurrentMetrics[i]
		_, matches := metrics[i].readEntry(entry)
		aligned = matches || entry.Type == ""
	}
	for i, m := range metrics {
		entries := s.CurrentMetrics
		if aligned {
			entries = entries[i : i+1]
		}
		for j := 0; j < len(entries) && !m.slot.computed; j++ {
			m.slot.current, m.slot.computed = m.readEntry(&entries[j])
		}
		m.slot.failed = aligned && !m.slot.computed
	}
	if s.active.Status == conditionTrue && len(metrics) == 1 && len(s.CurrentMetrics) == 0 {
		metrics[0].slot.computed = true
	}
	if s.active.Status == conditionFalse && strings.HasPrefix(s.active.Reason, "FailedGet") {
		s.blame(metrics)
	}
}

// blame finds the metric whose failure ScalingActive describes. Old controllers leave its last value in place.
func (s *status) blame(metrics []*metric) {
	for _, suspect := range []func(*metric) bool{
		func(m *metric) bool { return m.slot.failed },
		func(m *metric) bool { return strings.Contains(s.active.Message, m.Name) },
		func(m *metric) bool { return !m.slot.computed || len(s.CurrentMetrics) == len(metrics) },
	} {
		i := slices.IndexFunc(metrics, func(m *metric) bool { return s.active.Reason == "FailedGet"+string(m.Type)+"Metric" && suspect(m) })
		if i >= 0 {
			metrics[i].slot = slot{failed: true, message: s.active.Message}
			return
		}
	}
	// The failure is of a metric that the spec no longer has, so empty entries say nothing of those that it has.
	for _, m := range metrics {
		m.slot.failed = false
	}
}

// readEntry returns an entry's values, and whether it is this metric's.
func (m *metric) readEntry(entry *autoscalingv2.MetricStatus) (current autoscalingv2.MetricValueStatus, matches bool) {
	same := func(id autoscalingv2.MetricIdentifier) bool {
		return id.Name == m.Name && (id.Selector == nil || equality.Semantic.DeepEqual(id.Selector, m.selector))
	}
	switch {
	case entry.Type != m.Type:
	case entry.Resource != nil:
		current, matches = entry.Resource.Current, entry.Resource.Name == m.resource()
	case entry.ContainerResource != nil:
		current, matches = entry.ContainerResource.Current, entry.ContainerResource.Name == m.resource() && entry.ContainerResource.Container == m.Container
	case entry.Pods != nil:
		current, matches = entry.Pods.Current, same(entry.Pods.Metric)
	case entry.Object != nil:
		current, matches = entry.Object.Current, same(entry.Object.Metric)
	case entry.External != nil:
		current, matches = entry.External.Current, same(entry.External.Metric)
	}
	_, hasLevel := m.levelOf(current)
	return current, matches && hasLevel
}

// The controller has one condition reason for every failure of a type of metric, so only its message tells them apart.
var failureMessages = []struct {
	reason  Reason
	pattern *regexp.Regexp // its group, if it has one, is the container
}{
	{MissingRequest, regexp.MustCompile(`missing (?:pod-level )?request for \S+(?: [io]n container (\S+))?`)},
	{ContainerNotFound, regexp.MustCompile(`container (\S+) not found in Pod`)},
	{NoSamples, regexp.MustCompile(`container (\S+) not present in metrics`)},
	{ZeroRequest, regexp.MustCompile(`no metrics returned matched known pods`)},
	{NoPods, regexp.MustCompile(`no pods returned by selector`)},
	{NoSamples, regexp.MustCompile(`no metrics returned from|did not receive metrics|could not find the metric`)},
	{MetricsAPIUnavailable, regexp.MustCompile(`unable to fetch metrics from`)},
}

// fault reads the cause of a failed slot from its message.
func (s *slot) fault() fault {
	f := fault{reason: MetricFailed, message: s.message}
	for _, known := range failureMessages {
		if match := known.pattern.FindStringSubmatch(s.message); match != nil {
			f.reason, f.container = known.reason, strings.Join(match[1:], "")
			break
		}
	}
	return f
}

// saysNotFound tells a scale that is not there from one that is refused or times out.
func saysNotFound(message string) bool {
	return message == "" || slices.ContainsFunc([]string{"not found", "no matches for", "could not find the requested resource"},
		func(phrase string) bool { return strings.Contains(message, phrase) })
}
