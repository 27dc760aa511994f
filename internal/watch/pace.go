package watch

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// pace holds every interval of the package, so that tests can shrink them.
type pace struct {
	// The server ends a watch after this long, plus up to a third. On a quiet cluster that end is the only
	// sign of life that it promises; bookmarks are not.
	watch         time.Duration
	probe         time.Duration // the same, for the watch that follows a failure
	shortPatience time.Duration // for a small answer, and for a watch past its end
	usagePatience time.Duration // for the metrics API
	listPatience  time.Duration // the server gives up on a list after a minute
	silenceLimit  time.Duration // a source that is not confirmed for this long is down

	firstRetry, lastRetry time.Duration

	poll          time.Duration // between reads of usage and scales
	pollPerObject time.Duration // added, so that large clusters are polled less often
	scaleRequest  time.Duration // between requests for scales
	optionalWait  time.Duration // how long the first picture waits for optional sources
}

var defaultPace = pace{
	watch:         30 * time.Second,
	probe:         2 * time.Second,
	shortPatience: 10 * time.Second,
	usagePatience: 20 * time.Second,
	listPatience:  65 * time.Second,
	silenceLimit:  75 * time.Second,
	firstRetry:    500 * time.Millisecond,
	lastRetry:     15 * time.Second,
	poll:          10 * time.Second,
	pollPerObject: 300 * time.Microsecond,
	scaleRequest:  50 * time.Millisecond,
	optionalWait:  3 * time.Second,
}

// retryDelay doubles with each failure in a row. Jitter, of up to as much again, keeps replicas apart.
func (p pace) retryDelay(failures int, err error) time.Duration {
	delay := min(p.firstRetry<<min(failures-1, 10), p.lastRetry)
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		delay = max(delay, min(refusal.retryAfter, 4*p.lastRetry))
	}
	return wait.Jitter(delay, 1)
}

// sleep ends early on a signal from wake, which may be nil. It reports whether to go on.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
