// Package collector paces Go's garbage collector for the archmax command. Importing it is
// enough. The library does not, since the collector belongs to the program around it.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between two collections. A short command or a quiet server then collects often for
// little, and a server with thousands of running sessions holds as much garbage as data. So archmax allows a fixed
// amount of garbage instead, within these bounds on its share.
const (
	garbageBytes = 48 << 20

	leastPercent, mostPercent = 25, 400
)

// The libraries' own tables would start a collection before main. GOGC turns the pacing off.
func init() {
	if os.Getenv("GOGC") == "" {
		setPercent(mostPercent)
	}
}

// setPercent sets the collector's percentage until the next collection.
func setPercent(percent uint64) {
	debug.SetGCPercent(int(percent))
	// Nothing refers to this object, so the next collection frees it. A smaller one could share its memory with another.
	runtime.AddCleanup(new([32]byte), func(struct{}) { setPercent(percentFor(liveBytes())) }, struct{}{})
}

func percentFor(live uint64) uint64 {
	return min(max(100*garbageBytes/max(live, 1), leastPercent), mostPercent)
}

// liveBytes is what the percentage applies to.
func liveBytes() (live uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	for _, sample := range samples {
		live += sample.Value.Uint64()
	}
	return live
}
