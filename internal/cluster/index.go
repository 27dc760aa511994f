package cluster

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// Index answers the look-ups that every evaluation of a Snapshot shares. It builds parts of itself on
// first use, so it is not safe for concurrent use.
type Index struct {
	*Snapshot // with Nodes, Workloads and HPAs sorted by name

	nodeIDs   map[string]int
	onNode    [][]*Pod
	unbound   []*Pod
	workloads map[Ref]*Workload
	owners    map[Ref]Owner
	podsOf    map[Ref][]*Pod
	revisions map[Ref][]*Revision
	labelled  map[string]*labelIndex

	// By key. These are too many for maps, which would hold a tenth of the memory.
	replicaSets []*Revision
	usage       []*PodUsage
	nextUsage   int
}

// NewIndex indexes a snapshot, in one pass over its pods.
func NewIndex(snapshot *Snapshot) *Index {
	sorted := *snapshot
	sorted.Nodes = SortedByKey(snapshot.Nodes)
	sorted.HPAs = SortedByKey(snapshot.HPAs)
	sorted.Workloads = slices.SortedFunc(slices.Values(snapshot.Workloads), func(a, b *Workload) int { return a.Compare(b.Ref) })
	x := &Index{
		Snapshot:  &sorted,
		nodeIDs:   make(map[string]int, len(sorted.Nodes)),
		onNode:    make([][]*Pod, len(sorted.Nodes)),
		workloads: make(map[Ref]*Workload, len(sorted.Workloads)),
		owners:    map[Ref]Owner{},
		podsOf:    make(map[Ref][]*Pod, len(sorted.Workloads)),
		revisions: make(map[Ref][]*Revision, len(sorted.Workloads)),
		labelled:  map[string]*labelIndex{},
	}
	for id, node := range x.Nodes {
		x.nodeIDs[node.Name] = id
	}
	for _, w := range x.Workloads {
		x.workloads[w.Ref] = w
		x.setOwner(w.Ref, w.Owner)
	}
	for _, job := range x.Jobs {
		x.setOwner(Ref{BatchJob, job.Key}, job.Owner)
	}
	for _, r := range x.Revisions {
		// An idle ReplicaSet has no template facts, and most of a cluster's are idle.
		if owner := r.Owner.In(r.Namespace); r.Containers != nil || r.Replicas > 0 || !r.IsReplicaSet {
			x.revisions[owner] = append(x.revisions[owner], r)
		}
		if r.IsReplicaSet {
			x.replicaSets = append(x.replicaSets, r)
		}
	}
	x.replicaSets = SortedByKey(x.replicaSets)
	x.indexPods()
	return x
}

// SortedByKey returns a copy of the objects in order of namespace and name.
func SortedByKey[T Object](objects []T) []T {
	sorted := slices.Clone(objects)
	slices.SortFunc(sorted, func(a, b T) int { return a.ObjectKey().Compare(b.ObjectKey()) })
	return sorted
}

// controllerOf returns an object's owner, and whether that is known.
func (x *Index) controllerOf(ref Ref) (Owner, bool) {
	if ref.GroupKind == ReplicaSet {
		if i, found := slices.BinarySearchFunc(x.replicaSets, ref.Key, func(r *Revision, key Key) int { return r.Compare(key) }); found {
			return x.replicaSets[i].Owner, true
		}
	}
	owner, known := x.owners[ref]
	return owner, known
}

func (x *Index) setOwner(ref Ref, owner Owner) {
	if owner != (Owner{}) {
		x.owners[ref] = owner
	}
}

// podGroup is the pods of one namespace that have the same labels and owner.
type podGroup struct {
	labels Labels
	pods   []*Pod
}

