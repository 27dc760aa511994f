package rollout

import (
	"math/rand/v2"

	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// search tries the choices that Kubernetes leaves to chance: which node a pod gets, which old pod goes
// next, and which of the two happens first.
type search struct {
	*situation
	b      *fit.Board
	finish bool // the ending looked for
	budget int
	seen   map[uint64]struct{}

	steps   []step // a stack, shared by every level of explore
	waiting []int64
	options []int
}

// step places a pod of a variant on a spot, or removes an old pod.
type step struct{ index, variant int }

const removal = -1

// search looks for a way to the given ending, and leaves the board there if it finds one.
// If it finds none, unsettled says whether any choice went untried.
func (s *situation) search(b *fit.Board, finish bool, budget int) (found, unsettled bool) {
	if b.Size() > budget/2 {
		return false, true
	}
	x := &s.p.search
	*x = search{situation: s, b: b, finish: finish, budget: budget / 2, seen: map[uint64]struct{}{}, steps: x.steps[:0], waiting: x.waiting, options: x.options}
	s.restart(b)
	if found = x.explore(); found || x.budget >= 0 {
		return found, false
	}
	// A search cut short has varied only the last choices; the first ones matter most.
	random := newRandom()
	for x.budget = budget / 2; x.budget > 0; {
		if x.wander(random) {
			return true, false
		}
	}
	return false, true
}

func newRandom() *rand.Rand {
	return rand.New(rand.NewPCG(0, 0)) //nolint:gosec // the same snapshot must give the same verdict
}

// listSteps pushes the distinct next steps and returns where they start.
func (x *search) listSteps() int {
	x.budget -= x.b.Size() + 1
	start := len(x.steps)
	if x.spare(x.b) > 0 {
		x.options = x.b.DistinctOld(x.loop.victims(x.b, x.options[:0]), x.rank)
		for _, old := range x.options {
			x.steps = append(x.steps, step{old, removal})
		}
	}
	x.waiting = x.loop.waiting(x.b, x.waiting[:0])
	for variant, n := range x.waiting {
		if n > 0 {
			x.options = x.b.Options(x.options[:0], variant, x.rank)
			for _, spot := range x.options {
				x.steps = append(x.steps, step{spot, variant})
			}
		}
	}
	return start
}

func (x *search) take(s step) {
	if s.variant == removal {
		x.b.Remove(s.index)
	} else {
		x.b.Place(s.index, s.variant)
	}
}

// explore visits every state below the present one that it has not seen.
func (x *search) explore() bool {
	x.budget -= x.b.Size() / 4
	key := x.b.Key(x.rank)
	if _, seen := x.seen[key]; seen {
		return false
	}
	x.seen[key] = struct{}{}
	start, mark := x.listSteps(), x.b.Mark()
	if start == len(x.steps) {
		return x.finished(x.b) == x.finish
	}
	for i, end := start, len(x.steps); i < end && x.budget >= 0; i++ {
		x.take(x.steps[i])
		if x.explore() {
			return true
		}
		x.b.Undo(mark)
	}
	x.steps = x.steps[:start]
	return false
}

// wander plays once from the start with random choices.
func (x *search) wander(random *rand.Rand) bool {
	x.restart(x.b)
	for x.budget > 0 {
		x.steps = x.steps[:0]
		if x.listSteps(); len(x.steps) == 0 {
			return x.finished(x.b) == x.finish
		}
		x.take(x.steps[random.IntN(len(x.steps))])
	}
	return false
}
