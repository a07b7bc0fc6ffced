package session

import (
	"maps"
	"slices"
)

// An Approval is the latest decision at one human state, with what has happened since.
// Its slices are replaced or appended to and never changed, so a copy can be read freely.
type Approval struct {
	State string
	// To is the chosen transition's target, and Edge its type. After a timeout, Edge is TimedOut.
	To, Edge string
	// By and Fields are as in [Decided].
	By     []string
	Fields map[string]any
	// Values are the variables as they were when the person was asked, with the fields that they changed.
	Values map[string]any
	// Entered lists the states that the session has been in since.
	Entered []string
	// Reset means that the session has since started over.
	Reset bool

	// Uses lists the calls that the approval has allowed. The first Earlier of them came before the latest message.
	Uses    []Use
	Earlier int

	// TurnEnded means that it was given in an earlier turn, and Lapsed that a delivery has replaced a locked variable.
	TurnEnded, Lapsed bool
	// Void means that a firing has changed a value that the approval froze.
	Void bool
	// Withdrawn means that it allows nothing more, as after a cancel, unless it lasts for the session.
	Withdrawn bool
	// uncounted marks an approval from records of version 1, which do not say what it has allowed.
	uncounted bool
}

// A Use counts one call against a decision.
type Use struct {
	// State is the human state, and Subject the tool or mount of the invariant that limits the calls. Without a
	// State, the call counts against every decision, and Subject is the call's tool.
	State   string `json:"state,omitempty"`
	Subject string `json:"subject"`
	CallID  string `json:"callId,omitempty"`
}

// Calls counts the uses that an invariant about the subject has recorded.
func (a Approval) Calls(subject string) (count int) {
	for _, use := range a.Uses {
		if use.State != "" && use.Subject == subject {
			count++
		}
	}
	return count
}

// Spent lists the tools that it allowed before the latest message.
func (a Approval) Spent() (tools []string) {
	for _, use := range a.Uses[:a.Earlier] {
		if use.State == "" {
			tools = append(tools, use.Subject)
		}
	}
	return tools
}

// Approval returns the latest decision at a human state, or nil.
func (s *Session) Approval(state string) *Approval {
	for i := range s.Approvals {
		if s.Approvals[i].State == state {
			return &s.Approvals[i]
		}
	}
	return nil
}

func (s *Session) eachApproval(change func(*Approval)) {
	for i := range s.Approvals {
		change(&s.Approvals[i])
	}
}

// approve records a decision, in place of any earlier one at that state.
func (s *Session) approve(state, to string) *Approval {
	s.Approvals = slices.DeleteFunc(s.Approvals, func(a Approval) bool { return a.State == state })
	s.Approvals = append(s.Approvals, Approval{State: state, To: to, Values: s.asked})
	return &s.Approvals[len(s.Approvals)-1]
}

func (s *Session) decided(d Decided) {
	a := s.Approval(d.State)
	if a == nil {
		a = s.approve(d.State, s.Position)
	}
	a.Edge, a.By, a.Fields = d.Edge, d.By, d.Fields
	if len(d.Fields) > 0 {
		shown := a.Values
		a.Values = map[string]any{}
		maps.Copy(a.Values, shown)
		maps.Copy(a.Values, d.Fields)
	}
}

func (s *Session) use(use Use) {
	s.eachApproval(func(a *Approval) {
		if use.State == "" || use.State == a.State {
			a.Uses = append(a.Uses, use)
		}
	})
}

func (s *Session) unuse(callID string) {
	s.Charges.giveBack(callID)
	ofCall := func(use Use) bool { return use.CallID == callID }
	s.eachApproval(func(a *Approval) {
		earlier := slices.DeleteFunc(slices.Clone(a.Uses[:a.Earlier]), ofCall)
		a.Uses, a.Earlier = append(earlier, slices.DeleteFunc(slices.Clone(a.Uses[a.Earlier:]), ofCall)...), len(earlier)
	})
}

// spendUses runs when a new message arrives, so that the message cannot have an approved call made again.
func (s *Session) spendUses() {
	s.eachApproval(func(a *Approval) {
		a.Earlier, a.Withdrawn = len(a.Uses), a.Withdrawn || a.uncounted
	})
}

func (s *Session) distrustUses() { s.eachApproval(func(a *Approval) { a.uncounted = true }) }
