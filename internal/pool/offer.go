package pool

import (
	"math"
	"slices"
	"strconv"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Unlimited is the Max of an offer that has no cap.
const Unlimited = math.MaxInt32

// Need is what a pod asks of a new node.
type Need struct {
	Requests    cluster.Resources  // the pod's, its slot included
	Selectors   []*v1.NodeSelector // all must match: nodeSelector, node affinity, volumes
	Tolerations []v1.Toleration
	// TopologyKeys are the keys that its spread or (anti-)affinity rules tell apart. The hostname key
	// asks for many small nodes rather than a few large ones, so it suits host ports too.
	TopologyKeys []string
	// Reserved returns the DaemonSets' share of such a node. It may be nil.
	Reserved func(*cluster.Node) cluster.Resources
}

// Offer is some nodes that a pool could add. A pool makes one offer for each part with a cap of its own.
type Offer struct {
	Pool  *Pool
	Nodes []*cluster.Node // empty and nameless alternatives, with no hostname label, cordon or transient taint
	Max   int             // how many in all
	Sure  bool            // false when the pool's state, or the size on offer, is unknown
}

// supplier makes one offer, which has no nodes when it has nothing for the pod.
type supplier func(*question) Offer

// Offers returns what the pools that can grow, or might, could add for a pod, the sure offers first.
// The caller must still check each node against the pod, and must not change the nodes.
func (s *Set) Offers(need Need) []Offer {
	q := question{Need: need}
	var offers, unsure []Offer
	for _, supply := range s.suppliers {
		switch offer := supply(&q); {
		case len(offer.Nodes) == 0:
		case offer.Sure:
			offers = append(offers, offer)
		default:
			unsure = append(unsure, offer)
		}
	}
	return append(offers, unsure...)
}

// supplyCopies offers nodes of fixed shapes, which it samples from the given ones, to every pod.
func (s *Set) supplyCopies(nodeIDs []int, samplesOf func([]int) []*cluster.Node, most int, sure bool) {
	p, samples := s.byNode[nodeIDs[0]], sync.OnceValue(func() []*cluster.Node { return samplesOf(nodeIDs) })
	u := &uneven{s, nodeIDs, samples, map[string]map[string][]string{}, map[string][]*cluster.Node{}}
	s.suppliers = append(s.suppliers,
		func(*question) Offer { return Offer{p, samples(), most, sure} },
		func(q *question) Offer { return Offer{p, u.nodesFor(q), most, false} },
	)
}

// question is a Need with what several suppliers would each work out from it.
type question struct {
	Need
	key   string
	terms []constraints
}

// placement spells everything in the need that decides a new node's labels and special resources.
// Most workloads of a cluster share one of a few.
func (q *question) placement() string {
	if q.key != "" {
		return q.key
	}
	key := append(make([]byte, 0, 256), '.')
	for _, selector := range q.Selectors {
		if selector != nil {
			encoded, _ := selector.Marshal() // strings always encode
			key = append(append(strconv.AppendInt(key, int64(len(encoded)), 10), ':'), encoded...)
		}
	}
	for _, topologyKey := range q.TopologyKeys {
		key = append(append(key, ' '), topologyKey...)
	}
	q.key = string(q.appendSpecial(key))
	return q.key
}

func (q *question) appendSpecial(key []byte) []byte {
	for _, a := range q.Requests {
		if isSpecial(a) {
			key = strconv.AppendInt(append(append(key, ','), a.Name+"="...), a.Value, 10)
		}
	}
	return key
}

// alternatives returns the ways in which a node can satisfy the selectors.
func (q *question) alternatives() []constraints {
	if q.terms == nil {
		q.terms = alternativesOf(q.Selectors)
	}
	return q.terms
}

func (q *question) selects(node *cluster.Node) bool {
	return slices.ContainsFunc(q.alternatives(), func(way constraints) bool { return way.metBy(node.Labels) })
}

// podsIn counts the pods that fit in some room once a part of it is taken.
func (q *question) podsIn(room, taken cluster.Resources) int64 {
	pods := int64(Unlimited)
	for _, a := range q.Requests {
		if a.Value > 0 {
			pods = min(pods, max(0, room.Get(a.Name)-taken.Get(a.Name))/a.Value)
		}
	}
	return pods
}

// podsOn counts the pods that fit on a new node beside its DaemonSets.
func (q *question) podsOn(node *cluster.Node) int64 {
	if q.Reserved == nil {
		return q.podsIn(node.Allocatable, nil)
	}
	return q.podsIn(node.Allocatable, q.Reserved(node))
}
