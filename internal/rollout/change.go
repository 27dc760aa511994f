package rollout

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// The most pods that one replay adds to a snapshot, with a node and without.
const (
	mostPlannedPods = 150_000
	mostWaitingPods = 1000
)

// change is what one replay does to the cluster's pods.
type change struct {
	ref            cluster.Ref
	finished       bool
	overQuota      bool // it hangs with pods that a quota refuses
	removed, added []*cluster.Pod
}

// playedOut plays a rollout once, to its end or to where it hangs.
func (s *situation) playedOut() change {
	c := change{ref: s.Ref}
	j := s.judge(firstBudget)
	if s.replicas > 0 && (s.pod.Refused != nil || s.pod.Blind != nil || s.stall != nil || j.reason == TooLarge) {
		return c
	}
	b := s.p.c.NewBoard(j.setup)
	if s.targets != nil {
		c.finished = s.playDaemonSet(b, 0).finishes
	} else {
		_, best := s.luck(b)
		c.finished = s.run(b, best)
	}
	for old, pod := range s.old {
		if b.Removed(old) {
			c.removed = append(c.removed, pod)
		}
	}
	// A scale-down takes pods of the present revision, and those that had no node come back among the placed.
	keep := s.replicas
	for _, pod := range s.updated {
		if pod.Node == "" || keep == 0 {
			c.removed = append(c.removed, pod)
		} else {
			keep--
		}
	}
	c.added = s.plannedPods(b, cluster.Owner{GroupKind: s.GroupKind, Name: s.Name}, c.removed)
	if !c.finished && s.targets == nil {
		s.leaveWaiting(&c, b)
	}
	return c
}

// asWritten replaces a workload's pods with those that its spec asks for, whether or not they have room.
func (s *situation) asWritten() change {
	c := change{ref: s.Ref, removed: slices.Concat(s.old, s.updated)}
	for i := range min(s.replicas, mostPlannedPods) {
		pod := s.plannedPod(fmt.Sprintf("%s-written-%d", s.Name, i), cluster.Owner{GroupKind: s.GroupKind, Name: s.Name})
		pod.Phase, c.added = v1.PodPending, append(c.added, pod)
	}
	return c
}

// leaveWaiting adds the pods that a hung rollout has asked for. They wait, for a node or for quota, and take what others free.
func (s *situation) leaveWaiting(c *change, b *fit.Board) {
	var waiting int64
	for _, n := range s.loop.waiting(b, nil) {
		waiting += n
	}
	c.overQuota = waiting > b.Admissible()
	for i := range min(waiting, b.Admissible(), mostWaitingPods) {
		pod := s.plannedPod(fmt.Sprintf("%s-waiting-%d", s.Name, i), cluster.Owner{GroupKind: s.GroupKind, Name: s.Name})
		pod.Phase, pod.Unschedulable = v1.PodPending, true
		c.added = append(c.added, pod)
	}
}

func (s *situation) plannedPod(name string, owner cluster.Owner) *cluster.Pod {
	return &cluster.Pod{
		Name: name, Created: cluster.TimeOf(s.p.now),
		Traits: &cluster.Traits{Namespace: s.Namespace, Planned: true, Labels: s.pod.Labels, Owner: owner, Spec: s.pod.Spec, Claims: s.Template.Claims},
	}
}

// scaledUp adds as many pods as fit to a workload's present revision.
func (s *situation) scaledUp() change {
	c := change{ref: s.Ref}
	if live := s.newest(); live != nil && s.pod.Refused == nil && s.pod.Blind == nil {
		b := s.p.c.NewBoard(s.setup())
		b.Fill(0, min(s.replicas-int64(len(s.pods)), mostPlannedPods))
		c.added = s.plannedPods(b, live.Owner, nil)
	}
	return c
}

// plannedPods turns a board's placements into ready pods.
func (s *situation) plannedPods(b *fit.Board, owner cluster.Owner, removed []*cluster.Pod) []*cluster.Pod {
	labels := s.pod.Labels
	if labels.Get(s.hashLabel()) == freshHash {
		labels = labels.With(s.hashLabel(), "applied-revision") // the revision after this one must differ from it
	}
	var pods []*cluster.Pod
	for node, count := range b.Placements {
		for ; count > 0 && len(pods) < mostPlannedPods; count-- {
			pod := s.plannedPod(fmt.Sprintf("%s-planned-%d", s.Name, len(pods)), owner)
			pod.Labels, pod.Node, pod.Phase, pod.ReadyStatus = labels, node, v1.PodRunning, v1.ConditionTrue
			pod.Started, pod.ReadyChanged, pods = pod.Created, pod.Created, append(pods, pod)
		}
	}
	if s.GroupKind == cluster.StatefulSet {
		s.nameByOrdinal(pods, removed)
	}
	return pods
}

// nameByOrdinal gives a StatefulSet's planned pods the free ordinals, keeping each on its old node where it can.
func (s *situation) nameByOrdinal(pods, removed []*cluster.Pod) {
	taken := map[int64]bool{}
	for _, pod := range s.pods {
		taken[s.position(pod)] = !slices.Contains(removed, pod)
	}
	name := func(pod *cluster.Pod, position int64) {
		pod.Name, taken[position] = fmt.Sprintf("%s-%d", s.Name, position+int64(s.FirstOrdinal)), true
	}
	var moved []*cluster.Pod
	for _, pod := range pods {
		if i := slices.IndexFunc(removed, func(old *cluster.Pod) bool {
			return old.Node == pod.Node && s.updates(s.position(old)) && !taken[s.position(old)]
		}); i >= 0 {
			name(pod, s.position(removed[i]))
		} else {
			moved = append(moved, pod)
		}
	}
	for position := int64(s.Partition); len(moved) > 0; position++ {
		if !taken[position] {
			name(moved[0], position)
			moved = moved[1:]
		}
	}
}

// withChanges returns the snapshot after some replays. A workload whose rollout finished is at rest in it.
func withChanges(snapshot *cluster.Snapshot, changes []change) *cluster.Snapshot {
	s := *snapshot
	removed, byRef := map[*cluster.Pod]bool{}, map[cluster.Ref]change{}
	var added []*cluster.Pod
	for _, c := range changes {
		for _, pod := range c.removed {
			removed[pod] = true
		}
		added, byRef[c.ref] = append(added, c.added...), c
		s.Quotas = fit.Recharged(s.Quotas, c.ref.Namespace, c.removed, c.added)
	}
	s.Pods = slices.DeleteFunc(slices.Concat(s.Pods, added), func(pod *cluster.Pod) bool { return removed[pod] })
	s.Revisions = slices.DeleteFunc(slices.Clone(s.Revisions), func(r *cluster.Revision) bool { return byRef[r.Owner.In(r.Namespace)].finished })
	s.Workloads = slices.Clone(s.Workloads)
	for i, w := range s.Workloads {
		if c := byRef[w.Ref]; c.finished || c.overQuota {
			changed := *w
			if changed.Status.CreateFailure = overQuota; c.finished {
				changed.Status = cluster.WorkloadStatus{Observed: true}
			}
			s.Workloads[i] = &changed
		}
	}
	return &s
}
