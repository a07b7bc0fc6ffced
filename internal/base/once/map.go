// Package once makes slow values a single time for all who need them.
package once

import (
	"context"
	"sync"
)

// A Map makes the value of each key once, and no key waits for another. Its zero value is ready for use.
type Map[K comparable, V any] struct {
	mu       sync.Mutex
	attempts map[K]*attempt[V]
}

type attempt[V any] struct {
	done  chan struct{}
	value V
	err   error
	// shared is false if the attempt was given up, which says nothing about the value.
	shared bool
}

// Get gives the key's value, and calls create if nobody has made it or is making it. Those who wait for an
// attempt share its error, unless its caller's context ended, and the next call tries again.
// A caller stops waiting when its context ends.
func (m *Map[K, V]) Get(ctx context.Context, key K, create func() (V, error)) (none V, _ error) {
	for {
		a, isNew := m.join(key)
		if isNew {
			return m.run(ctx, key, a, create)
		}
		select {
		case <-a.done:
		case <-ctx.Done():
		}
		// A value that is there is given even under a context that has ended.
		select {
		case <-a.done:
			if a.shared {
				return a.value, a.err
			}
		default:
		}
		if ctx.Err() != nil {
			return none, ctx.Err()
		}
	}
}

// Forget has the next Get make the key's value again. It leaves alone one that is being made.
func (m *Map[K, V]) Forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.attempts[key]; a != nil {
		select {
		case <-a.done:
			delete(m.attempts, key)
		default:
		}
	}
}

func (m *Map[K, V]) join(key K) (a *attempt[V], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a = m.attempts[key]; a != nil {
		return a, false
	}
	if m.attempts == nil {
		m.attempts = map[K]*attempt[V]{}
	}
	m.attempts[key] = &attempt[V]{done: make(chan struct{})}
	return m.attempts[key], true
}

func (m *Map[K, V]) run(ctx context.Context, key K, a *attempt[V], create func() (V, error)) (V, error) {
	// This is deferred so that a panic leaves nobody waiting.
	defer func() {
		if !a.shared || a.err != nil {
			m.mu.Lock()
			delete(m.attempts, key)
			m.mu.Unlock()
		}
		close(a.done)
	}()
	a.value, a.err = create()
	a.shared = a.err == nil || ctx.Err() == nil
	return a.value, a.err
}
