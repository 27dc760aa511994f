package watch

import (
	"reflect"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var (
	traitsMask = maskOf(reflect.TypeFor[v1.Pod](), cluster.TraitFields)
	ownPodMask = maskOf(reflect.TypeFor[v1.Pod](), cluster.OwnPodFields)
)

// decodePod decodes a pod's traits only if no other pod in memory has them.
func (d *decoder) decodePod(message []byte) (object cluster.Object, err error) {
	if d.pruned, err = traitsMask.prune(d.pruned[:0], message); err != nil {
		return nil, err
	}
	traits := d.traits.Get(d.pruned, func() *cluster.Traits {
		if object, err = d.decodeFull(message); err != nil || !object.(*cluster.Pod).Shareable() {
			return nil
		}
		return object.(*cluster.Pod).Traits
	})
	if object != nil || err != nil {
		return object, err
	}
	// The pod keeps the room of its lists, which is most of what decoding it would allocate.
	pod := d.scratch.(*v1.Pod)
	*pod = v1.Pod{Status: v1.PodStatus{
		Conditions: pod.Status.Conditions[:0], InitContainerStatuses: pod.Status.InitContainerStatuses[:0], ContainerStatuses: pod.Status.ContainerStatuses[:0],
	}}
	if err := d.unmarshal(message, ownPodMask, pod); err != nil {
		return nil, err
	}
	return traits.Pod(pod), nil
}
