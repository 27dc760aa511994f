package hpa

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
)

// defaultMetrics is what the API server stores for an HPA that names none.
var defaultMetrics = []autoscalingv2.MetricSpec{{
	Type: autoscalingv2.ResourceMetricSourceType,
	Resource: &autoscalingv2.ResourceMetricSource{
		Name: v1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))},
	},
}}

func (s *subject) judgeMetrics() []*metric {
	specs := s.hpa.Metrics
	if len(specs) == 0 {
		specs = defaultMetrics
	}
	metrics := make([]*metric, len(specs))
	for i := range specs {
		metrics[i] = parseMetric(i, &specs[i])
	}
	s.status.fillSlots(metrics)
	for _, m := range metrics {
		if !s.idle() || s.wakesItself() && !m.isPerPod() {
			s.judge(m)
		}
	}
	return metrics
}

// judge decides whether the controller can compute a metric. It goes on past the first fault, where the
// controller stops, so that one cause does not hide another.
func (s *subject) judge(m *metric) {
	if s.blocker != nil {
		m.Availability, m.Reason, m.Basis = Unavailable, s.blocker.Reason, FromSpec
	}
	if !m.valid() {
		m.fail(FromSpec, fault{reason: InvalidMetric})
		return
	}
	s.judgeSpecs(m)
	if s.outage(m) {
		m.fail(FromStatus, fault{reason: MetricsAPIUnavailable, message: m.slot.message})
	}
	switch {
	case m.Availability == Unavailable:
	case s.target.planned && m.isResource():
		// Neither today's samples nor the status say anything of pods that are yet to be made.
		m.Availability, m.Basis = Available, FromSpec
	case s.hasSamples(m):
		s.judgeBySamples(m)
	default:
		s.judgeByStatus(m)
	}
}

func (s *subject) judgeSpecs(m *metric) {
	// Pods found by their owner may not be the selector's, so they do not overrule the controller.
	if s.target.exact || !m.slot.computed {
		m.fail(FromSpec, specFaults(m, s.target.shapes)...)
	}
	next := s.nextPodFaults(m)
	if len(s.target.pods) == 0 {
		switch {
		case !m.slot.computed:
			m.fail(FromSpec, next...)
		case len(next) > 0 && !s.target.workload.Status.Observed:
			// Were the template not new, the working metric would show that admission completes it.
			m.nextFaults = next
		}
		return
	}
	lasting, present := map[faultKey]bool{}, map[faultKey]bool{}
	for _, f := range next {
		lasting[f.key()] = true
	}
	for i := range m.faults {
		f := &m.faults[i]
		present[f.key()] = true
		f.outdated = !lasting[f.key()] && s.nextPod() != nil
	}
	m.nextFaults = slices.DeleteFunc(next, func(f fault) bool { return present[f.key()] })
}

// outage reports whether the metric's API is down. Our own failure to read it is no evidence, and a
// controller that has just had an answer from it outweighs a probe that had none.
func (s *subject) outage(m *metric) bool {
	if m.slot.failed && m.slot.fault().reason == MetricsAPIUnavailable {
		return true
	}
	served, asked := s.MetricsAPIs[m.api()]
	down := asked && !served || m.isResource() && s.Sources[cluster.PodMetrics] == cluster.Absent
	return down && !s.works(m)
}

// works reports whether the controller computed the metric on its last pass.
func (s *subject) works(m *metric) bool { return m.slot.computed && s.status.completed() }

func (s *subject) judgeBySamples(m *metric) {
	t := s.sortPods(m, true)
	if t.measured.pods == 0 && (s.works(m) || s.hpa.Planned) {
		s.judgeByStatus(m) // Our samples may be older than the controller's, or not all saved.
		return
	}
	m.Pods = &PodCounts{Measured: t.measured.pods, Missing: t.missing.pods, Unready: t.unready.pods, Ignored: t.ignored}
	switch {
	case t.measured.pods == 0:
		m.fail(FromSamples, fault{reason: NoSamples})
	case t.measured.weight == 0:
		m.fail(FromSamples, fault{reason: ZeroRequest, container: m.Container})
	case m.slot.failed:
		m.fail(FromStatus, s.strictFaults(m)...)
	}
	if m.Availability == Unavailable {
		return
	}
	if t.missing.pods > 0 {
		s.note("There is no sample of %s for %s, such as %s, which slows scaling in both directions.",
			m.Label(), english.Count(t.missing.pods, "pod"), s.describePod(s.silentPod(m).Pod))
	}
	m.Availability, m.Basis = Available, FromSamples
	level := t.level(t.measured)
	scaler := s.scaler()
	s.setLevel(m, level, func(at int64) outcome {
		if at == level {
			return t.propose(scaler, at, t.measured.use)
		}
		return t.propose(scaler, at, t.highestUse(at))
	})
}

