package db

import (
	"context"
	"sync"
	"time"
)

// Changed is the topic of the notice that wakes [DB.Await]. Its text is a row's id.
const Changed = "changed"

// lookAgain is how long Await trusts that no notice was lost.
const lookAgain = 2 * time.Second

type waiters struct {
	listen sync.Once
	// ids maps each waiter's channel to the id that it waits for.
	ids sync.Map
}

// Await calls done until that reports true or fails: at once, and then whenever a notice says that a row has changed.
func (d *DB) Await(ctx context.Context, id string, done func() (bool, error)) error {
	d.waiters.listen.Do(func() { d.Listen(Changed, d.waiters.wake) })
	woken := make(chan struct{}, 1)
	d.waiters.ids.Store(woken, id)
	defer d.waiters.ids.Delete(woken)
	for {
		if over, err := done(); over || err != nil {
			return err
		}
		select {
		case <-woken:
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *waiters) wake(notice Notice) {
	for woken, id := range w.ids.Range {
		if id == notice.Text {
			select {
			case woken.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}
