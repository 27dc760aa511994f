package hpa

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// metric is an entry of spec.metrics while it is judged. A level is a Value as the controller holds it:
// a whole percent, or thousandths of any other unit.
type metric struct {
	Metric
	goal     int64 // the target's level; 0 if the entry has no valid target
	selector *metav1.LabelSelector
	slot     slot

	faults     []fault // why it cannot be computed
	nextFaults []fault // why it could not be after the next rollout
	level      int64   // the present level, where Current is set
	outcome    outcome // where Proposal is set
}

func parseMetric(index int, spec *autoscalingv2.MetricSpec) *metric {
	m := &metric{Metric: Metric{Index: index, Type: spec.Type, Availability: Undetermined}}
	var target autoscalingv2.MetricTarget
	switch {
	case spec.Type == autoscalingv2.ResourceMetricSourceType && spec.Resource != nil:
		m.Name, target = string(spec.Resource.Name), spec.Resource.Target
	case spec.Type == autoscalingv2.ContainerResourceMetricSourceType && spec.ContainerResource != nil:
		m.Name, m.Container, target = string(spec.ContainerResource.Name), spec.ContainerResource.Container, spec.ContainerResource.Target
	case spec.Type == autoscalingv2.PodsMetricSourceType && spec.Pods != nil:
		m.Name, m.selector, target = spec.Pods.Metric.Name, spec.Pods.Metric.Selector, spec.Pods.Target
	case spec.Type == autoscalingv2.ObjectMetricSourceType && spec.Object != nil:
		m.Name, m.selector, target = spec.Object.Metric.Name, spec.Object.Metric.Selector, spec.Object.Target
	case spec.Type == autoscalingv2.ExternalMetricSourceType && spec.External != nil:
		m.Name, m.selector, target = spec.External.Metric.Name, spec.External.Metric.Selector, spec.External.Target
	}
	m.TargetType = m.targetTypeOf(&target)
	m.goal, _ = m.levelOf(autoscalingv2.MetricValueStatus{Value: target.Value, AverageValue: target.AverageValue, AverageUtilization: target.AverageUtilization})
	m.Target = m.value(m.goal)
	return m
}

// targetTypeOf follows the controller, which heeds target.type for Object metrics alone.
func (m *metric) targetTypeOf(target *autoscalingv2.MetricTarget) autoscalingv2.MetricTargetType {
	switch {
	case m.Type == autoscalingv2.ObjectMetricSourceType && target.Type != autoscalingv2.UtilizationMetricType:
		return target.Type
	case m.Type == autoscalingv2.ObjectMetricSourceType:
		return ""
	case target.AverageValue != nil || m.Type == autoscalingv2.PodsMetricSourceType:
		return autoscalingv2.AverageValueMetricType
	case m.isResource():
		return autoscalingv2.UtilizationMetricType
	default:
		return autoscalingv2.ValueMetricType
	}
}

// levelOf picks the figure that the metric's target is compared with.
func (m *metric) levelOf(values autoscalingv2.MetricValueStatus) (int64, bool) {
	switch {
	case m.isUtilization() && values.AverageUtilization != nil:
		return int64(max(*values.AverageUtilization, 0)), true
	case m.TargetType == autoscalingv2.AverageValueMetricType && values.AverageValue != nil:
		return milli(*values.AverageValue), true
	case m.TargetType == autoscalingv2.ValueMetricType && values.Value != nil:
		return milli(*values.Value), true
	default:
		return 0, false
	}
}

// milli is a quantity in thousandths, between zero and the largest int64.
func milli(q resource.Quantity) int64 { return cluster.AmountOf(v1.ResourceCPU, q).Value }

func (m *metric) value(level int64) Value {
	switch {
	case m.isUtilization():
		return valueOf(level, Percent)
	case m.isResource() && m.resource() == v1.ResourceCPU:
		return valueOf(level, Cores)
	case m.isResource():
		return valueOf(level, Bytes)
	default:
		return valueOf(level, Plain)
	}
}

func (m *metric) resource() v1.ResourceName { return v1.ResourceName(m.Name) }

func (m *metric) api() cluster.MetricsAPI { return cluster.MetricsAPIOf(m.Type) }

func (m *metric) isResource() bool {
	return m.Type == autoscalingv2.ResourceMetricSourceType || m.Type == autoscalingv2.ContainerResourceMetricSourceType
}

func (m *metric) isUtilization() bool { return m.TargetType == autoscalingv2.UtilizationMetricType }

// isPerPod reports whether each pod has its own sample, as against one value for the whole target.
func (m *metric) isPerPod() bool {
	return m.isResource() || m.Type == autoscalingv2.PodsMetricSourceType
}

// countsPods reports whether the selected pods enter the proposal.
func (m *metric) countsPods() bool {
	return m.isPerPod() || m.TargetType == autoscalingv2.ValueMetricType
}

func (m *metric) valid() bool {
	_, err := metav1.LabelSelectorAsSelector(m.selector)
	return m.goal > 0 && err == nil
}

func (m *metric) underTarget() bool { return m.Current != nil && m.level < m.goal }

// fail marks the metric Unavailable. The first fault gives its Reason.
func (m *metric) fail(basis Basis, faults ...fault) {
	if len(faults) > 0 && m.Availability != Unavailable {
		m.Availability, m.Reason, m.Basis = Unavailable, faults[0].reason, basis
	}
	m.faults = append(m.faults, faults...)
}
