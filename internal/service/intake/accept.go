package intake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An Envelope is what comes with a firing beside its content.
type Envelope struct {
	// IdempotencyKey is empty for none.
	IdempotencyKey string
	Files          []sessions.Attachment
}

// A firingPlan is a firing that has been checked against its content, and is ready to be stored.
type firingPlan struct {
	// session is the row to make, if its thread or its name has none.
	session sessions.Row
	thread  string
	actor   string
	input   sessions.Input
	key     string
}

func textAt(path value.Path, variables map[string]any) string {
	if path == nil {
		return ""
	}
	found, _ := path.In(variables)
	text, _ := value.Text(found)
	return strings.TrimSpace(text)
}

// scopedKey keeps a key of one workflow, mode and tenant from reaching another's sessions. It is empty for none.
func scopedKey(row sessions.Row, key string) string {
	if key == "" {
		return ""
	}
	parts := []string{row.EnvironmentID, row.Workflow, row.Mode, key}
	if row.Tenant != "" { // stored keys of no tenant have four parts
		parts = append(parts, row.Tenant)
	}
	return fmt.Sprintf("%x", sha256.Sum256(value.JSON(parts)))
}

func (p firingPlan) store(tx *db.Tx) (sessions.Receipt, error) {
	key := scopedKey(p.session, p.key)
	if receipt, repeated, err := findRepeated(tx, key); err != nil || repeated {
		return receipt, err
	}
	row, err := sessions.Open(tx, p.session, scopedKey(p.session, p.thread))
	if err != nil {
		return sessions.Receipt{}, err
	}
	if row.Tenant != p.session.Tenant {
		return sessions.Receipt{}, problem.Conflict("session.mismatch", "The id %s is taken by another's session. Use another id.", row.Name)
	}
	if row.Workflow != p.session.Workflow || row.Mode != p.session.Mode {
		return sessions.Receipt{}, problem.Conflict("session.mismatch", "The session %s belongs to the workflow %s in %s mode. Use another id.", row.Name, row.Workflow, row.Mode)
	}
	return enqueue(tx, &row, sessions.Firing{Kind: sessions.Send, Actor: p.actor}, p.input, key)
}

func findRepeated(tx *db.Tx, key string) (r sessions.Receipt, repeated bool, err error) {
	if key != "" {
		r.Row, r.Firing, repeated, err = sessions.ByKey(tx, key)
		r.SessionID = r.Row.Name
	}
	return r, repeated, err
}

func enqueue(tx *db.Tx, row *sessions.Row, f sessions.Firing, in sessions.Input, key string) (sessions.Receipt, error) {
	if row.Workflow == sessions.DesignWorkflow && f.Kind != sessions.Send && f.Kind != sessions.Cancel {
		return sessions.Receipt{}, problem.Conflict("session.refused", "The session %s is the design agent's, which takes only messages.", row.Name)
	}
	f.Input = value.JSON(in)
	if err := runner.CheckBacklog(f.Input); err != nil {
		return sessions.Receipt{}, err
	}
	var hashes []string
	for _, file := range in.Files {
		if hashes = append(hashes, file.Hash); file.Upload.Key != "" { // a replayed one is kept already
			if err := blob.Keep(tx, row.OrganizationID, file.Upload); err != nil {
				return sessions.Receipt{}, err
			}
		}
	}
	err := row.Enqueue(tx, f, key, hashes...)
	return sessions.Receipt{SessionID: row.Name, Firing: row.Firings, Row: *row}, err
}

// accept stores a firing, and only then starts on it.
func (s *Service) accept(ctx context.Context, store func(*db.Tx) (sessions.Receipt, error)) (sessions.Receipt, error) {
	receipt, err := db.Writing(ctx, s.DB, store)
	if err == nil && receipt.Firing > 0 {
		s.Runner.Wake(receipt.Row.ID, receipt.Row.AgentID)
	}
	return receipt, err
}

// AcceptIn is the platform's, on this environment. It does not lock the agent, so sessions never wait for each other.
func (s *Service) AcceptIn(ctx context.Context, ref *content.EnvironmentRef, store func(*content.EnvironmentTx) (sessions.Receipt, error)) (sessions.Receipt, error) {
	return s.accept(ctx, func(tx *db.Tx) (receipt sessions.Receipt, err error) {
		err = s.Content.WithAgent(tx, ref.Agent, content.InEnvironment(ref, func(env *content.EnvironmentTx) (err error) {
			receipt, err = store(env)
			return err
		}))
		return receipt, err
	})
}

// keyIn scopes the key to one act on one session.
func (e Envelope) keyIn(row sessions.Row, act string) string {
	if e.IdempotencyKey == "" {
		return ""
	}
	return scopedKey(row, row.ID+act+e.IdempotencyKey)
}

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

// Attach streams a file into the blob store, where it stays only if a firing takes it.
func (s *Service) Attach(ctx context.Context, variable, name string, content io.Reader) (sessions.Attachment, error) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if err := names.CheckPath(name); err != nil {
		return sessions.Attachment{}, err
	}
	upload, err := s.Blobs.Upload(ctx, content, -1)
	return sessions.Attachment{Variable: variable, Name: name, Hash: upload.Hash, Upload: upload}, err
}
