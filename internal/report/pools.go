package report

import (
	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// Pool is a node pool's account. Its figures cover only the nodes that take pods.
type Pool struct {
	*pool.Pool
	Nodes []*Node // all of them

	Requested, Allocatable cluster.Resources
	Usage                  cluster.Resources // nil unless each of those nodes has a sample
	Largest                cluster.Resources // the most free cpu, and the most free memory, on a node with a pod slot
}

func accountPools(set *pool.Set, nodes []*Node) []*Pool {
	pools := make([]*Pool, len(set.Pools()))
	for i, each := range set.Pools() {
		p := &Pool{Pool: each}
		sampled := true
		for _, id := range each.NodeIDs {
			node := nodes[id]
			node.Pool, p.Nodes = p.Name, append(p.Nodes, node)
			if node.TakesPods() {
				p.count(node)
				sampled = sampled && node.Usage != nil
			}
		}
		if !sampled {
			p.Usage = nil
		}
		pools[i] = p
	}
	return pools
}

func (p *Pool) count(node *Node) {
	p.Requested.Add(node.Requested...)
	p.Allocatable.Add(node.Allocatable...)
	p.Usage.Add(node.Usage...)
	free := func(name v1.ResourceName) int64 { return node.Allocatable.Get(name) - node.Requested.Get(name) }
	for _, name := range sized {
		gain := max(free(name)-p.Largest.Get(name), 0)
		if free(v1.ResourcePods) <= 0 {
			gain = 0
		}
		p.Largest.Add(cluster.Amount{Name: name, Value: gain})
	}
}
