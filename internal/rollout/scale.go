package rollout

import (
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// scaledTarget is what an HPA's answers can reuse from its target's verdict.
type scaledTarget struct {
	nextPod *cluster.Spec
	room    int64 // at least so many more replicas fit
}

func (s *situation) asTarget(v *Verdict) scaledTarget {
	t := scaledTarget{nextPod: s.pod.Spec}
	// The count is for the next revision, and some of it is owed to replicas that have no node yet.
	if v.FitKnown && !s.pod.HasLabelKeys() {
		t.room = v.Fit - int64(s.Replicas)
		for _, pod := range s.pods {
			if pod.Node != "" {
				t.room++
			}
		}
	}
	return t
}

// NextPod returns the pod of a workload's next revision after admission and injection, or nil if that is not known.
func (p *Planner) NextPod(w *cluster.Workload) *cluster.Spec {
	if p.c.Unread(cluster.Pods, cluster.LimitRanges) != nil {
		return nil
	}
	if t, judged := p.scaled[w]; judged {
		return t.nextPod
	}
	return p.c.Admit(p.historyOf(w).blueprint(true)).Spec
}

// scaleUp is the situation of a workload that only adds pods, until it has so many.
func (p *Planner) scaleUp(h *history, blueprint fit.Blueprint, replicas int64) *situation {
	s := &situation{history: h, p: p, pod: p.c.Admit(blueprint), updated: h.pods, replicas: replicas}
	s.loop = deploymentLoop{s}
	return s
}

// Unplaceable says how many replicas would have no room if there were so many more, after preemption and with the
// nodes that autoscalers could add. For a target that is not a known workload, a live pod stands in for the template.
func (p *Planner) Unplaceable(target cluster.Ref, sample *cluster.Pod, extra int64) (count int64, reason string, known bool) {
	var s *situation
	switch w := p.c.Workload(target); {
	case !p.c.HasPlacement():
		return 0, "", false
	case extra <= p.scaled[w].room || extra <= 0:
		return 0, "", true
	case w != nil:
		h := p.historyOf(w)
		s = p.scaleUp(h, h.blueprint(false), int64(w.Replicas)+extra)
	case sample != nil:
		h := p.historyOf(&cluster.Workload{Ref: p.c.Controller(sample)})
		s = p.scaleUp(h, fit.Blueprint{Namespace: sample.Namespace, Labels: sample.Labels, Template: sample.Spec, Live: sample}, int64(len(h.pods))+extra)
	default:
		return 0, "", false
	}
	switch {
	case s.pod.Blind != nil:
		return 0, "", false
	case s.pod.Refused != nil:
		return extra, string(s.pod.Refused.Reason), true
	}
	count, why, known := s.leftOver()
	return count, string(why), known && (s.pod.Doubt == nil || count >= extra)
}

// leftOver counts the pods of a scale-up that get no node.
func (s *situation) leftOver() (count int64, reason fit.Reason, known bool) {
	defer s.p.c.Scope()()
	play := func(setup fit.Setup) outcome { return s.play(setup, 0) }
	left := func(o outcome) int64 {
		if !o.hangs {
			return 0
		}
		return s.replicas - o.board.Placed()
	}
	setup := s.setup()
	setup.Preempt = s.p.c.CanPreempt(s.pod)
	o := play(setup)
	if count = left(o); count == 0 {
		return 0, "", o.finishes || o.hangs
	}
	sure, unsure := s.p.offersFor(&o)
	grown, _ := grow(o, sure, play)
	if count = left(grown); count == 0 {
		return 0, "", grown.finishes || grown.hangs
	}
	known = grown.stuck.Reason != fit.CSIAttachLimit && s.p.c.Unread(cluster.PriorityClasses) == nil
	if len(unsure) > 0 {
		hoped, _ := grow(o, append(sure, unsure...), play)
		known = known && left(hoped) == count
	}
	return count, grown.stuck.Reason, known
}
