package db

import "slices"

// A Batch stores items of one kind. Inside [Gather] it collects them first, so that one statement stores many.
type Batch[T any] struct{ Store func(*Tx, []T) error }

// A gathering is what the batches of one transaction have collected, in the order in which it is to be stored.
type gathering struct {
	batches []collected
	// next is the first of them that the current work may add to, so that its writes keep their order.
	next int
}

type collected interface{ store(*Tx) error }

type items[T any] struct {
	of  *Batch[T]
	all []T
}

func (i *items[T]) store(tx *Tx) error { return i.of.Store(tx, i.all) }

// Gather calls work for each of some jobs, which must not touch each other's rows. What they add to a [Batch] is stored
// before the next other statement, and at the end. So each sees its own writes, in order, but their errors may come late.
func Gather[T any](tx *Tx, all []T, work func(T) error) error {
	tx.gathering = &gathering{}
	defer func() { tx.gathering = nil }()
	for _, one := range all {
		tx.gathering.next = 0
		if err := work(one); err != nil {
			return err
		}
	}
	return tx.storeGathered()
}

// Add stores items, now or with the others of a [Gather].
func (b *Batch[T]) Add(tx *Tx, more ...T) error {
	g := tx.gathering
	if g == nil {
		return b.Store(tx, more)
	}
	at := slices.IndexFunc(g.batches[g.next:], func(c collected) bool {
		known, ok := c.(*items[T])
		return ok && known.of == b
	})
	if g.next += at; at < 0 {
		g.next, g.batches = len(g.batches), append(g.batches, &items[T]{of: b})
	}
	waiting := g.batches[g.next].(*items[T])
	waiting.all = append(waiting.all, more...)
	g.next++ // a second change of the same row needs a statement of its own
	return nil
}

func (t *Tx) storeGathered() (err error) {
	g := t.gathering
	if g == nil {
		return nil
	}
	t.gathering = nil
	for i := 0; i < len(g.batches) && err == nil; i++ {
		err = g.batches[i].store(t)
	}
	*g, t.gathering = gathering{}, g
	return err
}

// A Statement is a [Batch] for a statement over [Values].
type Statement struct{ batch Batch[[]any] }

// NewStatement takes the statement and the names of its values' columns.
func NewStatement(text string, columns ...string) *Statement {
	return &Statement{Batch[[]any]{func(tx *Tx, rows [][]any) error {
		values := NewValues(columns...)
		for _, row := range rows {
			values.Add(row...)
		}
		return tx.ExecOver(values, text)
	}}}
}

// Exec runs the statement for one row of values.
func (s *Statement) Exec(tx *Tx, cells ...any) error { return s.batch.Add(tx, cells) }
