package cluster

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// ContainerRole tells how a container's life overlaps the others'.
type ContainerRole uint8

// The roles. A Sidecar is an init container that keeps running.
const (
	App ContainerRole = iota
	Sidecar
	Init
)

// Container is what sizing, placing and stopping a container depend on.
type Container struct {
	Name             string
	Role             ContainerRole
	PreStop          bool
	PreStopSleep     int64 // seconds that the hook surely sleeps
	Requests, Limits Quantities
	HostPorts        []HostPort
}

// HostPort is a port that a container holds on its node. An empty IP is every address.
type HostPort struct {
	IP       string
	Protocol v1.Protocol
	Port     int32
}

// Disk is a volume named in the pod itself that two pods on one node may share only to read.
type Disk struct {
	ID       string
	ReadOnly bool
}

// Spec is the part of a pod or a template that answers depend on. Pods of one shape share one Spec.
type Spec struct {
	Containers             []Container // init containers and sidecars in order, then the app's
	PodRequests, PodLimits Quantities  // spec.resources
	Overhead               Quantities

	// Requests is what the scheduler charges for a pod as it stands: one pod slot included, and a resize
	// under way too. A template has not been through admission, so its figure is not the next pod's.
	Requests Resources
	Limits   Resources
	InitOnly Resources // the part of Requests that only ordinary init containers need

	NodeName     string // templates only
	NodeSelector map[string]string
	NodeAffinity *v1.NodeSelector
	Tolerations  []v1.Toleration
	Affinity     []v1.PodAffinityTerm
	AntiAffinity []v1.PodAffinityTerm
	Spread       []v1.TopologySpreadConstraint // hard constraints only
	Disks        []Disk

	PriorityClass string
	RuntimeClass  string
	Scheduler     string // empty for the default scheduler
	LimitRanged   string // LimitRanger's note of the values that it filled in
	GracePeriod   int64
	Priority      int32

	Resizing               bool // its totals follow the status, which differs from the spec
	SizedByVPA             bool
	NeverPreempts          bool
	HostNetwork            bool
	Gated                  bool
	HasResourceClaims      bool
	HasEphemeralClaims     bool
	HasDeadline            bool
	CrossNamespaceAffinity bool
}

// Container finds a container by name, or returns nil.
func (s *Spec) Container(name string) *Container {
	for i := range s.Containers {
		if s.Containers[i].Name == name {
			return &s.Containers[i]
		}
	}
	return nil
}

// Lacks reports whether a running container of this pod has no request, and no limit, for a resource.
// A pod-level value covers every container.
func (s *Spec) Lacks(c *Container, name v1.ResourceName) (request, limit bool) {
	if c.Role == Init {
		return false, false
	}
	return !c.Requests.Has(name) && !s.PodRequests.Has(name), !c.Limits.Has(name) && !s.PodLimits.Has(name)
}

// SizingPod rebuilds the fields that component-helpers sums. The caller may change the result.
func (s *Spec) SizingPod() *v1.Pod {
	pod := &v1.Pod{}
	for i := range s.Containers {
		c := &s.Containers[i]
		container := v1.Container{Name: c.Name, Resources: v1.ResourceRequirements{Requests: c.Requests.List(), Limits: c.Limits.List()}}
		if c.Role == Sidecar {
			container.RestartPolicy = ptr.To(v1.ContainerRestartPolicyAlways)
		}
		if c.Role == App {
			pod.Spec.Containers = append(pod.Spec.Containers, container)
		} else {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
		}
	}
	if len(s.PodRequests)+len(s.PodLimits) > 0 {
		pod.Spec.Resources = &v1.ResourceRequirements{Requests: s.PodRequests.List(), Limits: s.PodLimits.List()}
	}
	if len(s.Overhead) > 0 {
		pod.Spec.Overhead = s.Overhead.List()
	}
	return pod
}

var specs SharedValues[Spec]

// specOf returns the shared Spec of a pod that trimPod has reduced to its shape.
func specOf(shape *v1.Pod) *Spec {
	encoded, _ := shape.Marshal() // generated marshallers have no failing path
	return specs.Get(encoded, func() *Spec { return buildSpec(shape) })
}

