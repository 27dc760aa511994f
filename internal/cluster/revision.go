package cluster

import (
	"cmp"
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Revision is one version of a workload's template: a ReplicaSet or a ControllerRevision.
type Revision struct {
	Key
	Owner        Owner
	IsReplicaSet bool
	Created      Time
	Hash         string   // the value of the revision label on its pods
	Containers   []string // what its template names; nil if that is not known

	// ReplicaSets only. One with no replicas keeps no template facts: most are history.
	Replicas int32
	Template TemplateID

	Number int64 // ControllerRevisions only; the highest is the present one
}

func containerNames(spec *v1.PodSpec) []string {
	var names []string
	for _, containers := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			names = append(names, intern(containers[i].Name))
		}
	}
	return names
}

func isIdle(in *appsv1.ReplicaSet) bool {
	return ptr.Deref(in.Spec.Replicas, 1) <= 0 && in.Status.Replicas <= 0
}

func convertReplicaSet(in *appsv1.ReplicaSet) *Revision {
	r := &Revision{
		Key:          keyOf(&in.ObjectMeta),
		Owner:        ownerOf(&in.ObjectMeta),
		IsReplicaSet: true,
		Created:      timeOf(&in.CreationTimestamp),
		Hash:         cmp.Or(in.Labels[appsv1.DefaultDeploymentUniqueLabelKey], in.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]),
		Replicas:     max(ptr.Deref(in.Spec.Replicas, 1), 0),
	}
	if !isIdle(in) {
		r.Containers, r.Template = containerNames(&in.Spec.Template.Spec), templateID(Deployment, &in.Spec.Template)
	}
	return r
}

// Implied reports whether an object can be left out of a Snapshot with no change to any answer. That holds
// for most ReplicaSets: an idle one only links its last pods to their Deployment, as its name does too.
func Implied(object Object) bool {
	r, ok := object.(*Revision)
	return ok && r.IsReplicaSet && r.Replicas == 0 && r.Containers == nil &&
		r.Owner.GroupKind == Deployment && r.Hash != "" && !strings.Contains(r.Hash, "-") && r.Name == r.Owner.Name+"-"+r.Hash
}

func convertControllerRevision(in *appsv1.ControllerRevision) *Revision {
	r := &Revision{Key: keyOf(&in.ObjectMeta), Owner: ownerOf(&in.ObjectMeta), Created: timeOf(&in.CreationTimestamp), Number: in.Revision}
	// A DaemonSet labels its pods with the hash, a StatefulSet with the revision's whole name.
	r.Hash = cmp.Or(in.Labels[appsv1.ControllerRevisionHashLabelKey], in.Name)
	var patch struct {
		Spec struct {
			Template v1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	// Other controllers store what they like here, and then the template stays unknown.
	if json.Unmarshal(in.Data.Raw, &patch) == nil {
		r.Containers = containerNames(&patch.Spec.Template.Spec)
	}
	return r
}

// Job is kept only as the link from a pod to its CronJob.
type Job struct {
	Key
	Owner   Owner
	Ignored bool
}

func convertJob(in *batchv1.Job) *Job {
	return &Job{keyOf(&in.ObjectMeta), ownerOf(&in.ObjectMeta), isIgnored(&in.ObjectMeta)}
}
