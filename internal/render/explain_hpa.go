package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

func explainHPA(d *hpa.Diagnosis) *section {
	s := &section{Title: "HPA " + d.Name, State: cell{Text: string(d.State), Tone: hpaTones[d.State]}}
	var now, proposal string
	if d.Replicas != nil {
		now = fmt.Sprintf("It is at %d", *d.Replicas)
	}
	if d.Proposal != nil {
		proposal = fmt.Sprintf("The metrics ask for %d", *d.Proposal)
	}
	s.say(fmt.Sprintf("It scales %s between %d and %s", Name(d.Target), d.MinReplicas, english.Count(d.MaxReplicas, "replica")), now, proposal)
	explainMetrics(s, d.Metrics)

	for _, p := range d.Problems {
		s.heading("Problem: " + string(p.Reason))
		s.advise(p.Advice)
	}
	for _, p := range d.Warnings {
		s.heading("Warning: " + string(p.Reason))
		s.advise(p.Advice)
	}
	if d.Hold != nil {
		s.heading("What holds the count: " + string(d.Hold.Reason))
		s.advise(d.Hold.Advice)
	}
	if d.AtMax != nil {
		s.heading("At its maximum: " + string(d.AtMax.State))
		s.advise(d.AtMax.Advice)
	}
	if g := d.Growth; g != nil && g.Unplaceable > 0 {
		s.heading("Cannot reach its maximum: " + g.Reason)
		s.advise(report.GrowthAdvice(d))
	} else if g != nil && g.Extra > 0 {
		s.heading("Scaling up")
		s.say("There is room for the " + english.Count(g.Extra, "replica") + " between now and its maximum")
	}
	if d.ScaleDown != nil {
		explainScaleDown(s, d.ScaleDown)
	}
	if len(d.Notes) > 0 {
		s.heading("Notes")
	}
	for _, note := range d.Notes {
		s.say(note)
	}
	return s
}

var availabilityTones = map[hpa.Availability]tone{hpa.Available: good, hpa.Unavailable: bad, hpa.Undetermined: warning}

func explainMetrics(s *section, metrics []hpa.Metric) {
	t := s.table("Metric", "Type", "Status", "Now", "Target", "Asks for", "Shrinks at")
	for _, m := range metrics {
		status := cmp.Or(string(m.Reason), string(m.Availability))
		row := t.add(m.Label(), string(m.Type), status, optional(m.Current), m.Target.String(), optional(m.Proposal), optional(m.ShrinksAt))
		row[2].Tone = availabilityTones[m.Availability]
	}
	for _, m := range metrics {
		if p := m.Pods; p != nil && p.Missing+p.Unready > 0 {
			s.say(fmt.Sprintf("For %s: %s measured, %d with no sample, %d not yet ready", m.Label(), english.Count(p.Measured, "pod"), p.Missing, p.Unready))
		}
	}
}

func explainScaleDown(s *section, down *hpa.ScaleDown) {
	if down.Unsafe != nil {
		s.heading("Unsafe scale-down: " + string(down.Unsafe.Reason))
		s.advise(down.Unsafe.Advice)
	} else {
		hook := "no preStop hook"
		if down.PreStopHook {
			hook = "a preStop hook"
		}
		s.heading("Scaling down")
		s.say(fmt.Sprintf("Pods have %s and %s to stop", hook, english.Count(down.GracePeriodSeconds, "second")))
	}
	victims := down.Victims()
	if len(victims) == 0 {
		return
	}
	t := s.table("Goes next", "Node", "CPU used", "Requested", "Why")
	for _, victim := range victims {
		t.add(victim.Pod, victim.Node, optional(victim.CPU), optional(victim.CPURequest), victim.Why)
	}
	if slices.ContainsFunc(victims, func(v hpa.Victim) bool { return v.Tied }) {
		s.say("Among pods that tie, the controller may take any")
	}
}
