package files

import (
	"time"

	"github.com/go-json-experiment/json"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// latest is the newest of the times that it has been shown.
type latest struct{ time.Time }

func (l *latest) see(t *metav1.Time) {
	if t != nil && t.After(l.Time) {
		l.Time = t.Time
	}
}

// lastSeen is the newest time in an object that was the present when it was written.
func lastSeen(object runtime.Object) time.Time {
	meta := object.(metav1.Object)
	newest := latest{meta.GetCreationTimestamp().Time}
	// A deletion timestamp is in the future by its grace period.
	if deleted, grace := meta.GetDeletionTimestamp(), meta.GetDeletionGracePeriodSeconds(); deleted != nil && grace != nil {
		newest.see(&metav1.Time{Time: deleted.Add(-time.Duration(*grace) * time.Second)})
	}
	switch in := object.(type) {
	case *v1.Node:
		for i := range in.Status.Conditions {
			newest.see(&in.Status.Conditions[i].LastHeartbeatTime)
		}
	case *v1.Pod:
		newest.see(in.Status.StartTime)
		for i := range in.Status.Conditions {
			newest.see(&in.Status.Conditions[i].LastTransitionTime)
		}
	case *appsv1.Deployment:
		for i := range in.Status.Conditions {
			newest.see(&in.Status.Conditions[i].LastUpdateTime)
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		newest.see(in.Status.LastScaleTime)
		for i := range in.Status.Conditions {
			newest.see(&in.Status.Conditions[i].LastTransitionTime)
		}
	case *metricsv1beta1.NodeMetrics:
		newest.see(&in.Timestamp)
	case *metricsv1beta1.PodMetrics:
		newest.see(&in.Timestamp)
	}
	return newest.Time
}

// lastSeenOther is lastSeen for an Event or a Lease.
func lastSeenOther(object []byte) time.Time {
	var in struct {
		LastTimestamp metav1.Time `json:"lastTimestamp"`
		Spec          struct {
			RenewTime metav1.Time `json:"renewTime"`
		} `json:"spec"`
	}
	if json.Unmarshal(object, &in, lenient) != nil {
		return time.Time{}
	}
	newest := latest{in.LastTimestamp.Time}
	newest.see(&in.Spec.RenewTime)
	return newest.Time
}
