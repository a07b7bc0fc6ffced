package sessions

import (
	"maps"
	"strings"
	"sync"
	"time"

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
)

// A hub wakes the watchers of a session, on whichever node it changes.
type hub struct {
	node *cluster.Node

	mu       sync.Mutex
	watchers map[string]map[*Watcher]bool
	// readElsewhere has when another node last said that it reads a session.
	readElsewhere map[string]time.Time
	reminded      time.Time
	// unfinished has the messages that are being written here, by session and message.
	unfinished map[string]map[string]*unfinished
}

func newHub(node *cluster.Node, d *db.DB) *hub {
	h := &hub{node: node, watchers: map[string]map[*Watcher]bool{}, readElsewhere: map[string]time.Time{}, unfinished: map[string]map[string]*unfinished{}}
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
		h.catchUp(id)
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
