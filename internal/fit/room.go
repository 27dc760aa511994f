package fit

import (
	"cmp"
	"slices"
	"sort"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// viewKey says which pods are taken to hold room against a newcomer.
type viewKey struct {
	settled  bool // pods being deleted have gone
	preempt  bool // pods of lower priority can be evicted
	priority int32
}

// view is the free room on every node, under one viewKey.
type view struct {
	viewKey
	c    *Cluster
	free map[v1.ResourceName]*freeRoom
}

func (c *Cluster) view(settled, preempt bool, priority int32) *view {
	key := viewKey{settled: settled && len(c.leaving) > 0, preempt: preempt}
	if preempt || len(c.nominated) > 0 {
		key.priority = priority
	}
	if c.views[key] == nil {
		c.views[key] = &view{key, c, map[v1.ResourceName]*freeRoom{}}
	}
	return c.views[key]
}

func (v *view) gone(pod *cluster.Pod) bool { return v.settled && pod.Leaving(v.c.now) }

func (v *view) evictable(pod *cluster.Pod) bool { return v.preempt && pod.Spec.Priority < v.priority }

// holds reports whether a pod keeps its place on its node.
func (v *view) holds(pod *cluster.Pod) bool { return !v.gone(pod) && !v.evictable(pod) }

// freeRoom is one resource's free amount on every node. It can be negative.
type freeRoom struct {
	onNode    []int64
	ascending []int32   // nodes by free amount
	prefixes  []NodeSet // prefixes[i] holds the first 64*i of them
}

func (v *view) room(name v1.ResourceName) *freeRoom {
	if room := v.free[name]; room != nil {
		return room
	}
	nodes := v.c.Nodes
	room := &freeRoom{onNode: make([]int64, len(nodes)), ascending: make([]int32, len(nodes))}
	used := make([]int64, len(nodes))
	for _, r := range v.c.nominated {
		if r.Spec.Priority >= v.priority {
			used[r.node] = cluster.Sum(used[r.node], r.Spec.Requests.Get(name))
		}
	}
	var spec *cluster.Spec
	var request int64
	for pod, node := range v.c.Placed {
		if pod.Spec != spec {
			spec, request = pod.Spec, pod.Spec.Requests.Get(name)
		}
		if v.holds(pod) {
			used[node] = cluster.Sum(used[node], request)
		}
	}
	for id, node := range nodes {
		room.onNode[id], room.ascending[id] = node.Allocatable.Get(name)-used[id], int32(id)
	}
	slices.SortFunc(room.ascending, func(a, b int32) int { return cmp.Compare(room.onNode[a], room.onNode[b]) })
	prefix := v.c.noNodes()
	room.prefixes = append(room.prefixes, prefix.clone())
	for i, id := range room.ascending {
		if prefix.add(int(id)); i%64 == 63 {
			room.prefixes = append(room.prefixes, prefix.clone())
		}
	}
	v.free[name] = room
	return room
}

// lacking returns the nodes that start with too little for one entry of need, without visiting them.
func (b *Board) lacking(index int) NodeSet {
	r, amount := b.free[index], b.need[index].Value
	n := sort.Search(len(r.ascending), func(i int) bool { return r.onNode[r.ascending[i]] >= amount })
	nodes := b.copyOf(r.prefixes[n/64])
	for _, id := range r.ascending[n/64*64 : n] {
		nodes.add(int(id))
	}
	return nodes
}
