package watch

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// The server ends a watch after this long, plus up to a third. On a quiet cluster that end is the only
	// sign of life that it promises; bookmarks are not.
	watchLength   = 30 * time.Second
	probeLength   = 2 * time.Second  // the same, for the watch that follows a failure
	shortPatience = 10 * time.Second // for a small answer, and for a watch past its end
	usagePatience = 20 * time.Second // for the metrics API
	listPatience  = 65 * time.Second // the server gives up on a page after a minute
	silenceLimit  = 75 * time.Second // a source that is not confirmed for this long is down

	firstRetry = 500 * time.Millisecond
	lastRetry  = 15 * time.Second

	pollInterval  = 10 * time.Second       // between reads of what cannot be watched
	pollPerObject = 300 * time.Microsecond // added, so that large clusters are polled less often
	scaleInterval = 50 * time.Millisecond  // between requests for scales
	optionalWait  = 3 * time.Second        // how long the first picture waits for optional sources
)

// retryDelay doubles with each failure in a row. Jitter, of up to as much again, keeps replicas apart.
func retryDelay(failures int, err error) time.Duration {
	delay := min(firstRetry<<min(failures-1, 10), lastRetry)
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		delay = max(delay, min(refusal.retryAfter, 4*lastRetry))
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
