package watch

import "time"

const (
	caughtUp   = time.Millisecond // a read that takes longer had to wait for the server
	mostGather = 250 * time.Millisecond
	// gatherBytes is what a socket holds by default. With more unread, the server would have to wait for us.
	gatherBytes = 128 << 10
	// gatherWaits keeps a read that was only slow from passing for a trickle, and causing a long pause.
	gatherWaits = 32
)

// gatherer lets a watch's events gather between reads, as waking up for each costs more than decoding it.
type gatherer struct {
	since time.Time // when the reader last caught up
	bytes int       // read since then
}

// after takes note of a read, and returns how long to pause: until the socket would be full at the present
// rate. There is none after a silence, as a burst may follow and the server drops a watch that falls behind.
func (g *gatherer) after(bytes int, waited time.Duration, now time.Time) time.Duration {
	if g.bytes += bytes; waited <= caughtUp {
		return 0
	}
	untilFull := float64(now.Sub(g.since)) * gatherBytes / float64(max(g.bytes, 1))
	if *g = (gatherer{since: now}); waited > mostGather {
		return 0
	}
	return time.Duration(min(untilFull, float64(min(gatherWaits*waited, mostGather))))
}
