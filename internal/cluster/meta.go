// Package cluster holds the small, immutable picture of a cluster that every answer is computed from,
// and the one conversion from API objects to it.
package cluster

import (
	"cmp"
	"math"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IgnoreAnnotation leaves a workload or an HPA out of metrics and findings when it is "true".
const IgnoreAnnotation = "kube-headroom/ignore"

// Key names an object among those of its kind. Namespace is empty for cluster-wide kinds.
type Key struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ObjectKey makes the key of every struct that embeds one available through Object.
func (k Key) ObjectKey() Key { return k }

// Compare orders keys by namespace, then name.
func (k Key) Compare(other Key) int {
	if k.Namespace != other.Namespace {
		return strings.Compare(k.Namespace, other.Namespace)
	}
	return strings.Compare(k.Name, other.Name)
}

// GroupKind is the type of an owner or a scale target.
type GroupKind struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
}

// The built-in types that own pods.
var (
	Deployment  = GroupKind{"apps", "Deployment"}
	StatefulSet = GroupKind{"apps", "StatefulSet"}
	DaemonSet   = GroupKind{"apps", "DaemonSet"}
	ReplicaSet  = GroupKind{"apps", "ReplicaSet"}
	BatchJob    = GroupKind{"batch", "Job"}
)

// Type is the kind as the workload_type label spells it.
func (g GroupKind) Type() string { return strings.ToLower(g.Kind) }

// Ref names an object of any kind. The zero Ref names nothing.
type Ref struct {
	GroupKind
	Key
}

// Compare orders references by namespace, name and type.
func (r Ref) Compare(other Ref) int {
	if order := r.Key.Compare(other.Key); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Group, other.Group))
}

// Owner is an object's controller, which lives in the same namespace. The zero Owner is none.
type Owner struct {
	GroupKind
	Name string
}

// In completes the reference with the owned object's namespace.
func (o Owner) In(namespace string) Ref { return Ref{o.GroupKind, Key{namespace, o.Name}} }

// Time is a moment at the API's precision, in Unix seconds. Zero means unset. One before 1970 or
// after 2105 becomes the nearest that fits.
type Time uint32

// Time converts to the standard type.
func (t Time) Time() time.Time { return time.Unix(int64(t), 0).UTC() }

// TimeOf converts from the standard type.
func TimeOf(t time.Time) Time { return Time(min(max(t.Unix(), 1), math.MaxUint32)) }

func timeOf(t *metav1.Time) Time {
	if t.IsZero() {
		return 0
	}
	return TimeOf(t.Time)
}

func keyOf(meta *metav1.ObjectMeta) Key { return Key{intern(meta.Namespace), meta.Name} }

func ownerOf(meta *metav1.ObjectMeta) Owner {
	ref := metav1.GetControllerOfNoCopy(meta)
	if ref == nil {
		return Owner{}
	}
	return Owner{groupKindOf(ref.APIVersion, ref.Kind), intern(ref.Name)}
}

func groupKindOf(apiVersion, kind string) GroupKind {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		group = ""
	}
	return GroupKind{intern(group), intern(kind)}
}

func isIgnored(meta *metav1.ObjectMeta) bool { return meta.Annotations[IgnoreAnnotation] == "true" }
