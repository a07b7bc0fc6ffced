package db

import (
	"context"
	"sync"
)

// A Group does many callers' writes or reads of one kind together. Writes share one transaction and one sync,
// and with [Values] one statement for each table. It is safe for concurrent use.
type Group[T any] struct {
	together, alone func([]T) error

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
	in := func(ofGroup bool) func([]T) error {
		return func(items []T) error {
			return d.write(context.Background(), ofGroup, func(tx *Tx) error { return write(tx, items) })
		}
	}
	return &Group[T]{together: in(true), alone: in(false)}
}

// NewStatementGroup is [NewGroup] for a function that runs one statement on PostgreSQL, and sends no notice.
// That needs no transaction, so a round takes one trip to the database, which then works without waiting for this node.
func NewStatementGroup[T any](d *DB, write func(*Tx, []T) error) *Group[T] {
	g := NewGroup(d, write)
	if d.postgres() {
		g.together = func(items []T) error { return d.runForGroup(func(tx *Tx) error { return write(tx, items) }) }
	}
	return g
}

// NewReadGroup takes the function that fills items in, with one statement that finds each row by its key.
// A read never begins before its caller has asked.
func NewReadGroup[T any](d *DB, read func(*Tx, []T) error) *Group[T] {
	run := d.runForGroup
	if !d.postgres() { // each row has a statement there, and would otherwise take the file's lock anew
		run = func(work func(*Tx) error) error { return d.Read(context.Background(), work) }
	}
	return &Group[T]{
		together: func(items []T) error { return run(func(tx *Tx) error { return read(tx, items) }) },
		alone:    func(items []T) error { return read(d.Live(context.Background()), items) },
	}
}

// runForGroup runs work on PostgreSQL outside a transaction, where that is possible.
func (d *DB) runForGroup(work func(*Tx) error) error {
	tx := d.Live(context.Background())
	if d.server.pooled { // the settings need a transaction
		return d.write(tx.ctx, true, work)
	}
	tx.run, tx.ofGroup = d.server.groups, true
	return work(tx)
}

// Do stores an item durably, or reads it, with those that arrive while the previous ones are being done.
// If that fails, each is tried alone, so that a bad item or a locked row holds up nobody else.
func (g *Group[T]) Do(item T) error { return g.Start(item)() }

// Start is Do in two halves. The item has its place in the order once Start returns, and wait must be called once.
func (g *Group[T]) Start(item T) (wait func() error) {
	r := g.join(item)
	return func() error {
		if <-r.done; r.err == nil {
			return nil
		}
		return g.alone([]T{item})
	}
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
		go g.doAll()
	}
	return r
}

func (g *Group[T]) doAll() {
	for r := g.next(); r != nil; r = g.next() {
		r.err = g.together(r.items)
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
