package hpa

import (
	"math"
	"math/bits"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// mulDiv is a*b/c for non-negative a and b, truncated, and at most the largest int64.
func mulDiv(a, b, c int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return math.MaxInt64
	}
	quotient, _ := bits.Div64(high, low, uint64(c))
	return int64(min(quotient, math.MaxInt64))
}

func roundUp(replicas float64) int32 { return int32(min(math.Ceil(replicas), math.MaxInt32)) }

// outcome is a metric's proposal.
type outcome struct {
	replicas int32
	pods     int        // how many pods it was worked out over
	held     HoldReason // what keeps it up, should it be no lower than the present count
}

// proposer works out what a metric proposes at a level. If it shrinks at one, it shrinks at all below.
type proposer func(level int64) outcome

// shrinksAt finds the highest level under the goal that proposes fewer than the present replicas.
func (propose proposer) shrinksAt(goal int64, replicas int32) (int64, bool) {
	shrinks, stays := int64(-1), goal
	for shrinks+1 < stays {
		if level := shrinks + 1 + (stays-1-shrinks)/2; propose(level).replicas < replicas {
			shrinks = level
		} else {
			stays = level
		}
	}
	return shrinks, shrinks >= 0
}

// scaler holds what every metric of one HPA is weighed against.
type scaler struct {
	replicas int32
	down, up float64 // the tolerances
}

func (s *subject) scaler() scaler {
	tolerance := func(rules *autoscalingv2.HPAScalingRules) float64 {
		if rules == nil || rules.Tolerance == nil {
			return s.tolerance
		}
		return rules.Tolerance.AsApproximateFloat64()
	}
	if b := s.hpa.Behavior; b != nil {
		return scaler{*s.replicas, tolerance(b.ScaleDown), tolerance(b.ScaleUp)}
	}
	return scaler{*s.replicas, s.tolerance, s.tolerance}
}

func (s scaler) tolerates(ratio float64) bool { return 1-s.down <= ratio && ratio <= 1+s.up }

// scale multiplies a number of pods by the ratio of level to target.
func (s scaler) scale(ratio float64, pods int) outcome {
	if s.tolerates(ratio) {
		return outcome{s.replicas, pods, HeldByTolerance}
	}
	return outcome{roundUp(ratio * float64(pods)), pods, HeldByRounding}
}

// group is some of the selected pods. A pod weighs its request for a Utilization target, and otherwise 1.
type group struct {
	pods        int
	use, weight int64
}

func (g *group) add(use, weight int64) { *g = g.plus(group{1, use, weight}) }

func (g *group) plus(other group) group {
	return group{g.pods + other.pods, cluster.Sum(g.use, other.use), cluster.Sum(g.weight, other.weight)}
}

// tally is the selected pods as one per-pod metric sees them.
type tally struct {
	goal    int64
	percent bool

	measured, unready group
	missing           group // its use is what the controller assumes before a scale-down
	ignored           int
}

func (t *tally) scale() int64 {
	if t.percent {
		return 100
	}
	return 1
}

func (t *tally) assumedUse(weight int64) int64 {
	if t.percent {
		return mulDiv(weight, max(100, t.goal), 100)
	}
	return t.goal
}

func (t *tally) level(g group) int64 { return mulDiv(g.use, t.scale(), g.weight) }

// highestUse is the most that the measured pods can use and still read as the given level.
func (t *tally) highestUse(level int64) int64 {
	return max(mulDiv(cluster.Sum(level, 1), t.measured.weight, t.scale())-1, 0)
}

// propose is the controller's rule for a per-pod metric whose measured pods use so much and read as level.
func (t *tally) propose(s scaler, level, use int64) outcome {
	ratio := float64(level) / float64(t.goal)
	measured := s.scale(ratio, t.measured.pods)
	if t.missing.pods == 0 && (t.unready.pods == 0 || ratio <= 1) {
		return measured
	}

	// Pods without a usable sample are assumed to argue against the change.
	all := group{t.measured.pods, use, t.measured.weight}
	switch {
	case ratio < 1:
		all = all.plus(t.missing)
	case ratio > 1:
		all = all.plus(group{t.missing.pods, 0, t.missing.weight})
		all = all.plus(t.unready)
	}
	damped := float64(t.level(all)) / float64(t.goal)
	result := s.scale(damped, all.pods)
	reversed := ratio < 1 && damped > 1 || ratio > 1 && damped < 1
	if reversed || damped < 1 && result.replicas > s.replicas || damped > 1 && result.replicas < s.replicas {
		result.replicas = s.replicas
	}
	if measured.replicas < s.replicas {
		result.held = HeldByMissingSamples
	} else {
		result.pods, result.held = measured.pods, measured.held
	}
	return result
}

// proposeShare is the rule for an Object or External metric with an AverageValue target, which the
// controller reports as its total over so many pods, rounded up.
func proposeShare(s scaler, level, goal int64, pods int) outcome {
	// Several totals give the same level. Queue lengths and the like are whole, so a whole one is the likeliest.
	total := mulDiv(level, int64(pods), 1)
	if fraction := total % 1000; fraction < int64(pods) {
		total -= fraction
	}
	if s.tolerates(float64(total) / (float64(goal) * float64(pods))) {
		return outcome{roundUp(float64(pods)), pods, HeldByTolerance}
	}
	return outcome{roundUp(float64(total) / float64(goal)), pods, HeldByRounding}
}
