package sessions

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// flushDelay is how long an event waits to be saved along with another write, before it gets its own.
	flushDelay = 50 * time.Millisecond
	// pollEvery is how often a watcher checks for what other nodes have stored.
	pollEvery = 400 * time.Millisecond
	// A reader that falls further behind than this loses streamed fragments, but no stored events.
	maxUnreadFragments = 1024
	eventRowsAtOnce    = 64
)

// Emit queues an event to be stored. describe builds the event from its number. A state that is not empty becomes the
// session's current state.
func (l *Lease) Emit(state string, describe func(number int64) any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.emitted++; state != "" {
		l.state = state
	}
	l.unsaved = append(append(l.unsaved, value.JSON(describe(l.emitted))...), '\n')
	if l.flusher == nil {
		l.flusher = time.AfterFunc(flushDelay, l.flush)
	}
}

func (l *Lease) flush() {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	waiting := len(l.unsaved) > 0
	l.flusher = nil
	l.mu.Unlock()
	if waiting {
		_ = l.write(func(*db.Tx) error { return nil }) // the next append reports a failure
	}
}

// Whisper sends a streamed fragment to the readers on this node. It is not stored.
func (l *Lease) Whisper(event any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.node.hub.tell(l.ID, false, &fragment{l.emitted, event})
}

// A fragment is streamed output. It belongs after the stored event whose number is after.
type fragment struct {
	after int64
	event any
}

type hub struct {
	mu       sync.Mutex
	watchers map[string]map[*Watcher]bool
}

// tell wakes a session's watchers without waiting for them. If the row has not changed, it wakes only those that want
// events. f may be nil.
func (h *hub) tell(sessionID string, rowChanged bool, f *fragment) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for w := range h.watchers[sessionID] {
		if !rowChanged && !w.wantsEvents {
			continue
		}
		if f != nil && len(w.fragments) < maxUnreadFragments {
			w.fragments = append(w.fragments, *f)
		}
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// A Watcher follows one session.
type Watcher struct {
	node    *Node
	row     Row
	changed chan struct{}
	// fragments are guarded by the hub.
	fragments   []fragment
	wantsEvents bool
}

// Watch starts following a session. The caller must close the Watcher.
func (n *Node) Watch(r Row, wantsEvents bool) *Watcher {
	w := &Watcher{node: n, row: r, changed: make(chan struct{}, 1), wantsEvents: wantsEvents}
	n.hub.mu.Lock()
	defer n.hub.mu.Unlock()
	if n.hub.watchers == nil {
		n.hub.watchers = map[string]map[*Watcher]bool{}
	}
	if n.hub.watchers[r.ID] == nil {
		n.hub.watchers[r.ID] = map[*Watcher]bool{}
	}
	n.hub.watchers[r.ID][w] = true
	return w
}

// Close stops the watching.
func (w *Watcher) Close() {
	h := &w.node.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.watchers[w.row.ID], w); len(h.watchers[w.row.ID]) == 0 {
		delete(h.watchers, w.row.ID)
	}
}

// Wait returns when the session may have changed.
func (w *Watcher) Wait(ctx context.Context) error {
	select {
	case <-w.changed:
	case <-time.After(pollEvery):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// An Event is a stored event or a streamed fragment, as JSON. A fragment's Number is 0.
type Event struct {
	Number int64
	Data   []byte
}

// After returns the next batch of events after a number, with the streamed fragments in between.
func (w *Watcher) After(ctx context.Context, number int64) (events []Event, err error) {
	rows, err := db.All[Event](w.node.db.Live(ctx), "SELECT number, data FROM session_events WHERE session_id = $1 AND number > $2 ORDER BY number LIMIT $3",
		w.row.ID, number, eventRowsAtOnce)
	events = w.takeFragments(nil, number)
	for _, row := range rows {
		next := row.Number - int64(bytes.Count(row.Data, []byte("\n")))
		for line := range bytes.Lines(row.Data) {
			if next++; next > number {
				events = w.takeFragments(append(events, Event{next, bytes.TrimSpace(line)}), next)
			}
		}
	}
	return events, err
}

func (w *Watcher) takeFragments(events []Event, after int64) []Event {
	w.node.hub.mu.Lock()
	defer w.node.hub.mu.Unlock()
	for ; len(w.fragments) > 0 && w.fragments[0].after <= after; w.fragments = w.fragments[1:] {
		if w.fragments[0].after == after {
			events = append(events, Event{Data: value.JSON(w.fragments[0].event)})
		}
	}
	return events
}
