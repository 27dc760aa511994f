package server

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

func TestRegularScrapesCostOneEvaluationEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost = time.Second
		var evaluations atomic.Int64
		s, source := newServer(func(snapshot *cluster.Snapshot) *report.Report {
			evaluations.Add(1)
			time.Sleep(cost)
			return build(snapshot)
		})
		t.Cleanup(func() { time.Sleep(cost) }) // lets the last evaluation end
		go s.Refresh(t.Context())

		// scrapeAfter churns, scrapes, and expects the node that came 15 s before.
		changes := 0
		scrapeAfter := func(seconds int) (took time.Duration) {
			for left := seconds; left > 0; left-- {
				if left == 15 {
					changes++
				}
				source.set(withNode(fmt.Sprint("n", changes)))
				time.Sleep(time.Second)
			}
			start := time.Now()
			if !serves(t, s, fmt.Sprintf(`node="n%d"`, changes)) {
				t.Errorf("change %d does not show after 15 s", changes)
			}
			return time.Since(start)
		}
		for range 3 {
			scrapeAfter(30)
		}
		evaluations.Store(0)
		for range 10 {
			if took := scrapeAfter(30); took > 0 {
				t.Errorf("a punctual scrape waited %v", took)
			}
		}
		if n := evaluations.Load(); n != 10 {
			t.Errorf("%d evaluations for 10 scrapes", n)
		}
		for _, seconds := range []int{16, 100, 30, 30, 29, 15} {
			if took := scrapeAfter(seconds); took > cost {
				t.Errorf("a scrape out of rhythm waited %v", took)
			}
		}
	})
}
