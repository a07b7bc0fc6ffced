package engine

import (
	"encoding/json"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// Kind says how an invocation ended.
type Kind string

// The kinds.
const (
	Completed Kind = "completed"
	Parked    Kind = "parked"
	Rejected  Kind = "rejected"
	Failed    Kind = "failed"
)

// The invocations.
const (
	invokeTurn    = "turn"
	invokeDecide  = "decide"
	invokeReply   = "reply"
	invokeDeliver = "deliver"
	invokeResume  = "resume"
)

// An Outcome is where an invocation left its session.
type Outcome struct {
	SessionID string `json:"sessionId"`
	Kind      Kind   `json:"kind"`
	// Invocation is turn, decide, reply, deliver, resume or mark.
	Invocation string         `json:"invocation"`
	Status     session.Status `json:"status"`
	State      string         `json:"state"`
	// Reply is all that the agent said in this invocation, and LastSaid its last part.
	Reply    string `json:"reply"`
	LastSaid string `json:"-"`

	// Messages, AuditTrail, Variables and Usage cover the whole session.
	Messages   []session.Message           `json:"messages"`
	AuditTrail []session.Step              `json:"auditTrail"`
	Variables  map[string]session.Variable `json:"variables"`
	Usage      *model.Usage                `json:"usage,omitempty"`
	// Facts are those that conditions could rely on when the invocation ended.
	Facts []session.Fact `json:"-"`

	// Rejected is the reason of a rejected turn. Exit is set if it completed or failed.
	Rejected string        `json:"rejected,omitempty"`
	Exit     *session.Exit `json:"exit,omitempty"`

	// TimedOut means that the decision's time had run out, so the session took the timeout's route.
	TimedOut bool `json:"timedOut,omitempty"`

	// UnknownEffects are the session's calls that may or may not have taken effect, and wait for a person's mark.
	UnknownEffects []session.ActingCall `json:"unknownEffects,omitempty"`

	// A parked session has a Decision or a Wait; in JSON that is "pending".
	Decision *session.Decision `json:"-"`
	Wait     *session.Wait     `json:"-"`
	// Delegation is set when the decision or wait is a child session's.
	Delegation *session.Delegation `json:"delegation,omitempty"`
	// OtherDecisions are those that further sub-workflows wait for at the same time. A Choice picks one by its Seq.
	OtherDecisions []*session.Decision `json:"otherDecisions,omitempty"`
	// Started describes the sessions that this invocation has started and run, and those that they have started.
	Started []session.Summary `json:"-"`
}

// MarshalJSON adds "parkedChannel" and "pending" for a parked session.
func (o Outcome) MarshalJSON() ([]byte, error) {
	type fields Outcome
	shown := struct {
		fields
		ParkedChannel string `json:"parkedChannel,omitempty"`
		Pending       any    `json:"pending,omitempty"`
	}{fields: fields(o)}
	if o.Decision != nil {
		shown.ParkedChannel, shown.Pending = channelDecision, o.Decision
	} else if o.Wait != nil {
		shown.ParkedChannel, shown.Pending = channelInput, o.Wait
	}
	return json.Marshal(shown)
}

func (r *run) outcome() *Outcome {
	outcome := OutcomeOf(r.session, r.invocation, r.firstMessage)
	outcome.TimedOut = r.timedOut
	outcome.Facts = r.currentFacts()
	return outcome
}

// OutcomeOf describes an invocation that began when the session had so many messages.
func OutcomeOf(s *session.Session, invocation string, firstMessage int) *Outcome {
	summary, said := s.Summary(), session.Said(s.Messages[firstMessage:])
	outcome := &Outcome{
		SessionID: s.ID, Kind: Kind(s.Status), Invocation: invocation, Status: s.Status, State: s.Position,
		Reply: strings.Join(said, "\n\n"), Usage: s.Usage, Rejected: summary.Rejected, Exit: summary.Exit,
		Messages: orEmpty(s.Messages), AuditTrail: orEmpty(s.Trail), Variables: s.Variables, UnknownEffects: summary.UnknownEffects,
		OtherDecisions: summary.OtherDecisions,
	}
	if len(said) > 0 {
		outcome.LastSaid = said[len(said)-1]
	}
	if outcome.Variables == nil {
		outcome.Variables = map[string]session.Variable{}
	}
	if s.Status == session.Completed {
		outcome.Exit = &session.Exit{Success: true}
	}
	if park := s.Park; park != nil {
		outcome.Kind, outcome.Decision, outcome.Wait, outcome.Delegation = Parked, park.Decision, park.Wait, park.Delegation
	}
	return outcome
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
