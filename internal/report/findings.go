package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// The kinds that findings name beside workloads.
var (
	HPAKind  = cluster.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	NodeKind = cluster.GroupKind{Kind: "Node"}
)

// Finding is one thing that a person should know about a workload or an HPA.
type Finding struct {
	Severity  Severity
	State     State
	Reason    string // as the metric's reason label spells it, where there is one
	Object    cluster.Ref
	Container string

	urgency int // among findings of one state, higher is worse
	advice  func() hpa.Advice
}

// Advice gives the cause and the fix, without full stops. For a rollout it costs replays, so ask only for what is shown.
func (f *Finding) Advice() hpa.Advice { return f.advice() }

// Findings lists what is wrong, worst first.
func (r *Report) Findings() []*Finding {
	var findings []*Finding
	for _, v := range r.Rollouts {
		findings = append(findings, rolloutFindings(v)...)
	}
	for _, d := range r.HPAs {
		findings = append(findings, hpaFindings(d)...)
	}
	findings = append(findings, missingFindings(r.Missing)...)
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		if a.Severity != b.Severity || a.State != b.State {
			return cmp.Or(cmp.Compare(a.Severity.rank(), b.Severity.rank()), cmp.Compare(a.State.rank(), b.State.rank()))
		}
		return cmp.Compare(b.urgency, a.urgency)
	})
	return findings
}

func rolloutFindings(v *rollout.Verdict) []*Finding {
	var findings []*Finding
	add := func(state State, reason fit.Reason, advice func() hpa.Advice) *Finding {
		f := &Finding{Severity: state.Severity(), State: state, Reason: string(reason), Object: v.Ref, urgency: urgencyOf(v.Now), advice: advice}
		findings = append(findings, f)
		return f
	}
	own := func() hpa.Advice { return rolloutAdvice(v, Prompt(v), Happening(v.Now)) }
	switch {
	case v.State != rollout.OK && v.State != rollout.Unknown:
		if f := add(State(v.State), v.Reason, own); v.Now.BelowMinimum && f.Severity == Info {
			f.Severity = Warning
		}
	case v.Now.BelowMinimum:
		add(BelowMinimum, v.Reason, own)
	}
	if v.Next != nil {
		add(NextRollout, v.Next.Reason, func() hpa.Advice {
			return rolloutAdvice(v.Next, "This rollout finishes, but the one after it will be "+string(v.Next.State), "")
		})
	}
	return findings
}

// Prompt says what an applied object other than its own manifest does to a workload, or "" if nothing.
func Prompt(v *rollout.Verdict) string {
	switch {
	case v.RaisedBy != "":
		return "HPA " + v.RaisedBy + " scales it up to its minReplicas at once"
	case v.Was != "":
		return fmt.Sprintf("An applied quota, LimitRange or class turns its verdict from %s to %s", v.Was, v.State)
	default:
		return ""
	}
}

// consequences keep the cause of a rollout that finishes from reading like that of one that hangs.
var consequences = map[rollout.State]string{
	rollout.Degraded: "It finishes, with less surge or by removing old pods first",
	rollout.Preempts: "It finishes by evicting pods of lower priority",
}

func rolloutAdvice(v *rollout.Verdict, before, after string) hpa.Advice {
	e := v.Brief()
	advice := hpa.Advice{Cause: english.Sentences(before, e.Cause, consequences[v.State], after)}
	switch {
	case v.State == rollout.NeedsNode:
		advice.Fix = english.Sentences("None is needed", Autoscaling(e))
	case e.AsIntended:
		advice.Fix = "None is needed. It can evict only pods of negative priority, such as placeholders"
	case len(e.Fixes) > 0:
		advice.Fix = Summarise(e.Fixes[0])
	}
	return advice
}

// Autoscaling says which nodes a rollout would make the autoscaler add, or "" if none.
func Autoscaling(e *rollout.Explanation) string {
	var additions []string
	for _, nodes := range e.NewNodes {
		additions = append(additions, english.Count(nodes.Count, "node")+" to pool "+nodes.Pool)
	}
	if len(additions) == 0 {
		return ""
	}
	return "The autoscaler would add " + english.List(additions)
}

func urgencyOf(now rollout.Present) int {
	switch {
	case now.BelowMinimum:
		return 2
	case now.UnderWay:
		return 1
	default:
		return 0
	}
}

// Happening says in one sentence what is going on with a workload now, or "" if nothing is.
func Happening(now rollout.Present) string {
	var facts []string
	if now.UnderWay {
		facts = append(facts, "a rollout is under way")
	}
	if now.Unschedulable > 0 {
		facts = append(facts, english.Count(now.Unschedulable, "pod")+" cannot be placed")
	}
	if now.Refused > 0 {
		facts = append(facts, "admission refuses "+english.Count(now.Refused, "pod"))
	}
	if len(facts) == 0 {
		return ""
	}
	text := "Right now " + english.List(facts)
	if now.BelowMinimum {
		text += fmt.Sprintf(", which leaves %d of %d available, below its minimum", now.Available, now.Desired)
	}
	return text
}

