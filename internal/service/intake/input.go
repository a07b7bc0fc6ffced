package intake

import (
	"context"
	"io"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An Envelope is what comes with a firing beside its content.
type Envelope struct {
	// IdempotencyKey is empty for none.
	IdempotencyKey string
	Files          []sessions.Attachment
}

// checkInput refuses now what the engine would refuse later, while the sender can still be told.
func checkInput(in sessions.Input) error {
	firing := engine.Firing{Trigger: in.Trigger, Message: in.Message, Variables: in.VariablesFor(&session.Session{})}
	for _, file := range in.Files {
		firing.Files = append(firing.Files, engine.File{Variable: file.Variable, Name: file.Name, Content: strings.NewReader("")})
	}
	if err := engine.CheckFiring(firing); err != nil {
		return problem.Invalid("input.invalid", "%s.", problem.Capitalized(err))
	}
	return nil
}

// Attach streams a file into the blob store. It is deleted later unless a firing is stored with it.
func (s *Service) Attach(ctx context.Context, variable, name string, content io.Reader) (sessions.Attachment, error) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if err := names.CheckPath(name); err != nil {
		return sessions.Attachment{}, err
	}
	upload, err := s.Blobs.Upload(ctx, content, -1)
	return sessions.Attachment{Variable: variable, Name: name, Hash: upload.Hash, Upload: upload}, err
}
