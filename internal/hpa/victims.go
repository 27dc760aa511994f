package hpa

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// listedVictims is the most pods that ScaleDown.Victims names.
const listedVictims = 5

// candidate is a replica that a scale-down may remove.
type candidate struct {
	*member
	neighbours int // the target's replicas on its node
}

// criterion orders two candidates, the one to go first before the other, or leaves it to the next criterion.
type criterion func(a, b candidate, now time.Time) (order int, why string)

// by is a criterion on which the lower figure goes first.
func by(why string, figure func(candidate) int64) criterion {
	return func(a, b candidate, _ time.Time) (int, string) { return cmp.Compare(figure(a), figure(b)), why }
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// byRecency is a criterion on which the later time goes first. The controller compares ages by their
// power of two, and within one goes by UID.
func byRecency(why string, timeOf func(candidate) cluster.Time) criterion {
	return func(a, b candidate, now time.Time) (int, string) {
		magnitude := func(t cluster.Time) int {
			if t == 0 {
				return -1
			}
			return bits.Len64(uint64(max(now.Sub(t.Time()), 0)))
		}
		first, second := timeOf(a), timeOf(b)
		if first == second {
			return 0, ""
		}
		if order := cmp.Compare(magnitude(first), magnitude(second)); order != 0 {
			return order, why
		}
		return bytes.Compare(a.UID[:], b.UID[:]), "of similar age, with a lower UID"
	}
}

var replicaSetRanking = []criterion{
	by("not scheduled", func(c candidate) int64 { return oneIf(c.Node != "") }),
	by("not running", func(c candidate) int64 { return oneIf(c.Phase == v1.PodUnknown) + 2*oneIf(c.Phase == v1.PodRunning) }),
	by("not ready", func(c candidate) int64 { return oneIf(c.Ready()) }),
	by("lower deletion cost", func(c candidate) int64 { return int64(c.DeletionCost) }),
	by("more replicas on its node", func(c candidate) int64 { return -int64(c.neighbours) }),
	byRecency("ready more recently", func(c candidate) cluster.Time { return c.ReadyChanged * cluster.Time(oneIf(c.Ready())) }),
	by("more restarts", func(c candidate) int64 { return -int64(c.Restarts) }),
	by("more sidecar restarts", func(c candidate) int64 { return -int64(c.SidecarRestarts) }),
	byRecency("created more recently", func(c candidate) cluster.Time { return c.Created }),
}

var statefulSetRanking = []criterion{
	by("highest ordinal", func(c candidate) int64 {
		ordinal, _ := strconv.ParseInt(c.Name[strings.LastIndexByte(c.Name, '-')+1:], 10, 32)
		return -ordinal
	}),
}

func rank(ranking []criterion, a, b candidate, now time.Time) (order int, why string) {
	for _, compare := range ranking {
		if order, why := compare(a, b, now); order != 0 {
			return order, why
		}
	}
	return 0, "no different from the next pod"
}

// prepareRanking returns how the owner of the replicas picks among them. It is nil for an owner that is
// not modelled, and during a rollout, when the Deployment first shares the cut between its ReplicaSets.
func prepareRanking(replicas []candidate) []criterion {
	if len(replicas) == 0 || slices.ContainsFunc(replicas, func(c candidate) bool { return c.Owner != replicas[0].Owner }) {
		return nil
	}
	switch replicas[0].Owner.GroupKind {
	case cluster.ReplicaSet, cluster.GroupKind{Kind: "ReplicationController"}:
		countNeighbours(replicas)
		return replicaSetRanking
	case cluster.StatefulSet:
		return statefulSetRanking
	default:
		return nil
	}
}

func candidatesAmong(pods []member) []candidate {
	replicas := make([]candidate, 0, len(pods))
	for i := range pods {
		if pod := &pods[i]; pod.replica() {
			replicas = append(replicas, candidate{member: pod})
		}
	}
	return replicas
}

func countNeighbours(replicas []candidate) {
	onNode := make(map[string]int, len(replicas))
	for _, c := range replicas {
		onNode[c.Node]++
	}
	for i := range replicas {
		replicas[i].neighbours = onNode[replicas[i].Node]
	}
}

// victimsAmong lists the pods that one scale-down would remove first, no further than the minimum allows,
// but at least one.
func victimsAmong(pods []member, h *cluster.HPA, now time.Time) []Victim {
	replicas := candidatesAmong(pods)
	ranking := prepareRanking(replicas)
	if ranking == nil || h.MinReplicas >= h.MaxReplicas || slices.ContainsFunc(pods, func(pod member) bool { return pod.Planned }) {
		return nil
	}
	listed := min(max(len(replicas)-int(max(h.MinReplicas, 0)), 1), listedVictims)

	// One more is ranked than is listed, to say what puts the last victim ahead of it.
	leaders := make([]candidate, 0, listed+2)
	// From the last name to the first, which for a StatefulSet is close to the final order.
	for _, c := range slices.Backward(replicas) {
		place := len(leaders)
		for ; place > 0; place-- {
			if order, _ := rank(ranking, c, leaders[place-1], now); order >= 0 {
				break
			}
		}
		leaders = slices.Insert(leaders, place, c)
		leaders = leaders[:min(len(leaders), listed+1)]
	}

	victims := make([]Victim, listed)
	for i := range victims {
		c := leaders[i]
		victims[i] = Victim{Pod: c.Name, Node: c.Node, Why: "the last replica"}
		if i+1 < len(leaders) {
			order, why := rank(ranking, c, leaders[i+1], now)
			victims[i].Why, victims[i].Tied = why, order >= 0
		}
		if use, sampled := c.use(v1.ResourceCPU, ""); sampled {
			victims[i].CPU = new(valueOf(use, Cores))
		}
		if request, _ := requestOf(c.Spec, v1.ResourceCPU, ""); request > 0 {
			victims[i].CPURequest = new(valueOf(request, Cores))
		}
	}
	return victims
}
