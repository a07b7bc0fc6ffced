package cli

import (
	"runtime"
	"runtime/debug"
)

const (
	// serverGCPercent is below Go's 100, since a server mostly waits for models: it has time to spare, and not memory.
	serverGCPercent = 50
	// serverBallast counts as in use, so that the collector rests while the heap is small. Its pages are never touched.
	serverBallast = 48 << 20
)

// tuneCollector is for a server alone: taking the ballast starts a collection, which a short command never needs.
func tuneCollector() (release func()) {
	debug.SetGCPercent(serverGCPercent)
	ballast := make([]byte, serverBallast)
	return func() { runtime.KeepAlive(ballast) }
}
