// Package report turns a Snapshot into the one Report that the metrics, the CLI and the page all show.
package report

import (
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/pool"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Options narrow what is reported, never what is counted on a node.
type Options struct {
	Namespace        string // the only one to report, if set
	IgnoreNamespaces []string
	IncludeIgnored   bool // also report what carries cluster.IgnoreAnnotation

	Pools     pool.Options
	Tolerance float64 // the HPA controller's

	SkipNodes, SkipContainers, SkipRollouts, SkipHPAs bool
}

// Report is every answer for one Snapshot. A subject whose inputs are unread is empty. Nothing in it changes once built.
type Report struct {
	Time    time.Time
	Sources map[cluster.Source]cluster.SourceState // those that are not cluster.Read

	Nodes       []*Node           // by name
	Pools       []*Pool           // by name
	Unscheduled cluster.Resources // nil when unknown
	Rollouts    []*rollout.Verdict
	HPAs        []*hpa.Diagnosis
	Missing     []Missing

	// Waiting is the unschedulable pods of the HPA targets that have no verdict, such as Argo Rollouts.
	Waiting []Waiting

	Governed int // in a Preview: the workloads whose next rollout was tried under the applied policies

	notes []*Gap         // about the flags and the manifests
	index *cluster.Index // only for look-ups that change nothing
}

// Build evaluates a snapshot.
func Build(snapshot *cluster.Snapshot, options Options, now time.Time) *Report {
	x := cluster.NewIndex(snapshot)
	r := &Report{Time: now, Sources: snapshot.Sources, index: x}
	planner, reported := rollout.NewPlanner(x, options.Pools, now), options.filter(x)
	r.addNodes(x, planner.Pools(), options)
	if !options.SkipRollouts && x.HasPlacement() {
		r.Rollouts = planner.Verdicts(reported)
	}
	r.addHPAs(x, planner, options, func(h *cluster.HPA) bool { return reported(h.Target) })
	if !options.SkipRollouts {
		r.Waiting = findWaiting(x, r.HPAs)
	}
	if !options.SkipContainers {
		r.Missing = findMissing(x, func(controller, top cluster.Ref) bool { return reported(controller) && reported(top) })
	}
	return r
}

func (r *Report) addNodes(x *cluster.Index, pools *pool.Set, options Options) {
	if !options.SkipNodes && x.HasPlacement() {
		r.Nodes, r.Unscheduled = accountNodes(x, r.Time), unscheduledDemand(x)
		r.Pools, r.notes = accountPools(pools, r.Nodes), append(r.notes, flagGaps(pools)...)
	}
}

func (r *Report) addHPAs(x *cluster.Index, planner hpa.Planner, options Options, reported func(*cluster.HPA) bool) {
	if !options.SkipHPAs {
		r.HPAs = hpa.Diagnose(x, planner, hpa.Options{Tolerance: options.Tolerance, Include: func(h *cluster.HPA) bool {
			return reported(h) && (options.IncludeIgnored || !h.Ignored)
		}}, r.Time)
	}
}

// filter returns the test for whether an object is reported.
func (o Options) filter(x *cluster.Index) func(cluster.Ref) bool {
	ignored := map[cluster.Ref]bool{}
	for _, w := range x.Workloads {
		if w.Ignored {
			ignored[w.Ref] = true
		}
	}
	for _, job := range x.Jobs {
		if job.Ignored {
			ignored[cluster.Ref{GroupKind: cluster.BatchJob, Key: job.Key}] = true
		}
	}
	return func(ref cluster.Ref) bool {
		return (o.Namespace == "" || ref.Namespace == o.Namespace) && !slices.Contains(o.IgnoreNamespaces, ref.Namespace) &&
			(o.IncludeIgnored || !ignored[ref])
	}
}
