package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
}

// Pod is a workload's next pod, as admission would leave it.
type Pod struct {
	admission
	Namespace string
	Labels    cluster.Labels

	Doubt   *Cause // something that is not modelled or read could still stop it
	Blind   *Cause // nothing can be said of it either way
	Virtual bool   // it runs on nodes that are made for it, so only admission can stop it

	storage    Storage
	neighbours *neighbours // found on first use
}

// admission is the part of a Pod that equal templates share.
type admission struct {
	Spec    *cluster.Spec
	Parts   []Part
	Refused *Cause // no such pod can exist, or none can be placed anywhere

	reach reach
}

type admissionKey struct {
	namespace      string // empty where it has no LimitRange
	template, live *cluster.Spec
	injected       string
	daemon         bool
}

// Admit works out the pod that a blueprint gives today.
func (c *Cluster) Admit(b Blueprint) *Pod {
	key := admissionKey{template: b.Template, daemon: b.Daemon}
	if len(c.limitRanges[b.Namespace]) > 0 {
		key.namespace = b.Namespace
	}
	injected := injectedContainers(b)
	if len(injected) > 0 || b.Live != nil && len(c.PriorityClasses) == 0 {
		key.live, key.injected = b.Live.Spec, strings.Join(injected, ",")
	}
	if c.admitted[key] == nil {
		c.admitted[key] = c.admit(key, injected)
	}
	pod := &Pod{admission: *c.admitted[key], Namespace: b.Namespace, Labels: b.Labels}
	pod.storage = c.Storage(b.Namespace, b.Claims)
	if pod.Refused == nil {
		pod.Refused = c.undeclaredForQuota(pod)
	}
	if !b.Daemon {
		pod.Virtual = c.runsOnVirtualNodes(pod, b.Live)
	}
	pod.Doubt, pod.Blind = c.doubtOf(pod), c.blindnessOf(pod)
	pod.Mount(pod.storage)
	return pod
}

func (c *Cluster) admit(key admissionKey, injected []string) *admission {
	spec := *key.template
	spec.Containers = withInjected(key.template, key.live, injected)
	spec.Tolerations = slices.Concat(spec.Tolerations, defaultTolerations)
	if key.daemon {
		spec.Tolerations = daemonTolerations(key.template)
	}
	priority, runtime := c.applyPriority(&spec, key.live), c.applyRuntimeClass(&spec)
	ranges := c.limitRanges[key.namespace]
	a := &admission{Spec: &spec, Parts: applySizes(&spec, injected, ranges)}
	a.Refused = firstCause(priority, runtime, checkLimitRanges(&spec, ranges))
	a.reach = c.reachOf(&spec)
	return a
}

func firstCause(causes ...*Cause) *Cause {
	for _, cause := range causes {
		if cause != nil {
			return cause
		}
	}
	return nil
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
	same := func(a, b cluster.Quantity) bool { return a.Name == b.Name && a.Value.Equal(b.Value) }
	if len(spec.Overhead) > 0 && !slices.EqualFunc(spec.Overhead, class.Overhead, same) {
		return causef(RuntimeClass, "the template's overhead is not that of RuntimeClass %s", class.Name)
	}
	spec.Overhead = class.Overhead
	spec.Tolerations = append(spec.Tolerations, class.Tolerations...)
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
	// Tolerating every taint does not ask for a virtual node; selecting one, or naming its taint, does.
	for id := range pod.reach.allowed.clone().and(c.virtual).All {
		named := slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool {
			return t.Key != "" && slices.ContainsFunc(c.Nodes[id].Taints, func(taint v1.Taint) bool { return taint.Key == t.Key })
		})
		return named || pod.reach.selected.Len() == pod.reach.selected.Shared(c.virtual)
	}
	return false
}
