package rollout

import (
	"cmp"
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

// playDaemonSet plays the nodes in the order of their names and, if a rule ties them together, in others too:
// the controller's order is left to chance.
func (s *situation) playDaemonSet(b *fit.Board, budget int) outcome {
	nodes := slices.Collect(s.targets.All)
	o := s.visit(b, nodes)
	if !b.OneByOne() {
		return o
	}
	shuffled, random := slices.Clone(nodes), newRandom()
	for tries := min(budget/(b.Size()+1), mostOrders); tries > 0; tries-- {
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		other := s.visit(b, shuffled)
		if other.hangs != o.hangs {
			if o.hangs {
				other = s.visit(b, nodes)
			}
			other.finishes = true
			return other
		}
	}
	return s.visit(b, nodes)
}

const mostOrders = 200

// visit replaces the pod on each node in turn. One node that never takes its pod is enough to hang the rollout.
func (s *situation) visit(b *fit.Board, nodes []int) outcome {
	b.Undo(0)
	o, done := outcome{board: b}, map[string]bool{}
	for _, pod := range s.updated {
		done[pod.Node] = true
	}
	for old, pod := range s.old {
		if done[pod.Node] || !s.p.isOn(pod, s.targets) {
			b.Remove(old)
		}
	}
	if wanted := min(s.surge, s.replicas-b.Placed()); b.Admissible() < wanted {
		o.waited = b.QuotaObstacle()
	}
	replace := func(node int) bool { return done[s.p.c.Nodes[node].Name] || s.replaceOn(b, node) }
	var waiting []int
	for _, node := range nodes {
		if !replace(node) {
			if b.Admissible() == 0 {
				o.hang(b.QuotaObstacle())
				return o
			}
			waiting = append(waiting, node)
		} else if b.OneByOne() {
			waiting = slices.DeleteFunc(waiting, replace)
		}
		// Waiting pods use up the budget. Where the nodes are independent, go on to count all that refuse.
		if b.OneByOne() && int64(len(waiting)) >= cmp.Or(s.surge, s.unavailable) {
			break
		}
	}
	if o.finishes = len(waiting) == 0; !o.finishes {
		o.hang(b.Obstacle(0, fit.NewNodeSet(len(s.p.c.Nodes), waiting...)))
	}
	return o
}

// replaceOn updates one node and reports whether that worked.
func (s *situation) replaceOn(b *fit.Board, node int) bool {
	id, olds := b.SpotOn(node)
	remove := func(all bool) {
		for _, old := range olds {
			if !b.Removed(old) && (all || !s.old[old].Ready()) {
				b.Remove(old)
			}
		}
	}
	remove(s.surge == 0)
	if b.Admissible() == 0 || !b.Fits(id, 0) {
		return false
	}
	b.Place(id, 0)
	remove(true)
	return true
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
