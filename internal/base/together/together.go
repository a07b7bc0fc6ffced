// Package together lets callers who ask the same question at about the same time share one answer.
package together

import (
	"errors"
	"sync"
)

// Reads shares reads by key. Unlike a cache or singleflight, it never gives a caller the result of a read that
// began before the call, so the caller sees every write that it could have seen alone. The zero value is ready to use.
type Reads[K comparable, V any] struct {
	mu sync.Mutex
	// next has a key while a read of it runs. Its value, unless nil, is the read that follows.
	next map[K]*read[V]
}

type read[V any] struct {
	start, done chan struct{}
	value       V
	err         error
}

// Do returns the result of get, or of another caller's get for the same key.
func (r *Reads[K, V]) Do(key K, get func() (V, error)) (V, error) {
	mine, leads := r.join(key)
	if leads {
		<-mine.start
		defer close(mine.done)
		defer r.finish(key)
		mine.err = errPanicked
		mine.value, mine.err = get()
	} else {
		<-mine.done
	}
	return mine.value, mine.err
}

var errPanicked = errors.New("a shared read panicked")

func (r *Reads[K, V]) join(key K) (_ *read[V], leads bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next, running := r.next[key]
	if next != nil {
		return next, false
	}
	if r.next == nil {
		r.next = map[K]*read[V]{}
	}
	next = &read[V]{start: make(chan struct{}), done: make(chan struct{})}
	if r.next[key] = next; !running {
		r.next[key] = nil
		close(next.start)
	}
	return next, true
}

// finish starts the read that has waited, if there is one.
func (r *Reads[K, V]) finish(key K) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if next := r.next[key]; next != nil {
		r.next[key] = nil
		close(next.start)
	} else {
		delete(r.next, key)
	}
}
