// Package gates keeps what an environment asks of a release, the candidates that wait
// at it, and who has signed for them.
package gates

import (
	"cmp"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// The modes.
const (
	Report  = "report"
	Enforce = "enforce"
)

// The checks.
const (
	Validation = "validation"
	Invariants = "invariants"
	Cases      = "cases"
	Rehearsal  = "rehearsal"
	Approval   = "approval"
)

const defaultSessions = 20

// A Gate stands before every way into an environment but a restore.
type Gate struct {
	Mode     string   `json:"mode" enum:"report,enforce"`
	Checks   []string `json:"checks" required:"false" nullable:"false" enum:"validation,invariants,cases,rehearsal,approval" doc:"By default those that call no model: validation, invariants and approval."`
	Sessions int      `json:"rehearsalSessions" required:"false" minimum:"1" maximum:"200" doc:"How many recent production sessions a rehearsal takes: 20 by default."`
}

// Enforced reports whether it holds a release that does not pass.
func (g Gate) Enforced() bool { return g.Mode == Enforce }

// HoldsWidenings reports whether a widening waits at it for an approval.
func (g Gate) HoldsWidenings() bool { return g.Enforced() && g.Asks(Approval) }

// Asks reports whether a check is one of its own.
func (g Gate) Asks(check string) bool { return slices.Contains(g.Checks, check) }

func (g Gate) withDefaults() Gate {
	if g.Checks == nil {
		g.Checks = []string{Validation, Invariants, Approval}
	}
	inOrder := slices.DeleteFunc([]string{Validation, Invariants, Cases, Rehearsal, Approval}, func(check string) bool { return !g.Asks(check) })
	return Gate{cmp.Or(g.Mode, Report), inOrder, cmp.Or(g.Sessions, defaultSessions)}
}

// Of gives an environment's.
func Of(tx *db.Tx, environmentID string) (Gate, error) {
	stored, _, err := db.Maybe[db.JSON[Gate]](tx, "SELECT settings FROM gates WHERE environment_id = $1", environmentID)
	return stored.V.withDefaults(), err
}

// Save gives it with its defaults.
func (g Gate) Save(tx *db.Tx, environmentID string) (Gate, error) {
	g = g.withDefaults()
	return g, tx.Exec("INSERT INTO gates (environment_id, settings) VALUES ($1, $2) ON CONFLICT (environment_id) DO UPDATE SET settings = $2", environmentID, db.JSON[Gate]{V: g})
}

// NoteEditor records that someone has changed a draft.
func NoteEditor(tx *db.Tx, environmentID, email string) error {
	return tx.Exec("INSERT INTO draft_editors (environment_id, email) VALUES ($1, $2) ON CONFLICT DO NOTHING", environmentID, email)
}

// Editors lists who has, since ForgetEditors.
func Editors(tx *db.Tx, environmentID string) ([]string, error) {
	return db.All[string](tx, "SELECT email FROM draft_editors WHERE environment_id = $1 ORDER BY email", environmentID)
}

// ForgetEditors belongs in the write that resets a draft.
func ForgetEditors(tx *db.Tx, environmentID string) error {
	return tx.Exec("DELETE FROM draft_editors WHERE environment_id = $1", environmentID)
}
