package identity

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// An Account is the caller as they see themselves.
type Account struct {
	access.User
	Organization  access.Organization   `json:"organization,omitzero" doc:"The one that the request names, or else the active one."`
	Organizations []access.Organization `json:"organizations" nullable:"false" doc:"An API key sees only its own."`
	Permissions   []access.Permission   `json:"permissions" nullable:"false" doc:"In the active organization. Each agent lists its own."`
	APIKeyID      string                `json:"apiKeyId,omitempty" doc:"The key of this request."`
}

// Account describes the caller.
func (s *Service) Account(ctx context.Context, caller *Caller) (Account, error) {
	return caller.account(s.DB.Live(ctx))
}

func (c *Caller) account(tx *db.Tx) (a Account, err error) {
	a = Account{User: c.User, Organization: c.Organization, Organizations: []access.Organization{c.Organization}, APIKeyID: c.KeyID}
	a.Permissions = slices.DeleteFunc([]access.Permission{access.ReadOrganization, access.CreateAgents, access.ManageKits, access.ManageOrganization, access.OwnOrganization},
		func(p access.Permission) bool { return c.Require(p) != nil })
	if c.login != "" {
		a.Organizations, err = access.OrganizationsOf(tx, c.ID)
	}
	return a, err
}

// An AccountChange leaves out what stays.
type AccountChange struct {
	Name         *string `json:"name,omitempty"`
	Organization string  `json:"organization,omitempty" doc:"The slug of the one to make active, for requests that name none. An API key cannot switch."`
}

// ChangeAccount renames the caller, or switches their organization.
func (s *Service) ChangeAccount(ctx context.Context, caller *Caller, in AccountChange) (Account, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Account, error) {
		if in.Name != nil {
			if err := caller.Rename(tx, *in.Name); err != nil {
				return Account{}, err
			}
			if err := caller.Audit(tx, audit.Entry{Action: "member.rename", Target: caller.Email, Detail: caller.Name}); err != nil {
				return Account{}, err
			}
		}
		if in.Organization != "" && (caller.login != "" || !strings.EqualFold(in.Organization, caller.Organization.Slug)) {
			if err := caller.switchTo(tx, in.Organization); err != nil {
				return Account{}, err
			}
		}
		return caller.account(tx)
	})
}

func (c *Caller) switchTo(tx *db.Tx, slug string) error {
	if c.login == "" {
		return problem.Forbidden("An API key acts in one organization. Sign in to the other, and make a key there.")
	}
	joined, err := access.OrganizationsOf(tx, c.ID)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(joined, func(o access.Organization) bool { return strings.EqualFold(o.Slug, slug) })
	if at < 0 {
		return problem.InBody(problem.NotFound("organization", slug))
	}
	c.Organization = joined[at]
	if c.Standing, err = access.StandingOf(tx, c.Organization.ID, c.ID); err != nil {
		return err
	}
	return access.SwitchLogin(tx, c.login, c.Organization.ID)
}

// A PasswordChange proves the old one.
type PasswordChange struct {
	Current  string `json:"current" writeOnly:"true"`
	Password string `json:"password" writeOnly:"true"`
}

// ChangePassword ends the caller's other logins.
func (s *Service) ChangePassword(ctx context.Context, caller *Caller, in PasswordChange, from string) error {
	if _, err := s.checkPassword(ctx, SignIn{caller.Email, in.Current}, from); errors.Is(err, errWrongPassword) {
		return problem.Invalid("password.wrong", "The current password is wrong. If you have none, the server's operator can run archmax admin reset-password.")
	} else if err != nil {
		return err
	}
	hash, err := access.HashPassword(in.Password)
	if err != nil {
		return err
	}
	return s.ChangeOrganization(ctx, caller, "member.password", func(tx *db.Tx, entry *audit.Entry) error {
		entry.Target = caller.Email
		return caller.SetPassword(tx, hash, caller.login)
	})
}

// SignOut ends the login. It does nothing to an API key.
func (s *Service) SignOut(ctx context.Context, caller *Caller) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error { return access.EndLogin(tx, caller.login) })
}

// A NewKey acts as the caller.
type NewKey struct {
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expiresAt,omitzero" doc:"Never by default, and never later than the key that makes it."`
}

// CreateKey gives the secret, once.
func (s *Service) CreateKey(ctx context.Context, caller *Caller, in NewKey) (access.APIKey, error) {
	expiresAt := db.At(in.ExpiresAt)
	if caller.KeyID != "" && !caller.expiresAt.IsZero() && (expiresAt.IsZero() || expiresAt.After(caller.expiresAt.Time)) {
		expiresAt = caller.expiresAt
	}
	return Administer(ctx, s, caller, "key.create", func(tx *db.Tx, entry *audit.Entry) (access.APIKey, error) {
		key, err := access.CreateKey(tx, caller.Organization.ID, caller.User, in.Name, expiresAt)
		entry.Target, entry.Detail = key.ID, key.Name
		return key, err
	})
}

// keyHolder is whose keys the caller sees. It is empty for everyone's.
func (c *Caller) keyHolder() string {
	if c.Require(access.ManageOrganization) == nil {
		return ""
	}
	return c.Email
}

// Keys lists the caller's own, or all for someone who manages members.
func (s *Service) Keys(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[access.APIKey], error) {
	return access.Keys(s.DB.Live(ctx), caller.Organization.ID, caller.keyHolder(), at)
}

// RevokeKey takes one that Keys lists.
func (s *Service) RevokeKey(ctx context.Context, caller *Caller, id string) error {
	return s.ChangeOrganization(ctx, caller, "key.revoke", func(tx *db.Tx, entry *audit.Entry) error {
		key, err := access.FindKey(tx, caller.Organization.ID, caller.keyHolder(), id)
		if err == nil {
			_, err = caller.manageable(tx, key.Member)
		}
		if err != nil {
			return err
		}
		entry.Target, entry.Detail = key.ID, key.Name
		return key.Revoke(tx)
	})
}
