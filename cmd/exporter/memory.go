package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// memoryBudget is what the runtime may hold for the largest cluster that Kubernetes supports.
	memoryBudget = 280 << 20
	// runtimeMemory is about how much of that is not heap objects.
	runtimeMemory = 32 << 20
)

// memoryLimit gives way to a cluster that needs more than the budget, so that the heap can always grow by
// half between collections.
func memoryLimit(live int64) int64 { return max(memoryBudget, runtimeMemory+live+live/2) }

// listingGCPercent halves the collections during the first lists. With no Report in memory yet, the heap
// still stays below its later peak.
const listingGCPercent = 200

// limitMemory trades CPU for memory on large clusters, where Go would let the heap double between
// collections. The limit never exceeds GOMEMLIMIT, and whoever sets GOGC does their own tuning.
// Call listed once the cluster has been read.
func limitMemory(ctx context.Context) (listed func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	go followLiveHeap(ctx)
	usual := debug.SetGCPercent(listingGCPercent)
	return sync.OnceFunc(func() { debug.SetGCPercent(usual) })
}

func followLiveHeap(ctx context.Context) {
	given, limit := debug.SetMemoryLimit(-1), int64(0)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
		metrics.Read(live)
		if next := min(given, memoryLimit(int64(live[0].Value.Uint64()))); next != limit {
			limit = next
			debug.SetMemoryLimit(limit)
		}
	}
}
