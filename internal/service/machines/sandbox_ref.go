package machines

import (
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

// A SandboxRef names a kit's sandbox or an environment's own, for a caller whose permission has been checked.
type SandboxRef struct {
	caller *identity.Caller
	// owner finds the kit or the environment, and returns an audit entry with that as its target.
	// With lock, it first takes the lock that other changes to that owner take.
	owner func(tx *db.Tx, lock bool) (sandboxes.Owner, audit.Entry, error)
}

// KitSandbox names a kit's sandbox. It does not check that the kit or the sandbox exists.
func KitSandbox(ref *kits.Ref) *SandboxRef {
	return &SandboxRef{caller: ref.Caller, owner: func(tx *db.Tx, lock bool) (sandboxes.Owner, audit.Entry, error) {
		if lock {
			if err := ref.Caller.Organization.Lock(tx); err != nil {
				return sandboxes.Owner{}, audit.Entry{}, err
			}
		}
		kit, err := kits.Find(tx, ref.Caller.Organization.ID, ref.Slug)
		return sandboxes.Owner{KitID: kit.ID}, audit.Entry{Target: kits.AuditTarget(kit)}, err
	}}
}

// OwnSandbox names an environment's own sandbox. Any use of it fails while the environment is linked to a kit that has
// a sandbox.
func (s *Service) OwnSandbox(ref *content.EnvironmentRef) *SandboxRef {
	return &SandboxRef{caller: ref.Agent.Caller, owner: func(tx *db.Tx, lock bool) (owner sandboxes.Owner, entry audit.Entry, err error) {
		if lock {
			if err := ref.Agent.Agent.Lock(tx); err != nil {
				return owner, entry, err
			}
		}
		env, err := s.Content.LoadRef(tx, ref)
		if err != nil {
			return owner, entry, err
		}
		owner, entry = sandboxes.Owner{EnvironmentID: env.ID}, env.AuditEntry()
		equipment, err := kits.EquipmentOf(tx, env.ID)
		if err != nil {
			return owner, entry, err
		}
		if equipment.Sandbox.KitID != "" {
			return owner, entry, problem.Conflict("terminal.locked", "The kit %s governs the sandbox of %s. Use or change the kit's, or unlink it.", equipment.Kit.Name, entry.Target)
		}
		return owner, entry, nil
	}}
}

var errNoSandbox = problem.Conflict("sandbox.missing", "It has no sandbox. Give it an image, a runtime or an init script first.")

// readingSandbox loads the sandbox in a read-only transaction, and returns what work returns. If the owner has no
// sandbox, work gets one with an empty ID.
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

// change loads the sandbox in a write transaction, runs work and records it in the audit log. A gate may hold the
// change for approval.
func (s *Service) change(ctx context.Context, ref *SandboxRef, action, detail string, work func(*db.Tx, sandboxes.Sandbox) error) error {
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		owner, entry, err := ref.owner(tx, true)
		if err != nil {
			return err
		}
		box, err := owner.Sandbox(tx)
		if err != nil {
			return err
		}
		err = s.Gate.HoldWidenings(tx, ref.caller, gate.Reach{AgentID: entry.AgentID, KitID: owner.KitID}, func() error { return work(tx, box) })
		if err != nil {
			return err
		}
		entry.Action, entry.Detail = action, detail
		return ref.caller.Audit(tx, entry)
	})
	return s.Gate.RefuseHeld(ctx, ref.caller, err)
}
