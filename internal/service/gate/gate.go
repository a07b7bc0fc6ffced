package gate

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

// A Gate lists the checks that a change must pass to enter an environment. Only restoring an earlier version skips it.
type Gate struct {
	Mode     string   `json:"mode" enum:"report,enforce"`
	Checks   []string `json:"checks" required:"false" nullable:"false" enum:"validation,invariants,cases,rehearsal,approval" doc:"By default those that call no model: validation, invariants and approval."`
	Sessions int      `json:"rehearsalSessions" required:"false" minimum:"1" maximum:"200" doc:"How many recent production sessions a rehearsal takes: 20 by default."`
}

// Enforced reports whether the gate blocks a change that fails its checks.
func (g Gate) Enforced() bool { return g.Mode == Enforce }

// HoldsWidenings reports whether a change that widens permissions must wait for an approval.
func (g Gate) HoldsWidenings() bool { return g.Enforced() && g.Asks(Approval) }

// Asks reports whether the gate includes a check.
func (g Gate) Asks(check string) bool { return slices.Contains(g.Checks, check) }

func (g Gate) withDefaults() Gate {
	if g.Checks == nil {
		g.Checks = []string{Validation, Invariants, Approval}
	}
	inOrder := slices.DeleteFunc([]string{Validation, Invariants, Cases, Rehearsal, Approval}, func(check string) bool { return !g.Asks(check) })
	return Gate{cmp.Or(g.Mode, Report), inOrder, cmp.Or(g.Sessions, defaultSessions)}
}

// Of returns an environment's gate, or the default one if none was saved.
func Of(tx *db.Tx, environmentID string) (Gate, error) {
	stored, _, err := db.Maybe[db.JSON[Gate]](tx, "SELECT settings FROM gates WHERE environment_id = $1", environmentID)
	return stored.V.withDefaults(), err
}

// Save stores the gate, and returns it with the defaults filled in.
func (g Gate) Save(tx *db.Tx, environmentID string) (Gate, error) {
	g = g.withDefaults()
	return g, tx.Exec("INSERT INTO gates (environment_id, settings) VALUES ($1, $2) ON CONFLICT (environment_id) DO UPDATE SET settings = $2", environmentID, db.JSON[Gate]{V: g})
}
