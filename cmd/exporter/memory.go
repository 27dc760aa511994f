package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// memoryBudget is what the runtime may hold for the largest cluster that Kubernetes supports.
	memoryBudget = 292 << 20
	// liveWithinBudget is the most live heap that leaves the collector room to work within the budget.
	liveWithinBudget = 195 << 20
)

func memoryLimit(live int64) int64 { return memoryBudget + 2*max(live-liveWithinBudget, 0) }

// limitMemory trades a little CPU for memory on large clusters, where Go would let the heap double between
// collections. The limit gives way to a cluster that needs more, so that the collector never runs without
// pause. It never exceeds GOMEMLIMIT, and whoever sets GOGC does their own tuning.
func limitMemory(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	given := debug.SetMemoryLimit(-1)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for set, tick := given, time.Tick(time.Second/2); ctx.Err() == nil; <-tick {
		metrics.Read(live)
		if limit := min(given, memoryLimit(int64(live[0].Value.Uint64()))); limit != set {
			debug.SetMemoryLimit(limit)
			set = limit
		}
	}
}
