package machines

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

// A SandboxRef is a kit's sandbox, or an environment's own, that a caller may use.
type SandboxRef struct {
	caller *identity.Caller
	// owner gives the audit entry's target too. With lock, it takes turns with the owner's other changes.
	owner func(tx *db.Tx, lock bool) (sandboxes.Owner, audit.Entry, error)
}

// KitSandbox does not check that it exists: each method does.
func KitSandbox(ref *kits.Ref) *SandboxRef {
	return &SandboxRef{ref.Caller, func(tx *db.Tx, lock bool) (_ sandboxes.Owner, _ audit.Entry, err error) {
		if lock {
			err = tx.Lock("organizations", ref.Caller.Organization.ID)
		}
		kit, failed := kits.Find(tx, ref.Caller.Organization.ID, ref.Slug)
		return sandboxes.Owner{KitID: kit.ID}, audit.Entry{Target: kits.AuditTarget(kit)}, cmp.Or(err, failed)
	}}
}

// OwnSandbox refuses everything while a kit governs.
func (s *Service) OwnSandbox(ref *content.EnvironmentRef) *SandboxRef {
	return &SandboxRef{ref.Agent.Caller, func(tx *db.Tx, lock bool) (owner sandboxes.Owner, entry audit.Entry, err error) {
		if lock {
			err = tx.Lock("agents", ref.Agent.Agent.ID)
		}
		err = cmp.Or(err, s.Content.WithAgent(tx, ref.Agent, content.InEnvironment(ref, func(env *content.EnvironmentTx) error {
			owner, entry = sandboxes.Owner{EnvironmentID: env.ID}, audit.Entry{AgentID: env.Agent.ID, Target: env.Agent.Slug + "/" + env.Name}
			equipment, err := kits.EquipmentOf(tx, env.ID)
			if err == nil && equipment.Sandbox.KitID != "" {
				err = problem.Conflict("terminal.locked", "The kit %s governs the sandbox of %s. Use or change the kit's, or unlink it.", equipment.Kit.Name, entry.Target)
			}
			return err
		})))
		return owner, entry, err
	}}
}

var errNoSandbox = problem.Conflict("sandbox.missing", "It has no sandbox. Give it an image, a runtime or an init script first.")

// readingSandbox runs work on one unchanging view. A sandbox that is missing has no ID.
func readingSandbox[T any](ctx context.Context, s *Service, ref *SandboxRef, work func(*db.Tx, sandboxes.Sandbox) (T, error)) (T, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (none T, err error) {
		owner, _, err := ref.owner(tx, false)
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

func (s *Service) change(ctx context.Context, ref *SandboxRef, action, detail string, work func(*db.Tx, sandboxes.Sandbox) error) error {
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		owner, entry, err := ref.owner(tx, true)
		if err != nil {
			return err
		}
		box, err := owner.Sandbox(tx)
		if entry.Action, entry.Detail = action, detail; err == nil {
			err = s.Gate.HoldWidenings(tx, ref.caller, gate.Reach{AgentID: entry.AgentID, KitID: owner.KitID}, func() error { return work(tx, box) })
		}
		if err != nil {
			return err
		}
		return ref.caller.Audit(tx, entry)
	})
	return s.Gate.RefuseHeld(ctx, ref.caller, err)
}
