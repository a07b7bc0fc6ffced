package session

import "time"

// A Briefing is what the runtime told the agent about its situation, ahead of one model call. It has only what had
// changed, and none of the workflow's own text. Requests are built from it, and the transcript does not show it.
//
// It needs no record version of its own: a release that does not know it tells the agent the same in its own way.
type Briefing struct {
	// State is set if the state was told in full, and Parked if the agent was told what to say while parked.
	State  string `json:"state,omitempty"`
	Parked string `json:"parked,omitempty"`

	Clock   time.Time `json:"clock,omitzero"`
	Trigger string    `json:"trigger,omitempty"`
	// Variables has the names that were set since the briefing before.
	Variables []string `json:"variables,omitempty"`
	// Limits replaces the lines about tool arguments.
	Limits *[]string `json:"limits,omitempty"`
	// CallsLeft is 0 until few model calls are left.
	CallsLeft int `json:"callsLeft,omitempty"`
	// MustReset means that the turn has opened at the end of the workflow.
	MustReset bool `json:"mustReset,omitempty"`

	// Messages is the transcript's length at the time, and Visit is the visit's number.
	Messages int `json:"-"`
	Visit    int `json:"-"`
}

func (s *Session) brief(b Briefing) {
	b.Messages, b.Visit = len(s.Messages), s.Visit.Number
	s.Briefings = append(s.Briefings, b)
}

func (b *Briefing) size() int {
	size := briefingBytes + len(b.Parked) + len(b.Variables)*valueBytes
	if b.Limits != nil {
		for _, line := range *b.Limits {
			size += valueBytes + len(line)
		}
	}
	return size
}
