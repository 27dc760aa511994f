package cluster

import (
	"hash/maphash"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Strategy is how a controller replaces pods.
type Strategy string

// The strategies, as the API spells them.
const (
	RollingUpdate Strategy = "RollingUpdate"
	Recreate      Strategy = "Recreate"
	OnDelete      Strategy = "OnDelete"
)

// DefaultProgressDeadline is how long a Deployment waits for progress unless told otherwise.
const DefaultProgressDeadline = 10 * time.Minute

// Template is a workload's pod template, before admission.
type Template struct {
	Labels Labels
	Spec   *Spec
	Claims []string
	ID     TemplateID
}

// TemplateID is equal, within one process, for templates that a controller takes for the same revision.
type TemplateID struct {
	Content     uint64
	RestartedAt string // apart, because applying a manifest keeps this annotation
}

// Workload is a Deployment, a StatefulSet or a DaemonSet.
type Workload struct {
	Ref
	Owner    Owner
	Selector *metav1.LabelSelector
	Template Template
	Ignored  bool
	Deleting bool

	Replicas        int32 // not for DaemonSets
	ReplicasOmitted bool  // only a manifest can leave them out

	Strategy                 Strategy
	MaxSurge, MaxUnavailable intstr.IntOrString
	ProgressDeadline         time.Duration
	Paused                   bool

	// StatefulSets only.
	Parallel       bool
	Partition      int32
	FirstOrdinal   int32
	ClaimTemplates []string

	Status WorkloadStatus
}

// WorkloadStatus is what the workload's controller last reported.
type WorkloadStatus struct {
	Observed       bool   // it has seen the present spec
	Progressing    bool   // not DaemonSets: a rollout has started and not ended
	CreateFailure  string // Deployments: why admission refuses its pods
	UpdateRevision string // StatefulSets
}

const restartedAtAnnotation = "kubectl.kubernetes.io/restartedAt"

// templateID follows the kind's controller. A Deployment's compares quantities by value. The others compare the
// stored text, in which 1024Mi has become 1Gi, but 1073741824 has not.
func templateID(kind GroupKind, in *v1.PodTemplateSpec) TemplateID {
	content := v1.PodTemplateSpec{Spec: in.Spec}
	if kind == Deployment {
		content.Spec = *evenlySpelt(&in.Spec)
	}
	content.Labels, content.Annotations = maps.Clone(in.Labels), maps.Clone(in.Annotations)
	delete(content.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(content.Annotations, restartedAtAnnotation)
	encoded, _ := content.Marshal() // generated marshallers have no failing path
	return TemplateID{maphash.Bytes(digestSeeds[0], encoded), in.Annotations[restartedAtAnnotation]}
}

func newWorkload(kind GroupKind, meta *metav1.ObjectMeta, selector *metav1.LabelSelector, template *v1.PodTemplateSpec, observed int64) *Workload {
	shape := trimSpec(&template.Spec)
	shape.Spec.NodeName = template.Spec.NodeName
	return &Workload{
		Ref:              Ref{kind, keyOf(meta)},
		Owner:            ownerOf(meta),
		Selector:         selector,
		Template:         Template{LabelsOf(template.Labels), specOf(shape), claimsOf(template.Spec.Volumes), templateID(kind, template)},
		Ignored:          isIgnored(meta),
		Deleting:         meta.DeletionTimestamp != nil,
		Strategy:         RollingUpdate,
		MaxUnavailable:   intstr.FromInt32(1),
		ProgressDeadline: DefaultProgressDeadline,
		Status:           WorkloadStatus{Observed: observed >= meta.Generation},
	}
}

func (w *Workload) setReplicas(replicas *int32) {
	w.Replicas, w.ReplicasOmitted = max(ptr.Deref(replicas, 1), 0), replicas == nil
}

func (w *Workload) setBounds(surge, unavailable *intstr.IntOrString) {
	w.MaxSurge, w.MaxUnavailable = ptr.Deref(surge, w.MaxSurge), ptr.Deref(unavailable, w.MaxUnavailable)
}

func convertDeployment(in *appsv1.Deployment) *Workload {
	w := newWorkload(Deployment, &in.ObjectMeta, in.Spec.Selector, &in.Spec.Template, in.Status.ObservedGeneration)
	w.setReplicas(in.Spec.Replicas)
	w.Paused = in.Spec.Paused
	w.MaxSurge, w.MaxUnavailable = intstr.FromString("25%"), intstr.FromString("25%")
	if rolling := in.Spec.Strategy.RollingUpdate; rolling != nil {
		w.setBounds(rolling.MaxSurge, rolling.MaxUnavailable)
	}
	if in.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		w.Strategy = Recreate
	}
	if seconds := in.Spec.ProgressDeadlineSeconds; seconds != nil {
		w.ProgressDeadline = time.Duration(*seconds) * time.Second
	}
	for _, c := range in.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing {
			// After a rollout the reason stays NewReplicaSetAvailable, through any later scaling.
			w.Status.Progressing = slices.Contains([]string{"NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated", "ProgressDeadlineExceeded"}, c.Reason)
		}
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == v1.ConditionTrue && c.Reason == "FailedCreate" {
			w.Status.CreateFailure = c.Message
		}
	}
	return w
}

func convertStatefulSet(in *appsv1.StatefulSet) *Workload {
	// A claim template takes the place of the template's volume of the same name.
	var claimTemplates []string
	for i := range in.Spec.VolumeClaimTemplates {
		claimTemplates = append(claimTemplates, in.Spec.VolumeClaimTemplates[i].Name)
	}
	w := newWorkload(StatefulSet, &in.ObjectMeta, in.Spec.Selector, &in.Spec.Template, in.Status.ObservedGeneration)
	w.ClaimTemplates = claimTemplates
	w.Template.Claims = claimsOf(slices.DeleteFunc(slices.Clone(in.Spec.Template.Spec.Volumes), func(v v1.Volume) bool {
		return slices.Contains(claimTemplates, v.Name)
	}))
	w.setReplicas(in.Spec.Replicas)
	w.Parallel = in.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
	w.Status.UpdateRevision = in.Status.UpdateRevision
	w.Status.Progressing = in.Status.CurrentRevision != in.Status.UpdateRevision
	if in.Spec.Ordinals != nil {
		w.FirstOrdinal = in.Spec.Ordinals.Start
	}
	if rolling := in.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		w.setBounds(nil, rolling.MaxUnavailable)
		w.Partition = ptr.Deref(rolling.Partition, 0)
	}
	if in.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		w.Strategy = OnDelete
	}
	return w
}

func convertDaemonSet(in *appsv1.DaemonSet) *Workload {
	w := newWorkload(DaemonSet, &in.ObjectMeta, in.Spec.Selector, &in.Spec.Template, in.Status.ObservedGeneration)
	if rolling := in.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		w.setBounds(rolling.MaxSurge, rolling.MaxUnavailable)
	}
	if in.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		w.Strategy = OnDelete
	}
	return w
}
