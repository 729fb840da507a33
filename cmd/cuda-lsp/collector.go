package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between collections. For a batch run that is too eager while the heap is small,
// which costs time, and too lax once it is large, which costs memory.
const (
	leastHeadroom = 64 << 20
	leastPercent  = 50
	// smallestHeap is the size that the runtime assumes of a smaller heap.
	smallestHeap = 4 << 20
)

// tuneCollector sets the room for garbage anew after every collection, unless the user has set GOGC.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(leastPercent, 100*leastHeadroom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*int), func(struct{}) { tuneCollector() }, struct{}{})
}
