package cluster

import (
	"reflect"
	"slices"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
)

// Pod is what differs from pod to pod; the rest is in the shared Spec.
type Pod struct {
	Key
	UID    string
	Labels Labels
	Owner  Owner
	Spec   *Spec
	Claims []string // PersistentVolumeClaims in its namespace

	Node          string
	NominatedNode string
	Phase         v1.PodPhase
	ReadyStatus   v1.ConditionStatus // empty without a Ready condition

	Created      Time
	Started      Time
	ReadyChanged Time
	Deleted      Time // deletionTimestamp: when its grace period ends

	Restarts        int32 // the most of any app container
	SidecarRestarts int32
	DeletionCost    int32
	Unschedulable   bool // the scheduler tried and found no node
	Mirror          bool
	Planned         bool // it stands for a pod that applying a manifest would make
}

// Finished reports whether the pod has Succeeded or Failed.
func (p *Pod) Finished() bool { return p.Phase == v1.PodSucceeded || p.Phase == v1.PodFailed }

// Terminating reports whether the pod is being deleted.
func (p *Pod) Terminating() bool { return p.Deleted != 0 }

// Active reports whether its controller counts the pod as a replica.
func (p *Pod) Active() bool { return !p.Finished() && !p.Terminating() }

// Ready reports whether the Ready condition is true.
func (p *Pod) Ready() bool { return p.ReadyStatus == v1.ConditionTrue }

// OverdueAfter is how long past its grace period a terminating pod is still expected to go.
const OverdueAfter = 5 * time.Minute

// Leaving reports whether the pod is being deleted and can be expected to free its room.
func (p *Pod) Leaving(now time.Time) bool {
	return p.Terminating() && now.Before(p.Deleted.Time().Add(OverdueAfter))
}

func convertPod(in *v1.Pod) *Pod {
	owner := ownerOf(&in.ObjectMeta)
	return convertOwnFields(in, &Pod{Key: keyOf(&in.ObjectMeta), Labels: LabelsOf(in.Labels), Owner: owner, Spec: specOf(trimPod(in, owner))})
}

// convertSibling is convertPod for a pod whose sharedPodFields equal its sibling's. It returns nil if
// their shapes may differ even so.
func convertSibling(in *v1.Pod, sibling *Pod) *Pod {
	var nodeAffinity *v1.NodeSelector
	if a := in.Spec.Affinity; a != nil && a.NodeAffinity != nil && sibling.Owner.GroupKind != DaemonSet {
		nodeAffinity = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if (in.Spec.NodeName == "") != (sibling.Node == "") || !reflect.DeepEqual(nodeAffinity, sibling.Spec.NodeAffinity) {
		return nil
	}
	return convertOwnFields(in, sibling)
}

// convertOwnFields reads ownPodFields, and takes the rest from like.
func convertOwnFields(in *v1.Pod, like *Pod) *Pod {
	pod := &Pod{
		Key:           Key{like.Namespace, in.Name},
		UID:           string(in.UID),
		Labels:        like.Labels,
		Owner:         like.Owner,
		Spec:          like.Spec,
		Claims:        claimsOf(in.Spec.Volumes),
		Node:          intern(in.Spec.NodeName),
		NominatedNode: in.Status.NominatedNodeName,
		Phase:         intern(in.Status.Phase),
		Created:       timeOf(&in.CreationTimestamp),
		Started:       timeOf(in.Status.StartTime),
		Deleted:       timeOf(in.DeletionTimestamp),
	}
	_, pod.Mirror = in.Annotations[v1.MirrorPodAnnotationKey]
	if cost, ok := in.Annotations[v1.PodDeletionCost]; ok {
		if parsed, err := strconv.ParseInt(cost, 10, 32); err == nil {
			pod.DeletionCost = int32(parsed)
		}
	}
	for i := range in.Spec.Volumes {
		if volume := &in.Spec.Volumes[i]; volume.Ephemeral != nil {
			pod.Claims = append(pod.Claims, in.Name+"-"+volume.Name)
		}
	}
	for i := range in.Status.Conditions {
		c := &in.Status.Conditions[i]
		if c.Type == v1.PodReady {
			pod.ReadyStatus, pod.ReadyChanged = intern(c.Status), timeOf(&c.LastTransitionTime)
		}
		if c.Type == v1.PodScheduled && c.Status == v1.ConditionFalse && c.Reason == v1.PodReasonUnschedulable {
			pod.Unschedulable = pod.Node == ""
		}
	}
	for i := range in.Status.ContainerStatuses {
		pod.Restarts = max(pod.Restarts, in.Status.ContainerStatuses[i].RestartCount)
	}
	for i := range in.Status.InitContainerStatuses {
		status := &in.Status.InitContainerStatuses[i]
		if c := pod.Spec.Container(status.Name); c != nil && c.Role == Sidecar {
			pod.SidecarRestarts = max(pod.SidecarRestarts, status.RestartCount)
		}
	}
	return pod
}

func claimsOf(volumes []v1.Volume) []string {
	var claims []string
	for i := range volumes {
		if claim := volumes[i].PersistentVolumeClaim; claim != nil && !slices.Contains(claims, claim.ClaimName) {
			claims = append(claims, claim.ClaimName)
		}
	}
	return claims
}
