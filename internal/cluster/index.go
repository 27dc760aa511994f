package cluster

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// Index answers the look-ups that every evaluation of a Snapshot shares. Select builds parts of it on
// first use; all else is safe for concurrent use.
type Index struct {
	*Snapshot // with Nodes, Pods, Workloads and HPAs sorted by name

	nodeIDs     map[string]int32
	nodeOf      []int32 // for each of Pods: its node's position, or unplaced
	unbound     []*Pod
	controllers map[Ref]*controller
	running     []*controller // those with pods, in the order of their first
	replicaSets map[Key]*Revision
	labelled    map[string]*labelIndex
}

// unplaced is the node of a pod that the scheduler counts on none.
const unplaced = -1

// controller is what is known of an object that runs pods, or owns one that does.
type controller struct {
	ref       Ref
	workload  *Workload
	owner     *Owner
	pods      []*Pod
	revisions []*Revision
}

// NewIndex indexes a snapshot, in one pass over its pods.
func NewIndex(snapshot *Snapshot) *Index {
	sorted := *snapshot
	sorted.Nodes, sorted.HPAs = SortedByKey(snapshot.Nodes), SortedByKey(snapshot.HPAs)
	sorted.Pods = sortedBy(snapshot.Pods, func(a, b *Pod) int { return a.ObjectKey().Compare(b.ObjectKey()) })
	sorted.Workloads = sortedBy(snapshot.Workloads, func(a, b *Workload) int { return a.Compare(b.Ref) })
	x := &Index{
		Snapshot:    &sorted,
		nodeIDs:     make(map[string]int32, len(sorted.Nodes)),
		nodeOf:      make([]int32, len(sorted.Pods)),
		controllers: make(map[Ref]*controller, len(sorted.Workloads)+len(sorted.Jobs)),
		replicaSets: make(map[Key]*Revision, len(sorted.Revisions)),
		labelled:    map[string]*labelIndex{},
	}
	for id, node := range x.Nodes {
		x.nodeIDs[node.Name] = int32(id)
	}
	for _, w := range x.Workloads {
		x.controllers[w.Ref] = &controller{ref: w.Ref, workload: w, owner: &w.Owner}
	}
	for _, job := range x.Jobs {
		x.add(Ref{BatchJob, job.Key}).owner = &job.Owner
	}
	for _, r := range x.Revisions {
		// An idle ReplicaSet has no template facts.
		if r.Containers != nil || r.Replicas > 0 || !r.IsReplicaSet {
			c := x.add(r.Owner.In(r.Namespace))
			c.revisions = append(c.revisions, r)
		}
		if r.IsReplicaSet {
			x.replicaSets[r.Key] = r
		}
	}
	x.indexPods()
	return x
}

// SortedByKey returns the objects in order of namespace and name. The result must not be changed.
func SortedByKey[T Object](objects []T) []T {
	return sortedBy(objects, func(a, b T) int { return a.ObjectKey().Compare(b.ObjectKey()) })
}

// sortedBy copies only what is out of order. A live cluster's objects are not.
func sortedBy[T any](objects []T, compare func(a, b T) int) []T {
	if !slices.IsSortedFunc(objects, compare) {
		objects = slices.Clone(objects)
		slices.SortFunc(objects, compare)
	}
	return slices.Clip(objects)
}

// add returns the entry of a controller, making it if need be.
func (x *Index) add(ref Ref) *controller {
	c := x.controllers[ref]
	if c == nil {
		c = &controller{ref: ref}
		x.controllers[ref] = c
	}
	return c
}

// find returns the entry of a controller, or an empty one.
func (x *Index) find(ref Ref) *controller { return cmp.Or(x.controllers[ref], &unknownController) }

var unknownController controller

// controllerOf returns an object's owner, and whether that is known.
func (x *Index) controllerOf(ref Ref) (Owner, bool) {
	if ref.GroupKind == ReplicaSet {
		if r := x.replicaSets[ref.Key]; r != nil {
			return r.Owner, true
		}
	} else if owner := x.find(ref).owner; owner != nil {
		return *owner, true
	}
	return Owner{}, false
}

// podGroup is a run of pods, by name, that have the same namespace, labels and owner.
type podGroup struct {
	labels Labels
	pods   []*Pod
}

func (x *Index) indexPods() {
	start := 0
	for i, pod := range x.Pods {
		if a, b := x.Pods[start].Traits, pod.Traits; a != b && (a.Labels != b.Labels || a.Owner != b.Owner || a.Namespace != b.Namespace) {
			x.addGroup(x.Pods[start:i:i])
			start = i
		}
		id, onNode := x.nodeIDs[pod.Node]
		if x.nodeOf[i] = id; !onNode || pod.Finished() {
			x.nodeOf[i] = unplaced
		}
		if pod.Node == "" && !pod.Finished() {
			x.unbound = append(x.unbound, pod)
		}
	}
	if len(x.Pods) > 0 {
		x.addGroup(x.Pods[start:])
	}
}

// addGroup takes a part of Pods that has no room to grow, so that appending to it copies.
func (x *Index) addGroup(pods []*Pod) {
	index := x.labelled[pods[0].Namespace]
	if index == nil {
		index = &labelIndex{}
		x.labelled[pods[0].Namespace] = index
	}
	index.groups = append(index.groups, &podGroup{pods[0].Labels, pods})
	if c := x.add(x.Controller(pods[0])); c.pods == nil {
		c.pods, x.running = pods, append(x.running, c)
	} else {
		c.pods = append(c.pods, pods...)
	}
}

// NodeID returns a node's position in Nodes.
func (x *Index) NodeID(name string) (int, bool) {
	id, ok := x.nodeIDs[name]
	return int(id), ok
}

// Placed yields the pods that the scheduler counts, bound and not finished, by name, each with its node's
// position. Adding up nodes in this order is several times faster than node by node, as replicas follow each other.
func (x *Index) Placed(yield func(*Pod, int) bool) {
	for i, id := range x.nodeOf {
		if id != unplaced && !yield(x.Pods[i], int(id)) {
			return
		}
	}
}

// Unbound returns the unfinished pods that have no node, by name.
func (x *Index) Unbound() []*Pod { return x.unbound }

// Workload finds a Deployment, StatefulSet or DaemonSet, or returns nil.
func (x *Index) Workload(ref Ref) *Workload { return x.find(ref).workload }

// PodsOf returns every pod whose Controller is ref, finished ones too, by name.
func (x *Index) PodsOf(ref Ref) []*Pod { return x.find(ref).pods }

// PodsByController yields each controller's pods. Pods with none come under a Ref with only a namespace.
func (x *Index) PodsByController(yield func(Ref, []*Pod) bool) {
	for _, c := range x.running {
		if !yield(c.ref, c.pods) {
			return
		}
	}
}

// RevisionsOf returns a controller's ControllerRevisions, or those of its ReplicaSets that are in use, in no order.
func (x *Index) RevisionsOf(ref Ref) []*Revision { return x.find(ref).revisions }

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
		x.Workload(deployment) != nil && !pod.Labels.Has("rollouts-pod-template-hash") {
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
