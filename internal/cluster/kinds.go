package cluster

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Source names one API resource that answers are computed from.
type Source string

// The sources, as the source label spells them.
const (
	Nodes               Source = "nodes"
	Pods                Source = "pods"
	Namespaces          Source = "namespaces"
	LimitRanges         Source = "limitranges"
	Quotas              Source = "resourcequotas"
	Claims              Source = "persistentvolumeclaims"
	Volumes             Source = "persistentvolumes"
	Deployments         Source = "deployments"
	ReplicaSets         Source = "replicasets"
	StatefulSets        Source = "statefulsets"
	DaemonSets          Source = "daemonsets"
	ControllerRevisions Source = "controllerrevisions"
	Jobs                Source = "jobs"
	HPAs                Source = "horizontalpodautoscalers"
	PriorityClasses     Source = "priorityclasses"
	RuntimeClasses      Source = "runtimeclasses"
	CSINodes            Source = "csinodes"
	NodeMetrics         Source = "nodemetrics"
	PodMetrics          Source = "podmetrics"
	NodePools           Source = "nodepools"
	ClusterAutoscaler   Source = "cluster-autoscaler-status"
)

// Object is the small form of an API object.
type Object interface{ ObjectKey() Key }

// Kind tells a reader how to fetch, convert and file the objects of one source.
type Kind struct {
	Source Source
	schema.GroupVersionKind
	Resource   string
	Namespaced bool
	Optional   bool // a healthy cluster may not have it
	Only       *Key // the one object to read, if not all

	New     func() runtime.Object       // an empty API object to decode into
	Convert func(runtime.Object) Object // takes what New returns, and may keep parts of it
	Add     func(*Snapshot, Object)     // takes what Convert returns
}

// Kinds lists everything that is read.
var Kinds = []*Kind{
	kind(Nodes, v1.SchemeGroupVersion, "Node", convertNode, func(s *Snapshot) *[]*Node { return &s.Nodes }).clusterWide(),
	kind(Pods, v1.SchemeGroupVersion, "Pod", convertPod, func(s *Snapshot) *[]*Pod { return &s.Pods }),
	kind(Namespaces, v1.SchemeGroupVersion, "Namespace", convertNamespace, func(s *Snapshot) *[]*Namespace { return &s.Namespaces }).clusterWide(),
	kind(LimitRanges, v1.SchemeGroupVersion, "LimitRange", convertLimitRange, func(s *Snapshot) *[]*LimitRange { return &s.LimitRanges }),
	kind(Quotas, v1.SchemeGroupVersion, "ResourceQuota", convertQuota, func(s *Snapshot) *[]*Quota { return &s.Quotas }),
	kind(Claims, v1.SchemeGroupVersion, "PersistentVolumeClaim", convertClaim, func(s *Snapshot) *[]*Claim { return &s.Claims }),
	kind(Volumes, v1.SchemeGroupVersion, "PersistentVolume", convertVolume, func(s *Snapshot) *[]*Volume { return &s.Volumes }).clusterWide(),
	kind(Deployments, appsv1.SchemeGroupVersion, "Deployment", convertDeployment, workloads),
	kind(ReplicaSets, appsv1.SchemeGroupVersion, "ReplicaSet", convertReplicaSet, revisions),
	kind(StatefulSets, appsv1.SchemeGroupVersion, "StatefulSet", convertStatefulSet, workloads),
	kind(DaemonSets, appsv1.SchemeGroupVersion, "DaemonSet", convertDaemonSet, workloads),
	kind(ControllerRevisions, appsv1.SchemeGroupVersion, "ControllerRevision", convertControllerRevision, revisions),
	kind(Jobs, batchv1.SchemeGroupVersion, "Job", convertJob, func(s *Snapshot) *[]*Job { return &s.Jobs }),
	kind(HPAs, autoscalingv2.SchemeGroupVersion, "HorizontalPodAutoscaler", convertHPA, func(s *Snapshot) *[]*HPA { return &s.HPAs }),
	kind(PriorityClasses, schedulingv1.SchemeGroupVersion, "PriorityClass", convertPriorityClass, func(s *Snapshot) *[]*PriorityClass { return &s.PriorityClasses }).clusterWide(),
	kind(RuntimeClasses, nodev1.SchemeGroupVersion, "RuntimeClass", convertRuntimeClass, func(s *Snapshot) *[]*RuntimeClass { return &s.RuntimeClasses }).clusterWide(),
	kind(CSINodes, storagev1.SchemeGroupVersion, "CSINode", convertCSINode, func(s *Snapshot) *[]*CSINode { return &s.CSINodes }).clusterWide(),
	kind(NodeMetrics, metricsv1beta1.SchemeGroupVersion, "NodeMetrics", convertNodeUsage, func(s *Snapshot) *[]*NodeUsage { return &s.NodeUsage }).clusterWide().optional("nodes", nil),
	kindFiledBy(PodMetrics, metricsv1beta1.SchemeGroupVersion, "PodMetrics", convertPodUsage, func(s *Snapshot, u *PodUsage) { s.PodUsage.Add(u) }).optional("pods", nil),
	kind(NodePools, schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}, "NodePool", convertNodePool, func(s *Snapshot) *[]*NodePool { return &s.NodePools }).clusterWide().optional("nodepools", nil),
	kind(ClusterAutoscaler, v1.SchemeGroupVersion, "ConfigMap", convertAutoscalerStatus, func(s *Snapshot) *[]*AutoscalerStatus { return &s.AutoscalerStatus }).optional("configmaps", &AutoscalerStatusKey),
}

func workloads(s *Snapshot) *[]*Workload { return &s.Workloads }
func revisions(s *Snapshot) *[]*Revision { return &s.Revisions }

// apiPointer is a pointer to the API type T.
type apiPointer[T any] interface {
	*T
	runtime.Object
}

// kind describes a source whose objects go into one list of a Snapshot.
func kind[T any, In apiPointer[T], Out Object](source Source, version schema.GroupVersion, name string, convert func(In) Out, field func(*Snapshot) *[]Out) *Kind {
	return kindFiledBy(source, version, name, convert, func(s *Snapshot, object Out) {
		list := field(s)
		*list = append(*list, object)
	})
}

func kindFiledBy[T any, In apiPointer[T], Out Object](source Source, version schema.GroupVersion, name string, convert func(In) Out, add func(*Snapshot, Out)) *Kind {
	return &Kind{
		Source: source, GroupVersionKind: version.WithKind(name), Resource: string(source), Namespaced: true,
		New:     func() runtime.Object { return In(new(T)) },
		Convert: func(in runtime.Object) Object { return convert(in.(In)) },
		Add:     func(s *Snapshot, object Object) { add(s, object.(Out)) },
	}
}

func (k *Kind) clusterWide() *Kind {
	k.Namespaced = false
	return k
}

func (k *Kind) optional(resource string, only *Key) *Kind {
	k.Optional, k.Resource, k.Only = true, resource, only
	return k
}

// KindOf returns the kind that a source holds.
func KindOf(source Source) *Kind {
	for _, k := range Kinds {
		if k.Source == source {
			return k
		}
	}
	panic(fmt.Sprintf("cluster: source %q is not in Kinds", source))
}
