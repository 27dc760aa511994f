package main

import "testing"

// Fragmentation and the runtime's own tables take about a quarter on top of the live heap.
func TestMemoryLimitLeavesRoomToCollect(t *testing.T) {
	for live := int64(0); live < 8<<30; live += 5 << 20 {
		lasting, rising := memoryLimit([]int64{live, live}), memoryLimit([]int64{0, live})
		if lasting < live*3/2 || rising < live*5/4 {
			t.Fatalf("limits of %d and %d MiB for %d MiB in use", lasting>>20, rising>>20, live>>20)
		}
	}
	if limit := memoryLimit([]int64{170 << 20, 225 << 20}); limit != memoryBudget {
		t.Errorf("one evaluation raised the limit to %d MiB", limit>>20)
	}
}
