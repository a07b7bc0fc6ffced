package expr

import (
	"sync/atomic"
	"testing"
)

// WatchLibrary returns a flag that is set when CEL's environment is needed, until the test ends.
func WatchLibrary(t *testing.T) *atomic.Bool {
	needed, build := new(atomic.Bool), library
	library = func() *language {
		needed.Store(true)
		return build()
	}
	t.Cleanup(func() { library = build })
	return needed
}
