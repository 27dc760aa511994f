// Package fit applies the admission and scheduler rules: what a workload's next pod looks like, and where it can go.
package fit

import v1 "k8s.io/api/core/v1"

// Reason names the rule that stops a pod, or the thing that keeps us from telling.
type Reason string

// What the scheduler refuses a node for.
const (
	NoMatchingNode               Reason = "no_matching_node"
	Cordon                       Reason = "cordon"
	Taint                        Reason = "taint"
	HostPort                     Reason = "host_port"
	TooManyPods                  Reason = "too_many_pods"
	InsufficientCPU              Reason = "insufficient_cpu"
	InsufficientMemory           Reason = "insufficient_memory"
	InsufficientEphemeralStorage Reason = "insufficient_ephemeral_storage"
	InsufficientExtendedResource Reason = "insufficient_extended_resource"
	Volume                       Reason = "volume"
	TopologySpread               Reason = "topology_spread"
	PodAffinity                  Reason = "pod_affinity"
	PodAntiAffinity              Reason = "pod_anti_affinity"
)

// What admission refuses a pod for.
const (
	Admission     Reason = "admission" // validation, or a rule that we know of only by its refusals
	Quota         Reason = "quota"
	LimitRange    Reason = "limit_range"
	PriorityClass Reason = "priority_class"
	RuntimeClass  Reason = "runtime_class"
)

// What is not modelled or not read.
const (
	ResourceClaims   Reason = "resource_claims"
	OtherScheduler   Reason = "other_scheduler"
	SchedulingGates  Reason = "scheduling_gates"
	CSIAttachLimit   Reason = "csi_attach_limit"
	UnboundVolume    Reason = "unbound_volume"
	PresetNodeName   Reason = "preset_node_name"
	SpreadPreemption Reason = "spread_preemption"
	SourceUnread     Reason = "source_unread"
)

// Cause is a reason with the sentence that explains it.
type Cause struct {
	Reason Reason
	Detail string
}

// Shortage returns the reason for a lack of one resource.
func Shortage(name v1.ResourceName) Reason {
	switch name {
	case v1.ResourcePods:
		return TooManyPods
	case v1.ResourceCPU:
		return InsufficientCPU
	case v1.ResourceMemory:
		return InsufficientMemory
	case v1.ResourceEphemeralStorage:
		return InsufficientEphemeralStorage
	default:
		return InsufficientExtendedResource
	}
}
