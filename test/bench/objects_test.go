package bench

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const poolLabel = "cloud.google.com/gke-nodepool"

var (
	created   = metav1.NewTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	resources = controlplane.Resources
)

func typed(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func hash(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, parts...))) }

func uid(namespace, name string) types.UID {
	h := hash(namespace, name)
	return types.UID(strings.Join([]string{h[:8], h[8:12], h[12:16], h[16:20], h[20:32]}, "-"))
}

// managed stands for one manager's list of fields, at about the given size.
func managed(manager, subresource string, bytes int) metav1.ManagedFieldsEntry {
	var fields strings.Builder
	for i := 0; fields.Len() < bytes; i++ {
		fmt.Fprintf(&fields, `"f:field%d":{".":{},"f:name":{},"f:value":{}},`, i)
	}
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "v1", Time: &created, Subresource: subresource,
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{` + fields.String() + `".":{}}`),
	}
}

var managedFields = []metav1.ManagedFieldsEntry{managed("kube-controller-manager", "", 1000), managed("kubelet", "status", 500)}

func metadata(namespace, name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, UID: uid(namespace, name), Labels: labels,
		CreationTimestamp: created, Generation: 1, ManagedFields: managedFields,
	}
}

func nodeName(id int) string { return fmt.Sprintf("gke-bench-pool-%d-%05d", id%pools, id) }

// node makes pools that range from nearly full to roomy. The last is tainted.
func node(id int) *v1.Node {
	pool := id % pools
	n := controlplane.Node(nodeName(id), map[string]string{
		poolLabel: fmt.Sprint("pool-", pool), v1.LabelArchStable: "amd64", v1.LabelInstanceTypeStable: "n2-standard-8",
		v1.LabelTopologyRegion: "region", v1.LabelTopologyZone: fmt.Sprint("zone-", id/pools%zones),
	}, resources("cpu", fmt.Sprintf("%dm", 6200+400*pool), "memory", "28Gi", "ephemeral-storage", "90Gi"))
	n.TypeMeta, n.ObjectMeta = typed("v1", "Node"), metadata("", n.Name, n.Labels)
	n.Spec.ProviderID = "gce://bench/zone/" + n.Name
	if pool == pools-1 {
		n.Spec.Taints = []v1.Taint{{Key: "dedicated", Value: "batch", Effect: v1.TaintEffectNoSchedule}}
	}
	for _, pressure := range []v1.NodeConditionType{v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure} {
		n.Status.Conditions = append(n.Status.Conditions, v1.NodeCondition{
			Type: pressure, Status: v1.ConditionFalse, LastHeartbeatTime: created, LastTransitionTime: created, Reason: "KubeletHasNoPressure",
		})
	}
	for i := range 25 {
		n.Status.Images = append(n.Status.Images, v1.ContainerImage{Names: []string{"registry.example/image@sha256:" + hash(i)}, SizeBytes: 1 << 27})
	}
	return n
}

func quota(namespace string) *v1.ResourceQuota {
	hard := resources("requests.cpu", "70", "pods", "400")
	return &v1.ResourceQuota{
		TypeMeta: typed("v1", "ResourceQuota"), ObjectMeta: metadata(namespace, "compute", nil),
		Spec: v1.ResourceQuotaSpec{Hard: hard}, Status: v1.ResourceQuotaStatus{Hard: hard, Used: resources("requests.cpu", "60", "pods", "280")},
	}
}

func limitRange(namespace string) *v1.LimitRange {
	return &v1.LimitRange{
		TypeMeta: typed("v1", "LimitRange"), ObjectMeta: metadata(namespace, "defaults", nil),
		Spec: v1.LimitRangeSpec{Limits: []v1.LimitRangeItem{{Type: v1.LimitTypeContainer, DefaultRequest: resources("cpu", "50m", "memory", "64Mi")}}},
	}
}

func (a *app) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": a.name}}
}

func (a *app) deployment() *appsv1.Deployment {
	template := a.template(0)
	d := &appsv1.Deployment{
		TypeMeta: typed(appsVersion, "Deployment"), ObjectMeta: metadata(a.namespace, a.name, template.Labels),
		Spec: appsv1.DeploymentSpec{Replicas: &a.replicas, Selector: a.selector(), Template: template},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 1, Replicas: a.replicas, UpdatedReplicas: a.replicas, ReadyReplicas: a.replicas, AvailableReplicas: a.replicas,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: v1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
				{Type: appsv1.DeploymentProgressing, Status: v1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		},
	}
	d.Annotations = map[string]string{v1.LastAppliedConfigAnnotation: strings.Repeat(hash(a.id), 20)}
	return d
}

func (a *app) revision(age int) string { return hash(a.id, age)[:10] }

// replicaSet makes the present ReplicaSet at age 0, and idle ones before it.
func (a *app) replicaSet(age int) *appsv1.ReplicaSet {
	template, selector, replicas := a.template(age), a.selector(), a.replicas
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = a.revision(age)
	selector.MatchLabels[appsv1.DefaultDeploymentUniqueLabelKey] = a.revision(age)
	if age > 0 {
		replicas = 0
	}
	rs := &appsv1.ReplicaSet{
		TypeMeta: typed(appsVersion, "ReplicaSet"), ObjectMeta: metadata(a.namespace, a.name+"-"+a.revision(age), maps.Clone(template.Labels)),
		Spec:   appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: template},
		Status: appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas},
	}
	rs.Annotations = map[string]string{"deployment.kubernetes.io/revision": strconv.Itoa(7 - age)}
	rs.OwnerReferences = controlledBy(appsVersion, "Deployment", a.namespace, a.name)
	return rs
}

func (a *app) daemonSet() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		TypeMeta: typed(appsVersion, "DaemonSet"), ObjectMeta: metadata(a.namespace, a.name, nil),
		Spec: appsv1.DaemonSetSpec{Selector: a.selector(), Template: a.template(0)},
		Status: appsv1.DaemonSetStatus{
			ObservedGeneration: 1, DesiredNumberScheduled: a.replicas, CurrentNumberScheduled: a.replicas,
			UpdatedNumberScheduled: a.replicas, NumberReady: a.replicas, NumberAvailable: a.replicas,
		},
	}
}

func (a *app) hpa() *autoscalingv2.HorizontalPodAutoscaler {
	h := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta: typed("autoscaling/v2", "HorizontalPodAutoscaler"), ObjectMeta: metadata(a.namespace, a.name, nil),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: appsVersion, Kind: "Deployment", Name: a.name},
			MaxReplicas:    a.maxReplicas,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			CurrentReplicas: a.replicas, DesiredReplicas: a.replicas,
			Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
				{Type: autoscalingv2.AbleToScale, Status: v1.ConditionTrue, Reason: "ReadyForNewScale"},
				{Type: autoscalingv2.ScalingActive, Status: v1.ConditionTrue, Reason: "ValidMetricFound"},
				{Type: autoscalingv2.ScalingLimited, Status: v1.ConditionFalse, Reason: "DesiredWithinRange"},
			},
		},
	}
	for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory}[:1+a.id/10%2] {
		h.Spec.Metrics = append(h.Spec.Metrics, autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: name, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(70))},
		}})
		h.Status.CurrentMetrics = append(h.Status.CurrentMetrics, autoscalingv2.MetricStatus{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricStatus{
			Name: name, Current: autoscalingv2.MetricValueStatus{AverageUtilization: new(int32(65))},
		}})
	}
	return h
}

func finishedJob(a *app, id, node int) (*batchv1.Job, *v1.Pod) {
	job := &batchv1.Job{TypeMeta: typed("batch/v1", "Job"), ObjectMeta: metadata(a.namespace, fmt.Sprintf("%s-%d", a.name, id), nil)}
	job.OwnerReferences = controlledBy("batch/v1", "CronJob", a.namespace, a.name)
	job.Spec.Template, job.Status.Succeeded = a.template(0), 1
	pod := placedPod{a, id, node}.pod()
	pod.ObjectMeta = metadata(a.namespace, job.Name+"-"+hash(id)[:5], map[string]string{batchv1.JobNameLabel: job.Name, batchv1.ControllerUidLabel: string(job.UID)})
	pod.OwnerReferences = controlledBy("batch/v1", "Job", a.namespace, job.Name)
	pod.Status.Phase = v1.PodSucceeded
	return job, pod
}
