package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Severity is how much a finding matters. An Error always fails a check.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Severities lists them worst first.
var Severities = []Severity{Error, Warning, Info}

func (s Severity) rank() int { return slices.Index(Severities, s) }

// State is what a finding is about.
type State string

// The states of findings.
const (
	Blocked   = State(rollout.Blocked)
	AtRisk    = State(rollout.AtRisk)
	Preempts  = State(rollout.Preempts)
	NeedsNode = State(rollout.NeedsNode)
	Degraded  = State(rollout.Degraded)

	BelowMinimum State = "below_minimum" // pods do not fit now, though the verdict is no finding
	NextRollout  State = "next_rollout"  // an applied manifest rolls out, but the change after it will not

	Broken          State = "broken"
	Fragile         State = "fragile" // an HPA has Warnings
	AtMax           State = "at_max"
	CannotGrow      State = "cannot_grow"
	UnsafeScaleDown State = "unsafe_scale_down"
	Held            State = "held"

	MissingRequests State = "missing_requests"
	MissingLimits   State = "missing_limits"
)

// States lists them worst first.
var States = []State{
	Blocked, Broken, AtRisk,
	BelowMinimum, NextRollout, AtMax, UnsafeScaleDown, Fragile, CannotGrow, Preempts,
	Held, NeedsNode, Degraded, MissingRequests, MissingLimits,
}

func (s State) rank() int { return slices.Index(States, s) }

// Severity is the least that a finding of this state has.
func (s State) Severity() Severity {
	switch {
	case s.rank() <= AtRisk.rank():
		return Error
	case s.rank() <= Preempts.rank():
		return Warning
	default:
		return Info
	}
}

// FailOn is the states and severities that fail a check, beyond errors. It is a flag's value.
type FailOn []string

// FailOnChoices lists what FailOn takes.
func FailOnChoices() []string {
	var choices []string
	for _, severity := range Severities {
		choices = append(choices, string(severity))
	}
	for _, state := range States {
		choices = append(choices, string(state))
	}
	return choices
}

// Set adds choices, separated by commas.
func (f *FailOn) Set(list string) error {
	for choice := range strings.SplitSeq(strings.ReplaceAll(list, "-", "_"), ",") {
		if !slices.Contains(FailOnChoices(), choice) {
			return fmt.Errorf("--fail-on takes %s, not %q", strings.Join(FailOnChoices(), ", "), choice)
		}
		*f = append(*f, choice)
	}
	return nil
}

func (f *FailOn) String() string { return strings.Join(*f, ",") }

func (f *FailOn) covers(state State, severity Severity) bool {
	return severity == Error || slices.ContainsFunc(*f, func(choice string) bool {
		return State(choice) == state || severity.rank() <= Severity(choice).rank()
	})
}

// Fails reports whether a finding fails the check.
func (f *FailOn) Fails(finding *Finding) bool { return f.covers(finding.State, finding.Severity) }
