package sessions

import (
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/infra/db"
)

// The topics of notices about a session. Unless stated, the text is the id of its row.
const (
	// Cancelled has the id, a space, and the number of the firing that cancels those before it.
	Cancelled = "session.cancelled"
	Deleted   = "session.deleted"

	rowChanged = "session.changed"
	// Events and fragments go to other nodes only if one has said that it has a reader. That notice has ids between spaces.
	readerPresent = "session.read"
	eventsStored  = "session.events"
	fragmentMade  = "session.fragment"
)

const (
	// A node repeats which sessions it reads at remindEvery, and the others forget a session after readerLifetime.
	remindEvery    = 20 * time.Second
	readerLifetime = 3 * remindEvery
	// A reader that falls further behind than this loses streamed fragments, but no stored events.
	maxUnreadFragments = 1024
)

// A hub wakes the watchers of a session, on whichever node it changes.
type hub struct {
	node *cluster.Node

	mu       sync.Mutex
	watchers map[string]map[*Watcher]bool
	// readElsewhere has when another node last said that it reads a session.
	readElsewhere map[string]time.Time
	reminded      time.Time
}

// A fragment is streamed output. It belongs after the stored event whose number is After.
type fragment struct {
	SessionID string          `json:"session"`
	After     int64           `json:"after"`
	Event     json.RawMessage `json:"event"`
}

func newHub(node *cluster.Node, d *db.DB) *hub {
	h := &hub{node: node, watchers: map[string]map[*Watcher]bool{}, readElsewhere: map[string]time.Time{}}
	node.Share(rowChanged)
	for topic, hear := range map[string]func(text string){
		rowChanged:     func(id string) { h.wake(id, false) },
		Deleted:        func(id string) { h.wake(id, false) },
		eventsStored:   func(id string) { h.wake(id, true) },
		fragmentMade:   h.hearFragment,
		readerPresent:  h.hearReaders,
		cluster.Joined: func(string) { h.remind() },
	} {
		d.Listen(topic, func(n db.Notice) {
			h.mu.Lock()
			defer h.mu.Unlock()
			hear(n.Text)
		})
	}
	return h
}

// wake has a session's watchers read it again. The caller holds mu, as for all methods that do not take it.
func (h *hub) wake(sessionID string, onlyReaders bool) {
	for w := range h.watchers[sessionID] {
		if w.wantsEvents || !onlyReaders {
			w.stale = true
			w.signal()
		}
	}
}

func (h *hub) eventsStored(sessionID string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.wake(sessionID, true)
	if _, read := h.readElsewhere[sessionID]; read {
		h.node.Send(db.Notice{Topic: eventsStored, Text: sessionID})
	}
}

func (h *hub) whisper(sessionID string, after int64, event any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, readElsewhere := h.readElsewhere[sessionID]
	if !readElsewhere && !h.hasReader(sessionID) {
		return
	}
	f := fragment{sessionID, after, value.JSON(event)}
	if h.pass(f); readElsewhere {
		h.node.Send(db.Notice{Topic: fragmentMade, Text: string(value.JSON(f))})
	}
}

func (h *hub) hearFragment(text string) {
	var f fragment
	if json.Unmarshal([]byte(text), &f) == nil {
		h.pass(f)
	}
}

func (h *hub) pass(f fragment) {
	for w := range h.watchers[f.SessionID] {
		if w.wantsEvents && len(w.fragments) < maxUnreadFragments {
			w.fragments = append(w.fragments, f)
			w.signal()
		}
	}
}

func (h *hub) hasReader(sessionID string) bool {
	for w := range h.watchers[sessionID] {
		if w.wantsEvents {
			return true
		}
	}
	return false
}

func (h *hub) hearReaders(ids string) {
	for id := range strings.FieldsSeq(ids) {
		h.readElsewhere[strings.Clone(id)] = time.Now()
	}
}

// remind tells the other nodes which sessions are read here, and forgets those that they no longer mention.
func (h *hub) remind() {
	var ids []string
	for id := range h.watchers {
		if h.hasReader(id) {
			ids = append(ids, id)
		}
	}
	if h.reminded = time.Now(); len(ids) > 0 {
		h.node.Send(db.Notice{Topic: readerPresent, Text: strings.Join(ids, " ")})
	}
	maps.DeleteFunc(h.readElsewhere, func(_ string, heard time.Time) bool { return time.Since(heard) > readerLifetime })
}
