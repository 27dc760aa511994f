package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Blueprint is what a controller would send to the API server.
type Blueprint struct {
	Namespace string
	Labels    cluster.Labels // with the revision label
	Template  *cluster.Spec
	Claims    []string
	Daemon    bool

	// Live is one of the workload's pods, if it has any, and Declared the containers of the template
	// that this pod was made from. Its other containers are injected.
	Live     *cluster.Pod
	Declared []string
	// MadeFrom is that whole template, where it is known. Values that neither it nor admission explains are a webhook's.
	MadeFrom *cluster.Spec
}

// Pod is a workload's next pod, as admission would leave it.
type Pod struct {
	Namespace string
	Labels    cluster.Labels
	Spec      *cluster.Spec
	Parts     []Part

	Refused *Cause // no such pod can exist, or none can be placed anywhere
	Doubt   *Cause // something that is not modelled or read could still stop it
	Blind   *Cause // nothing can be said of it either way
	Virtual bool   // it runs on nodes that are made for it, so only admission can stop it

	reach      *reach
	storage    Storage
	neighbours *neighbours // found on first use
}

// Admit works out the pod that a blueprint gives today.
func (c *Cluster) Admit(b Blueprint) *Pod {
	spec, injected := *b.Template, injectedContainers(b)
	var live *cluster.Spec
	if b.Live != nil {
		live = b.Live.Spec
	}
	spec.Containers = withInjected(b.Template, live, injected)
	if b.Daemon {
		spec.Tolerations = daemonTolerations(b.Template)
	}
	priority, runtime := c.applyPriority(&spec, live), c.applyRuntimeClass(&spec)
	ranges := c.limitRanges[b.Namespace]
	pod := &Pod{Namespace: b.Namespace, Labels: b.Labels, Spec: &spec, Parts: applySizes(&spec, b, injected, ranges)}
	setTotals(&spec, b.Template, live)
	pod.Refused = cmp.Or(priority, runtime, checkPodLevel(&spec, len(ranges) > 0), checkLimitRanges(&spec, ranges), c.undeclaredForQuota(pod))
	pod.reach, pod.storage = c.reachOf(&spec), c.Storage(b.Namespace, b.Claims)
	pod.Virtual = !b.Daemon && c.runsOnVirtualNodes(pod, b.Live)
	pod.Doubt, pod.Blind = c.doubtOf(pod), c.blindnessOf(pod)
	pod.Mount(pod.storage)
	return pod
}

func causef(reason Reason, format string, args ...any) *Cause {
	return &Cause{reason, fmt.Sprintf(format, args...)}
}

// builtInPriorities exist on every cluster, though a saved one may leave them out.
var builtInPriorities = map[string]int32{"system-cluster-critical": 2000000000, "system-node-critical": 2000001000}

func (c *Cluster) applyPriority(spec, live *cluster.Spec) *Cause {
	class := c.priorityClasses[cluster.Key{Name: spec.PriorityClass}]
	if spec.PriorityClass == "" {
		for _, candidate := range c.PriorityClasses {
			if candidate.GlobalDefault && (class == nil || candidate.Value < class.Value) {
				class = candidate
			}
		}
	}
	switch {
	case class != nil:
		spec.PriorityClass, spec.Priority = class.Name, class.Value
		spec.NeverPreempts = spec.NeverPreempts || class.NeverPreempts
	case builtInPriorities[spec.PriorityClass] != 0:
		spec.Priority = builtInPriorities[spec.PriorityClass]
	case len(c.PriorityClasses) == 0 && live != nil && (spec.PriorityClass == "" || spec.PriorityClass == live.PriorityClass):
		// A real cluster always has classes, so they were not read; a live pod shows what they gave.
		spec.PriorityClass, spec.Priority, spec.NeverPreempts = live.PriorityClass, live.Priority, spec.NeverPreempts || live.NeverPreempts
	case spec.PriorityClass != "":
		return causef(PriorityClass, "PriorityClass %s does not exist", spec.PriorityClass)
	}
	return nil
}

func (c *Cluster) applyRuntimeClass(spec *cluster.Spec) *Cause {
	if spec.RuntimeClass == "" {
		return nil
	}
	class := c.runtimeClasses[cluster.Key{Name: spec.RuntimeClass}]
	if class == nil {
		return causef(RuntimeClass, "RuntimeClass %s does not exist", spec.RuntimeClass)
	}
	if len(spec.Overhead) > 0 && !spec.Overhead.Equal(class.Overhead) {
		return causef(RuntimeClass, "the template's overhead is not that of RuntimeClass %s", class.Name)
	}
	spec.Overhead = class.Overhead
	spec.Tolerations = slices.Concat(spec.Tolerations, class.Tolerations)
	selector := map[string]string{}
	maps.Copy(selector, spec.NodeSelector)
	for _, key := range slices.Sorted(maps.Keys(class.NodeSelector)) {
		if own, set := selector[key]; set && own != class.NodeSelector[key] {
			return causef(RuntimeClass, "the nodeSelector has %s=%s, but RuntimeClass %s needs %s", key, own, class.Name, class.NodeSelector[key])
		}
		selector[key] = class.NodeSelector[key]
	}
	spec.NodeSelector = selector
	return nil
}

// fargateScheduler is what EKS writes into the pods that a Fargate profile takes.
const fargateScheduler = "fargate-scheduler"

func (c *Cluster) runsOnVirtualNodes(pod *Pod, live *cluster.Pod) bool {
	if live != nil {
		if id, ok := c.NodeID(live.Node); ok && c.virtual.Has(id) || live.Spec.Scheduler == fargateScheduler {
			return true
		}
	}
	if !pod.reach.allowed.meets(c.virtual) {
		return false
	}
	// Tolerating every taint does not ask for a virtual node; selecting one, or naming its taint, does.
	for id := range pod.reach.allowed.clone().and(c.virtual).All {
		for _, taint := range c.Nodes[id].Taints {
			if slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool { return t.Key == taint.Key }) {
				return true
			}
		}
	}
	return pod.reach.selected.Len() == pod.reach.selected.Shared(c.virtual)
}
