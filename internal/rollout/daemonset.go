package rollout

import (
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

func (p *Planner) daemonSetUnderWay(h *history) bool {
	targets := p.c.DaemonTargets(h.Template.Spec)
	return slices.ContainsFunc(h.pods, func(pod *cluster.Pod) bool { return !h.isCurrent(pod) && p.isOn(pod, targets) })
}

func (p *Planner) isOn(pod *cluster.Pod, nodes fit.NodeSet) bool {
	id, ok := p.c.NodeID(pod.Node)
	return ok && nodes.Has(id)
}

func (s *situation) asDaemonSet() {
	s.targets = s.p.c.DaemonTargets(s.Template.Spec)
	s.replicas = int64(s.targets.Len())
	s.unavailable = max(scaled(s.MaxUnavailable, s.replicas, true), 1)
	if s.Strategy == cluster.RollingUpdate {
		s.surge = min(scaled(s.MaxSurge, s.replicas, true), s.replicas)
	}
	s.updated = slices.DeleteFunc(s.updated, func(pod *cluster.Pod) bool { return pod.Node != "" && !s.p.isOn(pod, s.targets) })
}

// playDaemonSet visits each node in turn. The order is left to chance, but one node that cannot take its pod is enough to hang it.
func (s *situation) playDaemonSet(b *fit.Board) outcome {
	o := outcome{board: b}
	for old, pod := range s.old {
		if !s.p.isOn(pod, s.targets) {
			b.Remove(old)
		}
	}
	done := map[string]bool{}
	for _, pod := range s.updated {
		done[pod.Node] = true
	}
	if wanted := min(s.surge, s.replicas-b.Placed()); b.Admissible() < wanted {
		o.waited = b.QuotaObstacle()
	}
	var refusing []int
	for node := range s.targets.All {
		id, olds := b.SpotOn(node)
		remove := func(all bool) {
			for _, old := range olds {
				if !b.Removed(old) && (all || !s.old[old].Ready()) {
					b.Remove(old)
				}
			}
		}
		remove(s.surge == 0)
		switch {
		case done[s.p.c.Nodes[node].Name]:
		case b.Admissible() == 0:
			o.hang(b.QuotaObstacle())
			return o
		case b.Fits(id, 0):
			b.Place(id, 0)
		default:
			refusing = append(refusing, node)
			continue
		}
		remove(true)
	}
	if o.finishes = len(refusing) == 0; !o.finishes {
		o.hang(b.Obstacle(0, fit.NewNodeSet(len(s.p.c.Nodes), refusing...)))
	}
	return o
}

// fitOnTargets counts the nodes that could take one more pod of a DaemonSet.
func fitOnTargets(b *fit.Board) int64 {
	var n int64
	for node := range b.Pinned.All {
		if id, _ := b.SpotOn(node); b.Fits(id, 0) {
			n++
		}
	}
	return min(n, b.Admissible())
}
