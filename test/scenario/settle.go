package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	// The scheduler backs a pod off for a second, and looks for such pods every second.
	schedulerBackoff = 2100 * time.Millisecond
	maxSettleRounds  = 200
)

// Settle returns when nothing more will happen. A timeout cannot tell that on a
// busy machine, so it asks instead: every controller has seen its latest
// object, every refused pod has been tried again, work that was queued behind
// all that has finished, and still nothing has moved.
func (w *World) Settle() {
	w.t.Helper()
	var before, after string
	for range maxSettleRounds {
		controlplane.Eventually(w.t, w.caughtUp)
		before = w.state("")
		w.retryRefusedCreates()
		w.sentinel.wakeScheduler()
		woken := time.Now()
		w.sentinel.pass()
		if after = w.state(""); after != before {
			continue
		}
		if slices.ContainsFunc(w.pods.all(), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
			time.Sleep(time.Until(woken.Add(schedulerBackoff)))
		}
		w.sentinel.pass()
		if after = w.state(""); after == before && w.caughtUp() == nil {
			return
		}
	}
	old := strings.Split(before, "\n")
	w.t.Fatalf("the cluster never came to rest: %q", slices.DeleteFunc(strings.Split(after, "\n"), func(line string) bool { return slices.Contains(old, line) }))
}

// caughtUp returns an error while some program plainly has work left.
func (w *World) caughtUp() error {
	for _, pod := range w.pods.all() {
		if pod.Spec.NodeName == "" && Unschedulable(pod) == "" {
			return fmt.Errorf("pod %s/%s awaits the scheduler", pod.Namespace, pod.Name)
		}
		if pod.Spec.NodeName != "" && !controlplane.KubeletDone(pod) && (pod.DeletionTimestamp != nil || w.gate.mayStart(pod)) {
			return fmt.Errorf("pod %s/%s awaits the kubelet", pod.Namespace, pod.Name)
		}
	}
	for _, claim := range w.claims.all() {
		if claim.Spec.VolumeName != "" && claim.Status.Phase != corev1.ClaimBound {
			return fmt.Errorf("claim %s/%s is not bound", claim.Namespace, claim.Name)
		}
	}
	for _, quota := range w.quotas.all() {
		if !equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard) {
			return fmt.Errorf("quota %s/%s is not in force", quota.Namespace, quota.Name)
		}
	}
	for _, d := range w.deployments.all() {
		if d.Status.ObservedGeneration < d.Generation {
			return fmt.Errorf("deployment %s/%s awaits its controller", d.Namespace, d.Name)
		}
	}
	for _, set := range w.replicaSets.all() {
		if set.Status.ObservedGeneration < set.Generation {
			return fmt.Errorf("replicaset %s/%s awaits its controller", set.Namespace, set.Name)
		}
	}
	return nil
}

// state describes all that counts as movement in a namespace, or in all but the sentinel's.
func (w *World) state(namespace string) string {
	var text strings.Builder
	line := func(object apiObject, facts ...any) {
		if in := object.GetNamespace(); in == namespace || namespace == "" && in != sentinelName {
			fmt.Fprintln(&text, in, object.GetName(), object.GetUID(), object.GetGeneration(), facts)
		}
	}
	for _, pod := range w.pods.all() {
		if !isProbe(pod) {
			line(pod, pod.Spec.NodeName, pod.Status.NominatedNodeName, controlplane.PodReady(pod), pod.DeletionTimestamp != nil)
		}
	}
	for _, set := range w.replicaSets.all() {
		line(set, set.Status.Replicas, set.Status.AvailableReplicas)
	}
	for _, d := range w.deployments.all() {
		line(d, deploymentFinished(d))
	}
	for _, set := range w.statefulSets.all() {
		line(set, statefulSetFinished(set))
	}
	for _, set := range w.daemonSets.all() {
		line(set, daemonSetFinished(set))
	}
	if namespace == "" {
		for _, quota := range w.quotas.all() {
			line(quota, quota.ResourceVersion)
		}
	}
	return text.String()
}

// retryRefusedCreates cuts short the controllers' back-off after a refused create, which grows to many minutes.
func (w *World) retryRefusedCreates() {
	const key = "scenario.test/retry"
	for _, set := range w.replicaSets.all() {
		if set.Status.Replicas < *set.Spec.Replicas {
			w.annotate(set, key, w.tick())
		}
	}
	for _, set := range w.statefulSets.all() {
		if !statefulSetFinished(set) {
			w.annotate(set, key, w.tick())
		}
	}
	for _, set := range w.daemonSets.all() {
		if !daemonSetFinished(set) {
			w.annotate(set, key, w.tick())
		}
	}
}
