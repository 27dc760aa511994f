package hpa

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// The controller's defaults for how long it distrusts the cpu use of a starting pod.
const (
	cpuInitializationPeriod = 5 * time.Minute
	initialReadinessDelay   = 30 * time.Second
)

// hasSamples reports whether the snapshot holds what the controller reads for this metric. Samples are
// read or saved for whole namespaces, so a namespace with none may merely have been left out.
func (s *subject) hasSamples(m *metric) bool {
	if !m.isResource() || m.resource() != v1.ResourceCPU && m.resource() != v1.ResourceMemory || !s.target.exact || len(s.target.pods) == 0 {
		return false
	}
	return s.PodUsage.Covers(s.hpa.Namespace)
}

// use is a pod's use of cpu or memory in thousandths, or that of one container. A pod's sample counts
// only if every container in it has the resource.
func (m *member) use(name v1.ResourceName, container string) (total int64, sampled bool) {
	for _, c := range m.usage.Containers {
		if container != "" && c.ID != cluster.ContainerIDOf(container) {
			continue
		}
		amount, scale := c.CPU, int64(1)
		if name == v1.ResourceMemory {
			amount, scale = c.Memory, 1000
		}
		if amount == cluster.NoSample {
			return 0, false
		}
		total, sampled = cluster.Sum(total, mulDiv(amount, scale, 1)), true
	}
	return total, sampled
}

// ignored reports whether the controller leaves the pod out of every average.
func (m *member) ignored() bool { return m.Terminating() || m.Phase == v1.PodFailed }

// starting reports whether the controller takes a sampled pod's cpu use for the cost of starting up.
func (m *member) starting(now time.Time) bool {
	if m.ReadyStatus == "" || m.Started == 0 {
		return true
	}
	unready, started, changed := m.ReadyStatus == v1.ConditionFalse, m.Started.Time(), m.ReadyChanged.Time()
	if now.Before(started.Add(cpuInitializationPeriod)) {
		return unready || m.usage.Since < m.ReadyChanged
	}
	return unready && changed.Before(started.Add(initialReadinessDelay))
}

// sortPods puts each selected pod in the controller's group for it. Without samples, a pod that is
// running is taken to have one.
func (s *subject) sortPods(m *metric, withSamples bool) tally {
	weights := make([]int64, len(s.target.shapes))
	for i, shape := range s.target.shapes {
		weights[i] = 1
		if m.isUtilization() {
			weights[i], _ = requestOf(shape.first.Spec, m.resource(), m.Container)
		}
	}
	t := tally{goal: m.goal, percent: m.isUtilization()}
	for i := range s.target.pods {
		pod := &s.target.pods[i]
		weight, use, sampled := weights[pod.shape], int64(0), pod.Phase != v1.PodSucceeded
		if withSamples {
			use, sampled = pod.use(m.resource(), m.Container)
		}
		switch {
		case pod.ignored():
			t.ignored++
		case pod.Phase == v1.PodPending:
			t.unready.add(0, weight)
		case !sampled:
			t.missing.add(t.assumedUse(weight), weight)
		case withSamples && m.resource() == v1.ResourceCPU && pod.starting(s.now):
			t.unready.add(0, weight)
		default:
			t.measured.add(use, weight)
		}
	}
	return t
}

// silentPod returns the first pod that counts and has no sample for the metric, or nil.
func (s *subject) silentPod(m *metric) *member {
	for i := range s.target.pods {
		pod := &s.target.pods[i]
		if _, sampled := pod.use(m.resource(), m.Container); !sampled && !pod.ignored() && pod.Phase != v1.PodPending {
			return pod
		}
	}
	return nil
}
