package kits

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A Ref names a kit for a caller whose permission has been checked.
type Ref struct {
	Caller *identity.Caller
	Slug   string
}

// RefTo names a kit by its slug. It does not check that the kit exists.
func RefTo(caller *identity.Caller, slug string) *Ref { return &Ref{caller, slug} }

// readingKit loads the kit in a read-only transaction, and returns what work returns.
func readingKit[T any](ctx context.Context, s *Service, ref *Ref, work func(*db.Tx, Row) (T, error)) (T, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (none T, err error) {
		kit, err := Find(tx, ref.Caller.Organization.ID, ref.Slug)
		if err != nil {
			return none, err
		}
		return work(tx, kit)
	})
}

// changingKit loads the kit in a write transaction that holds the organization's lock, and runs work. If work succeeds,
// the audit entry is recorded with whatever work added to it.
func changingKit[T any](ctx context.Context, s *Service, ref *Ref, action string, work func(*db.Tx, Row, *audit.Entry) (T, error)) (T, error) {
	return identity.Administer(ctx, s.Identity, ref.Caller, action, func(tx *db.Tx, entry *audit.Entry) (none T, err error) {
		kit, err := Find(tx, ref.Caller.Organization.ID, ref.Slug)
		if err != nil {
			return none, err
		}
		entry.Target = AuditTarget(kit)
		return work(tx, kit, entry)
	})
}

// changingGatedKit is like changingKit, for a change that the gates of the linked environments may hold for approval.
func changingGatedKit[T any](ctx context.Context, s *Service, ref *Ref, action string, work func(*db.Tx, Row, *audit.Entry) (T, error)) (T, error) {
	result, err := changingKit(ctx, s, ref, action, func(tx *db.Tx, kit Row, entry *audit.Entry) (result T, err error) {
		err = s.Gate.WatchKit(tx, ref.Caller, kit.ID, func() (err error) {
			result, err = work(tx, kit, entry)
			return err
		})
		return result, err
	})
	return result, s.Gate.RefuseHeld(ctx, ref.Caller, err)
}

// AuditTarget returns how the audit log names a kit.
func AuditTarget(kit Row) string { return "kit " + kit.Slug }
