package session

import "slices"

// An ActingCall is a call of a tool that acts.
type ActingCall struct {
	// CallID is unique in a root session. In a sub-workflow it starts with that one's dispatch id and a colon.
	CallID string `json:"callId"`
	// SessionID is that of the root or the child that made the call.
	SessionID string         `json:"sessionId"`
	State     string         `json:"state"`
	Tool      string         `json:"tool"`
	Args      map[string]any `json:"args"`
	// Cause says why its effect is unknown.
	Cause string `json:"cause,omitempty"`
}

// A Finish ends a call that acts.
type Finish struct {
	CallID string `json:"callId"`
	// Unknown, if set, says why nobody knows whether the call took effect.
	Unknown string `json:"unknown,omitempty"`
}

// A Mark is a person's word on a call whose effect was unknown.
type Mark struct {
	CallID string `json:"callId"`
	// Done is whether the call took effect.
	Done bool `json:"done"`
	// By names the person, where the host knows them.
	By      string `json:"by,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// Verdict is "done" or "not done".
func (m Mark) Verdict() string {
	if m.Done {
		return "done"
	}
	return "not done"
}

// A MarkedCall is a call with what a person has said of it.
type MarkedCall struct {
	ActingCall
	Mark Mark
}

// CauseInterrupted is why a call that was under way at a crash has an unknown effect.
const CauseInterrupted = "The session was interrupted during the call."

// Effects are the calls that act, in a root session and its children.
type Effects struct {
	// Running have started and not finished.
	Running []ActingCall
	// Unknown wait for a person's mark.
	Unknown []ActingCall
	// Closed keep their tools refused until a turn has completed: each has or may have taken effect unseen.
	Closed []ActingCall
	// Untold have been marked, and the agent does not know it yet.
	Untold []MarkedCall
}

// take removes a call from a list.
func take(list *[]ActingCall, callID string) (effect ActingCall, found bool) {
	at := slices.IndexFunc(*list, func(e ActingCall) bool { return e.CallID == callID })
	if at < 0 {
		return effect, false
	}
	effect = (*list)[at]
	*list = slices.Concat((*list)[:at], (*list)[at+1:])
	return effect, true
}

func (e *Effects) finish(f Finish) {
	if effect, found := take(&e.Running, f.CallID); found && f.Unknown != "" {
		e.doubt(effect, f.Unknown)
	}
}

func (e *Effects) doubt(effect ActingCall, cause string) {
	effect.Cause = cause
	e.Unknown, e.Closed = append(e.Unknown, effect), append(e.Closed, effect)
}

// interrupt is for when nothing runs, so that no call can still finish.
func (e *Effects) interrupt() {
	for _, effect := range e.Running {
		e.doubt(effect, CauseInterrupted)
	}
	e.Running = nil
}

func (s *Session) mark(m Mark) {
	s.Effects.interrupt()
	effect, found := take(&s.Effects.Unknown, m.CallID)
	if !found {
		return
	}
	s.Effects.Untold = append(s.Effects.Untold, MarkedCall{effect, m})
	if !m.Done {
		take(&s.Effects.Closed, m.CallID)
		s.unuse(m.CallID)
	}
}
