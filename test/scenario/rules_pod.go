package scenario

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// These rules decide how big the next pod is, and whether it is admitted.

func podShape(c *Case) {
	pod, name := c.pod(), c.sized()
	app := &pod.Containers[0]
	size := amount(app.Resources.Requests, name)
	sidecar := Container("log", c.small())
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	switch c.rand.IntN(7) {
	case 0:
		c.note("limits only")
		app.Resources = corev1.ResourceRequirements{Limits: app.Resources.Requests}
	case 1:
		c.note("requests and limits")
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			set(&app.Resources.Limits, name, Quantity(name, 2*amount(app.Resources.Requests, name)))
		}
	case 2:
		c.note("big init container")
		pod.InitContainers = append(pod.InitContainers, Container("migrate", listOf(name, 2*size)))
	case 3:
		c.note("native sidecar, then init container")
		pod.InitContainers = append(pod.InitContainers, sidecar, Container("migrate", listOf(name, size+step(name))))
	case 4:
		c.note("init container, then native sidecar")
		pod.InitContainers = append(pod.InitContainers, Container("migrate", listOf(name, size+step(name))), sidecar)
	case 5:
		c.note("second container")
		pod.Containers = append(pod.Containers, Container("helper", c.small()))
	case 6:
		c.note("pod-level cpu")
		pod.Resources = &corev1.ResourceRequirements{Requests: listOf(corev1.ResourceCPU, amount(app.Resources.Requests, corev1.ResourceCPU)+400)}
	}
}

func injectedSidecar(c *Case) {
	if c.Workload.Replicas == 0 {
		return // Only a live pod can show what a webhook does.
	}
	if c.chance(20) {
		webhookFillsRequests(c)
		return
	}
	proxy := Container("proxy", c.small())
	if c.chance(50) {
		proxy.Resources.Limits = proxy.Resources.Requests
	}
	native, setUp := c.chance(40), c.chance(30)
	c.note("injected proxy (native %v, with init container %v)", native, setUp)
	c.Inject = func(pod *corev1.PodSpec) {
		if setUp {
			pod.InitContainers = append(pod.InitContainers, Container("proxy-init", listOf(corev1.ResourceCPU, 50)))
		}
		if !native {
			pod.Containers = append(pod.Containers, proxy)
			return
		}
		sidecar := proxy
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		pod.InitContainers = append([]corev1.Container{sidecar}, pod.InitContainers...)
	}
}

func webhookFillsRequests(c *Case) {
	c.note("a webhook gives container agent its requests")
	c.pod().Containers = append(c.pod().Containers, Container("agent", nil))
	requests := c.small()
	c.Inject = func(pod *corev1.PodSpec) {
		for i := range pod.Containers {
			if agent := &pod.Containers[i]; agent.Name == "agent" && agent.Resources.Requests == nil {
				agent.Resources.Requests = requests
			}
		}
	}
}

func runtimeClass(c *Case) {
	name := c.sized()
	class := &nodev1.RuntimeClass{ObjectMeta: c.clusterMeta("sandbox"), Handler: "sandbox", Overhead: &nodev1.Overhead{PodFixed: listOf(name, step(name))}}
	c.Objects = append(c.Objects, class)
	c.pod().RuntimeClassName = &class.Name
	c.note("RuntimeClass")
	if c.chance(40) {
		const key = "scenario.test/sandbox"
		nodes, names := c.someNodes()
		c.note("sandbox on tainted %s", names)
		for _, node := range nodes {
			node.Labels[key] = "true"
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
		}
		class.Scheduling = &nodev1.Scheduling{NodeSelector: map[string]string{key: "true"}, Tolerations: []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}}
	}
	switch c.rand.IntN(8) {
	case 0:
		c.note("RuntimeClass deleted later")
		c.Then(func(w *World) { w.Delete(class) })
	case 1, 2:
		c.note("overhead raised later")
		c.Then(func(w *World) {
			Edit(w, class, func(class *nodev1.RuntimeClass) { class.Overhead.PodFixed = listOf(name, 3*step(name)) })
		})
	}
}

func priority(c *Case) {
	c.pod().PriorityClassName = oneOf(c, HighPriority, HighPriority, PolitePriority, LowPriority)
	c.note("priority %s", c.pod().PriorityClassName)
}

