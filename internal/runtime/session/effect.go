package session

import "slices"

// An ActingCall is a call of a tool that acts, which means that it may change something outside the scratchpad.
type ActingCall struct {
	// CallID is unique in a root session. In a sub-workflow it starts with the dispatch id and a colon.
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
	// Within names the steps that a call which took effect is part of, the outermost first: an
	// agent's call of a script or a sub-workflow, or a state's own script, hooks or grader.
	Within []string `json:"within,omitempty"`
}

// A Mark is a person's finding on whether a call with an unknown effect took place.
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

// Why a call is flagged although its tool reported no trouble.
const (
	CauseInterrupted = "The session was interrupted during the call."
	CauseStepLost    = "The call succeeded, but the script or sub-workflow that made it was cut off, so its work may be half done."
)

// A NestedCall has taken effect within steps that have not all ended, so the agent does not know of it yet.
type NestedCall struct {
	ActingCall
	Within []string
}

// Effects tracks the calls that act, in a root session and its children.
type Effects struct {
	// Running lists the calls that have started and not finished.
	Running []ActingCall
	// Unknown lists the calls that wait for a person's mark.
	Unknown []ActingCall
	// Closed lists the calls whose tools are refused for the rest of the turn. An
	// unmarked call stays here until a turn completes.
	Closed []ActingCall
	Nested []NestedCall
	// Untold lists the marked calls that the agent has not yet been told about.
	Untold []MarkedCall
	// keyed lists the idempotent calls that are running or whose effect is unknown.
	keyed []RepeatableCall
}

// removeCall removes a call from a list, and returns it.
func removeCall(list *[]ActingCall, callID string) (effect ActingCall, found bool) {
	at := slices.IndexFunc(*list, func(e ActingCall) bool { return e.CallID == callID })
	if at < 0 {
		return effect, false
	}
	effect = (*list)[at]
	*list = slices.Concat((*list)[:at], (*list)[at+1:])
	return effect, true
}

func (e *Effects) finish(f Finish) {
	if f.Unknown == "" {
		e.settle(f.CallID)
	}
	switch call, found := removeCall(&e.Running, f.CallID); {
	case found && f.Unknown != "":
		e.flagUnknown(call, f.Unknown)
	case found && f.Within != nil:
		e.Nested = append(e.Nested, NestedCall{call, f.Within})
	}
}

// MadeIn lists the calls that have taken effect within a step that has not ended.
func (e *Effects) MadeIn(step string) (calls []ActingCall) {
	for _, nested := range e.Nested {
		if slices.Contains(nested.Within, step) {
			calls = append(calls, nested.ActingCall)
		}
	}
	return calls
}

func (e *Effects) endStep(step string) {
	e.Nested = slices.DeleteFunc(e.Nested, func(nested NestedCall) bool { return slices.Contains(nested.Within, step) })
}

// lose flags a call whose step was cut off, so that the step is not done a second time.
func (e *Effects) lose(callID string) {
	if at := slices.IndexFunc(e.Nested, func(nested NestedCall) bool { return nested.CallID == callID }); at >= 0 {
		e.flagUnknown(e.Nested[at].ActingCall, CauseStepLost)
		e.Nested = slices.Delete(e.Nested, at, at+1)
	}
}

// reopenMarked allows the tools of marked calls again. It runs on a new request or a new decision.
func (e *Effects) reopenMarked() {
	e.Closed = slices.DeleteFunc(e.Closed, e.marked)
}

func (e *Effects) marked(closed ActingCall) bool {
	return !slices.ContainsFunc(e.Unknown, func(unknown ActingCall) bool { return unknown.CallID == closed.CallID })
}

// MarkedDone reports whether a person has found that a call of the unfinished turn took effect.
func (e *Effects) MarkedDone() bool { return slices.ContainsFunc(e.Closed, e.marked) }

func (e *Effects) flagUnknown(effect ActingCall, cause string) {
	effect.Cause = cause
	e.Unknown, e.Closed = append(e.Unknown, effect), append(e.Closed, effect)
}

// interrupt flags every running call as unknown. It is called when nothing
// runs, so that none of them can still finish.
func (e *Effects) interrupt() {
	for _, effect := range e.Running {
		e.flagUnknown(effect, CauseInterrupted)
	}
	e.Running = nil
}

func (s *Session) mark(m Mark) {
	s.Effects.interrupt()
	effect, found := removeCall(&s.Effects.Unknown, m.CallID)
	if !found {
		return
	}
	s.Effects.settle(m.CallID)
	s.Effects.Untold = append(s.Effects.Untold, MarkedCall{effect, m})
	if !m.Done {
		removeCall(&s.Effects.Closed, m.CallID)
		s.unuse(m.CallID)
	}
}
