package rollout_test

import (
	"testing"

	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

func TestABriefExplanationHasOnlyTheFirstFix(t *testing.T) {
	// A request of 100m is too drastic a cut to come first.
	for cpu, first := range map[string]FixKind{"2600m": LowerRequest, "2100m": ChangeStrategy} {
		w := &World{}
		w.Node("a", cpu)
		w.Run(w.Deployment("web", 2, "1"), "a", "a")
		v := expect(t, w, Blocked, fit.InsufficientCPU)
		brief, all := v.Brief(), v.Explain()
		if len(brief.Fixes) != 1 || len(all.Fixes) != 3 {
			t.Fatalf("on %s: %+v of %+v", cpu, brief.Fixes, all.Fixes)
		}
		equal(t, "kind", brief.Fixes[0].Kind, first)
		equal(t, "fix", brief.Fixes[0].Summary, all.Fixes[0].Summary)
		equal(t, "cause", brief.Cause, all.Cause)
	}
}
