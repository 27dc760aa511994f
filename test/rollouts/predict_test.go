// Package rollouts compares the product's rollout verdicts with what a real control plane does.
package rollouts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
	"github.com/kube-headroom/kube-headroom/internal/watch"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// prediction is the product's verdicts at one moment, by namespace, with the cluster as it then was.
type prediction struct {
	verdicts map[string]*rollout.Verdict
	dump     scenario.Dump
}

// predict reads the live cluster, and checks that its dump gives the same answers.
func predict(t *testing.T, w *scenario.World) prediction {
	t.Helper()
	live, err := watch.Once(t.Context(), w.Config, watch.Options{})
	controlplane.Must(t, err)
	p := prediction{verdicts: verdictsOf(live), dump: w.Dump()}
	saved, err := files.Read([]string{"-"}, strings.NewReader(string(p.dump)))
	controlplane.Must(t, err)
	fromDump := verdictsOf(saved)
	for _, c := range w.Cases {
		if p.verdicts[c.Name] == nil {
			t.Fatalf("no verdict for %v", c)
		}
		if live, saved := describe(p.verdicts[c.Name]), describe(fromDump[c.Name]); live != saved {
			w.Disagree(c, p.dump, "-saved", "live %s, but from the dump %s", live, saved)
		}
	}
	return p
}

func verdictsOf(snapshot *cluster.Snapshot) map[string]*rollout.Verdict {
	verdicts := map[string]*rollout.Verdict{}
	for _, verdict := range report.Build(snapshot, report.Options{}, time.Now()).Rollouts {
		verdicts[verdict.Namespace] = verdict
	}
	return verdicts
}

func describe(v *rollout.Verdict) string {
	if v == nil {
		return "no verdict"
	}
	return fmt.Sprintf("%s/%s (surge %d, fit %d)", v.State, v.Reason, v.Surge, v.Fit)
}

// contradicts reports whether a real outcome proves a state wrong.
func contradicts(outcome scenario.Outcome, state rollout.State) bool {
	switch state {
	case rollout.OK, rollout.Degraded:
		return !outcome.Finished
	case rollout.Preempts:
		return !outcome.Finished || outcome.Evicted == 0
	case rollout.Blocked:
		return outcome.Finished
	case rollout.AtRisk, rollout.Unknown:
		return false
	default:
		return true // No node autoscaler runs here.
	}
}
