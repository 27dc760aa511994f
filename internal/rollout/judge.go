package rollout

import (
	"cmp"
	"fmt"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// judgement is a state with what led to it: a cause in words, or an obstacle on the board.
type judgement struct {
	state    State
	reason   fit.Reason
	detail   string
	obstacle *fit.Obstacle
	updated  int64
	rival    cluster.Ref

	setup     fit.Setup // of the replay that decided
	newNodes  []NewNodes
	unsettled bool
}

func (j *judgement) because(state State, cause *fit.Cause) judgement {
	j.state, j.reason, j.detail = state, cause.Reason, cause.Detail
	return *j
}

func (j *judgement) at(state State, o *outcome) judgement {
	j.state, j.reason, j.obstacle, j.updated = state, o.stuck.Reason, o.stuck, o.board.Placed()
	j.rival = o.rival
	return *j
}

func (s *situation) judge(budget int) judgement {
	j := judgement{state: OK, setup: s.setup()}
	switch {
	case s.replicas == 0 && s.stall != nil && s.stall.Reason == UnreadyPod:
		return j.because(Blocked, s.stall)
	case s.replicas == 0:
		return j
	case s.pod.Blind != nil:
		return j.because(Unknown, s.pod.Blind)
	case len(s.old) == s.removedFirst && int64(len(s.updated)) >= s.replicas && s.pod.Refused != nil && s.present().Unschedulable == 0:
		return j // it needs no further pod
	case s.pod.Refused != nil:
		return j.because(Blocked, s.pod.Refused)
	}
	j = s.replay(j.setup, budget)
	lacksNode := s.stallsForNode && (j.state == Blocked || j.state == NeedsNode || j.reason == PoolUnknown)
	switch {
	case s.stall != nil && !lacksNode:
		return (&judgement{setup: j.setup}).because(Blocked, s.stall)
	case !j.state.Finishes():
		return j
	}
	if doubt := cmp.Or(s.pod.Doubt, s.unreadyNewPod(), s.unexplainedRefusal()); doubt != nil {
		return (&judgement{setup: j.setup}).because(Unknown, doubt)
	}
	return j
}

// replay tries what Kubernetes tries, in its order: the free room, then preemption, then new nodes.
func (s *situation) replay(setup fit.Setup, budget int) judgement {
	j := judgement{state: OK, setup: setup}
	if s.roomy {
		return j
	}
	play := func(setup fit.Setup) outcome {
		o := s.play(setup, budget)
		j.unsettled = j.unsettled || o.unsettled
		return o
	}
	o := play(j.setup)
	if o.certain() {
		if o.waited != nil {
			j.state, j.reason, j.obstacle = Degraded, o.waited.Reason, o.waited
		}
		return j
	}
	if o.hangs && s.p.c.CanPreempt(s.pod) {
		j.setup.Preempt = true
		preempting := play(j.setup)
		if preempting.certain() {
			return j.at(Preempts, &o)
		}
		o = preempting
	}
	if !o.hangs {
		return j.because(Unknown, &fit.Cause{Reason: TooLarge, Detail: "it has too many pods to replay one by one"})
	}
	if o.board.AttachLimited {
		j.setup.IgnoreAttachLimits = true
		unlimited := play(j.setup)
		if unlimited.finishes != o.finishes || !unlimited.hangs {
			return j.because(Unknown, &fit.Cause{Reason: fit.CSIAttachLimit, Detail: "the nodes with room are at or near the most volumes that they can attach"})
		}
		o = unlimited
	}
	if o.board.SpreadsEvictable && o.stuck.Involves(fit.TopologySpread) {
		return j.because(Unknown, &fit.Cause{Reason: fit.SpreadPreemption, Detail: "its spread constraint counts pods of lower priority, and evicting those to even it out is not modelled"})
	}
	if unread := s.p.c.Unread(cluster.PriorityClasses); unread != nil && o.stuck.Quota == nil {
		return j.because(Unknown, unread) // a default class might let it preempt
	}
	j.at(Blocked, &o)
	if o.finishes {
		j.state = AtRisk
	}
	return s.withGrowth(j, o, play)
}

// withGrowth revises a hanging rollout's judgement by the nodes that autoscalers could add.
func (s *situation) withGrowth(j judgement, o outcome, play func(fit.Setup) outcome) judgement {
	sure, unsure := s.p.offersFor(&o)
	grown, nodes := grow(o, sure, play)
	if grown.certain() {
		j.state, j.newNodes = NeedsNode, nodes
		if unread := s.p.c.Unread(cluster.DaemonSets); unread != nil {
			return j.because(Unknown, unread)
		}
		return j
	}
	if len(unsure) > 0 {
		if hoped, nodes := grow(o, append(sure, unsure...), play); hoped.certain() {
			return j.because(Unknown, &fit.Cause{Reason: PoolUnknown, Detail: fmt.Sprintf("it needs a new node, and whether pool %s can add one that fits is not known", nodes[len(nodes)-1].Pool)})
		}
	}
	if grown.finishes {
		j.state = AtRisk
	}
	return j
}

// unreadyNewPod finds a new pod that has had a node for longer than the progress deadline and is not ready.
func (s *situation) unreadyNewPod() *fit.Cause {
	if !s.underWay && int64(len(s.updated)) == s.replicas {
		return nil // a manifest that changes nothing
	}
	for _, pod := range s.updated {
		since := max(pod.ReadyChanged, pod.Started, pod.Created)
		if pod.Node != "" && !pod.Ready() && since != 0 && s.p.now.Sub(since.Time()) > s.ProgressDeadline {
			return &fit.Cause{Reason: NewPodsUnready, Detail: fmt.Sprintf("there is room, but pod %s of the new revision does not become ready", pod.Name)}
		}
	}
	return nil
}

// unexplainedRefusal finds a quota that refuses a pod which seems to fit it, while no live pod shows what is injected.
func (s *situation) unexplainedRefusal() *fit.Cause {
	if s.newest() != nil || !isQuotaRefusal(s.Status.CreateFailure) {
		return nil
	}
	return &fit.Cause{Reason: fit.Quota, Detail: "the template fits the quota, but the last pod did not: " + s.Status.CreateFailure}
}
