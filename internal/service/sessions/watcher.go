package sessions

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// idleTime is how long Wait waits for nothing, so that a stream can show that it is alive.
	idleTime        = 5 * time.Second
	eventRowsAtOnce = 64
)

// A Watcher follows one session. While nothing happens to the session, it costs the database nothing.
type Watcher struct {
	node        *Node
	row         Row
	wantsEvents bool
	woken       chan struct{}
	// start is the last event that the reader had when it came.
	start int64

	// The hub guards the rest. stale means that the database may have news.
	stale     bool
	seen      revision
	fragments []fragment
	// heard says how far the reader has got in each message.
	heard map[string]int
}

// A revision differs whenever something has happened to a session that a watcher cares about.
type revision struct{ Firings, Settled, Events, Fence int64 }

// Watch starts following a session's row. The caller must close the Watcher.
func (n *Node) Watch(r Row) *Watcher { return n.watch(&Watcher{row: r}) }

// WatchEvents is Watch for a reader of the events after a number.
func (n *Node) WatchEvents(r Row, after int64) *Watcher {
	return n.watch(&Watcher{row: r, wantsEvents: true, start: after, heard: map[string]int{}})
}

func (n *Node) watch(w *Watcher) *Watcher {
	h, id := n.hub, w.row.ID
	w.node, w.woken = n, make(chan struct{}, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watchers[id] == nil {
		h.watchers[id] = map[*Watcher]bool{}
	}
	if h.watchers[id][w] = true; w.wantsEvents {
		n.Send(db.Notice{Topic: readerPresent, Text: id})
		h.catchUp(id)
	}
	return w
}

// Close stops the watching.
func (w *Watcher) Close() {
	h := w.node.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.watchers[w.row.ID], w); len(h.watchers[w.row.ID]) == 0 {
		delete(h.watchers, w.row.ID)
	}
}

func (w *Watcher) signal() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// Row reads the session's row.
func (w *Watcher) Row() (Row, error) {
	row, err := w.node.current(w.row)
	w.node.hub.mu.Lock()
	defer w.node.hub.mu.Unlock()
	w.seen = revision{row.Firings, row.Settled, row.Events, row.Fence}
	return row, err
}

// Wait returns when there are fragments, when the stored session may have changed, when stop is closed, or after a few seconds.
func (w *Watcher) Wait(ctx context.Context, stop <-chan struct{}) (changed bool, err error) {
	select {
	case <-w.woken:
	case <-time.After(idleTime):
	case <-stop:
	case <-ctx.Done():
	}
	w.node.hub.mu.Lock()
	defer w.node.hub.mu.Unlock()
	changed, w.stale = w.stale, false
	return changed, context.Cause(ctx)
}

// CheckWatched wakes the watchers that have missed a notice. It takes one query, however many there are.
func (n *Node) CheckWatched(ctx context.Context) error {
	h := n.hub
	h.mu.Lock()
	if time.Since(h.reminded) > remindEvery {
		h.remind()
	}
	ids := slices.Collect(maps.Keys(h.watchers))
	h.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	live, stored := n.db.Live(ctx), map[string]revision{}
	watched, arg := live.Among("id", ids)
	type row struct {
		ID                              string
		Firings, Settled, Events, Fence int64
	}
	err := db.Each(live, func(r row) error {
		stored[r.ID] = revision{r.Firings, r.Settled, r.Events, r.Fence}
		return nil
	}, "SELECT id, firings, settled, events, fence FROM sessions WHERE "+watched, arg)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		for w := range h.watchers[id] {
			now, exists := stored[id]
			if !w.wantsEvents {
				now.Events = w.seen.Events
			}
			if !exists || now != w.seen {
				w.stale = true
				w.signal()
			}
		}
	}
	return nil
}

// An Event is a stored event or a streamed fragment, as JSON. A fragment's Number is 0.
type Event struct {
	Number int64
	Data   []byte
}

// After returns the next batch of stored events after a number, with the streamed fragments in between.
func (w *Watcher) After(ctx context.Context, number int64) (events []Event, err error) {
	rows, err := db.All[Event](w.node.db.Live(ctx), "SELECT number, data FROM session_events WHERE session_id = $1 AND number > $2 ORDER BY number LIMIT $3",
		w.row.ID, number, eventRowsAtOnce)
	events = w.Fragments(number)
	for _, row := range rows {
		next := row.Number - int64(bytes.Count(row.Data, []byte("\n")))
		for line := range bytes.Lines(row.Data) {
			if next++; next > number {
				events = append(append(events, Event{next, bytes.TrimSpace(line)}), w.Fragments(next)...)
			}
		}
	}
	return events, err
}

// Fragments takes the fragments that follow a stored event, and drops those that the reader has passed.
func (w *Watcher) Fragments(after int64) (events []Event) {
	w.node.hub.mu.Lock()
	defer w.node.hub.mu.Unlock()
	for ; len(w.fragments) > 0 && w.fragments[0].After <= after; w.fragments = w.fragments[1:] {
		if w.fragments[0].After == after {
			events = append(events, Event{Data: w.fragments[0].Event})
		}
	}
	return events
}
