package watch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Kubernetes wraps a protobuf object in a magic prefix and a runtime.Unknown.
const (
	protobufMagic = "k8s\x00"

	unknownRawField      = 2
	metadataField        = 1 // of every object and list
	resourceVersionField = 6 // of ObjectMeta
	listItemsField       = 2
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
	kind        *cluster.Kind
	reading     cluster.Reading
	full, brief mask
	pruned      []byte
	scratch     runtime.Object

	pods  podParts
	usage cluster.PodUsage
}

func newDecoder(kind *cluster.Kind) *decoder {
	t, r := reflect.TypeOf(kind.New()), kind.Reading()
	return &decoder{kind: kind, reading: r, scratch: kind.New(), full: maskOf(t, r.Fields), brief: maskOf(t, r.Brief)}
}

// decode returns a new object, except that a cluster.PodUsage is valid only until the next call.
func (d *decoder) decode(in encoded) (object cluster.Object, err error) {
	switch {
	case !in.protobuf:
		full := d.kind.New()
		if err = kubejson.Unmarshal(in.data, full); err == nil {
			object = d.kind.Convert(full)
		}
	case d.kind.Source == cluster.Pods:
		object, err = d.decodePod(in.data)
	case d.brief != nil:
		object, err = d.decodeBrief(in.data)
	case d.kind.Source == cluster.PodMetrics:
		object, err = d.decodePodUsage(in.data)
	case d.kind.Source == cluster.NodeMetrics:
		object, err = d.decodeNodeUsage(in.data)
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
	reflect.ValueOf(d.scratch).Elem().SetZero()
	if err := d.unmarshal(message, d.brief, d.scratch); err != nil || !d.reading.Idle(d.scratch) {
		return d.decodeFull(message)
	}
	return d.kind.Convert(d.scratch), nil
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
