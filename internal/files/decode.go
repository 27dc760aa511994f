package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// decoder makes of an object what the API server would, and converts it.
type decoder struct {
	manifests bool
	namespace string
}

// decoded is what one object adds to a Snapshot. Any part may be missing.
type decoded struct {
	kind   *cluster.Kind
	object cluster.Object
	scaled cluster.Ref
	scale  *cluster.Scale
	seenAt time.Time // the object was saved no earlier
}

var (
	errNotObject = errors.New("this is not a Kubernetes object: a mapping with apiVersion and kind was expected")
	errNoName    = errors.New("metadata.name is missing; has indentation been lost?")
)

func (d decoder) decode(raw rawObject, listDepth int, add func(decoded)) error {
	if jsontext.Value(raw.json).Kind() != '{' {
		return errNotObject
	}
	meta := typeOf(raw.json)
	meta.APIVersion, meta.Kind = cmp.Or(meta.APIVersion, raw.implied.APIVersion), cmp.Or(meta.Kind, raw.implied.Kind)
	switch {
	case meta.Kind == "":
		return errors.New("the object has no kind")
	case meta.APIVersion == "":
		return fmt.Errorf("the %s has no apiVersion", meta.Kind)
	case strings.HasSuffix(meta.Kind, "List"):
		return d.decodeList(raw, meta, listDepth, add)
	}
	found, err := d.decodeObject(raw, meta.GroupVersionKind())
	if err != nil {
		return fmt.Errorf("%s: %w", describe(meta.Kind, raw.json), err)
	}
	add(found)
	return nil
}

// decodeList reads a list that is itself an item.
func (d decoder) decodeList(raw rawObject, meta metav1.TypeMeta, listDepth int, add func(decoded)) error {
	if listDepth == maxListDepth {
		return errListsTooDeep
	}
	var list struct {
		Items []jsontext.Value `json:"items"`
	}
	if err := json.Unmarshal(raw.json, &list, lenient); err != nil {
		return explain(err)
	}
	for _, item := range list.Items {
		if err := d.decode(rawObject{json: item, implied: itemType(meta), afterEmpty: raw.afterEmpty}, listDepth+1, add); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) decodeObject(raw rawObject, gvk schema.GroupVersionKind) (decoded, error) {
	kind, err := kindFor(gvk)
	if err != nil {
		return decoded{}, err
	}
	if kind == nil || (kind.Only != nil && d.keyOf(raw.json) != *kind.Only) {
		return d.decodeOther(raw.json, gvk), nil
	}
	object, err := d.unmarshalKind(raw, kind, gvk)
	if err != nil {
		return decoded{}, err
	}
	meta := object.(metav1.Object)
	if meta.GetName() == "" {
		if meta.GetGenerateName() == "" {
			return decoded{}, errNoName
		}
		meta.SetName(meta.GetGenerateName() + strconv.Itoa(raw.place.document) + "-" + strconv.Itoa(raw.place.item))
	}
	if kind.Namespaced {
		meta.SetNamespace(cmp.Or(meta.GetNamespace(), d.namespace))
	} else {
		meta.SetNamespace("")
	}
	if d.manifests {
		dropServerFields(object)
	} else {
		setSavedDefaults(object)
	}
	setDefaults(object)
	if err := validate(object, d.manifests); err != nil {
		return decoded{}, err
	}
	return decoded{kind: kind, seenAt: lastSeen(object), object: kind.Convert(object)}, nil
}

func (d decoder) unmarshalKind(raw rawObject, kind *cluster.Kind, gvk schema.GroupVersionKind) (runtime.Object, error) {
	if gvk == hpaV1 {
		var old autoscalingv1.HorizontalPodAutoscaler
		if err := d.unmarshal(raw, &old); err != nil {
			return nil, err
		}
		return upgradeHPA(&old), nil
	}
	object := kind.New()
	return object, d.unmarshal(raw, object)
}

var (
	savedOptions    = json.JoinOptions(lenient, json.WithUnmarshalers(json.UnmarshalFunc(unmarshalQuantity)))
	manifestOptions = json.JoinOptions(savedOptions, json.RejectUnknownMembers(true))
)

func (d decoder) unmarshal(raw rawObject, into runtime.Object) error {
	if content, ok := into.(runtime.Unstructured); ok {
		var fields map[string]any
		err := utiljson.Unmarshal(raw.json, &fields)
		content.SetUnstructuredContent(fields)
		return err
	}
	if d.manifests || len(raw.afterEmpty) > 0 {
		// A saved object may have fields that we do not know, but not just after a key that lost its value.
		err := json.Unmarshal(raw.json, into.DeepCopyObject(), manifestOptions)
		var unknown *json.SemanticError
		if errors.Is(err, json.ErrUnknownName) && errors.As(err, &unknown) && slices.Contains(raw.afterEmpty, unknown.JSONPointer.LastToken()) {
			return fmt.Errorf("%w, after a key with no value; has indentation been lost?", explain(err))
		}
		if d.manifests && err != nil {
			return explain(err)
		}
	}
	return explain(json.Unmarshal(raw.json, into, savedOptions))
}

var quantityExponent = regexp.MustCompile(`[eE][-+]?(\d+)$`)

func unmarshalQuantity(value []byte, q *resource.Quantity) error {
	text := bytes.TrimSpace(bytes.Trim(value, `"`))
	tooLong := len(text) > maxQuantityLength
	if bytes.ContainsAny(text, "eE") && !tooLong {
		if match := quantityExponent.FindSubmatch(text); match != nil {
			exponent, err := strconv.Atoi(string(match[1]))
			tooLong = err != nil || exponent > maxQuantityExponent
		}
	}
	if tooLong {
		return fmt.Errorf("the quantity %s is past the limit of %d characters, or an exponent of %d", value, maxQuantityLength, maxQuantityExponent)
	}
	if q.UnmarshalJSON(value) != nil {
		return fmt.Errorf("%s is not a quantity, such as 250m, 2, 64Mi or 64M", value)
	}
	return nil
}

// named is the part of any object that says which it is.
type named struct {
	Metadata cluster.Key `json:"metadata"`
}

// writtenKey is empty as far as the metadata is not as it should be.
func writtenKey(object []byte) cluster.Key {
	var in named
	_ = json.Unmarshal(object, &in, lenient)
	return in.Metadata
}

func (d decoder) keyOf(object []byte) cluster.Key {
	key := writtenKey(object)
	key.Namespace = cmp.Or(key.Namespace, d.namespace)
	return key
}

func describe(kind string, object []byte) string {
	key := writtenKey(object)
	return strings.TrimSpace(kind + " " + strings.Trim(key.Namespace+"/"+key.Name, "/"))
}
