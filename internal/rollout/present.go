package rollout

import (
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

func (s *situation) present() Present {
	now := Present{Paused: s.Paused, UnderWay: s.underWay && !s.Paused && s.Strategy != cluster.OnDelete, Desired: int64(s.Replicas)}
	if s.targets != nil {
		now.Desired = s.replicas
	}
	var placed int64
	for _, pod := range s.pods {
		if pod.Node != "" {
			placed++
		}
		if pod.Ready() {
			now.Available++
		}
		if pod.Unschedulable {
			now.Unschedulable++
		}
	}
	now.Refused = s.refused(now.Desired)
	// Only a Deployment declares a minimum. The others' maxUnavailable is a pace, so they get its default too.
	spare := s.unavailable
	if s.GroupKind != cluster.Deployment {
		spare = max(spare, now.Desired/4)
	}
	// Counting placed pods leaves out a workload that is down for another cause, such as crashing.
	// However much may be unavailable, one with no pod at all is down.
	minimum := min(max(now.Desired-spare, 1), now.Desired)
	now.BelowMinimum = now.Unschedulable+now.Refused > 0 && placed < minimum
	return now
}

// refused counts the pods that the controller asks for and admission turns down.
func (s *situation) refused(desired int64) int64 {
	if s.GroupKind == cluster.Deployment {
		if s.Status.CreateFailure == "" {
			return 0
		}
		if len(s.revisions) > 0 {
			desired = 0
			for _, r := range s.revisions {
				desired += int64(r.Replicas)
			}
		}
		return max(desired-int64(len(s.pods)), 0)
	}
	// The other controllers report a refusal only in events, so the missing pods are put to our own admission.
	missing := desired - int64(len(s.pods)+len(s.leaving))
	if s.targets != nil && s.underWay {
		missing += min(s.surge, int64(len(s.old)))
	}
	waitsInOrder := s.GroupKind == cluster.StatefulSet && !s.Parallel && slices.ContainsFunc(s.pods, func(pod *cluster.Pod) bool { return !pod.Ready() })
	if missing <= 0 || waitsInOrder || s.pod.Blind != nil {
		return 0
	}
	quotaFull := slices.ContainsFunc(s.p.c.QuotaLines(s.pod, false), func(l fit.QuotaLine) bool { return l.Hard-l.Used < l.Need })
	if quotaFull || s.pod.Refused != nil && s.pod.Refused.Reason != fit.Volume {
		return missing
	}
	return 0
}
