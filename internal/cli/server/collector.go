package server

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between two collections. A quiet server then collects many times a second, and one with
// thousands of running sessions holds as much garbage as data. So the server allows a fixed amount of garbage
// instead, within these bounds on its share.
const (
	garbageBytes = 48 << 20

	leastGCPercent, mostGCPercent = 33, 400
)

// paceCollector sets the collector's percentage after each collection, until ctx ends. GOGC turns it off.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" || ctx.Err() != nil {
		return
	}
	// The percentage applies to the sum of these.
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	var live uint64
	for _, sample := range samples {
		live += sample.Value.Uint64()
	}
	debug.SetGCPercent(int(min(max(100*garbageBytes/max(live, 1), leastGCPercent), mostGCPercent)))
	// Nothing refers to this object, so the next collection frees it. A smaller one could share its memory with another.
	runtime.AddCleanup(new([32]byte), paceCollector, ctx)
}
