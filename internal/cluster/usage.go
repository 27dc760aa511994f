package cluster

import (
	"hash/maphash"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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

// PodUsage is a pod's Sample on its way into a UsageTable.
type PodUsage struct {
	Key
	Sample
}

// Sample is one reading of a pod's real use, from the metrics API.
type Sample struct {
	Since      Time // when the period that it covers began
	Containers []ContainerUsage
}

// SampledSince returns when a period began that ended at the given time.
func SampledSince(end time.Time, window time.Duration) Time { return TimeOf(end.Add(-window)) }

// NoSample stands in ContainerUsage for a resource that the sample leaves out.
const NoSample = -1

// ContainerUsage is in millicores and bytes, or NoSample.
type ContainerUsage struct {
	ID          ContainerID
	CPU, Memory int64
}

// ContainerID stands for a container's name within this process.
type ContainerID uint64

// ContainerIDOf returns the ID of a name.
func ContainerIDOf(name string) ContainerID { return ContainerID(maphash.String(digestSeeds[0], name)) }

// UnsampledContainer returns the usage of a container before anything is Set.
func UnsampledContainer(name string) ContainerUsage {
	return ContainerUsage{ContainerIDOf(name), NoSample, NoSample}
}

// Set records the use of cpu or memory, and passes over any other resource.
func (c *ContainerUsage) Set(name v1.ResourceName, used resource.Quantity) {
	switch name {
	case v1.ResourceCPU:
		c.CPU = valueOf(v1.ResourceCPU, used)
	case v1.ResourceMemory:
		c.Memory = valueOf(v1.ResourceMemory, used)
	default:
	}
}

func convertPodUsage(in *metricsv1beta1.PodMetrics) *PodUsage {
	usage := &PodUsage{keyOf(&in.ObjectMeta), Sample{Since: SampledSince(in.Timestamp.Time, in.Window.Duration)}}
	for _, c := range in.Containers {
		container := UnsampledContainer(c.Name)
		for name, used := range c.Usage {
			container.Set(name, used)
		}
		usage.Containers = append(usage.Containers, container)
	}
	return usage
}

// UsageTable holds the samples of many pods. All of them are replaced every minute, so it is made of a
// few blocks with no pointers in them, which cost the garbage collector nothing. The zero value is empty.
type UsageTable struct {
	rows       map[uint64]usageRow // by a hash of the pod's key; among 150,000, two agree once in a billion tables
	containers []ContainerUsage
	namespaces map[string]bool
}

type usageRow struct {
	since      Time
	start, end uint32 // in containers
}

// Successor returns an empty table with room for a little more than this one holds.
func (t *UsageTable) Successor() UsageTable {
	return UsageTable{make(map[uint64]usageRow, len(t.rows)), make([]ContainerUsage, 0, len(t.containers)+len(t.containers)/32), map[string]bool{}}
}

// Add copies a sample into a table that no Snapshot shares yet.
func (t *UsageTable) Add(usage *PodUsage) {
	if t.rows == nil {
		*t = t.Successor()
	}
	start := len(t.containers)
	t.containers = append(t.containers, usage.Containers...)
	t.rows[maphash.Comparable(digestSeeds[0], usage.Key)] = usageRow{usage.Since, uint32(start), uint32(len(t.containers))}
	t.namespaces[usage.Namespace] = true
}

// Of returns a pod's sample, and whether it has one.
func (t *UsageTable) Of(pod *Pod) (Sample, bool) {
	row, ok := t.rows[maphash.Comparable(digestSeeds[0], pod.ObjectKey())]
	return Sample{row.since, t.containers[row.start:row.end:row.end]}, ok
}

// Covers reports whether any pod of a namespace has a sample.
func (t *UsageTable) Covers(namespace string) bool { return t.namespaces[namespace] }

// Len counts the pods that have a sample.
func (t *UsageTable) Len() int { return len(t.rows) }
