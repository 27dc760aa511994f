package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var (
	// lenient takes JSON as the API server does.
	lenient         = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	savedOptions    = json.JoinOptions(lenient, json.WithUnmarshalers(json.UnmarshalFunc(unmarshalQuantity)))
	manifestOptions = json.JoinOptions(savedOptions, json.RejectUnknownMembers(true))
)

// unmarshal returns what kind.Convert takes.
func (d *decoder) unmarshal(raw rawObject, kind *cluster.Kind, gvk schema.GroupVersionKind) (runtime.Object, error) {
	if len(raw.json) > maxCommas && bytes.Count(raw.json, []byte(",")) > maxCommas {
		return nil, errTooManyValues
	}
	if gvk == hpaV1 {
		old, err := d.unmarshalAs(raw, func() runtime.Object { return &autoscalingv1.HorizontalPodAutoscaler{} }, cluster.Reading{})
		if err != nil {
			return nil, err
		}
		return upgradeHPA(old.(*autoscalingv1.HorizontalPodAutoscaler)), nil
	}
	if custom, ok := kind.New().(runtime.Unstructured); ok {
		var content map[string]any
		err := utiljson.Unmarshal(raw.json, &content)
		custom.SetUnstructuredContent(content)
		return custom, err
	}
	return d.unmarshalAs(raw, kind.New, readings()[kind])
}

func (d *decoder) unmarshalAs(raw rawObject, empty func() runtime.Object, reading cluster.Reading) (runtime.Object, error) {
	if d.manifests || len(raw.afterEmpty) > 0 {
		object := empty()
		err := json.Unmarshal(raw.json, object, manifestOptions)
		// A saved object may have fields that we do not know, but not just after a key that lost its value.
		var unknown *json.SemanticError
		if errors.As(err, &unknown) && errors.Is(err, json.ErrUnknownName) && slices.Contains(raw.afterEmpty, unknown.JSONPointer.LastToken()) {
			return nil, fmt.Errorf("%w, after a key with no value; has indentation been lost?", explain(err))
		}
		if d.manifests {
			return object, explain(err)
		}
	}
	if reading.Brief != nil {
		if object, err := d.unmarshalFields(raw.json, empty(), reading.Brief); err != nil || reading.Idle(object) {
			return object, err
		}
	}
	return d.unmarshalFields(raw.json, empty(), reading.Fields)
}

func (d *decoder) unmarshalFields(text []byte, object runtime.Object, fields cluster.Fields) (runtime.Object, error) {
	pruned, err := d.pruner.prune(text, fields)
	if err != nil {
		return nil, err
	}
	return object, explain(json.Unmarshal(pruned, object, savedOptions))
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
