package watch

import (
	"testing"
	"time"
)

// readSteadily reads events of 4 KB that come at a fixed rate, for ten seconds.
func readSteadily(perSecond int) (wakeUps, mostUnread int) {
	const size = 4 << 10
	var g gatherer
	start, gap := time.Now(), time.Second/time.Duration(perSecond)
	for elapsed := time.Duration(0); elapsed < 10*time.Second; wakeUps++ {
		waited := gap - elapsed%gap
		elapsed += waited
		pause := g.after(size, waited, start.Add(elapsed))
		unread := int(pause/gap) * size
		elapsed, mostUnread = elapsed+pause, max(mostUnread, unread)
		g.after(unread, 0, start.Add(elapsed))
	}
	return wakeUps, mostUnread
}

func TestEventsGatherButNeverFillTheSocket(t *testing.T) {
	for _, perSecond := range []int{2, 20, 100, 500, 5000} {
		wakeUps, unread := readSteadily(perSecond)
		if unread > gatherBytes*5/4 || perSecond == 100 && wakeUps > 50 {
			t.Errorf("%d events a second: %d wake-ups in ten seconds, and up to %d bytes unread", perSecond, wakeUps, unread)
		}
	}
}

func TestABurstAfterSilenceIsReadAtOnce(t *testing.T) {
	g := gatherer{since: time.Now()}
	if pause := g.after(4<<10, time.Minute, g.since.Add(time.Minute)); pause > 0 {
		t.Errorf("paused for %v", pause)
	}
}

// On a busy machine a read takes its time though a list of 600 MB is waiting.
func TestSlowReadsOfABacklogAreNotTakenForATrickle(t *testing.T) {
	var g gatherer
	var reading, paused time.Duration
	start := time.Now()
	for i := range 600 << 20 / (16 << 10) {
		took := 200 * time.Microsecond
		if i%100 == 0 {
			took = 10 * time.Millisecond // the process was not running
		}
		reading += took
		paused += g.after(16<<10, took, start.Add(reading+paused))
	}
	if paused > reading/2 {
		t.Errorf("paused for %v beside %v of reading", paused, reading)
	}
}
