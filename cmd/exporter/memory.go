package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

const (
	// memoryBudget is what the runtime may hold for the largest cluster that Kubernetes supports.
	memoryBudget = 296 << 20
	// liveWithinBudget is the most live heap that leaves the collector room to work within the budget.
	liveWithinBudget = 195 << 20
	// passingLive is how much more may be live for a moment, while an evaluation runs beside the last Report.
	passingLive = 40 << 20
	// lastingCycles is how many collections a rise must outlast to be more than that.
	lastingCycles = 8
)

// memoryLimit takes the live heap after each of the latest collections, oldest first.
func memoryLimit(live []int64) int64 {
	lasting := max(slices.Min(live), live[len(live)-1]-passingLive)
	return memoryBudget + 2*max(lasting-liveWithinBudget, 0)
}

// limitMemory trades CPU for memory on large clusters, where Go would let the heap double between
// collections. The limit gives way to a cluster that needs more, so that the collector never runs without
// pause for long. It never exceeds GOMEMLIMIT, and whoever sets GOGC does their own tuning.
func limitMemory(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	given, live := debug.SetMemoryLimit(-1), []int64{-1}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(time.Second / 2); ctx.Err() == nil; <-tick {
		metrics.Read(sample)
		if latest := int64(sample[0].Value.Uint64()); latest != live[len(live)-1] {
			live = append(live[max(len(live)+1-lastingCycles, 0):], latest)
			debug.SetMemoryLimit(min(given, memoryLimit(live)))
		}
	}
}
