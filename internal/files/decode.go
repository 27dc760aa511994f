package files

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// purpose tells manifests from a saved cluster.
type purpose struct {
	manifests bool
	namespace string // for objects that have none
}

// decoder makes of an object what the API server would, and converts it. Each goroutine has its own.
type decoder struct {
	purpose
	pruner pruner
}

// decoded is what one object adds to a Snapshot. Any part may be missing.
type decoded struct {
	kind          *cluster.Kind
	object        cluster.Object
	needsPriority bool // a pod that names a class and has no priority
	scaled        cluster.Ref
	scale         *cluster.Scale
	seenAt        time.Time // the object was saved no earlier
}

var (
	errNotObject = errors.New("this is not a Kubernetes object: a mapping with apiVersion and kind was expected")
	errNoName    = errors.New("metadata.name is missing; has indentation been lost?")
)

func (d *decoder) decode(raw rawObject, listDepth int, add func(decoded)) error {
	if jsontext.Value(raw.json).Kind() != '{' {
		return errNotObject
	}
	meta := raw.written
	if meta.Kind == "" {
		meta = typeOf(raw.json)
	}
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
func (d *decoder) decodeList(raw rawObject, meta metav1.TypeMeta, listDepth int, add func(decoded)) error {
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

func (d *decoder) decodeObject(raw rawObject, gvk schema.GroupVersionKind) (decoded, error) {
	kind, err := kindFor(gvk)
	if err != nil {
		return decoded{}, err
	}
	if kind == nil || (kind.Only != nil && d.keyOf(raw.json) != *kind.Only) {
		return d.decodeOther(raw.json, gvk), nil
	}
	object, err := d.unmarshal(raw, kind, gvk)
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
	pod, isPod := object.(*v1.Pod)
	return decoded{
		kind: kind, seenAt: lastSeen(object), object: kind.Convert(object),
		needsPriority: isPod && pod.Spec.Priority == nil && pod.Spec.PriorityClassName != "",
	}, nil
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

func (d *decoder) keyOf(object []byte) cluster.Key {
	key := writtenKey(object)
	key.Namespace = cmp.Or(key.Namespace, d.namespace)
	return key
}

func describe(kind string, object []byte) string {
	key := writtenKey(object)
	return strings.TrimSpace(kind + " " + strings.Trim(key.Namespace+"/"+key.Name, "/"))
}
