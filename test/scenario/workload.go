package scenario

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// Kind is the type of a workload.
type Kind string

// The kinds that roll out.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
)

// Workload is a Deployment, StatefulSet or DaemonSet as its author would write it, with no defaults filled in.
type Workload struct {
	Kind            Kind
	Namespace, Name string
	Replicas        int32
	Template        corev1.PodTemplateSpec
	// Surge and Unavailable are numbers or percentages; empty leaves the default.
	Surge, Unavailable string
	Recreate           bool // Deployment
	Parallel           bool // StatefulSet
	Partition          int32
	Claims             []corev1.PersistentVolumeClaim
}

// NewWorkload describes a one-replica Deployment that keeps to the case's nodes.
func (c *Case) NewWorkload(name string) *Workload {
	return &Workload{Kind: Deployment, Namespace: c.Name, Name: name, Replicas: 1, Template: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{CaseLabel: c.Name},
			Containers:   []corev1.Container{Container("app", controlplane.Resources("cpu", "500m", "memory", "512Mi"))},
		},
	}}
}

// Selector matches the workload's pods.
func (w *Workload) Selector() *metav1.LabelSelector { return appSelector(w.Name) }

func appSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// HashLabel is the label by which the controller tells revisions apart.
func (w *Workload) HashLabel() string {
	if w.Kind == Deployment {
		return appsv1.DefaultDeploymentUniqueLabelKey
	}
	return appsv1.ControllerRevisionHashLabelKey
}

func (w *Workload) String() string {
	text := string(w.Kind)
	if w.Kind != DaemonSet {
		text += fmt.Sprintf(" x%d", w.Replicas)
	}
	switch {
	case w.Recreate:
		text += " Recreate"
	case w.Surge != "" || w.Unavailable != "":
		text += fmt.Sprintf(" surge %q unavailable %q", w.Surge, w.Unavailable)
	}
	if w.Parallel {
		text += " Parallel"
	}
	if w.Partition > 0 {
		text += fmt.Sprint(" partition ", w.Partition)
	}
	return text
}

// Object returns the workload as an API object.
func (w *Workload) Object() runtime.Object {
	meta, template := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}, *w.Template.DeepCopy()
	surge, unavailable := intOrPercent(w.Surge), intOrPercent(w.Unavailable)
	switch w.Kind {
	case StatefulSet:
		set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: new(w.Replicas), Selector: w.Selector(), Template: template, ServiceName: w.Name, VolumeClaimTemplates: w.Claims,
		}}
		if w.Parallel {
			set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		if w.Partition > 0 {
			set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
			set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(w.Partition)}
		}
		return set
	case DaemonSet:
		set := &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: w.Selector(), Template: template}}
		if surge != nil || unavailable != nil {
			set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: surge, MaxUnavailable: unavailable}
		}
		return set
	default:
		deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: new(w.Replicas), Selector: w.Selector(), Template: template}}
		if w.Recreate {
			deployment.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		} else if surge != nil || unavailable != nil {
			deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: surge, MaxUnavailable: unavailable}
		}
		return deployment
	}
}

func intOrPercent(text string) *intstr.IntOrString {
	if text == "" {
		return nil
	}
	return new(intstr.Parse(text))
}

// setRequest also sets the limit of a resource that cannot be overcommitted.
func setRequest(container *corev1.Container, name corev1.ResourceName, quantity resource.Quantity) {
	set(&container.Resources.Requests, name, quantity)
	if !overcommits(name) {
		set(&container.Resources.Limits, name, quantity)
	}
}

func overcommits(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
}

// set writes to a map that may be nil.
func set[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

// amount is a quantity in the scheduler's units: millicores, or whole units.
func amount(list corev1.ResourceList, name corev1.ResourceName) int64 {
	quantity := list[name]
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

// Quantity turns an amount in the scheduler's units back, rounding huge pages down to whole pages.
func Quantity(name corev1.ResourceName, amount int64) resource.Quantity {
	switch name {
	case corev1.ResourceCPU:
		return *resource.NewMilliQuantity(amount, resource.DecimalSI)
	case hugePages:
		amount -= amount % (2 << 20)
	}
	return *resource.NewQuantity(amount, resource.BinarySI)
}

const hugePages corev1.ResourceName = "hugepages-2Mi"

func listOf(name corev1.ResourceName, amount int64) corev1.ResourceList {
	return corev1.ResourceList{name: Quantity(name, amount)}
}
