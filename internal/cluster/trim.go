package cluster

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations with which admission says that it sized a pod.
const (
	limitRangerAnnotation = "kubernetes.io/limit-ranger"
	vpaAnnotation         = "vpaUpdates"
)

// trimSpec copies the fields that make a pod's shape. What differs between a workload's pods, such as
// the node and the claim names, stays out, and so does everything that could hold a secret.
func trimSpec(in *v1.PodSpec) *v1.Pod {
	shape := &v1.Pod{Spec: v1.PodSpec{
		InitContainers:                trimContainers(in.InitContainers, in.HostNetwork),
		Containers:                    trimContainers(in.Containers, in.HostNetwork),
		Resources:                     boundedRequirements(in.Resources),
		Overhead:                      boundedList(in.Overhead),
		NodeSelector:                  in.NodeSelector,
		Affinity:                      in.Affinity,
		Tolerations:                   in.Tolerations,
		PriorityClassName:             in.PriorityClassName,
		Priority:                      in.Priority,
		PreemptionPolicy:              in.PreemptionPolicy,
		RuntimeClassName:              in.RuntimeClassName,
		SchedulerName:                 in.SchedulerName,
		SchedulingGates:               in.SchedulingGates,
		ResourceClaims:                in.ResourceClaims,
		HostNetwork:                   in.HostNetwork,
		ActiveDeadlineSeconds:         in.ActiveDeadlineSeconds,
		TerminationGracePeriodSeconds: in.TerminationGracePeriodSeconds,
	}}
	for _, constraint := range in.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == v1.DoNotSchedule {
			shape.Spec.TopologySpreadConstraints = append(shape.Spec.TopologySpreadConstraints, constraint)
		}
	}
	for i := range in.Volumes {
		source := &in.Volumes[i].VolumeSource
		if _, isDisk := diskOf(source); isDisk || source.Ephemeral != nil {
			shape.Spec.Volumes = append(shape.Spec.Volumes, in.Volumes[i])
		}
	}
	return shape
}

// trimPod adds to the spec's shape what only a live pod has.
func trimPod(pod *v1.Pod) *v1.Pod {
	shape := trimSpec(&pod.Spec)
	for _, key := range [...]string{limitRangerAnnotation, vpaAnnotation} {
		if note, ok := pod.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&shape.ObjectMeta, key, note)
		}
	}
	if shape.Spec.Affinity != nil && ownerOf(&pod.ObjectMeta).GroupKind == DaemonSet {
		// Its node affinity only pins it to its own node.
		shape.Spec.Affinity = &v1.Affinity{PodAffinity: pod.Spec.Affinity.PodAffinity, PodAntiAffinity: pod.Spec.Affinity.PodAntiAffinity}
	}
	shape.Status = resizeStatus(pod)
	return shape
}

func trimContainers(in []v1.Container, hostNetwork bool) []v1.Container {
	out := make([]v1.Container, len(in))
	for i := range in {
		c := &in[i]
		out[i].Name, out[i].RestartPolicy = c.Name, c.RestartPolicy
		out[i].Resources.Requests, out[i].Resources.Limits = boundedList(c.Resources.Requests), boundedList(c.Resources.Limits)
		for _, port := range c.Ports {
			if port.HostPort > 0 || hostNetwork {
				out[i].Ports = append(out[i].Ports, port)
			}
		}
		if c.Lifecycle != nil && c.Lifecycle.PreStop != nil {
			sleep := &v1.SleepAction{Seconds: sleepSeconds(c.Lifecycle.PreStop)}
			out[i].Lifecycle = &v1.Lifecycle{PreStop: &v1.LifecycleHandler{Sleep: sleep}}
		}
	}
	return out
}

// leadingSleep matches a command that begins by sleeping in the foreground, directly or through a shell.
var leadingSleep = regexp.MustCompile(`^(?:\S*sh -c\s+)?(?:\S*/)?sleep (\d{1,9})s?\s*(?:$|;|&&|\n)`)

