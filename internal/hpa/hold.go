package hpa

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/kube-headroom/kube-headroom/internal/english"
)

// hold says why the count stays although some metric is under its target, or returns nil.
func (s *subject) hold(metrics []*metric) *Hold {
	replicas := *s.replicas
	under := slices.IndexFunc(metrics, (*metric).underTarget)
	if under < 0 || replicas <= s.hpa.MinReplicas || replicas > s.hpa.MaxReplicas || s.status.rescaled() {
		return nil
	}
	// Of the metrics that keep the count up, the one that asks for most; and one that would lower it.
	var holder, shrinker *metric
	for _, m := range metrics {
		switch {
		case m.Proposal == nil:
		case *m.Proposal < replicas:
			shrinker = cmp.Or(shrinker, m)
		case holder == nil || *m.Proposal > *holder.Proposal:
			holder = m
		}
	}
	if holder != nil && *holder.Proposal > replicas && replicas < s.hpa.MaxReplicas {
		return nil // It is about to grow.
	}

	if failed := slices.IndexFunc(metrics, func(m *metric) bool { return m.Availability == Unavailable }); failed >= 0 {
		m := metrics[failed]
		return m.holds(HeldByFailedMetric,
			fmt.Sprintf("The count stays at %d with %s, because %s cannot be computed and the controller never scales down on partial evidence.", replicas, metrics[under].reading(), m.Label()),
			fmt.Sprintf("Repair the %s metric (%s), or remove it from the HPA.", m.Label(), m.Reason))
	}
	if hold := s.heldByBehavior(holder == nil); hold != nil {
		return hold
	}
	switch {
	case holder != nil && shrinker != nil:
		allowed := fmt.Sprint(*shrinker.Proposal)
		if *shrinker.Proposal < s.hpa.MinReplicas {
			allowed = fmt.Sprintf("the minimum of %d", s.hpa.MinReplicas)
		}
		return holder.holds(HeldByOtherMetric,
			fmt.Sprintf("Although %s would allow %s, %s holds %s%s.", shrinker.reading(), allowed, holder.reading(), english.Count(int(replicas), "replica"), holder.threshold()),
			fmt.Sprintf("Raise the target for %s, or remove that metric if it does not fall when load does.", holder.Label()))
	case holder != nil:
		return s.heldByArithmetic(metrics)
	case s.status.completed():
		return &Hold{Reason: HeldUnexplained, Advice: Advice{
			fmt.Sprintf("With %s the count should fall below %d, and the HPA's status does not say why it has not.", metrics[under].reading(), replicas),
			"If it lasts, check that kube-controller-manager is running, that --hpa.tolerance is its tolerance, that every pod reports the metric, and that nothing else sets the replicas.",
		}}
	default:
		return nil // The controller has yet to act on it.
	}
}

func (s *subject) heldByBehavior(wouldShrink bool) *Hold {
	var rules autoscalingv2.HPAScalingRules
	if s.hpa.Behavior != nil {
		rules = ptr.Deref(s.hpa.Behavior.ScaleDown, rules)
	}
	switch {
	case ptr.Deref(rules.SelectPolicy, "") == autoscalingv2.DisabledPolicySelect:
		return &Hold{Reason: HeldByPolicy, Advice: Advice{
			"Scaling down is switched off by behavior.scaleDown.selectPolicy: Disabled.", "Remove that setting, unless replicas are meant to be lowered by hand.",
		}}
	case wouldShrink && s.status.limitedBy("ScaleDownLimit"):
		return &Hold{Reason: HeldByPolicy, Advice: Advice{
			"The rate in behavior.scaleDown.policies allows no more removals in this period.", "Wait for the period to end, or allow a faster rate.",
		}}
	case wouldShrink && s.status.completed() && s.status.able.Reason == "ScaleDownStabilized":
		window := "the controller's stabilization window, 300 s by default"
		if seconds := rules.StabilizationWindowSeconds; seconds != nil {
			window = fmt.Sprintf("the stabilization window of %d s", *seconds)
		}
		return &Hold{Reason: HeldByStabilization, Advice: Advice{
			fmt.Sprintf("A higher proposal is still within %s.", window), "Wait, or shorten behavior.scaleDown.stabilizationWindowSeconds.",
		}}
	default:
		return nil
	}
}

// heldByArithmetic explains why no metric proposes less, though some are under their targets.
func (s *subject) heldByArithmetic(metrics []*metric) *Hold {
	first := func(reason HoldReason) *metric {
		if i := slices.IndexFunc(metrics, func(m *metric) bool { return m.underTarget() && m.outcome.held == reason }); i >= 0 {
			return metrics[i]
		}
		return nil
	}
	m := cmp.Or(first(HeldByMissingSamples), first(HeldByTolerance), first(HeldByRounding))
	var because, fix string
	switch m.outcome.held {
	case HeldByMissingSamples:
		because = "pods without a sample are assumed to be busy"
		fix = "Delete the finished pods that the selector matches, and find out why any running pod has no sample."
	case HeldByTolerance:
		because = fmt.Sprintf("that is within the tolerance of %.3g%%", s.scaler().down*100)
		fix = "Nothing is wrong; raise the target, or lower behavior.scaleDown.tolerance, to run fewer replicas."
	default:
		because = fmt.Sprintf("%s at that level need %.3g, which is rounded up", english.Count(m.outcome.pods, "pod"), float64(m.outcome.pods)*float64(m.level)/float64(m.goal))
		fix = "Nothing is wrong; raise the target to run fewer replicas."
	}
	return m.holds(m.outcome.held, fmt.Sprintf("With %s the count stays at %d, because %s%s.", m.reading(), *s.replicas, because, m.threshold()), fix)
}

func (m *metric) holds(reason HoldReason, cause, fix string) *Hold {
	return &Hold{Reason: reason, Metric: new(m.Index), ShrinksAt: m.ShrinksAt, Advice: Advice{cause, fix}}
}

func (m *metric) reading() string {
	return fmt.Sprintf("%s at %s against a target of %s", m.Label(), m.Current, m.Target)
}

// threshold is the last clause of a hold's cause.
func (m *metric) threshold() string {
	if m.ShrinksAt == nil {
		return ""
	}
	return fmt.Sprintf("; it shrinks at %s", m.ShrinksAt)
}
