package sessions

import (
	"encoding/json"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
)

// A reader that falls further behind than this loses streamed fragments, but no stored events.
const maxUnreadFragments = 1024

// A fragment is a part of a message that the model is writing. It belongs after the stored event whose number is After.
type fragment struct {
	SessionID string `json:"session"`
	MessageID string `json:"message"`
	// Began is the After of the message's first fragment.
	Began int64 `json:"began"`
	After int64 `json:"after"`
	// From and To are its place in the message's text, in bytes.
	From int `json:"from"`
	To   int `json:"to"`
	// CatchUp marks the text so far, which is sent again for a reader who has just come.
	CatchUp bool            `json:"catchUp,omitempty"`
	Event   json.RawMessage `json:"event"`
}

// An unfinished message is being written on this node.
type unfinished struct {
	began, after int64
	text         strings.Builder
	eventWith    func(text string) any
}

// Whisper sends the next piece of a message to the session's readers on every node, as the event that eventWith makes.
// It is not stored, but kept in memory until EndWhisper.
func (l *Lease) Whisper(messageID, piece string, eventWith func(text string) any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.node.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.unfinished[l.ID][messageID]
	if m == nil {
		if h.unfinished[l.ID] == nil {
			h.unfinished[l.ID] = map[string]*unfinished{}
		}
		m = &unfinished{began: l.emitted, eventWith: eventWith}
		h.unfinished[l.ID][messageID] = m
	}
	from := m.text.Len()
	m.text.WriteString(piece)
	m.after = l.emitted
	h.send(l.ID, messageID, m, from, false)
}

// EndWhisper forgets a message that is finished or withdrawn.
func (l *Lease) EndWhisper(messageID string) {
	h := l.node.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.unfinished[l.ID], messageID)
}

// EndWhispers forgets all messages of the session.
func (l *Lease) EndWhispers() {
	h := l.node.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.unfinished, l.ID)
}

// catchUp sends the text so far of a session's unfinished messages.
func (h *hub) catchUp(sessionID string) {
	for id, m := range h.unfinished[sessionID] {
		h.send(sessionID, id, m, 0, true)
	}
}

func (h *hub) send(sessionID, messageID string, m *unfinished, from int, catchUp bool) {
	_, readElsewhere := h.readElsewhere[sessionID]
	if !readElsewhere && !h.hasReader(sessionID) {
		return
	}
	f := fragment{sessionID, messageID, m.began, m.after, from, m.text.Len(), catchUp, value.JSON(m.eventWith(m.text.String()[from:]))}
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
		if w.wantsEvents && len(w.fragments) < maxUnreadFragments && w.continues(f) {
			w.fragments, w.heard[f.MessageID] = append(w.fragments, f), f.To
			w.signal()
		}
	}
}

// continues reports whether a fragment is the next for this reader. One who reconnects in the middle
// of a message may have had its beginning, and must not get that twice.
func (w *Watcher) continues(f fragment) bool {
	position, heard := w.heard[f.MessageID]
	reconnected := w.start >= f.Began
	switch {
	case f.CatchUp:
		return !heard && !reconnected
	case heard:
		return f.From == position || f.From == 0 // a retry begins again
	}
	return f.From == 0 || reconnected
}
