// Package rollout plays the controllers' update loops on the rules in fit, to tell whether a rollout ends.
package rollout

import (
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// State is how a rollout will end.
type State string

// The states, from best to worst, and Unknown.
const (
	OK        State = "ok"
	Degraded  State = "degraded"
	Preempts  State = "preempts"
	NeedsNode State = "needs_node"
	AtRisk    State = "at_risk"
	Blocked   State = "blocked"
	Unknown   State = "unknown"
)

var states = []State{OK, Degraded, Preempts, NeedsNode, AtRisk, Blocked, Unknown}

// Hangs reports whether the rollout hangs, or may.
func (s State) Hangs() bool { return s == AtRisk || s == Blocked }

// Finishes reports whether the rollout surely finishes without a person.
func (s State) Finishes() bool { return !s.Hangs() && s != Unknown }

// The reasons that come from a controller or a node pool rather than from a scheduling rule.
const (
	UnreadyPod     fit.Reason = "unready_pod"      // an ordered StatefulSet waits for a pod that is not ready
	TerminatingPod fit.Reason = "terminating_pod"  // the controller waits for a pod that does not go
	NewPodsUnready fit.Reason = "new_pods_unready" // the new pods have room but do not become ready
	PoolUnknown    fit.Reason = "pool_unknown"     // a new node would do, and whether one can come is not known
	TooLarge       fit.Reason = "too_large"        // more replicas than can be replayed one by one
)

// Verdict is the prediction for a workload's rollout under way, or else its next one.
type Verdict struct {
	cluster.Ref
	State  State
	Reason fit.Reason // empty for OK
	Pool   string     // the pool whose lack of room stops it, if that is the cause

	Surge    int64
	Fit      int64 // meaningless unless FitKnown; exact below FitCap
	FitCap   int64
	FitKnown bool

	Now Present

	// In a Preview only.
	Unchanged bool     // it starts no rollout and changes no count
	RaisedBy  string   // the HPA that scales it up to its minimum
	Was       State    // set when applied policies make the next rollout worse than this
	Next      *Verdict // set when this rollout finishes and the one after it would not

	rival   cluster.Ref // whose waiting pods put it at risk
	explain explainer
}

// Present is what is happening to a workload now, apart from any prediction.
type Present struct {
	UnderWay bool // a rollout has started, has not ended and is not paused
	Paused   bool

	Desired, Available int64
	Unschedulable      int64 // pods for which the scheduler found no node
	Refused            int64 // pods that admission does not let exist
	BelowMinimum       bool  // such pods leave it below its minimum availability
}

// Explain works out the arithmetic and the fixes on first use, as they cost more than the verdict
// and few are ever read. It is safe for concurrent use.
func (v *Verdict) Explain() *Explanation { return v.explain(everyFix) }

// Brief is Explain for a list of findings: it stops at the first fix, and looks for none where an autoscaler will help.
func (v *Verdict) Brief() *Explanation { return v.explain(firstFix) }

// Explanation is the reasoning behind a Verdict. For an OK one it holds only the next pod and notes.
type Explanation struct {
	// Cause is one sentence, without a full stop, that names what stops the pod, with its figures.
	Cause string

	NextPod      cluster.Resources // its requests, without the pod slot; nil when admission refuses it
	Parts        []fit.Part
	TemplateOnly bool // no live pod showed whether sidecars are injected

	Adds int64 // the pods to come, if the workload only grows and replaces none

	// Where the rollout first has to wait, or where it hangs.
	Updated   int64 // new pods running by then
	Refusals  []fit.Refusal
	Shortfall *fit.Shortfall

	AsIntended bool       // for Preempts: it evicts only placeholders, which are there for that
	NewNodes   []NewNodes // for NeedsNode: what the autoscaler would add
	Fixes      []Fix      // each one made the replayed rollout finish
	Notes      []string   // whole sentences
}

// NewNodes is a number of nodes to add to a pool.
type NewNodes struct {
	Pool  string
	Count int
	Like  *cluster.Node // their labels, taints and allocatable
}

// FixKind tells the fixes apart.
type FixKind string

// The kinds of fix.
const (
	LowerRequest   FixKind = "lower_request"
	ChangeStrategy FixKind = "change_strategy"
	RaiseQuota     FixKind = "raise_quota"
	AddNodes       FixKind = "add_nodes"
	Uncordon       FixKind = "uncordon"
)

// Fix is a change after which the rollout finishes.
type Fix struct {
	Kind     FixKind
	Summary  string // an imperative sentence, without a full stop
	Downtime bool   // for a while no pod serves

	Patches []Patch    // for every kind but AddNodes
	Nodes   []NewNodes // for AddNodes
}

// QuotaKind is the Target of a RaiseQuota's patches.
var QuotaKind = cluster.GroupKind{Kind: "ResourceQuota"}

// Patch is a strategic merge patch, as `kubectl patch` takes it.
type Patch struct {
	Target cluster.Ref
	JSON   string
}
