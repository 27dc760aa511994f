package pool

import (
	"math"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Unlimited is the Max of an offer that has no cap.
const Unlimited = math.MaxInt32

// Need is what a pod asks of a new node.
type Need struct {
	Requests     cluster.Resources  // the pod's, its slot included
	Selectors    []*v1.NodeSelector // all must match: nodeSelector, node affinity, volumes
	Tolerations  []v1.Toleration
	TopologyKeys []string                              // keys that its spread or (anti-)affinity rules tell apart
	Reserved     func(*cluster.Node) cluster.Resources // the DaemonSets' share of such a node
}

// Offer is some nodes that a pool could add. A pool makes one offer for each part with a cap of its own.
type Offer struct {
	Pool  *Pool
	Nodes []*cluster.Node // empty and nameless alternatives, with no hostname label, cordon or transient taint
	Max   int             // how many in all
	Sure  bool            // false when the pool's state, or the size on offer, is unknown
}

// Offers returns what the pools that can grow, or might, could add for a pod. The caller must still
// check each node against the pod, and must not change what is returned.
func (s *Set) Offers(Need) []Offer {
	var offers []Offer
	for _, p := range s.pools {
		if p.State == CanGrow {
			offers = append(offers, Offer{p, p.samples, Unlimited, true})
		}
	}
	return offers
}
