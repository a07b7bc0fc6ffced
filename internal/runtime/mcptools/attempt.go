package mcptools

import (
	"context"
	"fmt"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// abandonAfter is how long an attempt outlasts its last waiter, so that the next can take it over.
const abandonAfter = 500 * time.Millisecond

// An attempt to connect is shared by all who need the server meanwhile, or each would sit out a
// timeout in turn. It belongs to none of them, so it goes on until the last has left.
type attempt struct {
	// done is closed once link or err is set.
	done chan struct{}
	link *link
	err  error

	// The server's lock guards waiters and abandoned.
	waiters   int
	abandoned bool
	cancel    context.CancelFunc
}

func (a *attempt) ended() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

// link gives the current link, or a fresh one if there is none but stale.
func (s *server) link(ctx context.Context, stale *link) (l *link, fresh bool, err error) {
	a, fresh, err := s.join(ctx, stale)
	if err != nil {
		return nil, false, err
	}
	if fresh {
		select {
		case <-a.done:
		case <-ctx.Done():
			time.AfterFunc(abandonAfter, func() { s.leave(a) })
			return nil, false, ctx.Err()
		}
	}
	return a.link, fresh, a.err
}

func (s *server) leave(a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.waiters--; a.waiters == 0 && !a.ended() {
		a.abandoned = true
		a.cancel()
	}
}

// join gives the attempt that is under way or made the current link, and otherwise starts one.
func (s *server) join(ctx context.Context, stale *link) (_ *attempt, underWay bool, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch last := s.latest; {
	case s.life.Err() != nil:
		return nil, false, errClosed
	case ctx.Err() != nil:
		return nil, false, ctx.Err()
	case last == nil, last.abandoned:
	case !last.ended():
		last.waiters++
		return last, true, nil
	case last.err != nil:
	case last.link != stale:
		return last, false, nil
	default:
		s.links.Go(stale.close)
	}
	wanted, cancel := context.WithCancel(s.life)
	a := &attempt{done: make(chan struct{}), waiters: 1, cancel: cancel}
	s.latest = a
	s.links.Go(func() {
		defer cancel()
		defer close(a.done)
		if a.link, a.err = s.connect(wanted); a.err == nil {
			return
		}
		a.err = fmt.Errorf("connection '%s' cannot be used: %w", s.Slug, a.err)
		if s.life.Err() == nil {
			a.err = &model.Outage{Service: s.service(), Err: a.err}
		}
	})
	return a, true, nil
}
