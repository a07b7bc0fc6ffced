package platform

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Receipt says that a firing is stored, and will be carried out once.
type Receipt struct {
	SessionID string `json:"sessionId"`
	Firing    int64  `json:"firing" doc:"Its number in the session."`
	row       sessions.Row
}

// An Envelope is what comes with a firing beside its content.
type Envelope struct {
	// IdempotencyKey is empty for none.
	IdempotencyKey string
	Files          []Attachment
}

// A plan is a firing that has been checked against its content, and is ready to be stored.
type plan struct {
	// session is the row to make, if its thread or its name has none.
	session sessions.Row
	thread  string
	actor   string
	input   input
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

// scoped keeps a key of one workflow, mode and tenant from reaching another's sessions. It is empty for none.
func scoped(row sessions.Row, key string) string {
	if key == "" {
		return ""
	}
	parts := []string{row.EnvironmentID, row.Workflow, row.Mode, key}
	if row.Tenant != "" { // stored keys of no tenant have four parts
		parts = append(parts, row.Tenant)
	}
	return fmt.Sprintf("%x", sha256.Sum256(value.JSON(parts)))
}

func (p plan) store(tx *db.Tx) (Receipt, error) {
	key := scoped(p.session, p.key)
	if receipt, repeated, err := repeat(tx, key); err != nil || repeated {
		return receipt, err
	}
	row, err := sessions.Open(tx, p.session, scoped(p.session, p.thread))
	if err != nil {
		return Receipt{}, err
	}
	if row.Tenant != p.session.Tenant {
		return Receipt{}, problem.Conflict("session.mismatch", "The id %s is taken by another's session. Use another id.", row.Name)
	}
	if row.Workflow != p.session.Workflow || row.Mode != p.session.Mode {
		return Receipt{}, problem.Conflict("session.mismatch", "The session %s belongs to the workflow %s in %s mode. Use another id.", row.Name, row.Workflow, row.Mode)
	}
	return enqueue(tx, &row, sessions.Firing{Kind: sessions.Send, Actor: p.actor}, p.input, key)
}

func repeat(tx *db.Tx, key string) (r Receipt, repeated bool, err error) {
	if key != "" {
		r.row, r.Firing, repeated, err = sessions.ByKey(tx, key)
		r.SessionID = r.row.Name
	}
	return r, repeated, err
}

func enqueue(tx *db.Tx, row *sessions.Row, f sessions.Firing, in input, key string) (Receipt, error) {
	if row.Workflow == DesignWorkflow && f.Kind != sessions.Send && f.Kind != sessions.Cancel {
		return Receipt{}, problem.Conflict("session.refused", "The session %s is the design agent's, which takes only messages.", row.Name)
	}
	f.Input = value.JSON(in)
	if err := checkBacklog(f.Input); err != nil {
		return Receipt{}, err
	}
	var hashes []string
	for _, file := range in.Files {
		if hashes = append(hashes, file.Hash); file.upload.Key != "" { // a replayed one is kept already
			if err := blob.Keep(tx, row.OrganizationID, file.upload); err != nil {
				return Receipt{}, err
			}
		}
	}
	err := row.Enqueue(tx, f, key, hashes...)
	return Receipt{row.Name, row.Firings, *row}, err
}

// accept stores a firing, and only then starts on it.
func (p *Platform) accept(ctx context.Context, store func(*db.Tx) (Receipt, error)) (Receipt, error) {
	receipt, err := db.Writing(ctx, p.db, store)
	if err == nil && receipt.Firing > 0 {
		p.wake(receipt.row.ID, receipt.row.AgentID)
	}
	return receipt, err
}

// accept is the platform's, on this environment. It does not lock the agent, so sessions never wait for each other.
func (e *EnvironmentScope) accept(ctx context.Context, store func(*site) (Receipt, error)) (Receipt, error) {
	return e.platform().accept(ctx, func(tx *db.Tx) (receipt Receipt, err error) {
		err = e.agent.onBench(tx, e.onSite(func(s *site) (err error) {
			receipt, err = store(s)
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
	return scoped(row, row.ID+act+e.IdempotencyKey)
}
