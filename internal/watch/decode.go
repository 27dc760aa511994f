package watch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Kubernetes wraps a protobuf object in a magic prefix and a runtime.Unknown.
const (
	protobufMagic = "k8s\x00"

	unknownRawField      = 2
	metadataField        = 1 // of every object and list
	resourceVersionField = 6 // of ObjectMeta
	listItemsField       = 2
	usageContainersField = 4 // the last of PodMetrics
	eventTypeField       = 1
	eventObjectField     = 2
	extensionRawField    = 1
)

func unwrap(enveloped []byte) []byte {
	return fieldAt(bytes.TrimPrefix(enveloped, []byte(protobufMagic)), unknownRawField)
}

// encoded is one API object as it came. Its bytes are valid until the next is read.
type encoded struct {
	data     []byte
	protobuf bool
}

// metadata decodes only the object's metadata.
func (e encoded) metadata() (metav1.ObjectMeta, error) {
	var object metav1.PartialObjectMetadata
	var err error
	if e.protobuf {
		err = object.ObjectMeta.Unmarshal(fieldAt(e.data, metadataField))
	} else {
		err = json.Unmarshal(e.data, &object)
	}
	return object.ObjectMeta, err
}

func (e encoded) resourceVersion() (string, error) {
	if e.protobuf {
		return string(fieldAt(e.data, metadataField, resourceVersionField)), nil
	}
	meta, err := e.metadata()
	return meta.ResourceVersion, err
}

// decoder turns the encoded objects of one kind into their small form, decoding as little as the kind's
// cluster.Reading allows. It is not safe for concurrent use.
type decoder struct {
	kind                     *cluster.Kind
	reading                  cluster.Reading
	full, brief, shared, own mask
	pruned                   []byte

	// Lists come in order of name, so the pods of a workload follow each other.
	sibling       cluster.Object
	siblingShared []byte
	scratch       runtime.Object
}

func newDecoder(kind *cluster.Kind) *decoder {
	t, r := reflect.TypeOf(kind.New()), kind.Reading()
	return &decoder{
		kind: kind, reading: r, scratch: kind.New(),
		full: maskOf(t, r.Fields), brief: maskOf(t, r.Brief), shared: maskOf(t, r.Shared), own: maskOf(t, r.Own),
	}
}

func (d *decoder) decode(in encoded) (object cluster.Object, err error) {
	switch {
	case !in.protobuf:
		full := d.kind.New()
		if err = kubejson.Unmarshal(in.data, full); err == nil {
			object = d.kind.Convert(full)
		}
	case d.shared != nil:
		object, err = d.decodeSibling(in.data)
	case d.brief != nil:
		object, err = d.decodeBrief(in.data)
	case d.kind.Source == cluster.PodMetrics:
		object, err = d.decodeUsage(in.data)
	default:
		object, err = d.decodeFull(in.data)
	}
	if err != nil {
		return nil, fmt.Errorf("decoding a %s: %w", d.kind.Kind, err)
	}
	return object, nil
}

func (d *decoder) decodeFull(message []byte) (cluster.Object, error) {
	in := d.kind.New()
	if err := d.unmarshal(message, d.full, in); err != nil {
		return nil, err
	}
	return d.kind.Convert(in), nil
}

func (d *decoder) decodeBrief(message []byte) (cluster.Object, error) {
	empty(d.scratch)
	if err := d.unmarshal(message, d.brief, d.scratch); err != nil || !d.reading.Idle(d.scratch) {
		return d.decodeFull(message)
	}
	return d.kind.Convert(d.scratch), nil
}

// decodeUsage fills the same maps again for each sample. Generated code would make new ones, several
// times the size of the sample, for every container at every poll.
func (d *decoder) decodeUsage(message []byte) (cluster.Object, error) {
	in := d.scratch.(*metrics.PodMetrics)
	containers := in.Containers[:0]
	empty(in)
	if err := d.unmarshal(message, d.full[:usageContainersField], in); err != nil {
		return nil, err
	}
	for len(message) > 0 {
		number, start, end := nextField(message) // pruning has checked it
		if number == usageContainersField {
			containers = slices.Grow(containers, 1)[:len(containers)+1]
			container := &containers[len(containers)-1]
			container.Name = ""
			clear(container.Usage)
			if err := container.Unmarshal(message[start:end]); err != nil {
				return nil, err
			}
		}
		message = message[end:]
	}
	in.Containers = containers
	return d.kind.Convert(in), nil
}

func (d *decoder) decodeSibling(message []byte) (_ cluster.Object, err error) {
	if d.pruned, err = d.shared.prune(d.pruned[:0], message); err != nil {
		return nil, err
	}
	if d.sibling == nil || !bytes.Equal(d.pruned, d.siblingShared) {
		d.siblingShared, d.pruned = d.pruned, d.siblingShared
	} else if empty(d.scratch); d.unmarshal(message, d.own, d.scratch) == nil {
		if object, ok := d.reading.ConvertSibling(d.scratch, d.sibling); ok {
			return object, nil
		}
	}
	d.sibling, err = d.decodeFull(message)
	return d.sibling, err
}

// empty clears an object for the next Unmarshal. A pod keeps the room of its lists, which is most of
// what decoding it would allocate.
func empty(object runtime.Object) {
	pod, ok := object.(*v1.Pod)
	if !ok {
		reflect.ValueOf(object).Elem().SetZero()
		return
	}
	volumes, status := pod.Spec.Volumes, pod.Status
	*pod = v1.Pod{}
	pod.Spec.Volumes, pod.Status.Conditions = volumes[:0], status.Conditions[:0]
	pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = status.InitContainerStatuses[:0], status.ContainerStatuses[:0]
}

func (d *decoder) unmarshal(message []byte, m mask, into runtime.Object) (err error) {
	target, ok := into.(interface{ Unmarshal(data []byte) error })
	if !ok {
		return fmt.Errorf("%w: this kind has only JSON", errMalformed)
	}
	if m != nil {
		if d.pruned, err = m.prune(d.pruned[:0], message); err != nil {
			return err
		}
		message = d.pruned
	}
	return target.Unmarshal(message)
}
