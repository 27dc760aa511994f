package files

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	helpers "k8s.io/component-helpers/resource"
)

// fill sets a field that was left out.
func fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// fillFrom copies the entries that a list lacks.
func fillFrom(list *v1.ResourceList, from v1.ResourceList) {
	for name, q := range from {
		if _, ok := (*list)[name]; ok {
			continue
		}
		if *list == nil {
			*list = v1.ResourceList{}
		}
		(*list)[name] = q
	}
}

// roundUp drops what is finer than a thousandth, as the API server does in every resource list.
func roundUp(lists ...v1.ResourceList) {
	for _, list := range lists {
		for name, q := range list {
			if exact := q.RoundUp(resource.Milli); !exact {
				list[name] = resource.MustParse(q.String()) // as it is stored
			}
		}
	}
}

// setDefaults applies those of the API server's defaults that the conversion does not assume by itself.
func setDefaults(object runtime.Object) {
	if template, _ := templateOf(object); template != nil {
		setTemplateDefaults(&template.Spec)
	}
	switch in := object.(type) {
	case *v1.Pod:
		setPodDefaults(in)
	case *v1.Node:
		if in.Status.Allocatable == nil {
			in.Status.Allocatable = in.Status.Capacity
		}
	case *v1.LimitRange:
		for i := range in.Spec.Limits {
			setLimitRangeDefaults(&in.Spec.Limits[i])
		}
	case *v1.ResourceQuota:
		roundUp(in.Spec.Hard, in.Status.Hard, in.Status.Used)
	case *autoscalingv2.HorizontalPodAutoscaler:
		setHPADefaults(&in.Spec)
	}
}

// setSavedDefaults is not for manifests, where no replica count means the live one.
func setSavedDefaults(object runtime.Object) {
	switch in := object.(type) {
	case *appsv1.Deployment:
		fill(&in.Spec.Replicas, new(int32(1)))
	case *appsv1.StatefulSet:
		fill(&in.Spec.Replicas, new(int32(1)))
	}
}

// dropServerFields clears what applying cannot set, as in a manifest that was made with kubectl get.
func dropServerFields(object runtime.Object) {
	meta := object.(metav1.Object)
	meta.SetGeneration(0)
	meta.SetDeletionTimestamp(nil)
	switch in := object.(type) {
	case *appsv1.Deployment:
		in.Status = appsv1.DeploymentStatus{}
	case *appsv1.StatefulSet:
		in.Status = appsv1.StatefulSetStatus{}
	case *appsv1.DaemonSet:
		in.Status = appsv1.DaemonSetStatus{}
	case *autoscalingv2.HorizontalPodAutoscaler:
		in.Status = autoscalingv2.HorizontalPodAutoscalerStatus{}
	case *v1.Pod:
		in.Status = v1.PodStatus{}
	case *v1.ResourceQuota:
		in.Status = v1.ResourceQuotaStatus{}
	}
}

// templateOf returns nils for an object that is no workload or ReplicaSet.
func templateOf(object runtime.Object) (*v1.PodTemplateSpec, *metav1.LabelSelector) {
	switch in := object.(type) {
	case *appsv1.Deployment:
		return &in.Spec.Template, in.Spec.Selector
	case *appsv1.StatefulSet:
		return &in.Spec.Template, in.Spec.Selector
	case *appsv1.DaemonSet:
		return &in.Spec.Template, in.Spec.Selector
	case *appsv1.ReplicaSet:
		return &in.Spec.Template, in.Spec.Selector
	}
	return nil, nil
}

func setPodDefaults(pod *v1.Pod) {
	spec := &pod.Spec
	fill(&pod.Status.Phase, v1.PodPending)
	fill(&spec.SchedulerName, v1.DefaultSchedulerName)
	roundUp(spec.Overhead)
	for c := range containersOf(spec) {
		roundUp(c.Resources.Requests, c.Resources.Limits)
		fillFrom(&c.Resources.Requests, c.Resources.Limits)
	}
	if whole := spec.Resources; whole != nil && len(whole.Limits) > 0 {
		roundUp(whole.Requests, whole.Limits)
		// A pod-level request comes from the containers' if they have one, and else from the limit.
		summed := helpers.AggregateContainerRequests(pod, helpers.PodResourcesOptions{})
		maps.DeleteFunc(summed, func(name v1.ResourceName, _ resource.Quantity) bool {
			return name != v1.ResourceCPU && name != v1.ResourceMemory
		})
		fillFrom(&whole.Requests, summed)
		fillFrom(&whole.Requests, whole.Limits)
	}
}

func setLimitRangeDefaults(item *v1.LimitRangeItem) {
	roundUp(item.Min, item.Max, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
	if item.Type == v1.LimitTypeContainer {
		fillFrom(&item.Default, item.Max)
		fillFrom(&item.DefaultRequest, item.Default)
		fillFrom(&item.DefaultRequest, item.Min)
	}
}
