package render

import (
	"encoding/json"
	"io"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// The types in this file and in json_explain.go are a public interface; docs/cli.md describes them.

type checkJSON struct {
	Time      time.Time     `json:"time"`
	Result    report.Result `json:"result"`
	Findings  []findingJSON `json:"findings"`
	Unchecked []gapJSON     `json:"unchecked"`
	Rollouts  []verdictJSON `json:"rollouts"`
	HPAs      []hpaJSON     `json:"hpas"`
}

type findingJSON struct {
	Severity  report.Severity `json:"severity"`
	State     report.State    `json:"state"`
	Reason    string          `json:"reason,omitempty"`
	Object    cluster.Ref     `json:"object"`
	Container string          `json:"container,omitempty"`
	hpa.Advice
	Fails bool `json:"fails"`
}

type gapJSON struct {
	Sources []cluster.Source `json:"sources,omitempty"`
	Object  cluster.Ref      `json:"object,omitzero"`
	Reason  string           `json:"reason"`
	Detail  string           `json:"detail"`
	Needed  bool             `json:"needed"`
}

type verdictJSON struct {
	cluster.Ref
	State     rollout.State `json:"state"`
	Reason    fit.Reason    `json:"reason,omitempty"`
	Pool      string        `json:"pool,omitempty"`
	Surge     int64         `json:"surge"`
	Fit       *int64        `json:"fit,omitempty"`
	FitCap    int64         `json:"fitCap,omitempty"`
	Now       presentJSON   `json:"now"`
	Unchanged bool          `json:"unchanged,omitempty"`
	RaisedBy  string        `json:"raisedBy,omitempty"`
	Was       rollout.State `json:"was,omitempty"`
	Next      *verdictJSON  `json:"next,omitempty"`
}

type presentJSON struct {
	UnderWay      bool  `json:"underWay,omitempty"`
	Paused        bool  `json:"paused,omitempty"`
	Desired       int64 `json:"desired"`
	Available     int64 `json:"available"`
	Unschedulable int64 `json:"unschedulable,omitempty"`
	Refused       int64 `json:"refused,omitempty"`
	BelowMinimum  bool  `json:"belowMinimum,omitempty"`
}

type hpaJSON struct {
	cluster.Key
	Target cluster.Ref `json:"target"`
	State  hpa.State   `json:"state"`
}

// CheckJSON writes a check for programs.
func CheckJSON(w io.Writer, c *report.Check) error {
	return writeJSON(w, checkJSON{
		Time: c.Time.UTC().Truncate(time.Second), Result: c.Result,
		Findings: each(c.Findings, func(f *report.Finding) findingJSON {
			return findingJSON{f.Severity, f.State, f.Reason, f.Object, f.Container, f.Advice(), c.FailOn.Fails(f)}
		}),
		Unchecked: each(c.Gaps, func(g *report.Gap) gapJSON { return gapJSON{g.Sources, g.Object, g.Reason, g.Detail(), g.Needed} }),
		Rollouts:  each(c.Rollouts, verdictOf),
		HPAs:      each(c.HPAs, func(d *hpa.Diagnosis) hpaJSON { return hpaJSON{d.Key, d.Target, d.State} }),
	})
}

func verdictOf(v *rollout.Verdict) verdictJSON {
	n := v.Now
	out := verdictJSON{
		Ref: v.Ref, State: v.State, Reason: v.Reason, Pool: v.Pool, Surge: v.Surge, Unchanged: v.Unchanged, RaisedBy: v.RaisedBy, Was: v.Was,
		Now: presentJSON{n.UnderWay, n.Paused, n.Desired, n.Available, n.Unschedulable, n.Refused, n.BelowMinimum},
	}
	if v.FitKnown {
		out.Fit, out.FitCap = &v.Fit, v.FitCap
	}
	if v.Next != nil {
		out.Next = new(verdictOf(v.Next))
	}
	return out
}

// each converts a list. The result is never nil, so that JSON has [] and not null.
func each[In, Out any](in []In, convert func(In) Out) []Out {
	out := make([]Out, len(in))
	for i := range in {
		out[i] = convert(in[i])
	}
	return out
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
