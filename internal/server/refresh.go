package server

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kube-headroom/kube-headroom/collector"
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/render"
)

const (
	// pollEvery is how soon a change is noticed on a cluster that costs next to nothing to evaluate.
	pollEvery = 250 * time.Millisecond
	// changeShowsWithin leaves a second of the promised 15 to the watch and the scrape.
	changeShowsWithin = 14 * time.Second
	// retryAfter keeps an evaluation that always fails from filling the log.
	retryAfter = 5 * time.Second
)

// pauseAfter is how long to rest after an evaluation, so that constant churn costs about a fifteenth of a
// core. A change that just misses one evaluation waits for it, the pause and the next, which caps the pause.
func pauseAfter(cost time.Duration) time.Duration {
	return max(min(14*cost, changeShowsWithin-2*cost), cost, pollEvery)
}

// keepFor is how long answers stand when no object changes: grace periods and windows still run out.
func keepFor(cost time.Duration) time.Duration {
	return min(max(60*cost, 5*time.Second), time.Minute)
}

// answers is one Report with the forms in which it is served, each made on first demand.
type answers struct {
	version   uint64
	evaluated time.Time
	judgedAt  time.Time // earlier for a saved cluster
	cost      time.Duration

	metrics func() (*exposition, error)
	site    func() *render.Site
}

// state is what the handlers serve. It is replaced, never changed.
type state struct {
	answers  *answers // nil before the first full picture, and once failures have outlasted the last answers
	current  time.Time
	failures int
	failing  bool
}

// Refresh keeps the answers current until the context ends.
func (s *Server) Refresh(ctx context.Context) {
	for ctx.Err() == nil {
		caughtUp := func() {}
		if a := s.state.Load().answers; a != nil {
			caughtUp = s.demand.await(ctx, time.Second+3*a.cost) // with room for a slow evaluation
		}
		pause := s.refresh()
		caughtUp()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// refresh evaluates if that is due, and returns how long to wait before the next look.
func (s *Server) refresh() time.Duration {
	started, current := time.Now(), s.Source.CurrentAt()
	snapshot, version := s.Source.Snapshot()
	if snapshot == nil {
		return pollEvery
	}
	next, pause := *s.state.Load(), pollEvery
	if a := next.answers; a == nil || next.failing || a.version != version || started.Sub(a.evaluated) >= keepFor(a.cost) {
		fresh, err := s.evaluate(snapshot, version, started)
		pause = pauseAfter(time.Since(started))
		if next.failing = err != nil; next.failing {
			s.Logger.Error("Could not evaluate the cluster; please report this", "err", err)
			next.failures++
			pause = max(pause, retryAfter)
		} else {
			next.answers = fresh
		}
	}
	switch {
	case next.failing && started.Sub(next.current) >= s.StaleAfter:
		next.answers, next.current = nil, time.Time{}
	case !next.failing:
		next.current = current
	}
	s.state.Store(&next)
	return pause
}

func (s *Server) evaluate(snapshot *cluster.Snapshot, version uint64, started time.Time) (a *answers, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	r := s.Evaluate(snapshot)
	return &answers{
		version: version, evaluated: started, judgedAt: r.Time, cost: time.Since(started),
		metrics: sync.OnceValues(func() (*exposition, error) { return expose(r) }),
		site:    sync.OnceValue(func() *render.Site { return render.NewSite(r) }),
	}, nil
}

func (s *Server) health() collector.Health {
	st := s.state.Load()
	health := collector.Health{Up: s.Source.Up(), Current: st.current, Failures: st.failures}
	if st.answers != nil {
		health.Duration = st.answers.cost
	}
	return health
}
