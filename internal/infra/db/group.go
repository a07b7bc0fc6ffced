package db

import (
	"context"
	"sync"
)

// A Group commits many callers' writes of one kind together. They share one transaction
// and one sync, and with [Values] one statement for each table. It is safe for concurrent use.
type Group[T any] struct {
	db    *DB
	write func(*Tx, []T) error

	mu sync.Mutex
	// rounds are waiting their turn, and the last one takes newcomers. While there are any, a goroutine works through them.
	rounds []*round[T]
	busy   bool
}

type round[T any] struct {
	items []T
	err   error
	done  chan struct{}
}

// NewGroup takes the function that stores items. It may get an item a second time, and then alone. If the
// first commit's answer was lost, that one did happen, so a repeat must either fail or change nothing.
func NewGroup[T any](d *DB, write func(*Tx, []T) error) *Group[T] {
	return &Group[T]{db: d, write: write}
}

// Write commits an item durably, with those that arrive while the previous ones are being committed.
// If that fails, each is tried alone, so that a bad item or a locked row holds up nobody else.
func (g *Group[T]) Write(item T) error {
	r := g.join(item)
	if <-r.done; r.err == nil {
		return nil
	}
	return g.db.Write(context.Background(), func(tx *Tx) error { return g.write(tx, []T{item}) })
}

func (g *Group[T]) join(item T) *round[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.rounds) == 0 || len(g.rounds[len(g.rounds)-1].items) == maxGroup {
		g.rounds = append(g.rounds, &round[T]{done: make(chan struct{})})
	}
	r := g.rounds[len(g.rounds)-1]
	r.items = append(r.items, item)
	if !g.busy {
		g.busy = true
		go g.commitAll()
	}
	return r
}

func (g *Group[T]) commitAll() {
	for r := g.next(); r != nil; r = g.next() {
		r.err = g.db.write(context.Background(), true, func(tx *Tx) error { return g.write(tx, r.items) })
		close(r.done)
	}
}

func (g *Group[T]) next() (r *round[T]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.busy = len(g.rounds) > 0; g.busy {
		r = g.rounds[0]
		g.rounds[0], g.rounds = nil, g.rounds[1:]
	}
	return r
}
