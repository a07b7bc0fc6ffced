package platform

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

// A SandboxScope is a kit's sandbox, or an environment's own, that a caller may use.
type SandboxScope struct {
	caller *Caller
	// owner gives the audit entry's target too. With lock, it takes turns with the owner's other changes.
	owner func(tx *db.Tx, lock bool) (sandboxes.Owner, audit.Entry, error)
}

// Sandbox does not check that it exists: each method does.
func (k *KitScope) Sandbox() *SandboxScope {
	return &SandboxScope{k.caller, func(tx *db.Tx, lock bool) (_ sandboxes.Owner, _ audit.Entry, err error) {
		if lock {
			err = tx.Lock("organizations", k.caller.Organization.ID)
		}
		kit, failed := kits.Find(tx, k.caller.Organization.ID, k.slug)
		return sandboxes.Owner{KitID: kit.ID}, audit.Entry{Target: kitTarget(kit)}, cmp.Or(err, failed)
	}}
}

// OwnSandbox refuses everything while a kit governs.
func (e *EnvironmentScope) OwnSandbox() *SandboxScope {
	return &SandboxScope{e.agent.caller, func(tx *db.Tx, lock bool) (owner sandboxes.Owner, entry audit.Entry, err error) {
		if lock {
			err = tx.Lock("agents", e.agent.agent.ID)
		}
		err = cmp.Or(err, e.agent.onBench(tx, e.onSite(func(s *site) error {
			owner, entry = sandboxes.Owner{EnvironmentID: s.ID}, audit.Entry{AgentID: s.agent.ID, Target: s.agent.Slug + "/" + s.Name}
			o, err := outfitOf(tx, s.ID)
			if err == nil && o.sandbox.KitID != "" {
				err = problem.Conflict("terminal.locked", "The kit %s governs the sandbox of %s. Use or change the kit's, or unlink it.", o.kit.Name, entry.Target)
			}
			return err
		})))
		return owner, entry, err
	}}
}

var errNoSandbox = problem.Conflict("sandbox.missing", "It has no sandbox. Give it an image, a runtime or an init script first.")

// readingSandbox runs work on one unchanging view. A sandbox that is missing has no ID.
func readingSandbox[T any](ctx context.Context, s *SandboxScope, work func(*db.Tx, sandboxes.Sandbox) (T, error)) (T, error) {
	return db.Reading(ctx, s.caller.p.db, func(tx *db.Tx) (none T, err error) {
		owner, _, err := s.owner(tx, false)
		if err != nil {
			return none, err
		}
		box, err := owner.Sandbox(tx)
		if err != nil {
			return none, err
		}
		return work(tx, box)
	})
}

func (s *SandboxScope) change(ctx context.Context, action, detail string, work func(*db.Tx, sandboxes.Sandbox) error) error {
	err := s.caller.p.db.Write(ctx, func(tx *db.Tx) error {
		owner, entry, err := s.owner(tx, true)
		if err != nil {
			return err
		}
		box, err := owner.Sandbox(tx)
		if entry.Action, entry.Detail = action, detail; err == nil {
			err = s.caller.holdWidenings(tx, gates.Reach{AgentID: entry.AgentID, KitID: owner.KitID}, func() error { return work(tx, box) })
		}
		if err != nil {
			return err
		}
		return s.caller.record(tx, entry)
	})
	return s.caller.refuseHeld(ctx, err)
}
