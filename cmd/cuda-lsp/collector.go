package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is the room for garbage between collections: a percentage of the live heap, within bounds.
// Go's own 100% is too eager while the heap is small, which costs time, and too lax once it is large, which costs memory.
type headroom struct{ percent, least, most uint64 }

var (
	batchHeadroom = headroom{200, 16 << 20, 160 << 20}
	// serverHeadroom lets a few edits pass between collections. A server holds its memory all day.
	serverHeadroom = headroom{70, 20 << 20, 96 << 20}
)

const (
	// leastPercent keeps the time spent collecting in proportion to a project of any size.
	leastPercent = 50
	// smallestHeap is the size that the runtime assumes of a smaller heap.
	smallestHeap = 4 << 20
)

// tuneCollector sets the room for garbage anew after every collection, unless the user has set GOGC.
func tuneCollector(room headroom) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := max(samples[0].Value.Uint64(), smallestHeap)
	bytes := min(max(live*room.percent/100, room.least), room.most)
	debug.SetGCPercent(int(max(leastPercent, 100*bytes/live)))
	runtime.AddCleanup(new(*int), tuneCollector, room)
}
