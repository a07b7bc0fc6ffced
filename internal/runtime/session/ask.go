package session

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// An AskedCall is a call that a person must approve, with the arguments that the tool would get.
type AskedCall struct {
	CallID string         `json:"callId"`
	Tool   string         `json:"tool"`
	Args   map[string]any `json:"args"`
}

// An Ask is an asked call on its way from the model's response to its result. The transcript has a
// pending result for it, and the note that answers the call ends the Ask.
type Ask struct {
	AskedCall
	// Response is the id of the message that made the call, and Dispatch the number of a sub-workflow's session.
	Response string `json:"response"`
	Dispatch int    `json:"dispatch,omitempty"`

	// ApprovedBy describes who had to approve the call. It is empty until they have.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Changed means that a person has changed the arguments.
	Changed bool `json:"changed,omitempty"`
	// Begun is stored before the call runs, so that it never runs twice.
	Begun bool `json:"begun,omitempty"`
}

// Answer turns the call's result into the note that carries it.
func (a Ask) Answer(id string, result Message) Message {
	result.Role, result.Note, result.ID, result.Answers = model.Runtime, NoteCall, id, a.CallID
	if a.Changed {
		result.Args = value.JSON(a.Args)
	}
	return result
}

func (s *Session) askAt(callID string) int {
	return slices.IndexFunc(s.Asks, func(a Ask) bool { return a.CallID == callID })
}

// ask adds an Ask in the order of its response's calls, or replaces the one for the same call.
func (s *Session) ask(a Ask) {
	if at := s.askAt(a.CallID); at >= 0 {
		s.Asks[at] = a
		return
	}
	calls, _ := s.lastBatch()
	place := func(a Ask) int {
		return slices.IndexFunc(calls, func(call model.ToolCall) bool { return call.ID == a.CallID })
	}
	s.Asks = append(s.Asks, a)
	slices.SortStableFunc(s.Asks, func(a, b Ask) int { return place(a) - place(b) })
}

// hold keeps a call back for a resume. It has had no effect, so an approval of it still stands.
func (s *Session) hold(held Held) {
	s.Held = append(s.Held, held)
	if at := s.askAt(held.CallID); at >= 0 {
		s.Asks[at].Begun = false
	}
}

func (s *Session) endAsk(callID string) {
	if at := s.askAt(callID); at >= 0 {
		s.Asks = slices.Delete(s.Asks, at, at+1)
	}
}
