package watch

import (
	"reflect"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var (
	specMask   = maskOf(reflect.TypeFor[v1.Pod](), cluster.SpecFields)
	traitsMask = maskOf(reflect.TypeFor[v1.Pod](), cluster.TraitFields)
	ownPodMask = maskOf(reflect.TypeFor[v1.Pod](), cluster.OwnPodFields)
)

// podParts is what the pods in memory share, by the pruned bytes that it was made from.
type podParts struct {
	specs  cluster.SharedValues[cluster.Spec]
	traits cluster.SharedValues[cluster.Traits]
	key    []byte
}

// decodePod decodes a pod's spec, and its other traits, only if no pod in memory has the same.
func (d *decoder) decodePod(message []byte) (whole cluster.Object, err error) {
	parts := &d.pods
	if parts.key, err = specMask.prune(parts.key[:0], message); err != nil {
		return nil, err
	}
	specKey := len(parts.key)
	if parts.key, err = traitsMask.prune(parts.key, message); err != nil {
		return nil, err
	}
	traits := parts.traits.Get(parts.key, func() *cluster.Traits {
		spec := parts.specs.Get(parts.key[:specKey], func() *cluster.Spec {
			if whole, err = d.decodeFull(message); err != nil || !whole.(*cluster.Pod).Spec.Shareable() {
				return nil
			}
			return whole.(*cluster.Pod).Spec
		})
		if spec == nil {
			return nil
		}
		in := d.emptyPod()
		if err = in.Unmarshal(parts.key[specKey:]); err != nil {
			return nil
		}
		return spec.Traits(in)
	})
	if traits == nil {
		return whole, err
	}
	in := d.emptyPod()
	if err := d.unmarshal(message, ownPodMask, in); err != nil {
		return nil, err
	}
	return traits.Pod(in), nil
}

// emptyPod keeps the room of the last pod's lists, which is most of what decoding the next would allocate.
func (d *decoder) emptyPod() *v1.Pod {
	pod := d.scratch.(*v1.Pod)
	volumes, status := pod.Spec.Volumes, &pod.Status
	*pod = v1.Pod{Spec: v1.PodSpec{Volumes: volumes[:0]}, Status: v1.PodStatus{
		Conditions: status.Conditions[:0], InitContainerStatuses: status.InitContainerStatuses[:0], ContainerStatuses: status.ContainerStatuses[:0],
	}}
	return pod
}
