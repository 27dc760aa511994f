package main

import "testing"

// A limit too near the live heap makes the collector run without pause.
func TestMemoryLimitLeavesRoomToCollect(t *testing.T) {
	for live := int64(0); live < 8<<30; live += 5 << 20 {
		if limit := memoryLimit(live); limit < live*3/2 || live <= 150<<20 && limit != memoryBudget {
			t.Fatalf("a limit of %d MiB for %d MiB in use", limit>>20, live>>20)
		}
	}
}