func buildSpec(pod *v1.Pod) *Spec {
	in := &pod.Spec
	spec := &Spec{
		Containers:        make([]Container, 0, len(in.InitContainers)+len(in.Containers)),
		Overhead:          QuantitiesOf(in.Overhead),
		NodeName:          in.NodeName,
		NodeSelector:      in.NodeSelector,
		Tolerations:       in.Tolerations,
		Spread:            in.TopologySpreadConstraints,
		PriorityClass:     in.PriorityClassName,
		RuntimeClass:      ptr.Deref(in.RuntimeClassName, ""),
		LimitRanged:       pod.Annotations[limitRangerAnnotation],
		SizedByVPA:        pod.Annotations[vpaAnnotation] != "",
		GracePeriod:       ptr.Deref(in.TerminationGracePeriodSeconds, v1.DefaultTerminationGracePeriodSeconds),
		Priority:          ptr.Deref(in.Priority, 0),
		NeverPreempts:     ptr.Deref(in.PreemptionPolicy, "") == v1.PreemptNever,
		HostNetwork:       in.HostNetwork,
		Gated:             len(in.SchedulingGates) > 0,
		HasResourceClaims: len(in.ResourceClaims) > 0,
		HasDeadline:       in.ActiveDeadlineSeconds != nil,
	}
	if in.SchedulerName != v1.DefaultSchedulerName {
		spec.Scheduler = in.SchedulerName
	}
	if in.Resources != nil {
		spec.PodRequests, spec.PodLimits = QuantitiesOf(in.Resources.Requests), QuantitiesOf(in.Resources.Limits)
	}
	for i := range in.InitContainers {
		role := Init
		if isSidecar(&in.InitContainers[i]) {
			role = Sidecar
		}
		spec.Containers = append(spec.Containers, buildContainer(&in.InitContainers[i], role))
	}
	for i := range in.Containers {
		spec.Containers = append(spec.Containers, buildContainer(&in.Containers[i], App))
	}
	for i := range in.Volumes {
		spec.HasEphemeralClaims = spec.HasEphemeralClaims || in.Volumes[i].Ephemeral != nil
		if disk, ok := diskOf(&in.Volumes[i].VolumeSource); ok {
			spec.Disks = append(spec.Disks, disk)
		}
	}
	spec.setAffinity(in.Affinity)
	spec.setTotals(pod)
	return spec
}

func isSidecar(c *v1.Container) bool {
	return ptr.Deref(c.RestartPolicy, "") == v1.ContainerRestartPolicyAlways
}

func buildContainer(in *v1.Container, role ContainerRole) Container {
	c := Container{Name: intern(in.Name), Role: role, Requests: QuantitiesOf(in.Resources.Requests), Limits: QuantitiesOf(in.Resources.Limits)}
	if in.Lifecycle != nil {
		c.PreStop, c.PreStopSleep = true, in.Lifecycle.PreStop.Sleep.Seconds
	}
	for _, p := range in.Ports {
		port := HostPort{IP: p.HostIP, Protocol: cmp.Or(p.Protocol, v1.ProtocolTCP), Port: cmp.Or(p.HostPort, p.ContainerPort)}
		if port.IP == "0.0.0.0" {
			port.IP = ""
		}
		c.HostPorts = append(c.HostPorts, port)
	}
	return c
}

func (s *Spec) setAffinity(in *v1.Affinity) {
	if in == nil {
		return
	}
	var preferred []v1.WeightedPodAffinityTerm
	if a := in.NodeAffinity; a != nil {
		s.NodeAffinity = a.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if a := in.PodAffinity; a != nil {
		s.Affinity = a.RequiredDuringSchedulingIgnoredDuringExecution
		preferred = append(preferred, a.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if a := in.PodAntiAffinity; a != nil {
		s.AntiAffinity = a.RequiredDuringSchedulingIgnoredDuringExecution
		preferred = append(preferred, a.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	terms := slices.Concat(s.Affinity, s.AntiAffinity)
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	s.CrossNamespaceAffinity = slices.ContainsFunc(terms, func(t v1.PodAffinityTerm) bool {
		return len(t.Namespaces) > 0 || t.NamespaceSelector != nil
	})
}

// setTotals uses up the shape that it is given.
func (s *Spec) setTotals(pod *v1.Pod) {
	pod.Spec.Resources = pod.Spec.Resources.DeepCopy() // the helpers add the overhead to these in place
	s.Resizing = isResizing(&pod.Status)
	options := helpers.PodResourcesOptions{UseStatusResources: s.Resizing, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	s.Requests = ChargeOf(helpers.PodRequests(pod, options))
	s.Limits = ResourcesOf(helpers.PodLimits(pod, options))

	all := len(pod.Spec.InitContainers)
	pod.Spec.InitContainers = slices.DeleteFunc(pod.Spec.InitContainers, func(c v1.Container) bool { return !isSidecar(&c) })
	if len(pod.Spec.InitContainers) == all {
		return
	}
	running := ChargeOf(helpers.PodRequests(pod, options))
	for _, a := range s.Requests {
		if extra := a.Value - running.Get(a.Name); extra > 0 {
			s.InitOnly = append(s.InitOnly, Amount{a.Name, extra})
		}
	}
}

// ChargeOf turns a pod's summed requests into what it takes of a node, its pod slot included.
func ChargeOf(requests v1.ResourceList) Resources {
	charge := ResourcesOf(requests)
	charge.Add(Amount{v1.ResourcePods, 1})
	return charge
}
