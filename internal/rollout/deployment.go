package rollout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

func deploymentUnderWay(h *history) bool {
	var ready int32
	for _, pod := range h.pods {
		if !h.isCurrent(pod) {
			// With no ReplicaSet for the template and no word from the controller, it may only be paused.
			if h.current != "" || len(h.revisions) > 1 || !h.Status.Observed {
				return true
			}
			return h.Status.Progressing
		}
		if pod.Ready() {
			ready++
		}
	}
	return h.Status.Progressing && ready < h.Replicas
}

func (s *situation) asDeployment() {
	s.replicas = int64(s.Replicas)
	s.rankByReplicaSet()
	if s.Strategy == cluster.Recreate {
		s.removedFirst = len(s.old)
		s.stall = s.waitsForTerminating(s.leaving)
	} else {
		s.surge, s.unavailable = scaled(s.MaxSurge, s.replicas, true), scaled(s.MaxUnavailable, s.replicas, false)
		if s.surge == 0 && s.unavailable == 0 {
			s.unavailable = 1
		}
		s.surge, s.unavailable = min(s.surge, s.replicas), min(s.unavailable, s.replicas)
	}
	s.loop = deploymentLoop{s}
	// A refusal by quota is replayed, as it may pass; any other will meet the next pod too.
	if failure := s.Status.CreateFailure; failure != "" && !strings.Contains(failure, "quota") && s.pod.Refused == nil && !s.isMended(failure) {
		s.stall = &fit.Cause{Reason: fit.Admission, Detail: "the API server refuses its pods: " + failure}
	}
	if s.fresh && s.stall == nil {
		s.stall = s.p.c.RefusesReplicaSet(s.Namespace)
	}
}

// overQuota begins the API server's refusal of a pod for which a quota has no room.
const overQuota = "exceeded quota"

func isQuotaRefusal(failure string) bool { return strings.Contains(failure, overQuota) }

// isMended recognises a LimitRange's refusal that Admit does not repeat. Without a live pod to show
// what is injected, that proves nothing while a LimitRange remains.
func (s *situation) isMended(failure string) bool {
	if s.newest() == nil && s.p.c.HasLimitRange(s.Namespace) {
		return false
	}
	return slices.ContainsFunc([]string{" usage per ", " limit to request ratio per ", "must be less than or equal to"}, func(words string) bool {
		return strings.Contains(failure, words)
	})
}

// rankByReplicaSet sorts the old pods by the fixed criteria of the Deployment and ReplicaSet controllers.
// How crowded a node is changes during the rollout, and the ages that come after it are as good as chance.
func (s *situation) rankByReplicaSet() {
	compare := func(a, b *cluster.Pod) int {
		if a.Traits == b.Traits && a.DeletionCost == b.DeletionCost && (a.Node == "") == (b.Node == "") {
			return 0
		}
		x, y := s.standing(a), s.standing(b)
		return slices.Compare(x[:], y[:])
	}
	slices.SortStableFunc(s.old, compare)
	s.rank = make([]int, len(s.old))
	for i := 1; i < len(s.old); i++ {
		if s.rank[i] = i; compare(s.old[i-1], s.old[i]) == 0 {
			s.rank[i] = s.rank[i-1]
		}
	}
}

// standing is lower for a pod that goes earlier.
func (s *situation) standing(pod *cluster.Pod) [5]int64 {
	var ready, age, placed int64
	if pod.Ready() {
		ready = 1
	}
	if r := s.revision(pod.Owner.Name); r != nil {
		age = int64(r.Created)
	}
	if pod.Node != "" {
		placed = 1
	}
	phase := slices.Index([]v1.PodPhase{v1.PodPending, v1.PodUnknown, v1.PodRunning}, pod.Phase)
	return [...]int64{ready, age, placed, int64(phase), int64(pod.DeletionCost)}
}

// deploymentLoop is the Deployment controller. It goes by counts, and never by why a pod is not running.
type deploymentLoop struct{ *situation }

func (d deploymentLoop) waiting(b *fit.Board, into []int64) []int64 {
	wanted := min(d.replicas, max(d.replicas+d.surge-b.OldLeft(), int64(len(d.updated))))
	return append(into, max(wanted-b.Placed(), 0))
}

func (d deploymentLoop) victims(b *fit.Board, into []int) []int {
	first := 0
	for b.Removed(first) {
		first++
	}
	end, _ := slices.BinarySearchFunc(d.rank, d.rank[first]+1, cmp.Compare)
	// Pods on the most crowded node go first, but the crowds are counted only once for each batch.
	// The first batch is known; a later one has any size up to surge plus unavailable.
	inFirstBatch := b.OldLeft() > d.replicas-d.unavailable
	crowd := func(old int) (least, most int64) {
		pods, removed := b.Crowd(old)
		if inFirstBatch {
			return pods + removed, pods + removed
		}
		return pods, pods + min(removed, d.surge+d.unavailable-1)
	}
	top := int64(math.MinInt64)
	for old := first; old < end; old++ {
		if least, _ := crowd(old); !b.Removed(old) {
			top = max(top, least)
		}
	}
	for old := first; old < end; old++ {
		if _, most := crowd(old); !b.Removed(old) && most >= top {
			into = append(into, old)
		}
	}
	return into
}
