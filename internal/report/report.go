// Package report turns a Snapshot into the one Report that the metrics, the CLI and the page all show.
package report

import (
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Options narrow what is reported, never what is counted on a node.
type Options struct {
	Namespace        string // the only one to report, if set
	IgnoreNamespaces []string
	IncludeIgnored   bool // also report what carries cluster.IgnoreAnnotation

	SkipNodes, SkipContainers, SkipRollouts, SkipHPAs bool
}

// Report is every answer for one Snapshot. A subject whose inputs are unread is empty. Nothing in it changes once built.
type Report struct {
	Time    time.Time
	Sources map[cluster.Source]cluster.SourceState // those that are not cluster.Read

	Nodes       []*Node           // by name
	Unscheduled cluster.Resources // nil when unknown
	Rollouts    []*rollout.Verdict
	Missing     []Missing
}

// Build evaluates a snapshot.
func Build(snapshot *cluster.Snapshot, options Options, now time.Time) *Report {
	x := cluster.NewIndex(snapshot)
	r := &Report{Time: now, Sources: snapshot.Sources}
	if !options.SkipNodes && hasPlacement(snapshot) {
		r.Nodes, r.Unscheduled = accountNodes(x, now), unscheduledDemand(x)
	}
	if !options.SkipContainers {
		r.Missing = findMissing(x, options.filter(x))
	}
	return r
}

// hasPlacement reports whether it is known which pods are on which nodes.
func hasPlacement(s *cluster.Snapshot) bool {
	return s.Sources[cluster.Nodes] == cluster.Read && s.Sources[cluster.Pods] == cluster.Read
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
