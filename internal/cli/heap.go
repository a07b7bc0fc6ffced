package cli

import "runtime"

const (
	commandBallast = 16 << 20
	// serverGCPercent is below Go's 100, since a server mostly waits for models: it has time to spare, and not memory.
	serverGCPercent = 50
	// serverBallast is on top of the command's, and makes up for that percentage in a small heap.
	serverBallast = 32 << 20
)

// ballast takes memory that the collector counts as in use, so that it rests while the heap is small. Its pages are never touched.
func ballast(bytes int) (release func()) {
	untouched := make([]byte, bytes)
	return func() { runtime.KeepAlive(untouched) }
}