// strictFaults explains a failure in the status of a metric that our samples suffice for. Some versions
// of the controller give up when a single pod lacks the container or its sample. A failure that can be
// checked and is not found has been mended since the last pass.
func (s *subject) strictFaults(m *metric) []fault {
	reported := m.slot.fault()
	if m.Container != "" {
		lacks := func(pod member) bool { return !runs(pod.Spec, m.Container) }
		if i := slices.IndexFunc(s.target.pods, lacks); i >= 0 && (reported.message == "" || reported.container != "") {
			return []fault{{reason: ContainerNotFound, container: m.Container, shape: s.target.shapes[s.target.pods[i].shape]}}
		}
		crashed := func(pod member) bool {
			_, sampled := pod.use(m.resource(), m.Container)
			return pod.sampled && !sampled
		}
		if i := slices.IndexFunc(s.target.pods, crashed); i >= 0 && (reported.message == "" || reported.container != "") {
			return []fault{{reason: NoSamples, container: m.Container, shape: shape{first: s.target.pods[i].Pod, pods: 1}}}
		}
	}
	if reported.reason == MetricFailed && reported.message != "" {
		return []fault{reported}
	}
	return nil
}

func (s *subject) judgeByStatus(m *metric) {
	switch {
	case m.slot.computed:
		m.Availability, m.Basis = Available, FromStatus
		if level, ok := m.levelOf(m.slot.current); ok && !m.slot.overflowed() {
			s.setLevel(m, level, s.statusProposer(m))
		}
	case m.slot.failed:
		m.fail(FromStatus, s.reportedFaults(m)...)
	case s.hpa.Planned && m.isResource() && (len(s.target.pods) > 0 || s.nextPod() != nil):
		m.Availability, m.Basis = Available, FromSpec
	case s.hpa.Planned && !m.isResource() && s.MetricsAPIs[m.api()]:
		m.Availability, m.Basis = Available, FromSpec
		s.note("%s answers, but whether it has %s shows only once the HPA is applied.", m.api(), m.Name)
	}
	if m.Availability == Undetermined {
		s.note("Whether %s can be computed is unknown: the controller has not reported on it, and no samples were read.", m.Label())
	}
}

// reportedFaults gives the cause of a failure in the status, from its message or else from what is left.
func (s *subject) reportedFaults(m *metric) []fault {
	f := m.slot.fault()
	exact, podless := s.target.exact, len(s.target.pods) == 0
	answers := s.MetricsAPIs[m.api()] || m.isResource() && s.Sources[cluster.PodMetrics] == cluster.Read
	switch {
	case f.reason == MissingRequest && exact && !podless:
		return nil // The pods were checked, so it has been mended since the last pass.
	case exact && podless && (f.message == "" && m.countsPods() || f.reason == NoSamples && m.isPerPod()):
		f = fault{reason: NoPods}
	case f.message == "" && answers:
		f.reason = NoSamples
	}
	return []fault{f}
}

// statusProposer redoes the arithmetic from the level in the status. It is nil if there are no replicas to start from.
func (s *subject) statusProposer(m *metric) proposer {
	if s.replicas == nil || s.idle() {
		return nil
	}
	scaler, known := s.scaler(), s.target.exact && len(s.target.pods) > 0
	// The level is spread over the pods of the last pass, which may be older than the present count.
	pods := int(*s.replicas)
	if then := s.status.CurrentReplicas; then > 0 && then != *s.replicas {
		pods, known = int(then), false
	}
	switch {
	case m.isPerPod():
		t := s.sortPods(m, false)
		if !known || t.measured.weight == 0 {
			t = tally{goal: m.goal, percent: m.isUtilization(), measured: group{pods: pods, weight: int64(pods)}}
		}
		return func(level int64) outcome {
			return t.propose(scaler, level, mulDiv(level, t.measured.weight, t.scale()))
		}
	case m.TargetType == autoscalingv2.ValueMetricType:
		if known {
			pods = s.target.count(func(pod *member) bool { return pod.Phase == v1.PodRunning && pod.Ready() })
		}
		return func(level int64) outcome { return scaler.scale(float64(level)/float64(m.goal), pods) }
	default:
		if active := s.target.count((*member).replica); known && active > 0 {
			pods = active
		}
		return func(level int64) outcome { return proposeShare(scaler, level, m.goal, pods) }
	}
}

func (s *subject) setLevel(m *metric, level int64, propose proposer) {
	m.level, m.Current = level, new(m.value(level))
	if propose == nil {
		return
	}
	m.outcome = propose(level)
	m.Proposal = new(m.outcome.replicas)
	if *s.replicas <= s.hpa.MinReplicas {
		return
	}
	if threshold, ok := propose.shrinksAt(m.goal, *s.replicas); ok {
		m.ShrinksAt = new(m.value(threshold))
	}
}
