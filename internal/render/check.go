package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Check writes the findings worst first, the outcome, and what could not be checked.
func (t Terminal) Check(w io.Writer, c *report.Check) error {
	p := t.printer(w)
	listed, summaries := summarise(c)
	if t.Width > 0 {
		p.stackFindings(listed)
	} else if len(listed) > 0 {
		p.tabulateFindings(listed)
	}
	if c.Applied {
		p.fine(c.Rollouts)
	}
	for _, s := range summaries {
		p.paragraph(0, cell{}, fmt.Sprintf("%s. --fail-on %s lists them.", s.Text, s.State))
	}
	p.outcome(c)
	if len(listed) > 0 {
		p.line(0, cell{Text: "For the arithmetic and every fix: explain " + Arguments(listed[0].Object), Tone: faint})
	}
	p.gaps(c.Gaps)
	return p.out.Flush()
}

// summary stands for all the findings of one state.
type summary struct {
	State report.State
	Text  string
}

// summarise counts missing resources, which most workloads have and which would bury the rest, unless they fail the check.
func summarise(c *report.Check) (listed []*report.Finding, summaries []summary) {
	listed = slices.Clone(c.Findings)
	for _, state := range []report.State{report.MissingRequests, report.MissingLimits} {
		before := len(listed)
		listed = slices.DeleteFunc(listed, func(f *report.Finding) bool { return f.State == state && !c.FailOn.Fails(f) })
		if count := before - len(listed); count > 0 {
			settings := strings.TrimPrefix(string(state), "missing_")
			summaries = append(summaries, summary{state, fmt.Sprintf("CPU or memory %s are missing in %s", settings, english.Count(count, "workload"))})
		}
	}
	return listed, summaries
}

func stateOf(f *report.Finding) cell { return cell{Text: string(f.State), Tone: tone(f.Severity)} }

// tabulateFindings gives each finding one line, for logs and grep.
func (p *printer) tabulateFindings(findings []*report.Finding) {
	t := &table{Head: []string{"Severity", "State", "Namespace", "Object", "Reason", "Cause and fix"}}
	for _, f := range findings {
		advice := f.Advice()
		text := prose(advice.Cause)
		if advice.Fix != "" {
			text += " " + fixLabel.Text + prose(advice.Fix)
		}
		t.add(string(f.Severity), "", f.Object.Namespace, Name(f.Object), f.Reason, text)[1] = stateOf(f)
	}
	p.table(0, t)
	p.newline()
}

// stackFindings folds that line to fit a terminal.
func (p *printer) stackFindings(findings []*report.Finding) {
	for _, f := range findings {
		p.line(0, stateOf(f), cell{Text: Arguments(f.Object), Tone: bold}, cell{Text: f.Reason, Tone: faint})
		advice := f.Advice()
		p.paragraph(2, cell{}, prose(advice.Cause))
		if advice.Fix != "" {
			p.paragraph(2, fixLabel, prose(advice.Fix))
		}
		p.newline()
	}
}

// fine names the applied workloads that have no finding, so that a gate's log shows what it saw.
func (p *printer) fine(verdicts []*rollout.Verdict) {
	for _, v := range verdicts {
		if v.Unchanged {
			p.line(0, cell{Text: "unchanged", Tone: good}, cell{Text: Arguments(v.Ref)})
		} else if v.State == rollout.OK {
			p.line(0, cell{Text: string(v.State), Tone: good}, cell{Text: Arguments(v.Ref)})
		}
	}
}

func scope(c *report.Check) string {
	return english.Count(len(c.Rollouts), "workload") + " and " + english.Count(len(c.HPAs), "HPA")
}

func (p *printer) outcome(c *report.Check) {
	checked := " Checked " + scope(c) + "."
	if c.Governed > 0 {
		checked += " The applied quotas, LimitRanges and classes were tried on " + english.Count(c.Governed, "live workload") + "."
	}
	switch c.Result {
	case report.Failed:
		p.paragraph(0, cell{Text: english.Count(c.Failing, "failing finding") + ".", Tone: bad}, checked)
	case report.CouldNotTell:
		p.paragraph(0, cell{Text: "Could not tell.", Tone: warning}, checked)
	case report.Clean:
		p.paragraph(0, cell{Text: "No failing findings.", Tone: good}, checked)
	}
}

func (p *printer) gaps(gaps []*report.Gap) {
	if len(gaps) == 0 {
		return
	}
	p.newline()
	p.line(0, cell{Text: "Not checked", Tone: bold})
	for _, gap := range gaps {
		text := prose(gap.Detail())
		if gap.Object.Name != "" {
			reason := " (" + gap.Reason + ")"
			if gap.Reason == string(hpa.Unknown) {
				reason = ""
			}
			text = fmt.Sprintf("%s is unknown%s: %s", Arguments(gap.Object), reason, text)
		}
		p.paragraph(2, cell{Text: "- "}, text)
	}
}
