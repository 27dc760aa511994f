package cluster

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

// HPA is a HorizontalPodAutoscaler.
type HPA struct {
	Key
	Owner       Owner
	Ignored     bool
	Planned     bool // it is about to be applied, so the controller has yet to try its metrics
	Target      Ref
	MinReplicas int32
	MaxReplicas int32
	Metrics     []autoscalingv2.MetricSpec
	Behavior    *autoscalingv2.HorizontalPodAutoscalerBehavior
	Status      autoscalingv2.HorizontalPodAutoscalerStatus
}

func convertHPA(in *autoscalingv2.HorizontalPodAutoscaler) *HPA {
	key, target := keyOf(&in.ObjectMeta), in.Spec.ScaleTargetRef
	return &HPA{
		Key:         key,
		Owner:       ownerOf(&in.ObjectMeta),
		Ignored:     isIgnored(&in.ObjectMeta),
		Target:      Ref{groupKindOf(target.APIVersion, target.Kind), Key{key.Namespace, target.Name}},
		MinReplicas: ptr.Deref(in.Spec.MinReplicas, 1),
		MaxReplicas: in.Spec.MaxReplicas,
		Metrics:     in.Spec.Metrics,
		Behavior:    in.Spec.Behavior,
		Status:      in.Status,
	}
}

// Scale is the scale subresource of an HPA target that is not a Deployment or a StatefulSet.
// A target that could not be read has no Scale.
type Scale struct {
	Missing  bool // the API server says that the object, or its kind, does not exist
	Replicas int32
	Selector string
}

// MetricsAPI is the API group that the HPA controller reads a kind of metric from.
type MetricsAPI string

// The metrics APIs.
const (
	ResourceMetricsAPI MetricsAPI = "metrics.k8s.io"
	CustomMetricsAPI   MetricsAPI = "custom.metrics.k8s.io"
	ExternalMetricsAPI MetricsAPI = "external.metrics.k8s.io"
)

// MetricsAPIOf returns the API that serves a type of metric.
func MetricsAPIOf(metric autoscalingv2.MetricSourceType) MetricsAPI {
	switch metric {
	case autoscalingv2.PodsMetricSourceType, autoscalingv2.ObjectMetricSourceType:
		return CustomMetricsAPI
	case autoscalingv2.ExternalMetricSourceType:
		return ExternalMetricsAPI
	default:
		return ResourceMetricsAPI
	}
}
