package rollouts

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first case's seed")
	caseCount = flag.Int("cases", 100, "how many seeded cases to run")
)

type results struct{ verdicts, kinds, fits, reasons, afterwards, fixes *scenario.Tally }

// TestSeeded predicts, probes for room, restarts for real, and then mends what hung with a fix that the product offers.
func TestSeeded(t *testing.T) {
	r := results{
		verdicts:   scenario.NewTally("Predicted", "Finished", "Hung"),
		kinds:      scenario.NewTally("Kind of case", "Finished", "Hung"),
		fits:       scenario.NewTally("Fit count", "Exact", "Different"),
		reasons:    scenario.NewTally("Reason of a blocked Deployment", "Named by Kubernetes too", "Not named"),
		afterwards: scenario.NewTally("Verdict once hung", "Stuck pods counted right", "Counted wrong"),
		fixes:      scenario.NewTally("Fix applied after the hang", "Finished", "Hung"),
	}
	scenario.InBatches(t, *firstSeed, *caseCount, scenario.GenerateRollout, func(t *testing.T, w *scenario.World) {
		r.compareFits(t, w)
		r.compareVerdicts(t, w)
		after := predict(t, w)
		hung := slices.DeleteFunc(slices.Clone(w.Cases), func(c *scenario.Case) bool { return w.Finished(c.Workload) })
		for _, c := range hung {
			r.compareHung(w, c, after)
		}
		tryFixes(t, w, hung, after, r.fixes)
	})
	t.Log(r.verdicts, r.kinds, r.fits, r.reasons, r.afterwards, r.fixes)

	// Hedging contradicts nothing, so it needs a bound of its own. A short run may stray from the 5% by chance.
	if hedged := r.verdicts.Sum(string(rollout.AtRisk), string(rollout.Unknown)); hedged > *caseCount/20+5 {
		t.Errorf("%d of %d verdicts are at_risk or unknown", hedged, *caseCount)
	}
}

func (r results) compareFits(t *testing.T, w *scenario.World) {
	p := predict(t, w)
	// A probe is a copy of the template, which a DaemonSet's pod, or one with a claim of its own, is not.
	probed := slices.DeleteFunc(slices.Clone(w.Cases), func(c *scenario.Case) bool {
		return c.Workload.Kind == scenario.DaemonSet || c.Workload.Claims != nil
	})
	fits := w.Probe(probed)
	for _, c := range probed {
		v, found := p.verdicts[c.Name], fits[c]
		exact := v.FitKnown && min(v.Fit, scenario.MaxProbes) == int64(found.Pods)
		if !found.Fixed {
			r.fits.Add("depends on the scheduler's choices", exact)
			continue
		}
		r.fits.Add("fixed", exact)
		if !exact {
			w.Disagree(c, p.dump, "-fit", "predicted %s, known %v; really %d fit, then: %s", describe(v), v.FitKnown, found.Pods, found.Refusal)
		}
	}
}

func (r results) compareVerdicts(t *testing.T, w *scenario.World) {
	p := predict(t, w) // Afresh, in case the probes let a waiting pod in.
	kinds := map[*scenario.Case]string{}
	for _, c := range w.Cases {
		if kinds[c] = string(c.Workload.Kind); w.Underway(c) {
			kinds[c] += ", under way"
		}
	}
	w.Roll()
	for _, c := range w.Cases {
		v, outcome := p.verdicts[c.Name], w.Outcome(c)
		r.verdicts.Add(string(v.State), outcome.Finished)
		r.kinds.Add(kinds[c], outcome.Finished)
		switch {
		case contradicts(outcome, v.State):
			w.Disagree(c, p.dump, "", "predicted %s; really %v", describe(v), outcome)
		case v.State == rollout.AtRisk || v.State == rollout.Unknown:
			t.Logf("%s, and finished is %v: %v", describe(v), outcome.Finished, c)
		case v.State == rollout.Blocked && c.Workload.Kind == scenario.Deployment:
			r.compareReason(v, outcome)
		}
	}
}

// complaints are the words by which Kubernetes names each reason.
var complaints = map[fit.Reason][]string{
	fit.InsufficientCPU:              {"Insufficient cpu"},
	fit.InsufficientMemory:           {"Insufficient memory"},
	fit.InsufficientEphemeralStorage: {"Insufficient ephemeral-storage"},
	fit.InsufficientExtendedResource: {"Insufficient nvidia.com/gpu", "Insufficient hugepages"},
	fit.TooManyPods:                  {"Too many pods"},
	fit.HostPort:                     {"free ports"},
	fit.PodAffinity:                  {"pod affinity rules"},
	fit.PodAntiAffinity:              {"anti-affinity rules"},
	fit.TopologySpread:               {"topology spread constraints"},
	fit.Quota:                        {"quota"},
	fit.LimitRange:                   {"usage per", "ratio per", "must be less than or equal to", "must be greater than or equal to"},
	fit.RuntimeClass:                 {"RuntimeClass"},
}

// compareReason only counts, as the scheduler names one rule for each node where several may apply.
// Reasons such as taints are left out: other cases' nodes put them into every message.
func (r results) compareReason(v *rollout.Verdict, outcome scenario.Outcome) {
	words, known := complaints[v.Reason]
	if !known {
		return
	}
	said := strings.Join(outcome.Complaints, " ")
	named := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(said, word) })
	r.reasons.Add(string(v.Reason), named)
}

// compareHung checks what is said of a rollout that really is stuck, which is what pages.
func (r results) compareHung(w *scenario.World, c *scenario.Case, p prediction) {
	v, outcome := p.verdicts[c.Name], w.Outcome(c)
	counted := v.Now.Unschedulable == int64(outcome.Unschedulable) &&
		(c.Workload.Kind != scenario.Deployment || v.Now.Refused == int64(outcome.Refused))
	r.afterwards.Add(string(v.State), counted)
	if !counted || contradicts(outcome, v.State) {
		w.Disagree(c, p.dump, "-hung", "once hung it is %s, %+v; really %v", describe(v), v.Now, outcome)
	}
}
