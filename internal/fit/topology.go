package fit

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	noDomain   = -1  // the node lacks the label
	everywhere = "*" // the key of Cluster.whole; no label can be called that

	// manyDomains is where a set for each domain would cost more than it saves.
	manyDomains = 128
)

// topology groups the nodes by the value of one label.
type topology struct {
	key      string
	domainOf []int32 // by node
	ids      map[string]int32
	members  [][]int32 // by domain
	sets     []NodeSet // by domain, unless there are many
	labelled NodeSet
	perNode  bool // like the host name: each node, a new one too, is a domain of its own
}

func (c *Cluster) topology(key string) *topology {
	t := c.topologies[key]
	if t == nil {
		t = c.newTopology(key, func(n *cluster.Node) (string, bool) { return n.Labels.Lookup(key) })
		c.topologies[key] = t
	}
	return t
}

func (c *Cluster) newTopology(key string, valueOf func(*cluster.Node) (string, bool)) *topology {
	t := &topology{key: key, domainOf: make([]int32, len(c.Nodes)), ids: map[string]int32{}, labelled: c.noNodes()}
	if key == "" || key == v1.LabelHostname {
		t.ids, t.members = make(map[string]int32, len(c.Nodes)), make([][]int32, 0, len(c.Nodes))
	}
	for id, node := range c.Nodes {
		value, ok := valueOf(node)
		if !ok {
			t.domainOf[id] = noDomain
			continue
		}
		domain, seen := t.ids[value]
		if !seen {
			domain = int32(len(t.members))
			t.ids[value], t.members = domain, append(t.members, nil)
		}
		t.domainOf[id], t.members[domain] = domain, append(t.members[domain], int32(id))
		t.labelled.add(id)
	}
	// Three nodes in three zones also have a value each, but a fourth would share one.
	t.perNode = len(t.members) == t.labelled.Len() && (key == "" || key == v1.LabelHostname || len(t.members) >= manyDomains)
	if len(t.members) < manyDomains {
		sets := make([]NodeSet, len(t.members))
		for domain := range sets {
			sets[domain] = c.noNodes()
			t.put(sets[domain], int32(domain), true)
		}
		t.sets = sets
	}
	return t
}

// put adds a domain's nodes to a set, or takes them out.
func (t *topology) put(s NodeSet, domain int32, member bool) {
	switch {
	case t.sets == nil:
		for _, id := range t.members[domain] {
			s.put(int(id), member)
		}
	case member:
		s.or(t.sets[domain])
	default:
		s.minus(t.sets[domain])
	}
}

// domainsIn counts the domains that have a node in a set of labelled nodes.
func (t *topology) domainsIn(s NodeSet) int {
	if t.perNode {
		return s.Len()
	}
	n := 0
	for domain, members := range t.members {
		if t.sets != nil && t.sets[domain].meets(s) || t.sets == nil && slices.ContainsFunc(members, func(id int32) bool { return s.Has(int(id)) }) {
			n++
		}
	}
	return n
}

// partition splits the nodes into the sets that none of the topologies tells apart.
func (c *Cluster) partition(topologies []*topology) []NodeSet {
	var name strings.Builder
	for _, t := range topologies {
		name.WriteString(t.key + " ")
	}
	parts, ok := c.partitions[name.String()]
	if ok {
		return parts
	}
	position := map[uint64]int{}
	for id := range c.Nodes {
		var signature uint64
		for _, t := range topologies {
			signature = mix(signature, int64(t.domainOf[id]))
		}
		if _, seen := position[signature]; !seen {
			position[signature], parts = len(parts), append(parts, c.noNodes())
		}
		parts[position[signature]].add(id)
	}
	c.partitions[name.String()] = parts
	return parts
}

// mix folds a value into a hash, with the finaliser of SplitMix64.
func mix(hash uint64, value int64) uint64 {
	z := hash*31 + uint64(value) + 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
