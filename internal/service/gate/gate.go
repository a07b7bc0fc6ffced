package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
)

// A Gate lists the checks that a change must pass to enter an environment. Only restoring an earlier version skips it.
type Gate struct {
	Mode     string   `json:"mode" enum:"report,enforce"`
	Checks   []string `json:"checks" required:"false" nullable:"false" enum:"validation,invariants,cases,rehearsal,approval" doc:"By default those that call no model: validation, invariants and approval."`
	Sessions int      `json:"rehearsalSessions" required:"false" minimum:"1" maximum:"200" doc:"How many recent production sessions a rehearsal takes: 20 by default."`
}

// The modes of a gate. In Report mode it runs its checks, but blocks nothing.
const (
	Report  = "report"
	Enforce = "enforce"
)

// The checks that a gate can include, in the order in which a review lists them.
const (
	Validation = "validation"
	Invariants = "invariants"
	Cases      = "cases"
	Rehearsal  = "rehearsal"
	Approval   = "approval"
)

// defaultSessions is how many production sessions a rehearsal repeats, unless the gate says otherwise.
const defaultSessions = 20

// Enforced reports whether the gate blocks a change that fails its checks.
func (g Gate) Enforced() bool { return g.Mode == Enforce }

// needsApproval reports whether a change that widens permissions must wait for an approval.
func (g Gate) needsApproval() bool { return g.Enforced() && g.includes(Approval) }

// includes reports whether the gate has the check.
func (g Gate) includes(check string) bool { return slices.Contains(g.Checks, check) }

// withDefaults fills in what is not set, and puts the checks in their standard order.
func (g Gate) withDefaults() Gate {
	if g.Checks == nil {
		g.Checks = []string{Validation, Invariants, Approval}
	}
	inOrder := slices.DeleteFunc([]string{Validation, Invariants, Cases, Rehearsal, Approval}, func(check string) bool { return !g.includes(check) })
	return Gate{cmp.Or(g.Mode, Report), inOrder, cmp.Or(g.Sessions, defaultSessions)}
}

// Gate returns the environment's gate.
func (s *Service) Gate(ctx context.Context, ref *content.EnvironmentRef) (Gate, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Gate, error) { return gateOf(env.Tx, env.ID) })
}

// SetGate replaces the environment's gate, and returns it with the defaults filled in.
// The new gate takes effect at once. A fork does not copy it.
func (s *Service) SetGate(ctx context.Context, ref *content.EnvironmentRef, g Gate) (Gate, error) {
	g = g.withDefaults()
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Gate, error) {
		if err := g.save(env.Tx, env.ID); err != nil {
			return Gate{}, err
		}
		return g, env.Audit("gate.set", g.Mode+": "+strings.Join(g.Checks, ", "))
	})
}

// gateOf returns an environment's gate, or the default one if none was saved.
func gateOf(tx *db.Tx, environmentID string) (Gate, error) {
	stored, _, err := db.Maybe[db.JSON[Gate]](tx, "SELECT settings FROM gates WHERE environment_id = $1", environmentID)
	return stored.V.withDefaults(), err
}

func (g Gate) save(tx *db.Tx, environmentID string) error {
	return tx.Exec("INSERT INTO gates (environment_id, settings) VALUES ($1, $2) ON CONFLICT (environment_id) DO UPDATE SET settings = $2", environmentID, db.JSON[Gate]{V: g})
}
