package together

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestCallersShareAReadThatBeganAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads Reads[string, int64]
		var begun atomic.Int64
		var callers sync.WaitGroup
		proceed := make(chan struct{})
		ask := func(key string, want int64) {
			callers.Go(func() {
				got, _ := reads.Do(key, func() (int64, error) {
					defer func() { <-proceed }()
					return begun.Add(1), nil
				})
				if got != want {
					t.Errorf("%s got read %d, want %d", key, got, want)
				}
			})
			synctest.Wait()
		}
		ask("a", 1)
		ask("a", 3)
		ask("a", 3)
		ask("b", 2)
		close(proceed)
		callers.Wait()
		if ask("a", 4); len(reads.next) > 0 {
			t.Errorf("left behind: %v", reads.next)
		}
	})
}
