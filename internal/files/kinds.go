package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var hpaV1 = autoscalingv1.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler")

// kindFor returns nil for a kind that no answer depends on, and an error for a wrong spelling of one
// that some do: to skip that would pass a workload unchecked.
func kindFor(gvk schema.GroupVersionKind) (*cluster.Kind, error) {
	// A custom resource's group has a dot in it, and its kinds may be called anything.
	builtIn := !strings.Contains(gvk.Group, ".")
	for _, kind := range cluster.Kinds {
		switch {
		case !strings.EqualFold(kind.Kind, gvk.Kind) || (kind.Group != gvk.Group && !builtIn):
			continue
		case kind.Kind != gvk.Kind:
			return nil, fmt.Errorf("the kind is spelt %s", kind.Kind)
		case kind.GroupVersionKind == gvk || gvk == hpaV1:
			return kind, nil
		default:
			return nil, fmt.Errorf("apiVersion %s is retired or wrong for this kind; use %s", gvk.GroupVersion(), kind.GroupVersion())
		}
	}
	if slices.Contains([]string{appsv1.GroupName, autoscalingv1.GroupName}, gvk.Group) && gvk.Kind != "Scale" {
		return nil, fmt.Errorf("%s has no such kind", gvk.GroupVersion())
	}
	return nil, nil
}

// decodeOther takes what it can from an object of an unrelated kind, whose faults are not ours to report.
func (d *decoder) decodeOther(object []byte, gvk schema.GroupVersionKind) decoded {
	switch gvk.Kind {
	case "Event", "Lease":
		return decoded{seenAt: lastSeenOther(object)}
	case "ConfigMap", "Secret", "Service":
		return decoded{}
	}
	scale, ok := scaleOf(object)
	if !ok {
		return decoded{}
	}
	return decoded{scaled: cluster.Ref{GroupKind: cluster.GroupKind{Group: gvk.Group, Kind: gvk.Kind}, Key: d.keyOf(object)}, scale: &scale}
}

// scaleOf reads what an object's scale subresource would say, if it keeps that in the usual fields.
func scaleOf(object []byte) (cluster.Scale, bool) {
	var in struct {
		Spec struct {
			Replicas *int32         `json:"replicas"`
			Selector jsontext.Value `json:"selector"`
		} `json:"spec"`
		Status struct {
			Selector      string `json:"selector"`
			LabelSelector string `json:"labelSelector"`
		} `json:"status"`
	}
	if json.Unmarshal(object, &in, lenient) != nil {
		return cluster.Scale{}, false
	}
	selector := cmp.Or(in.Status.Selector, in.Status.LabelSelector, selectorText(in.Spec.Selector))
	return cluster.Scale{Replicas: ptr.Deref(in.Spec.Replicas, 1), Selector: selector}, selector != "" && in.Spec.Replicas != nil
}

// selectorText takes a label selector or, as a ReplicationController has it, a plain set of labels.
func selectorText(value jsontext.Value) string {
	var in metav1.LabelSelector
	if json.Unmarshal(value, &in, manifestOptions) != nil && json.Unmarshal(value, &in.MatchLabels, lenient) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&in)
	if err != nil {
		return ""
	}
	return selector.String()
}
