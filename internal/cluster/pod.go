package cluster

import (
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Pod is what differs from replica to replica. There are 150,000 of them, so each byte and pointer here counts.
type Pod struct {
	*Traits
	Name string
	Node string
	UID  UID

	Created      Time
	Started      Time
	ReadyChanged Time
	Deleted      Time // deletionTimestamp: when its grace period ends

	Restarts        int32 // the most of any app container
	SidecarRestarts int32
	DeletionCost    int32
	Unschedulable   bool // the scheduler tried and found no node
	Mirror          bool
}

// Traits is the part of a pod that replicas mostly have in common. Those of a live cluster share one copy.
type Traits struct {
	Namespace string
	Labels    Labels
	Owner     Owner
	Spec      *Spec
	Claims    []string // PersistentVolumeClaims in its namespace

	NominatedNode string
	Phase         v1.PodPhase
	ReadyStatus   v1.ConditionStatus // empty without a Ready condition
	Planned       bool               // it stands for a pod that applying a manifest would make
}

// UID sorts as the API's text does. One that is no UUID keeps only its start.
type UID [16]byte

func uidOf(text types.UID) (uid UID) {
	if parsed, err := uuid.Parse(string(text)); err == nil {
		return UID(parsed)
	}
	copy(uid[:], text)
	return uid
}

// ObjectKey names the pod.
func (p *Pod) ObjectKey() Key { return Key{p.Namespace, p.Name} }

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

func convertPod(in *v1.Pod) *Pod { return specOf(trimPod(in)).Traits(in).Pod(in) }

// Shareable reports whether every pod with the same SpecFields has this Spec, and with the same TraitFields
// too, the same Traits. Those fields leave out the pod's name, which its ephemeral claims are called after,
// and the node that a selector names, as a DaemonSet's pods each name their own.
func (s *Spec) Shareable() bool {
	namesNodes := s.NodeAffinity != nil && slices.ContainsFunc(s.NodeAffinity.NodeSelectorTerms, func(term v1.NodeSelectorTerm) bool {
		return len(term.MatchFields) > 0
	})
	return !namesNodes && !s.HasEphemeralClaims
}

// Traits returns those of a pod that has this Spec and the TraitFields of in.
func (s *Spec) Traits(in *v1.Pod) *Traits {
	t := &Traits{
		Namespace:     intern(in.Namespace),
		Labels:        LabelsOf(in.Labels),
		Owner:         ownerOf(&in.ObjectMeta),
		Spec:          s,
		Claims:        claimsOf(in.Spec.Volumes),
		NominatedNode: in.Status.NominatedNodeName,
		Phase:         intern(in.Status.Phase),
	}
	for i := range in.Spec.Volumes {
		if volume := &in.Spec.Volumes[i]; volume.Ephemeral != nil {
			t.Claims = append(t.Claims, in.Name+"-"+volume.Name)
		}
	}
	for i := range in.Status.Conditions {
		if c := &in.Status.Conditions[i]; c.Type == v1.PodReady {
			t.ReadyStatus = intern(c.Status)
		}
	}
	return t
}

// Pod returns the pod that has these Traits and the OwnPodFields of in. It keeps nothing of in but strings.
func (t *Traits) Pod(in *v1.Pod) *Pod {
	pod := &Pod{
		Traits:  t,
		Name:    in.Name,
		Node:    intern(in.Spec.NodeName),
		UID:     uidOf(in.UID),
		Created: timeOf(&in.CreationTimestamp),
		Started: timeOf(in.Status.StartTime),
		Deleted: timeOf(in.DeletionTimestamp),
	}
	_, pod.Mirror = in.Annotations[v1.MirrorPodAnnotationKey]
	if cost, ok := in.Annotations[v1.PodDeletionCost]; ok {
		if parsed, err := strconv.ParseInt(cost, 10, 32); err == nil {
			pod.DeletionCost = int32(parsed)
		}
	}
	for i := range in.Status.Conditions {
		c := &in.Status.Conditions[i]
		if c.Type == v1.PodReady {
			pod.ReadyChanged = timeOf(&c.LastTransitionTime)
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
