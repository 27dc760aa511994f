package main

import "testing"

// Fragmentation and the runtime's own tables take about a quarter on top of the live heap.
func TestMemoryLimitAlwaysLeavesRoomToCollect(t *testing.T) {
	for live := int64(0); live < 8<<30; live += 10 << 20 {
		if limit := memoryLimit(live); limit < live*4/3 {
			t.Fatalf("a limit of %d MiB for %d MiB in use", limit>>20, live>>20)
		}
	}
}
