package rollout

import (
	"reflect"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// Policies are the objects that admission holds other workloads' pods to: quotas, LimitRanges, and priority and runtime classes.

// HasPolicies reports whether manifests can change the rollouts of workloads that are not among them.
func HasPolicies(manifests *cluster.Snapshot) bool {
	return len(manifests.Quotas)+len(manifests.LimitRanges)+len(manifests.PriorityClasses)+len(manifests.RuntimeClasses) > 0
}

func governs(manifests *cluster.Snapshot, namespace string) bool {
	return len(manifests.PriorityClasses)+len(manifests.RuntimeClasses) > 0 ||
		cluster.AnyIn(manifests.Quotas, namespace) || cluster.AnyIn(manifests.LimitRanges, namespace)
}

// byHarm puts Unknown below the states that fail a check, so that a sure fault is never taken for an improvement.
var byHarm = []State{OK, Degraded, Preempts, NeedsNode, Unknown, AtRisk, Blocked}

func (s State) worseThan(other State) bool {
	return slices.Index(byHarm, s) > slices.Index(byHarm, other)
}

// TryPolicies adds the verdict of each workload that the manifests do not move, and whose next rollout their policies
// make worse than it is in the live cluster. It returns how many workloads it tried.
func (p *Preview) TryPolicies(live, manifests *cluster.Snapshot, pools pool.Options, reported func(cluster.Ref) bool) int {
	moves := map[cluster.Ref]bool{}
	for _, v := range p.Verdicts {
		moves[v.Ref] = !v.Unchanged
	}
	tried := slices.DeleteFunc(slices.Clone(p.After.Workloads), func(w *cluster.Workload) bool {
		return w.Deleting || moves[w.Ref] || !reported(w.Ref) || !governs(manifests, w.Namespace)
	})
	if len(tried) == 0 || !live.HasPlacement() {
		return 0
	}
	// The second baseline keeps the room that the applied workloads take from being laid to the policies.
	before := NewPlanner(cluster.NewIndex(live), pools, p.Planner.now)
	without := NewPlanner(cluster.NewIndex(withPoliciesOf(live, p.After.Snapshot)), pools, p.Planner.now)
	budget := min(max(sharedBudget/len(tried), firstBudget), previewBudget) // the same for all three, or they could differ by it
	for _, w := range tried {
		verdict, _ := p.Planner.verdict(w, budget)
		if verdict.State == OK || before.c.Workload(w.Ref) == nil {
			continue
		}
		was, _ := before.verdict(before.c.Workload(w.Ref), budget)
		if otherwise, _ := without.verdict(w, budget); verdict.State.worseThan(was.State) && verdict.State.worseThan(otherwise.State) {
			verdict.Was, verdict.Now = was.State, was.Now
			p.Verdicts = append(p.Verdicts, verdict)
			moves[w.Ref] = true
		}
	}
	p.Verdicts = slices.DeleteFunc(p.Verdicts, func(v *Verdict) bool { return v.Unchanged && moves[v.Ref] })
	slices.SortFunc(p.Verdicts, func(a, b *Verdict) int { return a.Compare(b.Ref) })
	return len(tried)
}

// withPoliciesOf returns a later snapshot with the live policies, and with what it uses of the quotas.
func withPoliciesOf(live, later *cluster.Snapshot) *cluster.Snapshot {
	s := *later
	s.LimitRanges, s.PriorityClasses, s.RuntimeClasses = live.LimitRanges, live.PriorityClasses, live.RuntimeClasses
	s.Quotas = WithUseOf(later.Quotas, live.Quotas)
	return &s
}

// WithUseOf returns quotas with the use that their namesakes record. Without one for the same scopes, the pods are counted anew.
func WithUseOf(namesakes, quotas []*cluster.Quota) []*cluster.Quota {
	used := make([]*cluster.Quota, len(quotas))
	for i, quota := range quotas {
		next := *quota
		next.Used, used[i] = nil, &next
		if j := slices.IndexFunc(namesakes, func(other *cluster.Quota) bool {
			return other.Key == quota.Key && reflect.DeepEqual(other.Scopes, quota.Scopes)
		}); j >= 0 {
			next.Used = namesakes[j].Used
		}
	}
	return used
}
