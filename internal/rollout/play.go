package rollout

import (
	"cmp"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// Past these, a rollout that no bound settles is not replayed: old pods to rank, and pods to place one by one.
const (
	mostOldPods = 20_000
	mostSteps   = 1_000_000
)

// loop is a controller's update loop, as a function of the board.
type loop interface {
	// waiting appends, for each variant, how many pods exist or are being asked for and have no node.
	waiting(b *fit.Board, into []int64) []int64
	// victims appends the old pods of which any one may be the next to go, while some are spare.
	victims(b *fit.Board, into []int) []int
}

// outcome is what the replays of one setup came to. It may both finish and hang.
type outcome struct {
	finishes, hangs bool
	assured         bool // it finishes in the room that is free at the start
	unsettled       bool // the search for the other ending ran out of budget

	waited *fit.Obstacle // why it cannot have all its surge at the start

	// Where it hangs.
	board   *fit.Board
	stuck   *fit.Obstacle
	rival   cluster.Ref // whose waiting pods make it hang, if only they do
	variant int
	lacking int64 // it needs at least so many more places
}

func (o *outcome) certain() bool { return o.finishes && !o.hangs }

func (o *outcome) hang(obstacle *fit.Obstacle) { o.hangs, o.stuck = true, obstacle }

// play finds out whether a rollout can finish and whether it can hang. If it says neither, it is too large.
func (s *situation) play(setup fit.Setup, budget int) outcome {
	b := s.p.c.NewBoard(setup)
	o := s.playOn(b, budget)
	if !o.certain() || o.assured {
		return o
	}
	// It counts on the old pods' places, and there is a race for those if other pods are waiting.
	b.Undo(0)
	var forRoom, forQuota cluster.Ref
	if pod := b.Contest(); pod != nil {
		forRoom = s.p.c.Controller(pod)
		if forRoom.Name == "" {
			forRoom = cluster.Ref{GroupKind: cluster.GroupKind{Kind: "Pod"}, Key: pod.ObjectKey()}
		}
	}
	refused := s.p.overQuota[s.Namespace]
	if i := slices.IndexFunc(refused, func(other cluster.Ref) bool { return other != s.Ref }); i >= 0 && b.ContestQuota() {
		forQuota = refused[i]
	}
	if forRoom.Name == "" && forQuota.Name == "" {
		return o
	}
	contested := s.playOn(b, budget)
	if !contested.hangs {
		return o
	}
	if contested.finishes, contested.rival = true, cmp.Or(forRoom, forQuota); contested.stuck.Quota != nil {
		contested.rival = cmp.Or(forQuota, forRoom)
	}
	return contested
}

func (s *situation) playOn(b *fit.Board, budget int) outcome {
	if s.targets != nil {
		return s.playDaemonSet(b, budget)
	}
	o := outcome{board: b, lacking: 1}
	need := s.replicas - b.Placed()
	o.assured = b.Assured(need)
	sure, doomed, steps := o.assured, false, s.surge
	if !sure {
		slack, final := b.Outlook()
		doomed, o.lacking, steps = final < need, max(need-final, 1), min(need, final)
		// The controller removes another old pod as long as old and available ones exceed the minimum.
		neverStuck := s.removedFirst == len(s.old) || b.OldLeft()+b.Placed()+slack > s.replicas-s.unavailable
		sure = b.Independent(need) && !doomed && neverStuck
	}
	if !sure && len(s.old) > mostOldPods || b.OneByOne() && steps > mostSteps {
		return o
	}
	o.waited = s.checkSurge(b)
	if sure {
		o.finishes = true
		return o
	}

	worst, best := s.luck(b)
	if o.finishes = s.run(b, worst); o.finishes {
		o.hangs, o.unsettled = s.search(b, false, budget)
	} else if o.hangs = true; !doomed {
		if o.finishes = s.run(b, best); !o.finishes {
			o.finishes, o.unsettled = s.search(b, true, budget)
		}
		s.run(b, worst)
	}
	if o.hangs {
		s.diagnose(&o)
	}
	return o
}

// checkSurge returns what keeps a Deployment from starting new pods before it removes old ones, or nil.
func (s *situation) checkSurge(b *fit.Board) *fit.Obstacle {
	if _, rolls := s.loop.(deploymentLoop); !rolls || s.removedFirst == len(s.old) {
		return nil
	}
	defer b.Undo(0)
	wanted := min(s.replicas-b.Placed(), max(s.loop.waiting(b, nil)[0], 1))
	if s.surge > 0 {
		wanted = min(wanted, s.loop.waiting(b, nil)[0])
	}
	if b.Fill(0, wanted) < wanted {
		return b.Obstacle(0, nil)
	}
	return nil
}

// order compares two old pods.
type order func(x, y int) int

// luck returns the orders of victims that give back the least room first, and the most.
func (s *situation) luck(b *fit.Board) (worst, best order) {
	gains := make([]int64, len(s.old))
	for old := range gains {
		gains[old] = b.Gain(old)
	}
	return func(x, y int) int { return cmp.Compare(gains[x], gains[y]) }, func(x, y int) int { return cmp.Compare(gains[y], gains[x]) }
}

// restart takes the board back to where the controller creates its first pod.
func (s *situation) restart(b *fit.Board) {
	b.Undo(0)
	for old := range s.removedFirst {
		b.Remove(old)
	}
}

// run plays the rollout once to its end, with the victims that come first in an order, and reports whether it finished.
func (s *situation) run(b *fit.Board, first order) bool {
	s.restart(b)
	var waiting []int64
	var victims []int
	for {
		before := b.Mark()
		waiting = s.loop.waiting(b, waiting[:0])
		for variant, n := range waiting {
			if n > 0 {
				b.Fill(variant, n)
			}
		}
		for spare := s.spare(b); spare > 0; spare = s.spare(b) {
			victims = s.loop.victims(b, victims[:0])
			if spare == 1 {
				b.Remove(slices.MinFunc(victims, first))
				continue
			}
			slices.SortStableFunc(victims, first)
			for _, old := range victims[:min(int64(len(victims)), spare)] {
				b.Remove(old)
			}
		}
		if b.Mark() == before {
			return s.finished(b)
		}
	}
}

// spare is how many old pods the controller would remove now: those beyond the minimum that must be available.
func (s *situation) spare(b *fit.Board) int64 {
	return min(b.OldLeft(), b.OldLeft()+b.Available()-(s.replicas-s.unavailable))
}

func (s *situation) finished(b *fit.Board) bool {
	return b.OldLeft() == 0 && b.Available() >= s.replicas
}

// diagnose records why the board, which has no move left, is stuck.
func (s *situation) diagnose(o *outcome) {
	o.variant = slices.IndexFunc(s.loop.waiting(o.board, nil), func(n int64) bool { return n > 0 })
	if o.variant < 0 {
		o.stuck = o.board.DiskObstacle()
		return
	}
	o.stuck = o.board.Obstacle(o.variant, nil)
}
