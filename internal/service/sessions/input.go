package sessions

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	// PayloadsVariable holds the newest payloads of a session's firings.
	PayloadsVariable = "triggers"
	keptPayloads     = 20
	// maxPayloadsBytes keeps them within what one variable holds.
	maxPayloadsBytes = 4 << 20
)

// An Input is a firing as the inbox stores it.
type Input struct {
	Trigger   string         `json:"trigger,omitempty"`
	Message   string         `json:"message,omitempty"`
	Variables map[string]any `json:"variables,omitempty"`
	Files     []Attachment   `json:"files,omitempty"`
	// Payload is what a deployed trigger brought.
	Payload any    `json:"payload,omitempty"`
	To      string `json:"to,omitempty"`
	Comment string `json:"comment,omitempty"`
	Seq     int    `json:"seq,omitempty"`
	// Sponsor is set for a tenant's message. It is the member whose API key created the tenant's token.
	// For the first message of a started session, it is the starter's requester.
	Sponsor string `json:"sponsor,omitempty"`
	// Origin is set for the first message of a started session.
	Origin *session.Origin `json:"origin,omitempty"`
	// By lists the members whose votes made a decision. TimeOut is set instead if nobody decided in time.
	By      []string `json:"by,omitempty"`
	TimeOut bool     `json:"timeOut,omitempty"`
	// Sessions are the rows that a rehearsal takes.
	Sessions []string `json:"sessions,omitempty"`
}

// FiredMessage is the message of a firing whose trigger takes none from its payload.
func FiredMessage(trigger string) string {
	return "The trigger '" + trigger + "' fired. Its payload is the last item of the variable '" + PayloadsVariable + "'."
}

// VariablesFor gives the variables that a firing sets in a session. They are not copied, since they can be large.
func (in Input) VariablesFor(s *session.Session) map[string]any {
	variables := make(map[string]any, len(in.Variables)+1)
	for name, v := range in.Variables {
		variables[name] = value.Owned{Value: v}
	}
	if in.Payload != nil {
		earlier, _ := s.Values[PayloadsVariable].([]any)
		variables[PayloadsVariable] = value.Owned{Value: withPayload(earlier, in.Payload)}
	}
	return variables
}

// withPayload adds a payload to as many of the earlier ones as fit.
func withPayload(earlier []any, payload any) []any {
	payloads := append(slices.Clone(earlier[max(0, len(earlier)+1-keptPayloads):]), payload)
	size, count := len("["), value.Count{}
	for i, one := range slices.Backward(payloads) {
		size, count = size+value.Size(one)+len(","), count.Plus(value.CountOf(one))
		if i < len(payloads)-1 && (size > maxPayloadsBytes || count.Check() != nil) {
			return slices.Clone(payloads[i+1:]) // so that the dropped ones are freed
		}
	}
	return payloads
}

// An Attachment is a file that comes with a firing.
type Attachment struct {
	Variable string    `json:"variable"`
	Name     string    `json:"name"`
	Hash     string    `json:"sha256"`
	Upload   blob.Blob `json:"-"`
}
