package rollout

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// depth is how many fixes an Explanation lists.
type depth int

const (
	firstFix depth = iota
	everyFix
)

// explainer works out an Explanation of each depth once.
type explainer func(depth) *Explanation

func (p *Planner) explainer(w *cluster.Workload, budget int) explainer {
	var known [everyFix + 1]*Explanation
	return func(d depth) *Explanation {
		p.explaining.Lock()
		defer p.explaining.Unlock()
		if known[d] == nil {
			known[d] = p.situationOf(w).explain(budget, d)
		}
		return known[d]
	}
}

func (s *situation) explain(budget int, d depth) *Explanation {
	defer s.p.c.Scope()()
	j := s.judge(budget)
	e := &Explanation{Cause: j.detail, Parts: s.pod.Parts, TemplateOnly: s.newest() == nil, Updated: j.updated, NewNodes: j.newNodes}
	if s.pod.Refused == nil {
		e.NextPod = slices.DeleteFunc(slices.Clone(s.pod.Spec.Requests), func(a cluster.Amount) bool { return a.Name == v1.ResourcePods })
	}
	if len(s.old) == 0 && s.targets == nil {
		e.Adds = max(s.replicas-int64(len(s.updated)), 0)
	}
	if o := j.obstacle; o != nil {
		e.Refusals, e.Shortfall = o.Refusals(), o.Shortfall()
		if e.Cause == "" {
			e.Cause = s.describe(o, e)
		}
		if j.state == Blocked && len(s.old) == 0 && s.targets == nil && j.updated > 0 {
			e.Cause = fmt.Sprintf("there is room for only %d of its %d replicas: %s", j.updated+int64(s.Partition), s.Replicas, e.Cause)
		}
		if j.rival.Name != "" {
			e.Cause = fmt.Sprintf("if %s %s/%s, which is waiting, takes what an old pod frees, %s", j.rival.Type(), j.rival.Namespace, j.rival.Name, e.Cause)
		}
	}
	e.AsIntended = j.state == Preempts && s.realVictim(j.obstacle.Allowed) == nil
	if needsNone := j.state == NeedsNode && d == firstFix; j.state != OK && j.state != Unknown && !e.AsIntended && !needsNone {
		e.Fixes = s.fixes(&j, e, d)
	}
	e.Notes = s.notes(&j)
	return e
}

func (s *situation) describe(o *fit.Obstacle, e *Explanation) string {
	if q := o.Quota; q != nil {
		return fmt.Sprintf("the next pod needs %s of %s, and ResourceQuota %s has %s of %s left",
			q.Amount(q.Need), q.Key, q.Quota.Name, q.Amount(max(q.Hard-q.Used, 0)), q.Amount(q.Hard))
	}
	if o.Disk != "" {
		return fmt.Sprintf("claim %s is ReadWriteOnce, so a new pod on another node waits for the disk for as long as a pod keeps it", o.Disk)
	}
	main, allowed := 0, o.Allowed.Len()
	if len(e.Refusals) > 0 {
		main = e.Refusals[0].Nodes
	}
	nodes := fmt.Sprintf("%d of the %s that it may use", main, english.Count(allowed, "node"))
	switch {
	case s.targets != nil:
		nodes = fmt.Sprintf("%d of its %s", main, english.Count(s.targets.Len(), "node"))
	case allowed == 1:
		nodes = "the only node that it may use"
	case main == allowed:
		nodes = fmt.Sprintf("all %d nodes that it may use", allowed)
	}
	switch short := e.Shortfall; {
	case o.Reason == fit.TooManyPods:
		return "no pod slot is free on " + nodes
	case o.Resource != "" && short != nil:
		need, free := cluster.Amount{Name: short.Resource, Value: short.Need}, cluster.Amount{Name: short.Resource, Value: short.Free}
		if s.targets != nil {
			return fmt.Sprintf("the next pod needs %s %s, which %s cannot give", need, short.Resource, nodes)
		}
		return fmt.Sprintf("the next pod needs %s %s, and the best node has %s free", need, short.Resource, free.Rounded())
	}
	if sentence, ok := closedEverywhere[o.Reason]; ok {
		return sentence
	}
	return fmt.Sprintf("%s keeps the next pod off %s", ruleNames[o.Reason], nodes)
}

var closedEverywhere = map[fit.Reason]string{
	fit.NoMatchingNode: "no node matches the next pod's node selector and affinity",
	fit.Cordon:         "the nodes that the next pod selects are cordoned",
	fit.Taint:          "the nodes that the next pod selects have a taint that it does not tolerate",
}

var ruleNames = map[fit.Reason]string{
	fit.HostPort:        "a host port that is already taken",
	fit.Volume:          "a volume that is tied to other nodes or in use",
	fit.PodAffinity:     "required pod affinity",
	fit.PodAntiAffinity: "required pod anti-affinity",
	fit.TopologySpread:  "a topology spread constraint",
	fit.CSIAttachLimit:  "the limit on attached volumes",
}

func (s *situation) notes(j *judgement) []string {
	var notes []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	add(s.Paused, "It is paused; this is what happens once it is resumed.")
	add(s.Strategy == cluster.OnDelete, "Its strategy is OnDelete; this is what happens if its pods are deleted one by one.")
	add(s.pod.Virtual, "It runs on virtual nodes, which are made for its pods, so only admission can stop it.")
	add(j.state == Degraded && j.reason == fit.Quota, "Each refusal by the quota makes the controller wait longer, so it can take many minutes.")
	add(j.state == AtRisk && j.obstacle.Disk == "" && j.rival.Name == "", "It finishes or hangs by which node each new pod gets and which old pod goes first.")
	if s.stall != nil && s.stall.Reason == UnreadyPod && !s.Parallel {
		add(true, "A change to the template does not replace an unready pod of an ordered StatefulSet: delete the pod afterwards.")
	}
	if i := slices.IndexFunc(s.p.pools.Pools(), func(p *pool.Pool) bool { return p.Name == s.p.blockingPool(j) }); i >= 0 {
		p := s.p.pools.Pools()[i]
		add(j.state.Hangs() && p.State != pool.Fixed, "Pool %s cannot add enough nodes that would take the pod: %s.", p.Name, p.Detail)
	}
	if j.state == Preempts {
		if victim := s.realVictim(j.obstacle.Allowed); victim != nil {
			add(true, "The pods that it may evict include real workloads, such as %s/%s at priority %d.", victim.Namespace, victim.Name, victim.Spec.Priority)
		} else {
			add(true, "Only pods of negative priority, such as placeholders, can be evicted, so no fix is needed.")
		}
	}
	return notes
}

// realVictim finds a pod that preemption may take and that is not a placeholder, by its negative priority.
func (s *situation) realVictim(nodes fit.NodeSet) *cluster.Pod {
	for pod, node := range s.p.c.Placed {
		if nodes.Has(node) && pod.Spec.Priority >= 0 && pod.Spec.Priority < s.pod.Spec.Priority {
			return pod
		}
	}
	return nil
}
