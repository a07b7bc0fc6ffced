package platform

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
func (c *Caller) Account(ctx context.Context) (Account, error) { return c.account(c.p.db.Live(ctx)) }

func (c *Caller) account(tx *db.Tx) (a Account, err error) {
	a = Account{User: c.User, Organization: c.Organization, Organizations: []access.Organization{c.Organization}, APIKeyID: c.keyID}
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
func (c *Caller) ChangeAccount(ctx context.Context, in AccountChange) (Account, error) {
	return db.Writing(ctx, c.p.db, func(tx *db.Tx) (Account, error) {
		if in.Name != nil {
			if err := c.Rename(tx, *in.Name); err != nil {
				return Account{}, err
			}
			if err := c.record(tx, audit.Entry{Action: "member.rename", Target: c.Email, Detail: c.Name}); err != nil {
				return Account{}, err
			}
		}
		if in.Organization != "" && (c.login != "" || !strings.EqualFold(in.Organization, c.Organization.Slug)) {
			if err := c.switchTo(tx, in.Organization); err != nil {
				return Account{}, err
			}
		}
		return c.account(tx)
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
	if c.standing, err = access.StandingOf(tx, c.Organization.ID, c.ID); err != nil {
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
func (c *Caller) ChangePassword(ctx context.Context, in PasswordChange, from string) error {
	if _, err := c.p.checkPassword(ctx, SignIn{c.Email, in.Current}, from); errors.Is(err, errWrongPassword) {
		return problem.Invalid("password.wrong", "The current password is wrong. If you have none, the server's operator can run archmax admin reset-password.")
	} else if err != nil {
		return err
	}
	hash, err := access.HashPassword(in.Password)
	if err != nil {
		return err
	}
	return c.administer(ctx, "member.password", func(tx *db.Tx, entry *audit.Entry) error {
		entry.Target = c.Email
		return c.SetPassword(tx, hash, c.login)
	})
}

// SignOut ends the login. It does nothing to an API key.
func (c *Caller) SignOut(ctx context.Context) error {
	return c.p.db.Write(ctx, func(tx *db.Tx) error { return access.EndLogin(tx, c.login) })
}

// A NewKey acts as the caller.
type NewKey struct {
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expiresAt,omitzero" doc:"Never by default, and never later than the key that makes it."`
}

// CreateKey gives the secret, once.
func (c *Caller) CreateKey(ctx context.Context, in NewKey) (access.APIKey, error) {
	expiresAt := db.At(in.ExpiresAt)
	if c.keyID != "" && !c.expiresAt.IsZero() && (expiresAt.IsZero() || expiresAt.After(c.expiresAt.Time)) {
		expiresAt = c.expiresAt
	}
	return administering(ctx, c, "key.create", func(tx *db.Tx, entry *audit.Entry) (access.APIKey, error) {
		key, err := access.CreateKey(tx, c.Organization.ID, c.User, in.Name, expiresAt)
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
func (c *Caller) Keys(ctx context.Context, at db.Cursor) (db.Page[access.APIKey], error) {
	return access.Keys(c.p.db.Live(ctx), c.Organization.ID, c.keyHolder(), at)
}

// RevokeKey takes one that Keys lists.
func (c *Caller) RevokeKey(ctx context.Context, id string) error {
	return c.administer(ctx, "key.revoke", func(tx *db.Tx, entry *audit.Entry) error {
		key, err := access.FindKey(tx, c.Organization.ID, c.keyHolder(), id)
		if err == nil {
			_, err = c.manageable(tx, key.Member)
		}
		if err != nil {
			return err
		}
		entry.Target, entry.Detail = key.ID, key.Name
		return key.Revoke(tx)
	})
}
