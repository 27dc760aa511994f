package scenario

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// Outcome is where a workload's rollout has come to rest.
type Outcome struct {
	Finished bool
	// Ready and Unschedulable count pods of any revision.
	Ready, Unschedulable int
	// Refused counts the pods that a Deployment's ReplicaSets want and cannot create.
	Refused int
	// Evicted counts the neighbours that the scheduler has preempted since Play began.
	Evicted int
	// Complaints are the scheduler's and admission's own words on what is stuck.
	Complaints []string
}

func (o Outcome) String() string {
	if o.Finished {
		return fmt.Sprintf("finished with %d evicted", o.Evicted)
	}
	return fmt.Sprintf("hung with %d ready, %d unschedulable, %d refused, %d evicted %q", o.Ready, o.Unschedulable, o.Refused, o.Evicted, o.Complaints)
}

// Outcome describes the case's workload after Play or Roll.
func (w *World) Outcome(c *Case) Outcome {
	o := Outcome{Finished: w.Finished(c.Workload), Evicted: w.bystanders[c] - w.liveNeighbours(c)}
	for _, pod := range w.Pods(c.Workload) {
		if controlplane.PodReady(pod) {
			o.Ready++
		}
		if message := Unschedulable(pod); message != "" {
			o.Unschedulable++
			filters, _, _ := strings.Cut(message, "preemption:")
			o.Complaints = append(o.Complaints, filters)
		}
	}
	for _, set := range w.replicaSets.in(c.Name) {
		o.Refused += int(*set.Spec.Replicas - set.Status.Replicas)
		for _, condition := range set.Status.Conditions {
			o.Complaints = append(o.Complaints, condition.Message)
		}
	}
	slices.Sort(o.Complaints)
	o.Complaints = slices.Compact(o.Complaints)
	return o
}

// Unschedulable returns why the scheduler found no node for a pod, or "".
func Unschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable && pod.Spec.NodeName == "" {
			return condition.Message
		}
	}
	return ""
}

// Finished reports whether the workload's rollout is over, by the tests of kubectl rollout status.
func (w *World) Finished(workload *Workload) bool {
	switch workload.Kind {
	case StatefulSet:
		set, ok := w.statefulSets.get(workload.Namespace, workload.Name)
		return ok && statefulSetFinished(set)
	case DaemonSet:
		set, ok := w.daemonSets.get(workload.Namespace, workload.Name)
		return ok && daemonSetFinished(set)
	default:
		d, ok := w.deployments.get(workload.Namespace, workload.Name)
		return ok && deploymentFinished(d)
	}
}

func deploymentFinished(d *appsv1.Deployment) bool {
	s, want := &d.Status, *d.Spec.Replicas
	return s.ObservedGeneration >= d.Generation && s.UpdatedReplicas == want && s.Replicas == want && s.AvailableReplicas == want
}

func statefulSetFinished(set *appsv1.StatefulSet) bool {
	s, want := &set.Status, *set.Spec.Replicas
	partition := ptr.Deref(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	return s.ObservedGeneration >= set.Generation && s.Replicas == want && s.ReadyReplicas == want && s.UpdatedReplicas >= want-partition
}

func daemonSetFinished(set *appsv1.DaemonSet) bool {
	s := &set.Status
	return s.ObservedGeneration >= set.Generation && s.UpdatedNumberScheduled >= s.DesiredNumberScheduled && s.NumberAvailable >= s.DesiredNumberScheduled
}
