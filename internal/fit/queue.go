package fit

import (
	"cmp"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// An unschedulable pod reserves nothing, but it is tried again whenever a pod leaves a node. The room that
// a rollout frees for its next pod may go to such a pod instead.

// mostQueues bounds the kinds of waiting pod that each rollout is set against.
const mostQueues = 100

// queue is the like pods of one owner that wait only for room.
type queue struct {
	pods  []*cluster.Pod
	nodes NodeSet // where nothing else stops them
}

func (c *Cluster) findQueues() []queue {
	type kind struct {
		owner cluster.Ref
		spec  *cluster.Spec
	}
	var queues []queue
	position := map[kind]int{}
	for _, pod := range c.Unbound() {
		if !pod.Unschedulable || pod.Terminating() || pod.NominatedNode != "" {
			continue
		}
		key := kind{pod.Owner.In(pod.Namespace), pod.Spec}
		if _, seen := position[key]; !seen && len(queues) < mostQueues {
			position[key], queues = len(queues), append(queues, queue{nodes: c.lackingOnlyRoom(pod)})
		}
		if i, ok := position[key]; ok {
			queues[i].pods = append(queues[i].pods, pod)
		}
	}
	return slices.DeleteFunc(queues, func(q queue) bool { return q.nodes == nil })
}

// lackingOnlyRoom returns the nodes that would take a waiting pod if they had room. It is nil for a pod
// that seems to fit already, as that is about to be placed or waits for something that we do not see.
func (c *Cluster) lackingOnlyRoom(waiting *cluster.Pod) NodeSet {
	defer c.Scope()()
	pod := &Pod{Namespace: waiting.Namespace, Labels: waiting.Labels, Spec: waiting.Spec, reach: c.reachOf(waiting.Spec)}
	pod.storage = c.Storage(waiting.Namespace, waiting.Claims)
	// A DaemonSet's pod waits for one node, which its Spec does not name.
	if pod.Mount(pod.storage); waiting.Owner.GroupKind == cluster.DaemonSet || pod.Refused != nil || pod.Doubt != nil || pod.Spec.HasResourceClaims {
		return nil
	}
	b := c.NewBoard(Setup{Pod: pod, New: []*cluster.Pod{waiting}, Want: 1, Settled: true})
	if b.Fill(0, 1) > 0 {
		return nil
	}
	nodes := b.open.clone()
	for _, r := range b.rules {
		nodes.minus(b.refusing(r))
	}
	return nodes
}

// contender is a queue whose pods could take the place of old ones.
type contender struct {
	spec  *cluster.Spec
	spots []int
	left  int

	// A StatefulSet's own old pod contends too, until its turn comes to be removed.
	old, took int
}

// taking is one waiting pod in the place of an old one.
type taking struct{ old, contender int }

// Contest makes the waiting pods take whatever room is freed that they can use, and returns one of
// them, or nil if there is none. Call it on the starting state.
func (b *Board) Contest() *cluster.Pod {
	var first *cluster.Pod
	for _, q := range b.c.queues() {
		c := contender{spec: q.pods[0].Spec, left: len(q.pods), old: nowhere, took: nowhere}
		if c.spec.Priority < b.Pod.Spec.Priority || slices.Contains(b.New, q.pods[0]) {
			continue
		}
		own := slices.Contains(b.Old, q.pods[0])
		if own && q.pods[0].Owner.GroupKind == cluster.StatefulSet {
			q.nodes = b.c.reachOf(c.spec).allowed // the rule that stops it may count the very pod that leaves
		}
		for id := range b.spots {
			if s := &b.spots[id]; len(s.olds) > 0 && s.node != nowhere && q.nodes.Has(s.node) && b.fitsWithoutOld(s, c.spec) {
				c.spots = append(c.spots, id)
			}
		}
		if len(c.spots) == 0 {
			continue
		}
		if !own {
			b.contenders, first = append(b.contenders, c), cmp.Or(first, q.pods[0])
			continue
		}
		for _, pod := range q.pods {
			if old, isOld := b.oldIndex(pod); isOld && old >= b.FirstBatch && b.olds[old].spot == nowhere {
				c.old, c.left = old, 1
				b.contenders, first = append(b.contenders, c), cmp.Or(first, pod)
			}
		}
	}
	return first
}

// ContestQuota makes another workload's refused pods take whatever quota is freed, and reports whether
// the pod has a quota at all. Call it on the starting state.
func (b *Board) ContestQuota() bool {
	b.quotaContested = len(b.quota) > 0
	return b.quotaContested
}

func (b *Board) fitsWithoutOld(s *spot, spec *cluster.Spec) bool {
	view := b.c.view(b.Settled, false, spec.Priority)
	return !slices.ContainsFunc(spec.Requests, func(amount cluster.Amount) bool {
		free := view.room(amount.Name).onNode[s.node]
		for _, old := range s.olds {
			free += b.Old[old].Spec.Requests.Get(amount.Name)
		}
		return amount.Value > 0 && free < amount.Value
	})
}

// hasRoom reports whether a spot has room for another kind of pod, in the resources that the board follows.
func (b *Board) hasRoom(id int, spec *cluster.Spec) bool {
	for i, amount := range b.need {
		if request := spec.Requests.Get(amount.Name); request > 0 && b.freeOn(id)[i] < request {
			return false
		}
	}
	return true
}

// offer lets the contenders take the room on a spot that an old pod has just left.
func (b *Board) offer(old, id int) {
	for i := range b.contenders {
		c := &b.contenders[i]
		if c.old != nowhere && b.olds[c.old].removed {
			continue
		}
		for ; c.left > 0 && slices.Contains(c.spots, id) && b.hasRoom(id, c.spec); c.left-- {
			c.took = id
			b.release(id, c.spec.Requests, -1)
			b.takings = append(b.takings, taking{old, i})
		}
	}
}

// withdraw undoes offer.
func (b *Board) withdraw(old, id int) {
	for last := len(b.takings) - 1; last >= 0 && b.takings[last].old == old; last-- {
		c := &b.contenders[b.takings[last].contender]
		c.left, c.took = c.left+1, nowhere
		b.release(id, c.spec.Requests, 1)
		b.takings = b.takings[:last]
	}
}

// releaseWon frees, or for a sign of -1 takes again, the room that waiting old pods have won, as an old pod
// is removed. A Deployment's pod goes to the back of the line by becoming ready, so it is taken to go last.
func (b *Board) releaseWon(removed int, last bool, sign int64) {
	for i := range b.contenders {
		c := &b.contenders[i]
		if c.old == nowhere || c.took == nowhere {
			continue
		}
		if inTurn := b.Old[c.old].Owner.GroupKind == cluster.StatefulSet; inTurn && c.old == removed || !inTurn && last {
			b.release(c.took, c.spec.Requests, sign)
			b.refresh(c.took)
		}
	}
}
