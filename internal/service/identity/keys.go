package identity

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A NewKey is a request for an API key that acts as the caller.
type NewKey struct {
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expiresAt,omitzero" doc:"Never by default, and never later than the key that makes it."`
}

// CreateKey creates an API key. Its secret is in the result, and cannot be read again.
func (s *Service) CreateKey(ctx context.Context, caller *Caller, request NewKey) (access.APIKey, error) {
	expiresAt := db.At(request.ExpiresAt)
	if caller.KeyID != "" && !caller.expiresAt.IsZero() && (expiresAt.IsZero() || expiresAt.After(caller.expiresAt.Time)) {
		expiresAt = caller.expiresAt
	}
	return Administer(ctx, s, caller, "key.create", func(tx *db.Tx, entry *audit.Entry) (access.APIKey, error) {
		key, err := access.CreateKey(tx, caller.Organization.ID, caller.User, request.Name, expiresAt)
		entry.Target, entry.Detail = key.ID, key.Name
		return key, err
	})
}

// Keys lists the caller's API keys. Someone who manages the organization sees every member's keys.
func (s *Service) Keys(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[access.APIKey], error) {
	return access.Keys(s.DB.Live(ctx), caller.Organization.ID, caller.keyHolder(), at)
}

// RevokeKey deletes one of the API keys that the caller can see. Only an owner may revoke an owner's key.
func (s *Service) RevokeKey(ctx context.Context, caller *Caller, id string) error {
	return s.ChangeOrganization(ctx, caller, "key.revoke", func(tx *db.Tx, entry *audit.Entry) error {
		key, err := access.FindKey(tx, caller.Organization.ID, caller.keyHolder(), id)
		if err != nil {
			return err
		}
		if _, err := caller.manageable(tx, key.Member); err != nil {
			return err
		}
		entry.Target, entry.Detail = key.ID, key.Name
		return key.Revoke(tx)
	})
}

// keyHolder returns the address of the member whose keys the caller may see, or "" if the caller may see everyone's.
func (c *Caller) keyHolder() string {
	if c.Require(access.ManageOrganization) == nil {
		return ""
	}
	return c.Email
}
