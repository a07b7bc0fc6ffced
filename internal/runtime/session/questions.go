package session

// A Question is a pending decision, with the sub-workflow that asks it, if one does.
type Question struct {
	Decision   *Decision   `json:"decision"`
	Delegation *Delegation `json:"delegation,omitempty"`
}

// Questions lists all the decisions that a parked session awaits. It is empty for a nil Park.
func (p *Park) Questions() []Question {
	switch {
	case p == nil:
		return nil
	case p.Decision == nil:
		return p.Others
	}
	return append([]Question{{p.Decision, p.Delegation}}, p.Others...)
}

// Question finds a pending decision by its number. With 0 it finds the first.
func (p *Park) Question(seq int) (Question, bool) {
	for _, q := range p.Questions() {
		if seq == 0 || q.Decision.Seq == seq {
			return q, true
		}
	}
	return Question{}, false
}

// Pending lists all the decisions that a session awaits.
func Pending(s Summary) (all []*Decision) {
	if s.Decision != nil {
		all = append(all, s.Decision)
	}
	return append(all, s.OtherDecisions...)
}

// PendingAt finds a pending decision by its number, or returns nil. With 0 it finds the first.
func PendingAt(s Summary, seq int) *Decision {
	for _, decision := range Pending(s) {
		if seq == 0 || decision.Seq == seq {
			return decision
		}
	}
	return nil
}

// A childQuestion names a decision by the sub-workflow that asks it, and the number that it has there.
type childQuestion struct {
	sessionID string
	seq       int
}

// NumberOf returns the number under which the session last put a sub-workflow's question, or 0 if it has not.
func (s *Session) NumberOf(asker Delegation) int {
	return s.numbers[childQuestion{asker.SessionID, asker.Seq}]
}

func (s *Session) noteQuestions(park *Park) {
	if park.Delegation != nil { // a spend cap can park the session itself while its sub-workflows still ask
		s.numbers = map[childQuestion]int{}
	}
	for _, q := range park.Questions() {
		if s.Decisions = max(s.Decisions, q.Decision.Seq); q.Delegation != nil {
			s.numbers[childQuestion{q.Delegation.SessionID, q.Delegation.Seq}] = q.Decision.Seq
		}
	}
}
