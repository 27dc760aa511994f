package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// fixBudget bounds the search in the last replay of each fix. Those that narrow it down get firstBudget.
const fixBudget = 50_000

// trial replays a rollout with a fix, and tells whether it then does better than it does today.
type trial struct {
	*situation
	judged *judgement
}

// fixes lists what works, what costs the least first.
func (s *situation) fixes(j *judgement, e *Explanation, d depth) []Fix {
	t := trial{s, j}
	var fixes []Fix
	var drastic func() []Fix
	lowerMildly := func() (mild []Fix) {
		mild, drastic = t.lowerRequests(e)
		return mild
	}
	for _, find := range []func() []Fix{t.uncordon, t.raiseQuotas, lowerMildly, t.changeStrategy, t.addNodes} {
		if fixes = append(fixes, find()...); d == firstFix && len(fixes) > 0 {
			return fixes
		}
	}
	return append(fixes, drastic()...)
}

// setupOf is the replay of a changed workload. Only one that hangs today may still rely on preemption.
func (t trial) setupOf(s *situation) fit.Setup {
	setup := s.setup()
	setup.QueuesFirst = true
	setup.Preempt = t.judged.setup.Preempt && t.judged.state != Preempts
	return setup
}

// cures reports whether a replay surely finishes, and for a degraded rollout, with all its surge.
func (t trial) cures(s *situation, setup fit.Setup, budget int) bool {
	if s.pod.Refused != nil || s.stall != nil || s.pod.Doubt != nil {
		return false
	}
	defer s.p.c.Scope()()
	o := s.play(setup, budget)
	return o.certain() && (t.judged.state != Degraded || o.waited == nil)
}

// least returns the smallest n in [1, limit] that works, or 0. It takes it that more never does worse, and checks the answer.
func least(limit int64, works func(n int64, budget int) bool) int64 {
	if limit < 1 || !works(limit, firstBudget) {
		return 0
	}
	for _, budget := range []int{firstBudget, fixBudget} {
		n := int64(sort.Search(int(limit)-1, func(i int) bool { return works(int64(i)+1, budget) })) + 1
		if works(n, fixBudget) {
			return n
		}
	}
	return 0
}

// object is a JSON object in a patch.
type object map[string]any

func patch(target cluster.Ref, spec object) Patch {
	text, _ := json.Marshal(object{"spec": spec}) // holds only strings, numbers and nil
	return Patch{target, string(text)}
}

func (t trial) changeStrategy() []Fix {
	if t.judged.state == Degraded || t.Strategy != cluster.RollingUpdate || t.GroupKind == cluster.StatefulSet {
		return nil
	}
	works := func(budget int, edit func(*cluster.Workload)) bool {
		s := t.edited(edit)
		return t.cures(s, t.setupOf(s), budget)
	}
	if t.GroupKind == cluster.DaemonSet {
		if t.surge == 0 || !works(fixBudget, func(w *cluster.Workload) { w.MaxSurge, w.MaxUnavailable = intstr.FromInt32(0), intstr.FromInt32(1) }) {
			return nil
		}
		return []Fix{{
			Kind: ChangeStrategy, Summary: "Set maxSurge to 0 and maxUnavailable to 1, which leaves each node without the pod for a moment", Downtime: t.replicas == 1,
			Patches: []Patch{patch(t.Ref, object{"updateStrategy": object{"rollingUpdate": object{"maxSurge": 0, "maxUnavailable": 1}}})},
		}}
	}
	if more := least(t.replicas-1-t.unavailable, func(more int64, budget int) bool {
		return works(budget, func(w *cluster.Workload) { w.MaxUnavailable = intstr.FromInt32(int32(t.unavailable + more)) })
	}); more > 0 {
		n := t.unavailable + more
		return []Fix{{
			Kind: ChangeStrategy, Summary: fmt.Sprintf("Set maxUnavailable to %d, which leaves %d of %d pods serving during a rollout", n, t.replicas-n, t.replicas),
			Patches: []Patch{patch(t.Ref, object{"strategy": object{"rollingUpdate": object{"maxUnavailable": n}}})},
		}}
	}
	if !works(fixBudget, func(w *cluster.Workload) { w.Strategy = cluster.Recreate }) {
		return nil
	}
	return []Fix{{
		Kind: ChangeStrategy, Summary: "Use the Recreate strategy, which means downtime in every rollout", Downtime: true,
		Patches: []Patch{patch(t.Ref, object{"strategy": object{"type": cluster.Recreate, "rollingUpdate": nil}})},
	}}
}