func sleepSeconds(hook *v1.LifecycleHandler) int64 {
	if hook.Sleep != nil {
		return hook.Sleep.Seconds
	}
	if hook.Exec == nil {
		return 0
	}
	match := leadingSleep.FindStringSubmatch(strings.Join(hook.Exec.Command, " "))
	if match == nil {
		return 0
	}
	seconds, _ := strconv.ParseInt(match[1], 10, 64) // nine digits always parse
	return seconds
}

// resizeStatus keeps the status resources only while they differ from the spec, so that the
// pods of a workload share a shape whatever their kubelets report.
func resizeStatus(pod *v1.Pod) v1.PodStatus {
	in := &pod.Status
	if !differs(pod.Spec.Containers, in.ContainerStatuses) && !differs(pod.Spec.InitContainers, in.InitContainerStatuses) &&
		(pod.Spec.Resources == nil || in.Resources == nil) {
		return v1.PodStatus{}
	}
	out := v1.PodStatus{
		ContainerStatuses:     trimStatuses(in.ContainerStatuses),
		InitContainerStatuses: trimStatuses(in.InitContainerStatuses),
		AllocatedResources:    boundedList(in.AllocatedResources),
		Resources:             boundedRequirements(in.Resources),
	}
	for _, c := range in.Conditions {
		if c.Type == v1.PodResizePending {
			out.Conditions = []v1.PodCondition{{Type: c.Type, Reason: c.Reason}}
		}
	}
	return out
}

func isResizing(status *v1.PodStatus) bool {
	return len(status.ContainerStatuses)+len(status.InitContainerStatuses) > 0 || status.Resources != nil
}

func differs(containers []v1.Container, statuses []v1.ContainerStatus) bool {
	same := func(spec, status v1.ResourceList) bool {
		return status == nil || maps.EqualFunc(spec, status, func(a, b resource.Quantity) bool { return bounded(a).Equal(bounded(b)) })
	}
	for i := range statuses {
		status := &statuses[i]
		for j := range containers {
			if containers[j].Name != status.Name {
				continue
			}
			spec := &containers[j].Resources
			if !same(spec.Requests, status.AllocatedResources) ||
				status.Resources != nil && (!same(spec.Requests, status.Resources.Requests) || !same(spec.Limits, status.Resources.Limits)) {
				return true
			}
		}
	}
	return false
}

func trimStatuses(in []v1.ContainerStatus) []v1.ContainerStatus {
	out := make([]v1.ContainerStatus, len(in))
	for i := range in {
		out[i] = v1.ContainerStatus{Name: in[i].Name, AllocatedResources: boundedList(in[i].AllocatedResources), Resources: boundedRequirements(in[i].Resources)}
	}
	return out
}

func boundedList(in v1.ResourceList) v1.ResourceList {
	for _, q := range in {
		if isHuge(q) {
			return QuantitiesOf(in).List()
		}
	}
	return in
}

func boundedRequirements(in *v1.ResourceRequirements) *v1.ResourceRequirements {
	if in == nil {
		return nil
	}
	return &v1.ResourceRequirements{Requests: boundedList(in.Requests), Limits: boundedList(in.Limits)}
}

// diskOf recognises the in-line volumes that the scheduler keeps apart on a node.
func diskOf(v *v1.VolumeSource) (Disk, bool) {
	switch {
	case v.AWSElasticBlockStore != nil:
		return Disk{ID: "ebs/" + v.AWSElasticBlockStore.VolumeID}, true
	case v.GCEPersistentDisk != nil:
		return Disk{"gce/" + v.GCEPersistentDisk.PDName, v.GCEPersistentDisk.ReadOnly}, true
	case v.ISCSI != nil:
		return Disk{"iscsi/" + v.ISCSI.IQN, v.ISCSI.ReadOnly}, true
	case v.RBD != nil:
		return Disk{"rbd/" + v.RBD.RBDPool + "/" + v.RBD.RBDImage, v.RBD.ReadOnly}, true
	}
	return Disk{}, false
}
