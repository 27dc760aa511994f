// Package clustertest builds clusters in memory for tests and benchmarks.
package clustertest

import (
	"fmt"
	"maps"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Now is the moment at which a World is judged. Its objects are an hour old.
var Now = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

// World is a set of API objects. They may be changed until Snapshot converts them.
type World struct {
	Namespace string // of the objects made next; "shop" if empty

	objects   []runtime.Object
	revisions int64
	snapshot  cluster.Snapshot
}

// Resources parses pairs of a name and a quantity.
func Resources(pairs ...string) v1.ResourceList {
	list := v1.ResourceList{}
	for i := 0; i+1 < len(pairs); i += 2 {
		list[v1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}

// Container requests the given pairs of a name and a quantity.
func Container(name string, requests ...string) v1.Container {
	return v1.Container{Name: name, Resources: v1.ResourceRequirements{Requests: Resources(requests...)}}
}

// Selecting selects the pods of the workload of that name.
func Selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// Meta names an object in the present namespace.
func (w *World) Meta(name string) metav1.ObjectMeta {
	if w.Namespace == "" {
		w.Namespace = "shop"
	}
	return metav1.ObjectMeta{Namespace: w.Namespace, Name: name, CreationTimestamp: metav1.NewTime(Now.Add(-time.Hour))}
}

// Add puts an object into the world and returns it.
func Add[T runtime.Object](w *World, object T) T {
	w.objects = append(w.objects, object)
	return object
}

// Node adds a node with so much cpu, ample memory, 110 pod slots and the given pairs of labels.
func (w *World) Node(name, cpu string, labels ...string) *v1.Node {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}}}
	for i := 0; i+1 < len(labels); i += 2 {
		node.Labels[labels[i]] = labels[i+1]
	}
	node.Status.Allocatable = Resources("cpu", cpu, "memory", "64Gi", "pods", "110")
	node.Status.Capacity = node.Status.Allocatable
	return Add(w, node)
}

// Pod adds a pod with no owner: ready on a node, or for node "" unschedulable.
func (w *World) Pod(name, node string, containers ...v1.Container) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: w.Meta(name), Spec: v1.PodSpec{NodeName: node, Containers: containers}}
	pod.Labels = map[string]string{"app": name}
	pod.Status = v1.PodStatus{Phase: v1.PodRunning, StartTime: &pod.CreationTimestamp, Conditions: []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}}
	if node == "" {
		pod.Status = v1.PodStatus{Phase: v1.PodPending, Conditions: []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: v1.PodReasonUnschedulable}}}
	}
	return Add(w, pod)
}

func template(name, cpu string) v1.PodTemplateSpec {
	return v1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec:       v1.PodSpec{Containers: []v1.Container{Container("app", "cpu", cpu)}},
	}
}

// Deployment adds one with the default strategy and no pods. Its container "app" requests so much cpu.
func (w *World) Deployment(name string, replicas int32, cpu string) *appsv1.Deployment {
	return Add(w, &appsv1.Deployment{ObjectMeta: w.Meta(name), Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: Selecting(name), Template: template(name, cpu)}})
}

// StatefulSet is like Deployment.
func (w *World) StatefulSet(name string, replicas int32, cpu string) *appsv1.StatefulSet {
	return Add(w, &appsv1.StatefulSet{ObjectMeta: w.Meta(name), Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: Selecting(name), Template: template(name, cpu)}})
}

// DaemonSet is like Deployment.
func (w *World) DaemonSet(name, cpu string) *appsv1.DaemonSet {
	return Add(w, &appsv1.DaemonSet{ObjectMeta: w.Meta(name), Spec: appsv1.DaemonSetSpec{Selector: Selecting(name), Template: template(name, cpu)}})
}

// OwnedBy is a controller reference.
func OwnedBy(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true)}}
}

// Run adds a revision with the workload's template as it is now, and one pod of it on each node named.
func (w *World) Run(workload runtime.Object, nodes ...string) []*v1.Pod {
	w.revisions++
	hash := fmt.Sprintf("r%d", w.revisions)
	var from v1.PodTemplateSpec
	var owner []metav1.OwnerReference
	label := appsv1.ControllerRevisionHashLabelKey
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		from, label = *workload.Spec.Template.DeepCopy(), appsv1.DefaultDeploymentUniqueLabelKey
		rs := Add(w, &appsv1.ReplicaSet{ObjectMeta: w.Meta(workload.Name + "-" + hash), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(len(nodes))), Template: from}})
		rs.CreationTimestamp.Time = rs.CreationTimestamp.Add(time.Duration(w.revisions) * time.Second)
		rs.OwnerReferences, owner = OwnedBy("apps/v1", "Deployment", workload.Name), OwnedBy("apps/v1", "ReplicaSet", rs.Name)
	case *appsv1.StatefulSet:
		from, owner = *workload.Spec.Template.DeepCopy(), OwnedBy("apps/v1", "StatefulSet", workload.Name)
		workload.Status.CurrentRevision, workload.Status.UpdateRevision = hash, hash
	case *appsv1.DaemonSet:
		from, owner = *workload.Spec.Template.DeepCopy(), OwnedBy("apps/v1", "DaemonSet", workload.Name)
		revision := Add(w, &appsv1.ControllerRevision{ObjectMeta: w.Meta(workload.Name + "-" + hash), Revision: w.revisions})
		revision.OwnerReferences, revision.Labels = owner, map[string]string{label: hash}
	}
	pods := make([]*v1.Pod, len(nodes))
	for i, node := range nodes {
		pod := w.Pod(fmt.Sprintf("%s-%d", owner[0].Name, i), node)
		pod.Spec, pod.Labels, pod.OwnerReferences = *from.Spec.DeepCopy(), maps.Clone(from.Labels), owner
		pod.Spec.NodeName, pod.Labels[label] = node, hash
		pods[i] = pod
	}
	return pods
}

var kinds = func() map[reflect.Type]*cluster.Kind {
	byType := map[reflect.Type]*cluster.Kind{}
	for _, kind := range cluster.Kinds {
		byType[reflect.TypeOf(kind.New())] = kind
	}
	return byType
}()

// Snapshot converts the objects added since the last call, lets go of them, and returns all so far.
func (w *World) Snapshot() *cluster.Snapshot {
	for _, object := range w.objects {
		kind := kinds[reflect.TypeOf(object)]
		kind.Add(&w.snapshot, kind.Convert(object))
	}
	w.objects = nil
	snapshot := w.snapshot
	return &snapshot
}
