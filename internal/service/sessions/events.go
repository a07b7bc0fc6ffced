package sessions

import (
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

// flushDelay is how long an event waits to be saved along with another write, before it gets its own.
const flushDelay = 50 * time.Millisecond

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
	l.mu.Unlock()
	if waiting {
		_ = l.commit(&write{}) // the next append reports a failure
	}
}

// takeProgress takes the queued events for the next write, or fails if the lease cannot write.
func (l *Lease) takeProgress() (progress, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := progress{events: l.unsaved, lastEvent: l.emitted, state: l.state, progressed: l.progressed}
	if l.unsaved = nil; l.flusher != nil {
		l.flusher.Stop()
		l.flusher = nil
	}
	return p, l.failure
}

// finish ends the lease if a write failed, and otherwise tells the readers of its events.
func (l *Lease) finish(p progress, err error) {
	if err != nil {
		l.Abandon(err)
	} else if len(p.events) > 0 {
		l.node.hub.eventsStored(l.ID)
	}
}

// Whisper sends a streamed fragment to the session's readers on every node. It is not stored.
func (l *Lease) Whisper(event any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.node.hub.whisper(l.ID, l.emitted, event)
}
