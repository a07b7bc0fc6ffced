package platform

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/names"
)

const (
	// payloadsVariable holds the newest payloads of a session's firings.
	payloadsVariable = "triggers"
	keptPayloads     = 20
	// maxPayloadsBytes keeps them within what one variable holds.
	maxPayloadsBytes = 4 << 20
)

// An input is a firing as the inbox stores it.
type input struct {
	Trigger   string         `json:"trigger,omitempty"`
	Message   string         `json:"message,omitempty"`
	Variables map[string]any `json:"variables,omitempty"`
	Files     []Attachment   `json:"files,omitempty"`
	// Payload is what a deployed trigger brought.
	Payload any    `json:"payload,omitempty"`
	To      string `json:"to,omitempty"`
	Comment string `json:"comment,omitempty"`
	Seq     int    `json:"seq,omitempty"`
	// Sessions are the rows that a rehearsal takes.
	Sessions []string `json:"sessions,omitempty"`
}

// variablesFor hands the engine the decoded values themselves, which can be large.
func (in input) variablesFor(s *session.Session) map[string]any {
	variables := make(map[string]any, len(in.Variables)+1)
	for name, v := range in.Variables {
		variables[name] = value.Owned{Value: v}
	}
	if in.Payload != nil {
		earlier, _ := s.Values[payloadsVariable].([]any)
		variables[payloadsVariable] = value.Owned{Value: withPayload(earlier, in.Payload)}
	}
	return variables
}

// withPayload adds a payload to as many of the earlier ones as fit.
func withPayload(earlier []any, payload any) []any {
	payloads := append(slices.Clone(earlier[max(0, len(earlier)+1-keptPayloads):]), payload)
	size, count := len("["), value.Count{}
	for i, one := range slices.Backward(payloads) {
		text := value.JSON(one)
		size, count = size+len(text)+len(","), count.Plus(value.CountText(text))
		if i < len(payloads)-1 && (size > maxPayloadsBytes || count.Check() != nil) {
			return slices.Clone(payloads[i+1:]) // so that the dropped ones are freed
		}
	}
	return payloads
}

func (in input) check() error {
	firing := engine.Firing{Trigger: in.Trigger, Message: in.Message, Variables: in.variablesFor(&session.Session{})}
	for _, file := range in.Files {
		firing.Files = append(firing.Files, engine.File{Variable: file.Variable, Name: file.Name, Content: strings.NewReader("")})
	}
	if err := engine.CheckFiring(firing); err != nil {
		return problem.Invalid("input.invalid", "%s.", capitalized(err))
	}
	return nil
}

// An Attachment is a file that comes with a firing.
type Attachment struct {
	Variable string `json:"variable"`
	Name     string `json:"name"`
	Hash     string `json:"sha256"`
	upload   blob.Blob
}

// Attach streams a file into the blob store, where it stays only if a firing takes it.
func (p *Platform) Attach(ctx context.Context, variable, name string, content io.Reader) (Attachment, error) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if err := names.CheckPath(name); err != nil {
		return Attachment{}, err
	}
	upload, err := p.blobs.Upload(ctx, content, -1)
	return Attachment{variable, name, upload.Hash, upload}, err
}
