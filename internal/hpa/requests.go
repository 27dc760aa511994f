package hpa

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// requestOf is what the controller divides a pod's use by, in thousandths, and the containers that
// lack the request. Given a container, it looks at that one alone.
func requestOf(spec *cluster.Spec, name v1.ResourceName, container string) (total int64, lacking []string) {
	if container == "" && len(spec.PodRequests) > 0 {
		if request, ok := helpers.PodRequests(spec.SizingPod(), helpers.PodResourcesOptions{})[name]; ok {
			return milli(request), nil
		}
	}
	for i := range spec.Containers {
		c := &spec.Containers[i]
		if c.Role == cluster.Init || container != "" && c.Name != container {
			continue
		}
		if request, ok := c.Requests.Lookup(name); ok {
			total = cluster.Sum(total, milli(request))
		} else {
			lacking = append(lacking, c.Name)
		}
	}
	return total, lacking
}

// runs reports whether a pod has an app container or a sidecar of that name.
func runs(spec *cluster.Spec, container string) bool {
	c := spec.Container(container)
	return c != nil && c.Role != cluster.Init
}

// specFaults finds what makes a resource metric fail on these pods whatever their samples. The
// controller checks every selected pod's requests, even those of pods whose use it drops.
func specFaults(m *metric, shapes []shape) []fault {
	if !m.isResource() || len(shapes) == 0 {
		return nil
	}
	if m.Container != "" && !slices.ContainsFunc(shapes, func(s shape) bool { return runs(s.first.Spec, m.Container) }) {
		return []fault{{reason: ContainerNotFound, container: m.Container, shape: shapes[0]}}
	}
	if !m.isUtilization() {
		return nil
	}
	var faults []fault
	requested := false
	for _, s := range shapes {
		total, lacking := requestOf(s.first.Spec, m.resource(), m.Container)
		requested = requested || total > 0
		for _, container := range lacking {
			faults = append(faults, fault{reason: MissingRequest, container: container, shape: s})
		}
	}
	if len(faults) == 0 && !requested {
		return []fault{{reason: ZeroRequest, container: m.Container, shape: shapes[0]}}
	}
	return faults
}

// nextPodFaults is specFaults for the pod that the workload would create now. Its pod has no name.
func (s *subject) nextPodFaults(m *metric) []fault {
	if !m.isResource() {
		return nil
	}
	next := s.nextPod()
	if next == nil {
		return nil
	}
	return specFaults(m, []shape{{first: &cluster.Pod{Traits: &cluster.Traits{Spec: next}}}})
}
