package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// position returns a pod's ordinal counted from the set's first, or -1.
func (h *history) position(pod *cluster.Pod) int64 {
	ordinal, err := strconv.ParseInt(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:], 10, 32)
	if err != nil {
		return -1
	}
	return max(ordinal-int64(h.FirstOrdinal), -1)
}

// updates reports whether a rollout covers the pod at a position.
func (h *history) updates(position int64) bool {
	return position >= int64(h.Partition) && position < int64(h.Replicas)
}

func statefulSetUnderWay(h *history) bool {
	var ready int32
	for _, pod := range h.pods {
		if h.updates(h.position(pod)) {
			if !h.isCurrent(pod) {
				return true
			}
			if pod.Ready() {
				ready++
			}
		}
	}
	return h.Status.Progressing && ready < h.Replicas-h.Partition
}

// statefulSetLoop is the StatefulSet controller: it deletes pods from the highest ordinal down, and each comes back with its claims.
type statefulSetLoop struct {
	*situation
	variantOf []int   // for each old pod
	missing   []int64 // by variant: the pods that have no node at the start
}

func (s *situation) asStatefulSet() {
	s.replicas = max(int64(s.Replicas)-int64(s.Partition), 0)
	s.unavailable = max(scaled(s.MaxUnavailable, int64(s.Replicas), false), 1)
	surplus := func(pod *cluster.Pod) bool { return s.position(pod) < 0 || s.position(pod) >= int64(s.Replicas) }
	outside := func(pod *cluster.Pod) bool { return !s.updates(s.position(pod)) }
	s.old, s.updated = slices.DeleteFunc(s.old, outside), slices.DeleteFunc(s.updated, outside)
	slices.SortFunc(s.old, func(a, b *cluster.Pod) int { return cmp.Compare(s.position(b), s.position(a)) })
	s.stall = cmp.Or(s.waitsForUnready(), s.waitsForTerminating(s.leaving))

	l := &statefulSetLoop{situation: s}
	taken := map[int64]bool{}
	for _, pod := range s.pods {
		if surplus(pod) {
			s.old, l.variantOf = slices.Insert(s.old, 0, pod), append(l.variantOf, 0)
			s.removedFirst++
		}
	}
	for _, pod := range s.old[s.removedFirst:] {
		l.variantOf, taken[s.position(pod)] = append(l.variantOf, l.variantAt(s.position(pod))), true
	}
	for _, pod := range s.updated {
		taken[s.position(pod)] = pod.Node != ""
	}
	l.countMissing(taken)
	s.rank = make([]int, len(s.old))
	for i := range s.rank {
		s.rank[i] = i
	}
	s.loop = l
}

// waitsForUnready finds an unready pod that keeps the rollout from ending. New pods are expected to become ready.
func (s *situation) waitsForUnready() *fit.Cause {
	ordered := !s.Parallel && s.Strategy != cluster.OnDelete && int64(len(s.updated)) < s.replicas
	for _, pod := range s.pods {
		var why string
		switch position := s.position(pod); {
		case pod.Ready() || position < 0 || position >= int64(s.Replicas) || slices.Contains(s.updated, pod):
			continue
		case ordered:
			why = "an ordered StatefulSet replaces or adds no pod until all are"
		case position < int64(s.Partition):
			why = "below the partition no rollout replaces it, yet none is done until all pods are"
		default:
			continue
		}
		s.stallsForNode = !slices.ContainsFunc(s.pods, func(pod *cluster.Pod) bool { return !pod.Ready() && (pod.Node != "" || !s.updates(s.position(pod))) })
		return &fit.Cause{Reason: UnreadyPod, Detail: fmt.Sprintf("pod %s is not ready, and %s", pod.Name, why)}
	}
	return nil
}

// countMissing files each position that has neither an old pod nor a placed new one.
func (l *statefulSetLoop) countMissing(taken map[int64]bool) {
	left := l.replicas
	for _, isTaken := range taken {
		if isTaken {
			left--
		}
	}
	// Only positions whose claims exist differ from each other, and there are no more of those than claims.
	for position, toCheck := int64(l.Partition), len(l.p.c.Claims); left > 0; position++ {
		if taken[position] {
			continue
		}
		variant, n := l.variantAt(position), int64(1)
		if toCheck--; toCheck < 0 || len(l.ClaimTemplates) == 0 {
			n = left
		}
		l.missing[variant] += n
		left -= n
	}
	if len(l.missing) == 0 {
		l.missing = []int64{0}
	}
}

// variantAt returns the variant for the claims of the pod at a position.
func (l *statefulSetLoop) variantAt(position int64) int {
	var claims []string
	for _, template := range l.ClaimTemplates {
		key := cluster.Key{Namespace: l.Namespace, Name: template + "-" + l.Name + "-" + strconv.FormatInt(position+int64(l.FirstOrdinal), 10)}
		if l.p.c.HasClaim(key) {
			claims = append(claims, key.Name)
		} else if l.pod.Doubt == nil {
			l.pod.Doubt = cmp.Or(l.p.c.Unread(cluster.Claims),
				&fit.Cause{Reason: fit.UnboundVolume, Detail: "PersistentVolumeClaim " + key.Name + " is yet to be made, and provisioning is not modelled"})
		}
	}
	storage := l.p.c.Storage(l.Namespace, claims)
	l.pod.Mount(storage)
	if i := slices.IndexFunc(l.variants, func(other fit.Storage) bool { return other.SameNodes(&storage) }); i >= 0 {
		return i
	}
	l.variants, l.missing = append(l.variants, storage), append(l.missing, 0)
	return len(l.variants) - 1
}

func (l *statefulSetLoop) removed(b *fit.Board) int { return len(l.old) - int(b.OldLeft()) }

func (l *statefulSetLoop) waiting(b *fit.Board, into []int64) []int64 {
	start := len(into)
	for variant, missing := range l.missing {
		into = append(into, missing-b.PlacedOf(variant))
	}
	for _, variant := range l.variantOf[l.removedFirst:l.removed(b)] {
		into[start+variant]++
	}
	return into
}

func (l *statefulSetLoop) victims(b *fit.Board, into []int) []int { return append(into, l.removed(b)) }

// waitsForTerminating finds a pod that the controller must see gone, and that is not going.
func (s *situation) waitsForTerminating(pods []*cluster.Pod) *fit.Cause {
	for _, pod := range pods {
		if !pod.Leaving(s.p.now) {
			return &fit.Cause{Reason: TerminatingPod, Detail: fmt.Sprintf("the controller waits for pod %s, which is still terminating long after its grace period", pod.Name)}
		}
	}
	return nil
}
