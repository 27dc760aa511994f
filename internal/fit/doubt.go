package fit

import "github.com/kube-headroom/kube-headroom/internal/cluster"

// Unread returns the cause to give when one of the sources is not known, or nil.
func (c *Cluster) Unread(sources ...cluster.Source) *Cause {
	if source := c.Snapshot.Unread(sources...); source != "" {
		return causef(SourceUnread, "%s could not be read", source)
	}
	return nil
}

// doubtOf finds what could stop a pod that seems to fit. It cannot help one that does not.
func (c *Cluster) doubtOf(pod *Pod) *Cause {
	switch {
	case pod.Spec.HasResourceClaims:
		return causef(ResourceClaims, "the pod has resource claims, and devices are not modelled")
	case pod.Spec.HasEphemeralClaims:
		return causef(UnboundVolume, "the pod has an ephemeral volume, and where that can be provisioned is not modelled")
	}
	return c.Unread(cluster.Quotas, cluster.LimitRanges)
}

// blindnessOf finds what could change the answer either way.
func (c *Cluster) blindnessOf(pod *Pod) *Cause {
	spec := pod.Spec
	var needed []cluster.Source
	if spec.PriorityClass != "" && builtInPriorities[spec.PriorityClass] == 0 {
		needed = append(needed, cluster.PriorityClasses)
	}
	if spec.RuntimeClass != "" {
		needed = append(needed, cluster.RuntimeClasses)
	}
	if c.repellers.readsNamespaces || readsNamespaces(spec.Affinity) || readsNamespaces(spec.AntiAffinity) {
		needed = append(needed, cluster.Namespaces)
	}
	switch {
	case spec.Scheduler != "" && !pod.Virtual:
		return causef(OtherScheduler, "the pod is placed by %s, whose rules are not known", spec.Scheduler)
	case spec.Gated:
		return causef(SchedulingGates, "the pod has scheduling gates, which another controller must lift")
	case spec.NodeName != "":
		return causef(PresetNodeName, "the template names node %s, so the kubelet decides rather than the scheduler", spec.NodeName)
	}
	return c.Unread(needed...)
}
