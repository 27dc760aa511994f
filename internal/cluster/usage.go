package cluster

import (
	"time"

	v1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// NodeUsage is a node's real use, from the metrics API.
type NodeUsage struct {
	Key
	Usage Resources
}

func convertNodeUsage(in *metricsv1beta1.NodeMetrics) *NodeUsage {
	return &NodeUsage{Key{Name: intern(in.Name)}, ResourcesOf(in.Usage)}
}

// PodUsage is one sample of a pod's real use, from the metrics API.
type PodUsage struct {
	Key
	Sampled    Time
	Window     time.Duration
	Containers []ContainerUsage
}

// NoSample stands in ContainerUsage for a resource that the sample leaves out.
const NoSample = -1

// ContainerUsage is in millicores and bytes, or NoSample.
type ContainerUsage struct {
	Name        string
	CPU, Memory int64
}

func convertPodUsage(in *metricsv1beta1.PodMetrics) *PodUsage {
	usage := &PodUsage{keyOf(&in.ObjectMeta), timeOf(&in.Timestamp), in.Window.Duration, make([]ContainerUsage, len(in.Containers))}
	sample := func(list v1.ResourceList, name v1.ResourceName) int64 {
		if q, ok := list[name]; ok {
			return AmountOf(name, q).Value
		}
		return NoSample
	}
	for i, c := range in.Containers {
		usage.Containers[i] = ContainerUsage{intern(c.Name), sample(c.Usage, v1.ResourceCPU), sample(c.Usage, v1.ResourceMemory)}
	}
	return usage
}
