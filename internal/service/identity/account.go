package identity

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// An Account describes the caller to themselves: who they are, their organizations and their permissions.
type Account struct {
	access.User
	Organization  access.Organization   `json:"organization,omitzero" doc:"The one that the request names, or else the active one."`
	Organizations []access.Organization `json:"organizations" nullable:"false" doc:"An API key sees only its own."`
	Permissions   []access.Permission   `json:"permissions" nullable:"false" doc:"In the active organization. Each agent lists its own."`
	APIKeyID      string                `json:"apiKeyId,omitempty" doc:"The key of this request."`
}

// Account returns the caller's account.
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

// An AccountChange is a request to change the caller's account. Fields that are left out keep their values.
type AccountChange struct {
	Name         *string `json:"name,omitempty"`
	Organization string  `json:"organization,omitempty" doc:"The slug of the one to make active, for requests that name none. An API key cannot switch."`
}

// ChangeAccount renames the caller, or switches their organization.
func (s *Service) ChangeAccount(ctx context.Context, caller *Caller, change AccountChange) (Account, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Account, error) {
		if change.Name != nil {
			if err := caller.Rename(tx, *change.Name); err != nil {
				return Account{}, err
			}
			if err := caller.Audit(tx, audit.Entry{Action: "member.rename", Target: caller.Email, Detail: caller.Name}); err != nil {
				return Account{}, err
			}
		}
		if change.Organization != "" && (caller.login != "" || !strings.EqualFold(change.Organization, caller.Organization.Slug)) {
			if err := caller.switchTo(tx, change.Organization); err != nil {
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

// A PasswordChange is a request for a new password. It must include the current one.
type PasswordChange struct {
	Current  string `json:"current" writeOnly:"true"`
	Password string `json:"password" writeOnly:"true"`
}

// ChangePassword sets the caller's password, and ends their other logins. Wrong guesses are limited for each client
// address.
func (s *Service) ChangePassword(ctx context.Context, caller *Caller, change PasswordChange, clientAddress string) error {
	_, err := s.checkPassword(ctx, SignIn{Email: caller.Email, Password: change.Current}, clientAddress)
	if errors.Is(err, errWrongPassword) {
		return problem.Invalid("password.wrong", "The current password is wrong. If you have none, the server's operator can run archmax admin reset-password.")
	}
	if err != nil {
		return err
	}
	hash, err := access.HashPassword(change.Password)
	if err != nil {
		return err
	}
	return s.ChangeOrganization(ctx, caller, "member.password", func(tx *db.Tx, entry *audit.Entry) error {
		entry.Target = caller.Email
		return caller.SetPassword(tx, hash, caller.login)
	})
}
