package kits

import (
	"context"
	"net/http"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A Ref is a kit that a caller may manage.
type Ref struct {
	Caller *identity.Caller
	Slug   string
}

// RefTo does not check that it exists: each method does.
func RefTo(caller *identity.Caller, slug string) *Ref { return &Ref{caller, slug} }

// readingKit runs work on one unchanging view.
func readingKit[T any](ctx context.Context, s *Service, ref *Ref, work func(*db.Tx, Row) (T, error)) (T, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (none T, err error) {
		kit, err := Find(tx, ref.Caller.Organization.ID, ref.Slug)
		if err != nil {
			return none, err
		}
		return work(tx, kit)
	})
}

// changingKit runs one change at a time, and records the entry that it fills in.
func changingKit[T any](ctx context.Context, s *Service, ref *Ref, action string, work func(*db.Tx, Row, *audit.Entry) (T, error)) (T, error) {
	return identity.Administer(ctx, s.Identity, ref.Caller, action, func(tx *db.Tx, entry *audit.Entry) (none T, err error) {
		kit, err := Find(tx, ref.Caller.Organization.ID, ref.Slug)
		if entry.Target = AuditTarget(kit); err != nil {
			return none, err
		}
		return work(tx, kit, entry)
	})
}

// Gate is what this service needs of the release gate, which is built on top of it.
type Gate interface {
	// WatchKit runs a change to a kit inside tx. It fails if the change lets a gated environment do more without approval.
	WatchKit(tx *db.Tx, caller *identity.Caller, kitID string, change func() error) error
	// RefuseHeld takes the error of a transaction that called WatchKit, once that has rolled back.
	// It stores the candidates to approve, and gives the refusal. Any other error passes through.
	RefuseHeld(ctx context.Context, caller *identity.Caller, err error) error
	// Relink runs write once the environment's gate lets it have the kit that find gives. Both can run more than once.
	Relink(ctx context.Context, ref *content.EnvironmentRef, override string,
		find func(*content.EnvironmentTx) (Row, error), write func(*content.EnvironmentTx, Row) error) error
}

// A Service is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Identity *identity.Service
	Content  *content.Service
	Gate     Gate
}

// changingGatedKit is changingKit for a change that the gates of the linked environments may hold.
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
