package identity

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// A Token is what a request presents to prove who is calling. If it has both, Key is used and Login is ignored.
type Token struct {
	Key, Login string
	// Organization is the id or the slug of the organization to act in. If it is empty, the request acts in the
	// key's organization, or in the login's active one.
	Organization string
}

// Authenticate returns the caller that a token stands for. It refuses a tenant token.
func (s *Service) Authenticate(ctx context.Context, token Token) (*Caller, error) {
	if token.Key == "" && token.Login == "" {
		return nil, problem.Unauthenticated("Sign in, or send an API key as Authorization: Bearer <key>.")
	}
	if access.IsTenantToken(token.Key) {
		return nil, ErrTenant
	}
	caller, err := s.callers.Do(token, func() (*Caller, error) {
		return db.Reading(context.WithoutCancel(ctx), s.DB, func(tx *db.Tx) (*Caller, error) { return s.authenticate(tx, token) })
	})
	if caller == nil {
		return nil, err
	}
	return new(*caller), err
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

// CallerOf returns the caller for a token that has been verified. If the user has left the token's organization, the
// caller acts in the first one that they joined. login is the cookie's token, or empty.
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

// actIn moves the caller to the organization with an id or a slug, for this request only. It fails if the caller may
// not act there.
func (c *Caller) actIn(tx *db.Tx, which string) error {
	named := func(o access.Organization) bool { return o.ID == which || strings.EqualFold(o.Slug, which) }
	c.inSeveral, c.leftActive = false, false
	if named(c.Organization) {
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
