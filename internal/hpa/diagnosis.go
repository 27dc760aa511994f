package hpa

import (
	"encoding/json"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Diagnosis is everything known about one HPA. A nil pointer is an unknown figure, or one that does not apply.
type Diagnosis struct {
	cluster.Key
	Target      cluster.Ref `json:"target"`
	State       State       `json:"state"`
	MinReplicas int32       `json:"minReplicas"`
	MaxReplicas int32       `json:"maxReplicas"`
	Replicas    *int32      `json:"replicas,omitempty"` // the target's spec.replicas

	Metrics []Metric `json:"metrics"` // one for each entry of spec.metrics
	// Proposal is the largest of the metrics' proposals, before stabilization, policies and bounds.
	Proposal *int32 `json:"proposal,omitempty"`

	// Problems break the HPA now; Warnings do not. Across both, each pair of reason and container occurs once.
	Problems []Problem `json:"problems,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`

	Hold      *Hold      `json:"hold,omitempty"`
	AtMax     *AtMax     `json:"atMax,omitempty"`
	Growth    *Growth    `json:"growth,omitempty"`
	ScaleDown *ScaleDown `json:"scaleDown,omitempty"`

	// Notes say what could not be read, and other things that are no fault.
	Notes []string `json:"notes,omitempty"`
}

// State sums up a Diagnosis.
type State string

// The states of an HPA.
const (
	Healthy State = "healthy" // every metric can be computed
	Broken  State = "broken"  // it has Problems
	Idle    State = "idle"    // its target is at zero replicas
	Unknown State = "unknown" // no problem was found, but some metric could not be judged
)

// Advice explains a finding.
type Advice struct {
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
}

// Availability says whether the controller can compute a metric.
type Availability string

// The availabilities. Undetermined is neither 1 nor 0: the evidence is unread, or the target is idle.
const (
	Available    Availability = "available"
	Unavailable  Availability = "unavailable"
	Undetermined Availability = "unknown"
)

// Basis is the evidence that a metric was judged on.
type Basis string

// The kinds of evidence.
const (
	FromSamples Basis = "samples" // the controller's arithmetic, redone on the metrics API's samples
	FromStatus  Basis = "status"  // what the controller wrote in the HPA's status
	FromSpec    Basis = "spec"    // requests, container names and selectors alone
)

// Metric is the verdict on one entry of spec.metrics.
type Metric struct {
	Index      int                            `json:"index"`
	Type       autoscalingv2.MetricSourceType `json:"type"`
	Name       string                         `json:"name"`                // the resource, or the custom or external metric
	Container  string                         `json:"container,omitempty"` // ContainerResource only
	TargetType autoscalingv2.MetricTargetType `json:"targetType"`          // as the controller reads it

	Availability Availability `json:"availability"`
	Reason       Reason       `json:"reason,omitempty"` // why it is Unavailable; Problems has the details
	Basis        Basis        `json:"basis,omitempty"`

	Target  Value  `json:"target"`
	Current *Value `json:"current,omitempty"`
	// Proposal is the replica count that this metric alone asks for.
	Proposal *int32 `json:"proposal,omitempty"`
	// ShrinksAt is the highest value at which this metric proposes fewer replicas than there are.
	ShrinksAt *Value `json:"shrinksAt,omitempty"`
	// Pods is how the controller sorts the selected pods; only with FromSamples.
	Pods *PodCounts `json:"pods,omitempty"`
}

// Label names the metric for people, as in "cpu" or "memory of container app".
func (m *Metric) Label() string {
	if m.Container != "" {
		return m.Name + " of container " + m.Container
	}
	return m.Name
}

// PodCounts is how many of the selected pods fall in each of the controller's groups.
type PodCounts struct {
	Measured int `json:"measured"`
	Missing  int `json:"missing"` // no sample
	Unready  int `json:"unready"` // Pending, or still starting for cpu
	Ignored  int `json:"ignored"` // terminating or Failed
}

// Reason is the cause of a Problem, as the reason label spells it.
type Reason string

// The reasons of Problems.
const (
	MissingRequest        Reason = "missing_request"
	ZeroRequest           Reason = "zero_request"
	ContainerNotFound     Reason = "container_not_found"
	MetricsAPIUnavailable Reason = "metrics_api_unavailable"
	NoSamples             Reason = "no_samples"
	NoPods                Reason = "no_pods"
	InvalidMetric         Reason = "invalid_metric"
	MetricFailed          Reason = "metric_failed" // the controller could not compute it, and no cause is visible
	AmbiguousSelector     Reason = "ambiguous_selector"
	InvalidSelector       Reason = "invalid_selector"
	TargetMissing         Reason = "target_missing"
	ScaleFailed           Reason = "scale_failed" // the controller cannot read or write the target's scale
)

// The reasons of Warnings.
const (
	NextRolloutMissingRequest    Reason = "next_rollout_missing_request"
	NextRolloutZeroRequest       Reason = "next_rollout_zero_request"
	NextRolloutContainerNotFound Reason = "next_rollout_container_not_found"
	ForeignPods                  Reason = "foreign_pods"
)

// Problem is one cause of an HPA not working.
type Problem struct {
	Reason    Reason `json:"reason"`
	Container string `json:"container,omitempty"`
	Metrics   []int  `json:"metrics,omitempty"` // the entries of spec.metrics that it concerns; none means all
	Advice
}

// HoldReason is why replicas stay, as the reason label spells it.
type HoldReason string

// The reasons of a Hold, in the order in which they are tried.
const (
	HeldByFailedMetric   HoldReason = "failed_metric"
	HeldByPolicy         HoldReason = "policy"
	HeldByStabilization  HoldReason = "stabilization"
	HeldByOtherMetric    HoldReason = "other_metric"
	HeldByMissingSamples HoldReason = "missing_samples"
	HeldByTolerance      HoldReason = "tolerance"
	HeldByRounding       HoldReason = "rounding"
	HeldUnexplained      HoldReason = "unexplained"
)

// Hold says why the count stays although it is above the minimum and some metric is under its target.
type Hold struct {
	Reason    HoldReason `json:"reason"`
	Metric    *int       `json:"metric,omitempty"`    // the entry of spec.metrics that holds it, if one does
	ShrinksAt *Value     `json:"shrinksAt,omitempty"` // that metric's ShrinksAt
	Advice
}

// MaxState is how an HPA sits at its maximum, as the state label spells it.
type MaxState string

// The ways to be at the maximum.
const (
	WantsMore MaxState = "wants_more"
	Content   MaxState = "content"
	Pinned    MaxState = "pinned" // the minimum is the maximum
)

// AtMax describes an HPA at its maximum. It is left out where its wish is unknown.
type AtMax struct {
	State MaxState `json:"state"`
	Advice
}

// Growth says whether the replicas between now and the maximum have room.
type Growth struct {
	Extra       int64  `json:"extra"` // replicas between now and the maximum
	Unplaceable int64  `json:"unplaceable"`
	Reason      string `json:"reason,omitempty"` // the Planner's; empty when all have room
	Short       int64  `json:"short,omitempty"`  // present replicas that have no room either
}

// ScaleDown describes what removing a replica does.
type ScaleDown struct {
	GracePeriodSeconds int64   `json:"gracePeriodSeconds"`
	PreStopHook        bool    `json:"preStopHook"`
	Unsafe             *Unsafe `json:"unsafe,omitempty"`
	Victims            Victims `json:"victims,omitzero"`
}

// Victims lists the first few pods to go, in order. There are none where the target's controller is not
// modelled. No metric shows them, so they are ranked only when asked for. It is safe for concurrent use.
type Victims func() []Victim

// IsZero reports whether there are none.
func (v Victims) IsZero() bool { return len(v()) == 0 }

// MarshalJSON writes the list.
func (v Victims) MarshalJSON() ([]byte, error) { return json.Marshal(v()) }

// UnsafeReason is why pods surely cannot stop cleanly, as the reason label spells it.
type UnsafeReason string

// The reasons of an Unsafe scale-down.
const (
	NoGracePeriod       UnsafeReason = "no_grace_period"
	PreStopExceedsGrace UnsafeReason = "prestop_exceeds_grace"
)

// Unsafe is a scale-down that kills pods before they can finish their work.
type Unsafe struct {
	Reason    UnsafeReason `json:"reason"`
	Container string       `json:"container,omitempty"`
	Advice
}

// Victim is a pod that a scale-down would remove.
type Victim struct {
	Pod  string `json:"pod"`
	Node string `json:"node,omitempty"`
	Why  string `json:"why"` // what puts it ahead of the next pod
	// Tied is set when nothing does, so that the controller may take either.
	Tied       bool   `json:"tied,omitempty"`
	CPU        *Value `json:"cpu,omitempty"` // its present use
	CPURequest *Value `json:"cpuRequest,omitempty"`
}
