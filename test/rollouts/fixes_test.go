package rollouts

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kube-headroom/kube-headroom/internal/rollout"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// TestFixesInAdvance applies a fix before the restart, as a person who heeds the warning would.
func TestFixesInAdvance(t *testing.T) {
	tally := scenario.NewTally("Fix applied before the restart", "Finished", "Hung")
	scenario.InBatches(t, *firstSeed, *caseCount/4, scenario.Generate, func(t *testing.T, w *scenario.World) {
		p := predict(t, w)
		var troubled []*scenario.Case
		for _, c := range w.Cases {
			if state := p.verdicts[c.Name].State; state == rollout.Blocked || state == rollout.AtRisk {
				troubled = append(troubled, c)
			}
		}
		tryFixes(t, w, troubled, p, tally)
	})
	t.Log(tally)
}

// tryFixes applies one offered fix to each case, restarts it unless it is rolling anyway, and expects it to finish.
func tryFixes(t *testing.T, w *scenario.World, cases []*scenario.Case, p prediction, tally *scenario.Tally) {
	chosen, underway := map[*scenario.Case]rollout.Fix{}, map[*scenario.Case]bool{}
	for _, c := range cases {
		if fixes := p.verdicts[c.Name].Explain().Fixes; len(fixes) > 0 {
			chosen[c], underway[c] = fixes[c.Seed%uint64(len(fixes))], w.Underway(c)
			addNodes(t, w, c, chosen[c].Nodes)
			applyPatches(t, w, c, chosen[c], false)
		}
	}
	if len(chosen) == 0 && len(cases) >= 10 {
		t.Errorf("no fix is offered for any of %d rollouts", len(cases))
	}
	w.Settle()
	w.Play(func(c *scenario.Case) {
		if fix, ok := chosen[c]; ok && !applyPatches(t, w, c, fix, true) && !underway[c] {
			w.Restart(c.Workload)
		}
	})
	for c, fix := range chosen {
		outcome := w.Outcome(c)
		tally.Add(string(fix.Kind), outcome.Finished)
		if !outcome.Finished {
			w.Disagree(c, p.dump, "-fix", "%s; after the fix %q %v it %v", describe(p.verdicts[c.Name]), fix.Summary, fix.Patches, outcome)
		}
	}
}

// applyPatches applies either the patches that change a pod template, and so begin a rollout, or all the others.
func applyPatches(t *testing.T, w *scenario.World, c *scenario.Case, fix rollout.Fix, ofTemplate bool) (applied bool) {
	for _, patch := range fix.Patches {
		if strings.Contains(patch.JSON, `"template"`) != ofTemplate {
			continue
		}
		object, err := scheme.Scheme.New(schema.GroupVersionKind{Group: patch.Target.Group, Version: "v1", Kind: patch.Target.Kind})
		controlplane.Must(t, err)
		object.(metav1.Object).SetNamespace(patch.Target.Namespace)
		object.(metav1.Object).SetName(patch.Target.Name)
		if err := w.Patch(object, patch.JSON); err != nil {
			t.Errorf("the fix %q %s is refused: %v\n  %v", fix.Summary, patch.JSON, err, c)
		}
		applied = true
	}
	return applied
}

func addNodes(t *testing.T, w *scenario.World, c *scenario.Case, groups []rollout.NewNodes) {
	for group, nodes := range groups {
		allocatable := corev1.ResourceList{}
		for _, amount := range nodes.Like.Allocatable {
			allocatable[amount.Name] = scenario.Quantity(amount.Name, amount.Value)
		}
		for i := range nodes.Count {
			node := controlplane.Node(fmt.Sprintf("%s-added-%d-%d", c.Name, group, i), nodes.Like.Labels.Map(), allocatable)
			node.Labels[corev1.LabelHostname], node.Spec.Taints = node.Name, nodes.Like.Taints
			w.AddNode(t, node)
		}
	}
}
