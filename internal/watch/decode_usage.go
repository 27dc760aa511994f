package watch

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Field numbers of PodMetrics and the messages in it.
const (
	usageTimestampField  = 2
	usageWindowField     = 3
	usageContainersField = 4
	nameField            = 1 // of ObjectMeta and ContainerMetrics
	namespaceField       = 3
	containerUsageField  = 2
	mapKeyField          = 1
	mapValueField        = 2
)

// decodePodUsage reads a PodMetrics field by field. Generated code would make a map for every container at
// every poll, which on a large cluster is more garbage than all else together.
func (d *decoder) decodePodUsage(message []byte) (cluster.Object, error) {
	var end metav1.Time
	var window metav1.Duration
	usage := &d.usage
	usage.Containers = usage.Containers[:0]
	err := eachField(message, func(number int, value []byte) error {
		switch number {
		case metadataField:
			usage.Name = string(fieldAt(value, nameField))
			if namespace := fieldAt(value, namespaceField); string(namespace) != usage.Namespace {
				usage.Namespace = string(namespace)
			}
		case usageTimestampField:
			return end.Unmarshal(value)
		case usageWindowField:
			return window.Unmarshal(value)
		case usageContainersField:
			container, err := decodeContainerUsage(value)
			usage.Containers = append(usage.Containers, container)
			return err
		}
		return nil
	})
	usage.Since = cluster.SampledSince(end.Time, window.Duration)
	return usage, err
}

func decodeContainerUsage(message []byte) (cluster.ContainerUsage, error) {
	container := cluster.UnsampledContainer(string(fieldAt(message, nameField)))
	err := eachField(message, func(number int, entry []byte) error {
		if number != containerUsageField {
			return nil
		}
		var used resource.Quantity
		err := used.Unmarshal(fieldAt(entry, mapValueField))
		container.Set(v1.ResourceName(fieldAt(entry, mapKeyField)), used)
		return err
	})
	return container, err
}

// decodeNodeUsage fills the same map again for each node.
func (d *decoder) decodeNodeUsage(message []byte) (cluster.Object, error) {
	in := d.scratch.(*metrics.NodeMetrics)
	clear(in.Usage)
	*in = metrics.NodeMetrics{Usage: in.Usage}
	if err := d.unmarshal(message, d.full, in); err != nil {
		return nil, err
	}
	return d.kind.Convert(in), nil
}
