package identity

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Caller is a person in their active organization, for one request. Whoever
// calls a method must have checked its permission with Require.
type Caller struct {
	access.User
	// Organization is zero for someone who has left their last one.
	Organization access.Organization
	Standing     access.Standing
	// One of login and keyID is set, unless the caller is the server's operator.
	login, KeyID string
	expiresAt    db.Time
	// tenancy is zero but behind OpenForTenant.
	Tenancy access.Tenancy
	// These are set only for a login whose request named no organization.
	inSeveral, leftActive bool
	// Confirmed lets the request change what production relies on.
	Confirmed bool
}

// OrganizationIsGuessed reports whether a request that named no organization may have meant another than it got.
// That is so if the caller has left their active one, or if several windows share the login and any may have switched it.
func (c *Caller) OrganizationIsGuessed(sharedLogin bool) bool {
	return c.leftActive || c.inSeveral && sharedLogin
}

// A Token is an API key or else a login.
type Token struct {
	Key, Login string
	// Organization is the id or the slug of the one to act in. By default it is the key's, or the login's active one.
	Organization string
}

// Authenticate finds who a token stands for.
func (s *Service) Authenticate(ctx context.Context, token Token) (*Caller, error) {
	if token.Key == "" && token.Login == "" {
		return nil, problem.Unauthenticated("Sign in, or send an API key as Authorization: Bearer <key>.")
	}
	if access.IsTenantToken(token.Key) {
		return nil, ErrTenant
	}
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (*Caller, error) { return s.authenticate(tx, token) })
}

func (s *Service) authenticate(tx *db.Tx, token Token) (_ *Caller, err error) {
	var bearer access.Bearer
	if token.Key != "" {
		bearer, err = access.ByKey(tx, token.Key)
		token.Login = ""
	} else {
		bearer, err = access.ByLogin(tx, token.Login)
	}
	if err != nil {
		return nil, err
	}
	caller, err := s.CallerOf(tx, bearer, token.Login)
	if err != nil || token.Organization == "" {
		return caller, err
	}
	return caller, caller.actIn(tx, token.Organization)
}

// actIn takes an id or a slug. It never falls back to another organization.
func (c *Caller) actIn(tx *db.Tx, which string) error {
	named := func(o access.Organization) bool { return o.ID == which || strings.EqualFold(o.Slug, which) }
	if c.inSeveral, c.leftActive = false, false; named(c.Organization) {
		return nil
	}
	if c.login == "" {
		return problem.New(http.StatusForbidden, codeOtherOrganization, "An API key acts in one organization, and this request names another.")
	}
	joined, err := access.OrganizationsOf(tx, c.ID)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(joined, named)
	if at < 0 {
		return problem.New(http.StatusForbidden, codeOtherOrganization, "You are not a member of the organization that this request names.")
	}
	c.Organization = joined[at]
	c.Standing, err = access.StandingOf(tx, c.Organization.ID, c.ID)
	return err
}

const codeOtherOrganization = "organization.not_member"

func (s *Service) CallerOf(tx *db.Tx, bearer access.Bearer, login string) (*Caller, error) {
	caller := &Caller{User: bearer.User, login: login, KeyID: bearer.KeyID, expiresAt: bearer.ExpiresAt, Tenancy: bearer.Tenancy}
	joined, err := access.OrganizationsOf(tx, caller.ID)
	if err != nil || len(joined) == 0 {
		return caller, err
	}
	caller.Organization = joined[max(0, slices.IndexFunc(joined, func(o access.Organization) bool { return o.ID == bearer.OrganizationID }))]
	if login != "" {
		caller.inSeveral, caller.leftActive = len(joined) > 1, bearer.OrganizationID != "" && caller.Organization.ID != bearer.OrganizationID
	}
	caller.Standing, err = access.StandingOf(tx, caller.Organization.ID, caller.ID)
	return caller, err
}

// Require checks a permission that is not about one agent.
func (c *Caller) Require(permission access.Permission) error {
	switch {
	case permission == access.SignedIn:
	case c.Organization.ID == "":
		return problem.Forbidden("You belong to no organization. Ask for an invitation.")
	case permission == access.ReadOrganization:
	case permission == access.CreateAgents:
		if !c.Standing.CreatesAgents {
			return problem.Forbidden("This needs %s, from the group owner, administrator or maintainer, or from a group that gives Create agents.", permission)
		}
	case !c.Standing.Rank.Grants(permission):
		return problem.Forbidden("This needs %s, from the built-in group %s or above.", permission, permission.Least())
	}
	return nil
}

func (c *Caller) Audit(tx *db.Tx, entry audit.Entry) error {
	if c.Organization.ID == "" {
		return nil
	}
	entry.Actor, entry.APIKeyID = c.Email, c.KeyID
	return audit.Record(tx, c.Organization.ID, entry)
}

// Administer runs one change to the organization at a time, and records the entry that it fills in.
func Administer[T any](ctx context.Context, s *Service, caller *Caller, action string, change func(tx *db.Tx, entry *audit.Entry) (T, error)) (T, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (result T, err error) {
		entry := audit.Entry{Action: action}
		if err = tx.Lock("organizations", caller.Organization.ID); err == nil {
			result, err = change(tx, &entry)
		}
		if err != nil {
			return result, err
		}
		return result, caller.Audit(tx, entry)
	})
}

// ChangeOrganization is administering without a result.
func (s *Service) ChangeOrganization(ctx context.Context, caller *Caller, action string, change func(tx *db.Tx, entry *audit.Entry) error) error {
	_, err := Administer(ctx, s, caller, action, func(tx *db.Tx, entry *audit.Entry) (struct{}, error) { return struct{}{}, change(tx, entry) })
	return err
}

func (c *Caller) RolesIn(tx *db.Tx) (access.Roles, error) {
	return access.RolesOf(tx, c.Organization.ID, c.ID, c.Standing.Rank)
}

// ErrTenant is the answer to a tenant token everywhere but in its own sessions.
var ErrTenant = problem.Forbidden("A tenant token can only start, message and read its tenant's production sessions, in its own environment.")

// Reaches hides every other session from a tenant.
func (c *Caller) Reaches(row sessions.Row, err error) (sessions.Row, error) {
	if tenant := c.Tenancy.TenantID; err == nil && tenant != "" && row.Tenant != tenant {
		return sessions.Row{}, problem.NotFound("session", row.Name)
	}
	return row, err
}

// SeesOnlyConversation reports whether the caller is a tenant whose token does not have the full view.
func (c *Caller) SeesOnlyConversation() bool {
	return c.Tenancy.TenantID != "" && c.Tenancy.View != access.FullView
}
