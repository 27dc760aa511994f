package pool

import (
	"fmt"
	"strings"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// StaleAfter is the age at which the Cluster Autoscaler's status is no longer believed. It is rewritten
// on every loop, and by default the autoscaler calls itself dead after this long without one.
const StaleAfter = 10 * time.Minute

// readClusterAutoscaler sets the state of the nodes that are not Karpenter's.
func (s *Set) readClusterAutoscaler(nodeIDs []int, now time.Time) {
	if why := s.statusFault(now); why != "" {
		s.doubt(nodeIDs, "the Cluster Autoscaler's status "+why)
		return
	}
	for _, status := range s.x.AutoscalerStatus {
		var groups []*group
		groups, nodeIDs = s.matchGroups(status, nodeIDs)
		if stray := s.supplyGroups(groups, status.Halted); stray != nil {
			s.doubt(nodeIDs, fmt.Sprintf("the Cluster Autoscaler's group %s matches no pool, and may be this one", stray.short))
			return
		}
	}
	if s.x.Unread(cluster.NodePools) != "" {
		s.doubt(nodeIDs, nodePoolsUnread)
	}
}

func (s *Set) statusFault(now time.Time) string {
	if s.x.Unread(cluster.ClusterAutoscaler) != "" {
		return "cannot be read"
	}
	for _, status := range s.x.AutoscalerStatus {
		if status.Unreadable != "" {
			return status.Unreadable
		}
		if updated := status.Updated.Time(); now.Sub(updated) > StaleAfter {
			return "has not been written since " + updated.Format(time.RFC3339)
		}
	}
	return ""
}

// supplyGroups records what each group can add. It returns a group whose nodes were not found, if any.
func (s *Set) supplyGroups(groups []*group, halted bool) (stray *group) {
	byStem := map[string][]*group{}
	for _, g := range groups {
		if g.stem != "" && g.zone != "" {
			byStem[g.stem] = append(byStem[g.stem], g)
		}
	}
	for _, g := range groups {
		room, detail := s.roomOf(g, halted)
		if len(g.nodeIDs) > 0 {
			s.supplyGroup(g.nodeIDs, room, detail, true, s.samplesOf)
		} else if sibling := s.siblingOf(g, byStem[g.stem]); sibling != nil {
			// A stem that was cut short may belong to another pool, which has no nodes at all.
			sure := strings.HasSuffix(g.stem, "-"+s.cloudPoolOf(sibling))
			s.supplyGroup(sibling.nodeIDs, room, detail, sure, func(ids []int) []*cluster.Node { return movedTo(g.zone, s.samplesOf(ids)) })
		} else if g.Registered > 0 || g.Target > g.Coming {
			stray = g
		} else {
			s.unseenRoom += min(room, Unlimited-s.unseenRoom)
		}
	}
	return stray
}

// supplyGroup records a group whose new nodes would be modelled on the given ones.
func (s *Set) supplyGroup(models []int, room int, detail string, sure bool, samples func([]int) []*cluster.Node) {
	if models = s.undeclared(models); len(models) == 0 {
		return
	}
	state := AtLimit
	if room > 0 {
		if state = CanGrow; !sure {
			state, detail = Unknown, detail+", but its shortened name may be another pool's"
		}
		s.supplyCopies(models, samples, room, sure)
	}
	for _, id := range models {
		s.byNode[id].raise(state, detail)
	}
}

// roomOf counts the nodes that a group can still get, those on their way included.
func (s *Set) roomOf(g *group, halted bool) (room int, detail string) {
	name := "node group " + g.short
	switch {
	case halted:
		return 0, "the Cluster Autoscaler has stopped because too many nodes are unready"
	case g.Unhealthy:
		return 0, name + " has too many unready nodes to be scaled up"
	case g.BackedOff && g.ErrorCode != "":
		return 0, fmt.Sprintf("%s is backing off after a failed scale-up (%s)", name, g.ErrorCode)
	case g.BackedOff:
		return 0, name + " is backing off after a failed scale-up"
	}
	// Nodes that arrived since the status was written are room already, and must not count twice.
	arrived := 0
	for _, id := range g.nodeIDs {
		if s.x.Nodes[id].TakesPods() {
			arrived++
		}
	}
	coming := max(0, min(g.Coming, g.Target-arrived))
	room = max(0, g.Max-max(g.Target, arrived)) + coming
	detail = fmt.Sprintf("%s is at %d of at most %d nodes", name, max(g.Target, arrived), g.Max)
	if coming > 0 {
		detail += fmt.Sprintf(", with %d still starting", coming)
	}
	return room, detail
}
