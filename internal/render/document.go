package render

import (
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// An explanation is worded once, as sections, which the terminal and the page each lay out.

// tone colours a word: a report.Severity, good, or plain.
type tone string

const (
	plain   tone = ""
	good    tone = "good"
	bad          = tone(report.Error)
	warning      = tone(report.Warning)
	info         = tone(report.Info)
)

func rolloutTone(state rollout.State) tone {
	switch state {
	case rollout.OK:
		return good
	case rollout.Unknown:
		return warning
	default:
		return tone(report.State(state).Severity())
	}
}

var hpaTones = map[hpa.State]tone{hpa.Healthy: good, hpa.Broken: bad, hpa.Idle: info, hpa.Unknown: warning}

type section struct {
	Title  string
	State  cell
	Reason string
	Blocks []block
}

// block has one of its fields set.
type block struct {
	Heading string
	Text    string
	Fix     string
	Code    string
	Table   *table
	Gauges  []gauge // for the page alone; a table beside them has the same figures
}

type table struct {
	Head []string
	Rows [][]cell
}

type cell struct {
	Text string
	Tone tone
	Link *cluster.Ref
}

func (s *section) heading(text string) { s.Blocks = append(s.Blocks, block{Heading: text}) }

func (s *section) say(sentences ...string) {
	if text := prose(sentences...); text != "" {
		s.Blocks = append(s.Blocks, block{Text: text})
	}
}

func (s *section) advise(advice hpa.Advice) {
	s.say(advice.Cause)
	if advice.Fix != "" {
		s.Blocks = append(s.Blocks, block{Fix: prose(advice.Fix)})
	}
}

func (s *section) table(head ...string) *table {
	t := &table{Head: head}
	s.Blocks = append(s.Blocks, block{Table: t})
	return t
}

// add appends a row, and returns it so that cells can get a tone or a link.
func (t *table) add(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		if row[i].Text = text; text == "" {
			row[i].Text = none
		}
	}
	t.Rows = append(t.Rows, row)
	return row
}

// Offer says how fixes are to be offered.
type Offer struct {
	KubectlFlags []string          // those that select the cluster that was read
	Manifests    *cluster.Snapshot // nil without --apply. A fix to one of them is an edit, and not a command
}

func (o Offer) isManifest(ref cluster.Ref) bool {
	return o.Manifests != nil && (slices.ContainsFunc(o.Manifests.Workloads, func(w *cluster.Workload) bool { return w.Ref == ref }) ||
		ref.GroupKind == rollout.QuotaKind && slices.ContainsFunc(o.Manifests.Quotas, func(q *cluster.Quota) bool { return q.Key == ref.Key }))
}

func (o Offer) explain(s *report.Subject) []*section {
	var sections []*section
	if s.Node != nil {
		sections = append(sections, explainNode(s), explainTenants(s))
	}
	if s.Rollout != nil {
		sections = append(sections, o.explainRollouts(s.Rollout, s.Workload)...)
	}
	for _, d := range s.HPAs {
		sections = append(sections, explainHPA(d))
	}
	if len(s.Missing) > 0 {
		missing := &section{Title: "Missing requests and limits"}
		t := missing.table("Container", "Lacks", "Pods")
		for _, m := range s.Missing {
			t.add(m.Container, string(m.Resource)+" "+string(m.Setting), optional(&m.Count))
		}
		sections = append(sections, missing)
	}
	return sections
}
