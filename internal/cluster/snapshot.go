package cluster

import "time"

// SourceState says how far a Snapshot's objects of one source can be trusted.
type SourceState string

// The states of a source.
const (
	Read     SourceState = ""          // complete and current
	Absent   SourceState = "absent"    // optional, and the cluster does not have it
	NotSaved SourceState = "not_saved" // the files hold none, which is taken to mean that there are none
	Denied   SourceState = "denied"    // we may not read it
	Failing  SourceState = "failing"   // not yet listed, unreachable or stale
)

// Snapshot is a cluster at one moment. Its objects are in no order, each occurs once, and none is ever
// changed: a Snapshot shares them with the ones before it.
type Snapshot struct {
	Nodes            []*Node
	Pods             []*Pod
	Namespaces       []*Namespace
	Workloads        []*Workload
	Revisions        []*Revision
	Jobs             []*Job
	HPAs             []*HPA
	LimitRanges      []*LimitRange
	Quotas           []*Quota
	PriorityClasses  []*PriorityClass
	RuntimeClasses   []*RuntimeClass
	Claims           []*Claim
	Volumes          []*Volume
	CSINodes         []*CSINode
	NodeUsage        []*NodeUsage
	PodUsage         UsageTable
	NodePools        []*NodePool
	AutoscalerStatus []*AutoscalerStatus // at most one

	Scales map[Ref]Scale

	// MetricsAPIs says whether the API server serves a metrics API. One that was not asked about, or
	// whose answer was unclear, has no entry.
	MetricsAPIs map[MetricsAPI]bool

	// SavedAt is when a saved cluster was saved, as near as its objects tell. If it is set, it is the
	// time to judge the Snapshot at.
	SavedAt time.Time

	// Sources holds every source that is not Read. One that is Denied or Failing has no objects here.
	Sources map[Source]SourceState
}

// HasPlacement reports whether it is known which pods are on which nodes.
func (s *Snapshot) HasPlacement() bool { return s.Sources[Nodes] == Read && s.Sources[Pods] == Read }

// Unread returns the first of the sources whose objects are unknown, or "".
func (s *Snapshot) Unread(sources ...Source) Source {
	for _, source := range sources {
		if state := s.Sources[source]; state == Denied || state == Failing {
			return source
		}
	}
	return ""
}