// Summarise is a fix's sentence, with a warning if it takes the workload down.
func Summarise(fix rollout.Fix) string {
	if fix.Downtime && !strings.Contains(fix.Summary, "downtime") {
		return fix.Summary + " (means downtime)"
	}
	return fix.Summary
}

func hpaFindings(d *hpa.Diagnosis) []*Finding {
	var findings []*Finding
	add := func(state State, reason, container string, advice hpa.Advice) *Finding {
		f := &Finding{
			Severity: state.Severity(), State: state, Reason: reason, Object: cluster.Ref{GroupKind: HPAKind, Key: d.Key},
			Container: container, advice: func() hpa.Advice { return advice },
		}
		findings = append(findings, f)
		return f
	}
	for _, p := range d.Problems {
		add(Broken, string(p.Reason), p.Container, p.Advice)
	}
	for _, p := range d.Warnings {
		add(Fragile, string(p.Reason), p.Container, p.Advice)
	}
	if d.ScaleDown != nil && d.ScaleDown.Unsafe != nil {
		add(UnsafeScaleDown, string(d.ScaleDown.Unsafe.Reason), d.ScaleDown.Unsafe.Container, d.ScaleDown.Unsafe.Advice)
	}
	if d.AtMax != nil && d.AtMax.State == hpa.WantsMore {
		add(AtMax, string(d.AtMax.State), "", d.AtMax.Advice)
	}
	if d.Growth != nil && d.Growth.Unplaceable > 0 {
		f := add(CannotGrow, d.Growth.Reason, "", GrowthAdvice(d))
		// It scales up to its minimum at once, whatever the load.
		if *d.Replicas > 0 && *d.Replicas < d.MinReplicas && replicasThatFit(d) < int64(d.MinReplicas) {
			f.Severity = Error
		}
	}
	if d.Hold != nil && d.Hold.Reason != hpa.HeldByFailedMetric { // that one is a Broken finding already
		stuck := d.AtMax != nil || d.Hold.Reason == hpa.HeldUnexplained
		switch {
		case stuck && d.Hold.Reason != hpa.HeldByStabilization:
			add(Held, string(d.Hold.Reason), "", d.Hold.Advice).Severity = Warning
		case !slices.Contains(everydayHolds, d.Hold.Reason):
			add(Held, string(d.Hold.Reason), "", d.Hold.Advice)
		}
	}
	return findings
}

// everydayHolds are how a working HPA spends most of its time.
var everydayHolds = []hpa.HoldReason{hpa.HeldByStabilization, hpa.HeldByTolerance, hpa.HeldByRounding}

func replicasThatFit(d *hpa.Diagnosis) int64 {
	return int64(d.MaxReplicas) - d.Growth.Unplaceable - d.Growth.Short
}

// GrowthAdvice words the Growth of an HPA that has unplaceable replicas.
func GrowthAdvice(d *hpa.Diagnosis) hpa.Advice {
	g, most := d.Growth, replicasThatFit(d)
	advice := hpa.Advice{
		Cause: fmt.Sprintf("Reaching its maximum of %d takes %s, and there is room for %d", d.MaxReplicas, english.Count(g.Extra, "more replica"), g.Extra-g.Unplaceable),
		Fix:   fmt.Sprintf("Make room for %d more", g.Unplaceable+g.Short),
	}
	if g.Short > 0 {
		advice.Cause = fmt.Sprintf("Its maximum is %d, and there is room for only %d of its present %d replicas", d.MaxReplicas, most, most+g.Short)
	}
	switch {
	case most >= max(int64(d.MinReplicas), 1):
		advice.Fix += fmt.Sprintf(", or lower maxReplicas to %d", most)
	case most > 0:
		advice.Fix += fmt.Sprintf(", or lower both minReplicas and maxReplicas to %d", most)
	}
	return advice
}

// missingFindings gives each workload at most one finding for requests and one for limits.
func missingFindings(missing []Missing) []*Finding {
	var findings []*Finding
	for len(missing) > 0 {
		workload := missing[0].Workload
		end := slices.IndexFunc(missing, func(m Missing) bool { return m.Workload != workload })
		if end < 0 {
			end = len(missing)
		}
		own := missing[:end]
		for setting, state := range map[Setting]State{Request: MissingRequests, Limit: MissingLimits} {
			if slices.ContainsFunc(own, func(m Missing) bool { return m.Setting == setting }) {
				findings = append(findings, &Finding{Severity: Info, State: state, Object: workload, advice: func() hpa.Advice { return missingAdvice(own, setting) }})
			}
		}
		missing = missing[end:]
	}
	return findings
}

func missingAdvice(own []Missing, setting Setting) hpa.Advice {
	var containers, clauses []string
	lacks := map[string][]string{}
	for _, m := range own {
		if m.Setting == setting {
			containers = append(containers, m.Container)
			lacks[m.Container] = append(lacks[m.Container], string(m.Resource))
		}
	}
	for _, container := range slices.Compact(containers) {
		clauses = append(clauses, fmt.Sprintf("%s has no %s %s", container, strings.Join(lacks[container], " or "), setting))
	}
	return hpa.Advice{
		Cause: "Container " + strings.Join(clauses, "; "),
		Fix:   fmt.Sprintf("Set resources.%ss, or give the namespace a LimitRange with defaults", setting),
	}
}
