package fit

import (
	"math"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Cluster is a snapshot indexed for placing pods. Work that equal shapes can share is done on first
// use and kept, so it is not safe for concurrent use.
type Cluster struct {
	*cluster.Index
	now time.Time

	every, none, virtual NodeSet
	emptying             NodeSet // the nodes with a pod that is leaving
	taintGroups          []taintGroup
	topologies           map[string]*topology
	byNode, whole        *topology // every node its own domain; all of them one
	partitions           map[string][]NodeSet
	views                map[viewKey]*view

	leaving        map[string][]*cluster.Pod // by namespace
	nominated      []resident
	queues         func() []queue
	lowestPriority int32
	holders        map[holding][]resident
	repellers      repellerIndex
	claimUsers     map[cluster.Key][]resident
	attachRoom     map[string][]int64

	namespaces      map[string]cluster.Labels
	limitRanges     map[string][]*cluster.LimitRange
	quotas          map[string][]*cluster.Quota
	priorityClasses map[cluster.Key]*cluster.PriorityClass
	runtimeClasses  map[cluster.Key]*cluster.RuntimeClass
	claims          map[cluster.Key]*cluster.Claim
	volumes         map[cluster.Key]*cluster.Volume

	reaches  map[string]*reach
	newNodes map[*cluster.Node]*newNode
	daemons  []daemon

	boards, spareBoards []*Board
}

// resident is a pod with the node that it is counted on.
type resident struct {
	*cluster.Pod
	node int
}

// NewCluster indexes a snapshot for the given moment, in one pass over its pods.
func NewCluster(x *cluster.Index, now time.Time) *Cluster {
	c := &Cluster{
		Index: x, now: now,
		topologies: map[string]*topology{}, partitions: map[string][]NodeSet{}, views: map[viewKey]*view{},
		leaving: map[string][]*cluster.Pod{}, lowestPriority: math.MaxInt32,
		holders: map[holding][]resident{}, claimUsers: map[cluster.Key][]resident{}, attachRoom: map[string][]int64{},
		namespaces: map[string]cluster.Labels{}, limitRanges: byNamespace(x.LimitRanges), quotas: byNamespace(x.Quotas),
		priorityClasses: byKey(x.PriorityClasses), runtimeClasses: byKey(x.RuntimeClasses),
		claims: byKey(x.Claims), volumes: byKey(x.Volumes),
		reaches: map[string]*reach{}, newNodes: map[*cluster.Node]*newNode{},
	}
	for _, namespace := range x.Namespaces {
		c.namespaces[namespace.Name] = namespace.Labels
	}
	c.every, c.none, c.virtual, c.emptying = c.noNodes(), c.noNodes(), c.noNodes(), c.noNodes()
	for id, node := range x.Nodes {
		c.every.add(id)
		c.virtual.put(id, node.Virtual)
	}
	for pod, node := range x.Placed {
		c.indexResident(resident{pod, node})
	}
	for _, pod := range x.Unbound() {
		if id, ok := x.NodeID(pod.NominatedNode); ok && !pod.Terminating() {
			c.nominated = append(c.nominated, resident{pod, id})
		}
	}
	c.queues = sync.OnceValue(c.findQueues)
	c.groupByTaints()
	c.byNode = c.newTopology("", func(n *cluster.Node) (string, bool) { return n.Name, true })
	c.whole = c.newTopology(everywhere, func(*cluster.Node) (string, bool) { return "", true })
	return c
}

func (c *Cluster) indexResident(r resident) {
	c.lowestPriority = min(c.lowestPriority, r.Spec.Priority)
	if r.Leaving(c.now) {
		c.leaving[r.Namespace] = append(c.leaving[r.Namespace], r.Pod)
		c.emptying.add(r.node)
	}
	for held := range holdingsOf(r.Spec) {
		c.holders[held] = append(c.holders[held], r)
	}
	for _, claim := range r.Claims {
		key := cluster.Key{Namespace: r.Namespace, Name: claim}
		c.claimUsers[key] = append(c.claimUsers[key], r)
	}
	if len(r.Spec.AntiAffinity) > 0 {
		c.repellers.add(r)
	}
}

func (c *Cluster) noNodes() NodeSet { return NewNodeSet(len(c.Nodes)) }

// residentOf places a pod that the scheduler counts; ok is false for a finished or unbound one.
func (c *Cluster) residentOf(pod *cluster.Pod) (r resident, ok bool) {
	id, ok := c.NodeID(pod.Node)
	return resident{pod, id}, ok && !pod.Finished()
}

// CanPreempt reports whether the pod may evict, and any pod has a lower priority.
func (c *Cluster) CanPreempt(pod *Pod) bool {
	return !pod.Spec.NeverPreempts && pod.Spec.Priority > c.lowestPriority
}

func (c *Cluster) namespaceLabels(name string) cluster.Labels {
	labels, ok := c.namespaces[name]
	if !ok {
		labels = cluster.LabelsOf(map[string]string{v1.LabelMetadataName: name})
		c.namespaces[name] = labels
	}
	return labels
}

func byKey[T cluster.Object](objects []T) map[cluster.Key]T {
	index := make(map[cluster.Key]T, len(objects))
	for _, object := range objects {
		index[object.ObjectKey()] = object
	}
	return index
}

func byNamespace[T cluster.Object](objects []T) map[string][]T {
	index := map[string][]T{}
	for _, object := range cluster.SortedByKey(objects) {
		namespace := object.ObjectKey().Namespace
		index[namespace] = append(index[namespace], object)
	}
	return index
}