func (x *Index) indexPods() {
	type groupKey struct {
		labels           Labels
		namespace, owner string
		kind             string
	}
	groups := make(map[groupKey]*podGroup, len(x.Workloads))
	for _, pod := range x.Pods {
		key := groupKey{pod.Labels, pod.Namespace, pod.Owner.Name, pod.Owner.Kind}
		group := groups[key]
		if group == nil {
			group = &podGroup{labels: pod.Labels}
			groups[key] = group
		}
		group.pods = append(group.pods, pod)
		if pod.Finished() {
			continue
		}
		if id, ok := x.nodeIDs[pod.Node]; ok {
			x.onNode[id] = append(x.onNode[id], pod)
		} else if pod.Node == "" {
			x.unbound = append(x.unbound, pod)
		}
	}
	for key, group := range groups {
		if x.labelled[key.namespace] == nil {
			x.labelled[key.namespace] = &labelIndex{}
		}
		x.labelled[key.namespace].groups = append(x.labelled[key.namespace].groups, group)
		controller := x.Controller(group.pods[0])
		if others := x.podsOf[controller]; others != nil {
			x.podsOf[controller] = append(others, group.pods...)
		} else {
			x.podsOf[controller] = slices.Clip(group.pods)
		}
	}
	for _, pods := range x.podsOf {
		slices.SortFunc(pods, func(a, b *Pod) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// NodeID returns a node's position in Nodes.
func (x *Index) NodeID(name string) (int, bool) {
	id, ok := x.nodeIDs[name]
	return id, ok
}

// PodsOn returns the pods that the scheduler counts on a node: bound and not finished. They are in no order.
func (x *Index) PodsOn(nodeID int) []*Pod { return x.onNode[nodeID] }

// Unbound returns the unfinished pods that have no node.
func (x *Index) Unbound() []*Pod { return x.unbound }

// Workload finds a Deployment, StatefulSet or DaemonSet, or returns nil.
func (x *Index) Workload(ref Ref) *Workload { return x.workloads[ref] }

// PodsOf returns every pod whose Controller is ref, finished ones too, by name.
func (x *Index) PodsOf(ref Ref) []*Pod { return x.podsOf[ref] }

// PodsByController yields each controller's pods. Pods with none come under a Ref with only a namespace.
func (x *Index) PodsByController(yield func(Ref, []*Pod) bool) {
	for ref, pods := range x.podsOf {
		if !yield(ref, pods) {
			return
		}
	}
}

// RevisionsOf returns a controller's ControllerRevisions, or those of its ReplicaSets that are in use, in no order.
func (x *Index) RevisionsOf(ref Ref) []*Revision { return x.revisions[ref] }

// Controller returns what runs a pod: its owner, or for a ReplicaSet that ReplicaSet's own controller.
func (x *Index) Controller(pod *Pod) Ref {
	ref := pod.Owner.In(pod.Namespace)
	if ref.GroupKind != ReplicaSet {
		return ref
	}
	if owner, listed := x.controllerOf(ref); listed {
		return cmp.Or(owner, pod.Owner).In(pod.Namespace)
	}
	// A Deployment names each ReplicaSet after itself and a hash, so the link holds without the object.
	// Argo Rollouts names them alike, often after a Deployment that is only its template.
	cut := strings.LastIndexByte(ref.Name, '-')
	deployment := Ref{Deployment, Key{pod.Namespace, ref.Name[:max(cut, 0)]}}
	if cut > 0 && pod.Labels.Get(appsv1.DefaultDeploymentUniqueLabelKey) == ref.Name[cut+1:] ||
		x.workloads[deployment] != nil && !pod.Labels.Has("rollouts-pod-template-hash") {
		return deployment
	}
	return ref
}

// TopOwner follows owners up from ref as far as they are known.
func (x *Index) TopOwner(ref Ref) Ref {
	const deepestChain = 8 // ends an owner loop
	top := ref
	for range deepestChain {
		owner, _ := x.controllerOf(top)
		if owner == (Owner{}) {
			return top
		}
		top = owner.In(ref.Namespace)
	}
	return ref
}

// UsageOf returns a pod's latest sample, or nil.
func (x *Index) UsageOf(pod *Pod) *PodUsage {
	if x.usage == nil {
		x.usage = SortedByKey(x.PodUsage)
	}
	// A workload's pods are mostly asked about in order of name.
	found := x.nextUsage < len(x.usage) && x.usage[x.nextUsage].Key == pod.Key
	if !found {
		x.nextUsage, found = slices.BinarySearchFunc(x.usage, pod.Key, func(u *PodUsage, key Key) int { return u.Compare(key) })
	}
	if !found {
		return nil
	}
	x.nextUsage++
	return x.usage[x.nextUsage-1]
}
