package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/pool"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Gap is something that could not be checked: some sources, one object, or with neither, something that the flags or manifests assume.
type Gap struct {
	Sources []cluster.Source
	Object  cluster.Ref
	Reason  string
	Needed  bool // it might hide a failing finding

	detail func() string
}

// Detail says what is missing, without a full stop. For a rollout it costs replays.
func (g *Gap) Detail() string { return g.detail() }

// Result is the outcome of a check.
type Result string

// The results.
const (
	Clean        Result = "clean"
	Failed       Result = "findings"
	CouldNotTell Result = "could_not_tell"
)

// Check is a Report as a gate sees it.
type Check struct {
	*Report
	Applied  bool // the Report is a Preview
	FailOn   FailOn
	Findings []*Finding
	Gaps     []*Gap
	Failing  int
	Result   Result
}

// Check judges the Report. applied is the manifests if it is a Preview, and otherwise nil.
func (r *Report) Check(failOn FailOn, applied *cluster.Snapshot) *Check {
	c := &Check{Report: r, Applied: applied != nil, FailOn: failOn, Findings: r.Findings(), Result: Clean}
	c.Gaps = slices.Concat(r.sourceGaps(neededSources(failOn, applied)), r.notes, r.objectGaps())
	for _, f := range c.Findings {
		if failOn.Fails(f) {
			c.Failing++
		}
	}
	if c.Failing > 0 {
		c.Result = Failed
	} else if slices.ContainsFunc(c.Gaps, func(g *Gap) bool { return g.Needed }) {
		c.Result = CouldNotTell
	}
	return c
}

var workloadSources = map[cluster.GroupKind]cluster.Source{
	cluster.Deployment: cluster.Deployments, cluster.StatefulSet: cluster.StatefulSets, cluster.DaemonSet: cluster.DaemonSets,
}

// neededSources are those without which answers go missing unseen. Any other source that an answer
// needs makes that answer unknown, which is a gap of its own.
func neededSources(failOn FailOn, applied *cluster.Snapshot) []cluster.Source {
	needed := []cluster.Source{cluster.Nodes, cluster.Pods, cluster.HPAs}
	if applied != nil && !rollout.HasPolicies(applied) {
		if len(applied.Workloads)+len(applied.HPAs) == 0 {
			return nil
		}
		for _, w := range applied.Workloads {
			needed = append(needed, workloadSources[w.GroupKind])
		}
		return needed
	}
	needed = append(needed, cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets)
	if failOn.covers(MissingRequests, Info) || failOn.covers(MissingLimits, Info) {
		needed = append(needed, cluster.ReplicaSets, cluster.Jobs)
	}
	return needed
}

func (r *Report) sourceGaps(needed []cluster.Source) []*Gap {
	var gaps []*Gap
	add := func(state cluster.SourceState, before, after string, belongs func(*cluster.Kind) bool) {
		gap := &Gap{Reason: string(state)}
		var names []string
		for _, kind := range cluster.Kinds {
			if r.Sources[kind.Source] == state && belongs(kind) {
				gap.Sources, names = append(gap.Sources, kind.Source), append(names, string(kind.Source))
				unread := state == cluster.Denied || state == cluster.Failing || isPlacement(kind)
				gap.Needed = gap.Needed || unread && slices.Contains(needed, kind.Source)
			}
		}
		if len(names) > 0 {
			gap.detail = func() string { return before + strings.Join(names, ", ") + after }
			gaps = append(gaps, gap)
		}
	}
	all := func(*cluster.Kind) bool { return true }
	add(cluster.Denied, "Permission to list these across the cluster is denied: ", "", all)
	add(cluster.Failing, "The API server does not serve these now: ", "", all)
	add(cluster.NotSaved, "The files hold no ", ", so there are no node or rollout answers", isPlacement)
	add(cluster.NotSaved, "The files hold none of these, so there are taken to be none: ", "", func(k *cluster.Kind) bool { return !isPlacement(k) && !k.Optional })
	// Few clusters have both autoscalers, so either shows that they were thought of.
	if r.Sources[cluster.NodePools] == cluster.NotSaved && r.Sources[cluster.ClusterAutoscaler] == cluster.NotSaved {
		add(cluster.NotSaved, "No node autoscaler was saved (", "), so only a pool that --pool.elastic names is taken to grow", func(k *cluster.Kind) bool {
			return k.Source == cluster.NodePools || k.Source == cluster.ClusterAutoscaler
		})
	}
	for _, state := range []cluster.SourceState{cluster.Absent, cluster.NotSaved} {
		add(state, "Real use is unknown, as there are no ", "", func(k *cluster.Kind) bool {
			return k.Source == cluster.NodeMetrics || k.Source == cluster.PodMetrics
		})
	}
	return gaps
}

func isPlacement(k *cluster.Kind) bool { return k.Source == cluster.Nodes || k.Source == cluster.Pods }

func note(reason, detail string) *Gap {
	return &Gap{Reason: reason, detail: func() string { return detail }}
}

func flagGaps(pools *pool.Set) []*Gap {
	var gaps []*Gap
	for _, sentence := range pools.Unmatched() {
		gaps = append(gaps, note("no_such_pool", sentence))
	}
	return gaps
}

// namespaceGaps never fail a check, as helm's --create-namespace or an earlier step often makes the namespace.
func namespaceGaps(live, applied *cluster.Snapshot) []*Gap {
	if live.Sources[cluster.Namespaces] != cluster.Read {
		return nil
	}
	names := slices.Concat(namespacesOf(applied.Workloads), namespacesOf(applied.HPAs), namespacesOf(applied.Quotas), namespacesOf(applied.LimitRanges))
	slices.Sort(names)
	var gaps []*Gap
	for _, name := range slices.Compact(names) {
		if live.LacksNamespace(name) && !slices.ContainsFunc(applied.Namespaces, func(n *cluster.Namespace) bool { return n.Name == name }) {
			gaps = append(gaps, note("no_such_namespace", fmt.Sprintf("Namespace %q neither exists nor is applied. It is taken to be made first, and empty", name)))
		}
	}
	return gaps
}

func namespacesOf[T cluster.Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.ObjectKey().Namespace
	}
	return names
}

func (r *Report) objectGaps() []*Gap {
	var gaps []*Gap
	for _, v := range r.Rollouts {
		if v.State == rollout.Unknown {
			gaps = append(gaps, &Gap{Object: v.Ref, Reason: string(v.Reason), Needed: true, detail: func() string { return english.Sentences(v.Brief().Cause) }})
		}
	}
	for _, d := range r.HPAs {
		if d.State == hpa.Unknown {
			gaps = append(gaps, &Gap{Object: cluster.Ref{GroupKind: HPAKind, Key: d.Key}, Reason: string(hpa.Unknown), Needed: true, detail: func() string {
				return english.Sentences(append([]string{"Not every metric could be judged"}, d.Notes...)...)
			}})
		}
	}
	return gaps
}
