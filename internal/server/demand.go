package server

import (
	"context"
	"sync"
	"time"
)

// demand learns the rhythm of requests, so that under constant churn there is one evaluation for each scrape,
// just before it, and none that nobody would see.
type demand struct {
	mu   sync.Mutex
	last time.Time
	gaps [2]time.Duration // two, as a pair of Prometheus servers scrapes at alternating gaps
	rest *rest            // nil while the answers are being kept current
}

type rest struct {
	interrupt context.CancelFunc
	caughtUp  chan struct{}
}

// note records a request. One that comes while the refresh loop rests waits for it to catch up.
func (d *demand) note(ctx context.Context) {
	d.mu.Lock()
	now, r := time.Now(), d.rest
	if !d.last.IsZero() {
		d.gaps = [2]time.Duration{d.gaps[1], now.Sub(d.last)}
	}
	d.last = now
	d.mu.Unlock()
	if r != nil {
		r.interrupt()
		select {
		case <-r.caughtUp:
		case <-ctx.Done():
		}
	}
}

// await returns a lead before the next request is expected, or when one comes. The caller then refreshes
// the answers, and calls caughtUp.
func (d *demand) await(ctx context.Context, lead time.Duration) (caughtUp func()) {
	d.mu.Lock()
	until := d.last.Add(min(d.gaps[0], d.gaps[1]) - lead)
	if !time.Now().Before(until) {
		d.mu.Unlock()
		return func() {}
	}
	ctx, interrupt := context.WithDeadline(ctx, until)
	defer interrupt()
	r := &rest{interrupt, make(chan struct{})}
	d.rest = r
	d.mu.Unlock()

	<-ctx.Done()
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.rest = nil
		close(r.caughtUp)
	}
}
