package controlplane

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// The stand-in kubelet makes every bound pod Running and Ready, and finishes
// its deletion at once. These pod annotations, set to "true", change that.
// They can be added to or removed from a live pod. A pod whose phase a test
// has set to Succeeded or Failed stays so.
const (
	// Unready keeps the pod Running but not Ready.
	Unready = "kubelet.test/unready"
	// HoldDeletion keeps a deleted pod terminating.
	HoldDeletion = "kubelet.test/hold-deletion"
	// ManualStatus leaves the status to the test. The pod stays Pending until the test writes one.
	ManualStatus = "kubelet.test/manual-status"
)

type kubelet struct {
	client  kubernetes.Interface
	options Options
}

var errMayNotStart = errors.New("the pod may not start yet")

func startKubelet(t testing.TB, client kubernetes.Interface, options Options) {
	k := kubelet{client: client, options: options}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, 250*time.Millisecond))
	enqueue := func(object any) {
		if pod, ok := object.(*corev1.Pod); ok {
			queue.Add(cache.MetaObjectToName(pod).String())
		}
	}
	pods, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.OneTermNotEqualSelector("spec.nodeName", "")),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }},
	})

	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	for range 8 {
		running.Go(func() {
			for key, closed := queue.Get(); !closed; key, closed = queue.Get() {
				object, _, _ := pods.GetByKey(key)
				if pod, ok := object.(*corev1.Pod); ok {
					if err := k.sync(ctx, pod); err != nil && !apierrors.IsNotFound(err) {
						queue.AddRateLimited(key)
					} else {
						queue.Forget(key)
					}
				}
				queue.Done(key)
			}
		})
	}
	t.Cleanup(func() {
		stop()
		queue.ShutDown()
		running.Wait()
	})
}

// KubeletDone reports whether the stand-in kubelet has nothing left to do for a bound pod.
func KubeletDone(pod *corev1.Pod) bool {
	switch {
	case pod.DeletionTimestamp != nil:
		return pod.Annotations[HoldDeletion] == "true"
	case pod.Annotations[ManualStatus] == "true", pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		return true
	default:
		return pod.Status.Phase == corev1.PodRunning && PodReady(pod) == (pod.Annotations[Unready] != "true")
	}
}

// PodReady reports whether the pod's Ready condition is true.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (k kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	if KubeletDone(pod) {
		return nil
	}
	pods := k.client.CoreV1().Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		// The UID spares a StatefulSet's next pod of the same name.
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	if k.options.MayStart != nil && !k.options.MayStart(pod) {
		return errMayNotStart
	}
	pod = pod.DeepCopy()
	markRunning(pod, metav1.NewTime(time.Now().Add(-k.options.PodAge)))
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func markRunning(pod *corev1.Pod, now metav1.Time) {
	status := &pod.Status
	ready, readiness := true, corev1.ConditionTrue
	if pod.Annotations[Unready] == "true" {
		ready, readiness = false, corev1.ConditionFalse
	}
	status.Phase = corev1.PodRunning
	if status.StartTime == nil {
		status.StartTime = &now
	}
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: *status.StartTime},
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: *status.StartTime},
		{Type: corev1.ContainersReady, Status: readiness, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: readiness, LastTransitionTime: now},
	}
	running := func(c corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: ready, Started: new(true),
			State:              corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}},
			AllocatedResources: c.Resources.Requests, Resources: &c.Resources,
		}
	}
	status.ContainerStatuses, status.InitContainerStatuses = nil, nil
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, running(c))
	}
	for _, c := range pod.Spec.InitContainers {
		s := running(c)
		if c.RestartPolicy == nil {
			s.Ready, s.Started = true, new(false)
			s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
}