func (t trial) raiseQuotas() []Fix {
	if t.judged.obstacle == nil || t.judged.obstacle.Quota == nil {
		return nil
	}
	pods := least(t.replicas, func(pods int64, budget int) bool {
		setup := t.setupOf(t.situation)
		setup.QuotaPods = pods
		return t.cures(t.situation, setup, budget)
	})
	if pods == 0 {
		return nil
	}
	fix, hard := Fix{Kind: RaiseQuota}, object{}
	var words []string
	lines := slices.DeleteFunc(t.p.c.QuotaLines(t.pod, true), func(l fit.QuotaLine) bool { return l.HardFor(pods) == l.Hard })
	for i := range lines {
		line := &lines[i]
		needed := line.Amount(line.HardFor(pods)).String()
		hard[string(line.Key)], words = needed, append(words, fmt.Sprintf("%s in ResourceQuota %s to %s", line.Key, line.Quota.Name, needed))
		if i+1 == len(lines) || lines[i+1].Quota != line.Quota {
			target := cluster.Ref{GroupKind: QuotaKind, Key: line.Quota.Key}
			fix.Patches, hard = append(fix.Patches, patch(target, object{"hard": hard})), object{}
		}
	}
	fix.Summary = "Raise " + strings.Join(words, " and ")
	return []Fix{fix}
}

// mostUncordoned keeps that fix to what a person would do by hand.
const mostUncordoned = 10

func (t trial) uncordon() []Fix {
	setup := t.setupOf(t.situation)
	pod, nodes := t.p.c.Uncordoned(t.pod)
	if setup.Pod = pod; nodes.Len() == 0 || nodes.Len() > mostUncordoned || !t.cures(t.situation, setup, fixBudget) {
		return nil
	}
	fix := Fix{Kind: Uncordon}
	var names []string
	for id := range nodes.All {
		target := cluster.Ref{GroupKind: cluster.GroupKind{Kind: "Node"}, Key: t.p.c.Nodes[id].Key}
		names, fix.Patches = append(names, target.Name), append(fix.Patches, patch(target, object{"unschedulable": false}))
	}
	fix.Summary = "Uncordon " + strings.Join(names, ", ")
	return []Fix{fix}
}

// addNodes finds the pool that needs the fewest nodes like its present ones.
func (t trial) addNodes() []Fix {
	if t.judged.obstacle == nil || t.judged.state == NeedsNode || t.judged.state == Degraded || t.stall != nil && !t.stallsForNode || t.pod.Doubt != nil {
		return nil
	}
	play := func(setup fit.Setup) outcome { return t.play(setup, fixBudget) }
	o := play(t.setupOf(t.situation))
	var best Fix
	fewest := mostNewNodes + 1
	for i := 0; i < len(t.p.pools.Pools()) && fewest > 1; i++ {
		p := t.p.pools.Pools()[i]
		grown, nodes := grow(o, []pool.Offer{{Pool: p, Nodes: p.Samples(), Max: fewest - 1}}, play)
		if !grown.certain() || len(nodes) == 0 {
			continue
		}
		fewest = 0
		for _, n := range nodes {
			fewest += n.Count
		}
		best = Fix{Kind: AddNodes, Nodes: nodes, Summary: "Add " + english.Count(fewest, "node")}
		if p.Name != pool.Unlabelled {
			best.Summary += " to pool " + p.Name
		}
		if zone, ok := nodes[0].Like.Labels.Lookup(v1.LabelTopologyZone); ok && len(nodes) == 1 && (len(t.variants) > 1 || grown.board.OneByOne() || t.judged.reason == fit.Volume) {
			best.Summary += ", in zone " + zone
		}
		if p.State == pool.AtLimit {
			best.Summary += ", which needs a higher limit"
		}
	}
	if best.Kind == "" {
		return nil
	}
	return []Fix{best}
}
