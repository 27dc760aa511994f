// Package scenario draws small clusters and workloads from a seed, and plays
// them on a real control plane. It knows nothing of the product: all that it
// reports is what Kubernetes did.
//
// Many cases share one World and move through it in step:
//
//	w := scenario.Start(t, cases) // built, placed and at rest
//	fit := w.Probe()              // optional
//	w.Roll()                      // restart, or let a rollout under way go on
//	w.Outcome(c)
package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// CaseLabel is on every node, namespace and cluster-wide object of a case, with the case's name as its value.
const CaseLabel = "scenario.test/case"

// Priority classes that every World has. Standard is the global default.
const (
	LowPriority      = "low"
	StandardPriority = "standard"
	HighPriority     = "high"
	PolitePriority   = "high-never-preempts"
)

// Case is one workload on its own nodes, in its own namespace.
type Case struct {
	// Name is also the workload's namespace.
	Name string
	Seed uint64
	// Traits say in a few words each what was drawn.
	Traits []string
	Nodes  []*corev1.Node
	// Objects exist before the workload does.
	Objects  []runtime.Object
	Workload *Workload
	// Inject, if set, is what a mutating webhook does to each pod in the namespace.
	Inject func(*corev1.PodSpec)
	// Later are the things that happen once the workload's pods are placed.
	Later []func(*World)
	// Underway, if set, is a rollout that has begun before anything is predicted.
	Underway *Underway
	// SlowExit keeps terminating pods until the rollout has gone as far as it can with them there.
	SlowExit bool

	rand    *rand.Rand
	tangled bool
	// scarce is the resource that the nodes run short of.
	scarce corev1.ResourceName
}

// Underway is a rollout that is held part-way, as a slow image pull would hold it.
type Underway struct {
	// Change, if set, edits the workload as the rollout begins.
	Change func(*Workload)
	// Started is how many new pods become ready before the hold.
	Started int
	// Paused pauses a Deployment just before the change, so that nothing begins until Roll resumes it.
	Paused bool
}

// New returns a case with a one-replica Deployment of 500m and 512Mi, and a
// roomy node for each zone number given.
func New(name string, zones ...int) *Case {
	c := &Case{Name: name, scarce: corev1.ResourceCPU}
	for _, zone := range zones {
		c.Nodes = append(c.Nodes, c.NewNode(fmt.Sprint("n", len(c.Nodes)), zone))
	}
	c.Workload = c.NewWorkload("web")
	return c
}

func (c *Case) String() string { return c.Name + ": " + strings.Join(c.Traits, "; ") }

// Neighbours is the namespace of the case's other pods, out of reach of its quotas, LimitRanges and webhook.
func (c *Case) Neighbours() string { return c.Name + "-other" }

// Zone is the name of the case's zone with the given number.
func (c *Case) Zone(number int) string { return fmt.Sprintf("%s-z%d", c.Name, number) }

// NewNode describes a roomy node for this case.
func (c *Case) NewNode(suffix string, zone int) *corev1.Node {
	name := c.Name + "-" + suffix
	labels := map[string]string{CaseLabel: c.Name, corev1.LabelTopologyZone: c.Zone(zone)}
	labels[c.privateKey(corev1.LabelTopologyZone)] = c.Zone(zone)
	labels[c.privateKey(corev1.LabelHostname)] = name
	return controlplane.Node(name, labels, controlplane.Resources(
		"cpu", "32", "memory", "64Gi", "ephemeral-storage", "200Gi", "hugepages-2Mi", "8Gi", string(gpu), "64"))
}

const gpu corev1.ResourceName = "nvidia.com/gpu"

// privateKey is a twin of a topology label that only this case's nodes have,
// for rules that would otherwise see every case's domains.
func (c *Case) privateKey(key string) string {
	return c.Name + ".scenario.test/" + key[strings.Index(key, "/")+1:]
}

// Neighbour describes a pod that is already bound to a node.
func (c *Case) Neighbour(name string, node *corev1.Node, requests corev1.ResourceList) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Neighbours(), Name: name + strings.TrimPrefix(node.Name, c.Name)},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{Container("app", requests)}},
	}
}

// Container describes a container with the given requests, and the limits that the API insists on.
func Container(name string, requests corev1.ResourceList) corev1.Container {
	container := corev1.Container{Name: name, Image: name}
	for resource, quantity := range requests {
		setRequest(&container, resource, quantity)
	}
	return container
}

func (c *Case) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.Name, Name: name}
}

func (c *Case) clusterMeta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: c.Name + "-" + suffix, Labels: map[string]string{CaseLabel: c.Name}}
}

func (c *Case) pod() *corev1.PodSpec { return &c.Workload.Template.Spec }

func (c *Case) note(format string, args ...any) {
	c.Traits = append(c.Traits, fmt.Sprintf(format, args...))
}

// Then adds a step to Later.
func (c *Case) Then(step func(*World)) { c.Later = append(c.Later, step) }

func (c *Case) chance(percent int) bool { return c.rand.IntN(100) < percent }

func oneOf[T any](c *Case, choices ...T) T { return choices[c.rand.IntN(len(choices))] }

// someNodes draws at least one of the case's nodes, and returns them with their short names.
func (c *Case) someNodes() (nodes []*corev1.Node, names string) {
	sure, percent := oneOf(c, c.Nodes...), oneOf(c, 0, 30, 60)
	for _, node := range c.Nodes {
		if node == sure || c.chance(percent) {
			nodes = append(nodes, node)
			names += strings.TrimPrefix(node.Name, c.Name+"-")
		}
	}
	return nodes, names
}