func limitRange(c *Case) {
	pod, name := c.pod(), c.sized()
	size := amount(resourcehelper.PodRequests(&corev1.Pod{Spec: *pod}, resourcehelper.PodResourcesOptions{}), name)
	size = max(size, amount(pod.Containers[0].Resources.Limits, name))
	item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer}
	var what string
	switch c.rand.IntN(9) {
	case 0, 1, 2, 3:
		what, item.DefaultRequest = "defaultRequest", listOf(name, step(name)*oneOf[int64](c, 1, 2, 4))
	case 4:
		what, item.Default = "default limit", listOf(name, size+step(name)*oneOf[int64](c, -1, 0, 2))
	case 5:
		what, item.Max = "max", listOf(name, size+step(name)*oneOf[int64](c, -1, 0, 2))
	case 6:
		what, item.Min = "min", listOf(name, step(name)*oneOf[int64](c, 1, 3))
	case 7:
		what, item.Default, item.DefaultRequest = "ratio", listOf(name, 2*size), listOf(name, size)
		item.MaxLimitRequestRatio = corev1.ResourceList{name: Quantity(corev1.ResourcePods, oneOf[int64](c, 2, 3))}
	case 8:
		what, item.Type, item.Min = "pod min", corev1.LimitTypePod, listOf(name, size+step(name)*oneOf[int64](c, -1, 0, 1))
	}
	if item.DefaultRequest != nil || c.chance(50) {
		pod.Containers = append(pod.Containers, Container("bare", nil))
		what += " over a bare container"
	}
	limits := &corev1.LimitRange{ObjectMeta: c.meta("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
	if item.Default == nil && item.DefaultRequest != nil && c.chance(25) {
		c.note("LimitRange %s, removed later", what)
		c.Objects = append(c.Objects, limits)
		c.Then(func(w *World) { w.Delete(limits) })
		return
	}
	c.note("LimitRange added later: %s", what)
	c.Then(func(w *World) { w.Create(limits) })
}

func quota(c *Case) {
	key := oneOf[corev1.ResourceName](c, "pods", "count/pods", "cpu", "requests.cpu", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
	if !overcommits(c.scarce) && c.scarce != corev1.ResourcePods && c.chance(50) {
		key = "requests." + c.scarce
	}
	if app := &c.pod().Containers[0]; strings.HasPrefix(string(key), "limits.") && app.Resources.Limits == nil && c.chance(80) {
		app.Resources.Limits = app.Resources.Requests.DeepCopy()
	}
	var spec corev1.ResourceQuotaSpec
	scope := ""
	if key != "count/pods" && !strings.Contains(string(key), "hugepages") && c.chance(35) {
		requirement := oneOf(c,
			corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopeNotBestEffort, Operator: corev1.ScopeSelectorOpExists},
			corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopeTerminating, Operator: corev1.ScopeSelectorOpExists},
			corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopeNotTerminating, Operator: corev1.ScopeSelectorOpExists},
			corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopeCrossNamespacePodAffinity, Operator: corev1.ScopeSelectorOpExists},
			corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{StandardPriority}},
			corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpNotIn, Values: []string{StandardPriority}})
		spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{requirement}}
		scope = fmt.Sprintf(" for %s %s", requirement.ScopeName, requirement.Operator)
	}
	spare := oneOf(c, -1, 0, 0, 0, 0.5, 1, 1, 2)
	c.note("quota on %s%s with %v pods to spare", key, scope, spare)
	c.Then(func(w *World) { w.Create(c.Quota(w, key, spare, spec)) })
}

// Quota describes a quota on one key that leaves room for so many more pods like the workload's live ones.
func (c *Case) Quota(w *World, key corev1.ResourceName, spare float64, spec corev1.ResourceQuotaSpec) *corev1.ResourceQuota {
	pods := w.Pods(c.Workload)
	name, each := corev1.ResourcePods, int64(1)
	if !strings.HasSuffix(string(key), "pods") {
		total := resourcehelper.PodRequests
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(key), "requests."), "limits.")
		if isLimit {
			total = resourcehelper.PodLimits
		}
		name = corev1.ResourceName(bare)
		each = step(name)
		if len(pods) > 0 {
			each = max(each, amount(total(pods[0], resourcehelper.PodResourcesOptions{}), name))
		}
	}
	spec.Hard = corev1.ResourceList{key: Quantity(name, max(0, int64((float64(len(pods))+spare)*float64(each))))}
	return &corev1.ResourceQuota{ObjectMeta: c.meta("quota"), Spec: spec}
}

func unreadyPods(c *Case) {
	count, first := oneOf(c, 1, 1, 2), c.rand.IntN(8)
	c.note("%d unready", count)
	c.Then(func(w *World) {
		pods := w.Pods(c.Workload)
		for i := range min(count, len(pods)) {
			w.MakeUnready(pods[(first+i)%len(pods)])
		}
	})
}

func deletionCosts(c *Case) {
	c.note("deletion costs")
	costs := c.rand.Perm(16)
	c.Then(func(w *World) {
		for i, pod := range w.Pods(c.Workload) {
			w.annotate(pod, corev1.PodDeletionCost, fmt.Sprint(costs[i]))
		}
	})
}
