package rollout

import (
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// mostNewNodes is the size of the largest cluster that Kubernetes supports.
const mostNewNodes = 5000

// curable reports whether a rollout hangs for want of a node. A DaemonSet's pod can use only its own.
func (o *outcome) curable() bool {
	return o.hangs && o.board.Pinned == nil && o.variant >= 0 && o.stuck.Quota == nil
}

// offersFor returns what autoscalers could add for the pod that is stuck.
func (p *Planner) offersFor(o *outcome) (sure, unsure []pool.Offer) {
	if !o.curable() {
		return nil, nil
	}
	spec := o.board.Pod.Spec
	for _, offer := range p.pools.Offers(pool.Need{
		Requests: spec.Requests, Selectors: o.board.Selectors(), Tolerations: spec.Tolerations,
		TopologyKeys: o.board.TopologyKeys(), Reserved: p.c.Reserved,
	}) {
		if offer.Sure {
			sure = append(sure, offer)
		} else {
			unsure = append(unsure, offer)
		}
	}
	return sure, unsure
}

// grow adds nodes as an autoscaler does, only where the pod that is stuck would fit, until the rollout
// finishes or no offer helps. Earlier offers are used first.
func grow(o outcome, offers []pool.Offer, play func(fit.Setup) outcome) (outcome, []NewNodes) {
	var nodes []NewNodes
	used, total := make([]int, len(offers)), 0
	for o.curable() && total < mostNewNodes {
		offer, like, room := -1, (*cluster.Node)(nil), int64(0)
		for i := 0; i < len(offers) && room == 0; i++ {
			for _, node := range offers[i].Nodes {
				if n := o.board.RoomOn(node, o.variant); used[i] < offers[i].Max && n > room {
					offer, like, room = i, node, n
				}
			}
		}
		if room == 0 {
			break
		}
		left := min(offers[offer].Max-used[offer], mostNewNodes-total)
		count := int(min((o.lacking+room-1)/room, int64(left)))
		if o.board.OneByOne() {
			count /= len(offers[offer].Nodes) + 1 // it matters where they go, so the next round may choose another zone
		}
		count = min(max(count, total/8, 1), left)
		used[offer] += count
		total += count
		if i := slices.IndexFunc(nodes, func(n NewNodes) bool { return n.Like == like }); i >= 0 {
			nodes[i].Count += count
		} else {
			nodes = append(nodes, NewNodes{offers[offer].Pool.Name, count, like})
		}
		setup := o.board.Setup
		setup.Added = nil
		for _, n := range nodes {
			setup.Added = append(setup.Added, fit.AddedNodes{Like: n.Like, Count: n.Count})
		}
		o = play(setup)
	}
	return o, nodes
}
