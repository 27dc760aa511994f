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

// decoder turns the encoded objects of one kind into their small form. It is not safe for concurrent use.
type decoder struct {
	kind        *cluster.Kind
	full, brief mask
	idle        func(runtime.Object) bool
	pruned      []byte
}

func newDecoder(kind *cluster.Kind) *decoder {
	t, reading := reflect.TypeOf(kind.New()), kind.Reading()
	return &decoder{kind: kind, full: maskOf(t, reading.Fields), brief: maskOf(t, reading.Brief), idle: reading.Idle}
}

func (d *decoder) decode(in encoded) (cluster.Object, error) {
	object, err := d.unmarshal(in)
	if err != nil {
		return nil, fmt.Errorf("decoding a %s: %w", d.kind.Kind, err)
	}
	return d.kind.Convert(object), nil
}

func (d *decoder) unmarshal(in encoded) (runtime.Object, error) {
	if !in.protobuf {
		object := d.kind.New()
		return object, kubejson.Unmarshal(in.data, object)
	}
	if d.brief != nil {
		if object, err := d.unmarshalPruned(in.data, d.brief); err != nil || d.idle(object) {
			return object, err
		}
	}
	return d.unmarshalPruned(in.data, d.full)
}

func (d *decoder) unmarshalPruned(message []byte, m mask) (runtime.Object, error) {
	object := d.kind.New()
	target, ok := object.(interface{ Unmarshal(data []byte) error })
	if !ok {
		return nil, fmt.Errorf("%w: this kind has only JSON", errMalformed)
	}
	if m != nil {
		var err error
		if d.pruned, err = m.prune(d.pruned[:0], message); err != nil {
			return nil, err
		}
		message = d.pruned
	}
	return object, target.Unmarshal(message)
}
