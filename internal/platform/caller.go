package platform

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A Caller is a person in their active organization, for one request. Whoever
// calls a method must have checked its permission with Require.
type Caller struct {
	p *Platform
	access.User
	// Organization is zero for someone who has left their last one.
	Organization access.Organization
	standing     access.Standing
	// One of login and keyID is set, unless the caller is the server's operator.
	login, keyID string
	expiresAt    db.Time
	// tenancy is zero but behind OpenForTenant.
	tenancy access.Tenancy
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
func (p *Platform) Authenticate(ctx context.Context, token Token) (*Caller, error) {
	if token.Key == "" && token.Login == "" {
		return nil, problem.Unauthenticated("Sign in, or send an API key as Authorization: Bearer <key>.")
	}
	if access.IsTenantToken(token.Key) {
		return nil, ErrTenant
	}
	return db.Reading(ctx, p.db, func(tx *db.Tx) (*Caller, error) { return p.authenticate(tx, token) })
}

func (p *Platform) authenticate(tx *db.Tx, token Token) (_ *Caller, err error) {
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
	c, err := p.callerOf(tx, bearer, token.Login)
	if err != nil || token.Organization == "" {
		return c, err
	}
	return c, c.actIn(tx, token.Organization)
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
	c.standing, err = access.StandingOf(tx, c.Organization.ID, c.ID)
	return err
}

const codeOtherOrganization = "organization.not_member"

func (p *Platform) callerOf(tx *db.Tx, bearer access.Bearer, login string) (*Caller, error) {
	c := &Caller{p: p, User: bearer.User, login: login, keyID: bearer.KeyID, expiresAt: bearer.ExpiresAt, tenancy: bearer.Tenancy}
	joined, err := access.OrganizationsOf(tx, c.ID)
	if err != nil || len(joined) == 0 {
		return c, err
	}
	c.Organization = joined[max(0, slices.IndexFunc(joined, func(o access.Organization) bool { return o.ID == bearer.OrganizationID }))]
	if login != "" {
		c.inSeveral, c.leftActive = len(joined) > 1, bearer.OrganizationID != "" && c.Organization.ID != bearer.OrganizationID
	}
	c.standing, err = access.StandingOf(tx, c.Organization.ID, c.ID)
	return c, err
}

// Require checks a permission that is not about one agent.
func (c *Caller) Require(permission access.Permission) error {
	switch {
	case permission == access.SignedIn:
	case c.Organization.ID == "":
		return problem.Forbidden("You belong to no organization. Ask for an invitation.")
	case permission == access.ReadOrganization:
	case permission == access.CreateAgents:
		if !c.standing.CreatesAgents {
			return problem.Forbidden("This needs %s, from the group owner, administrator or maintainer, or from a group that gives Create agents.", permission)
		}
	case !c.standing.Rank.Grants(permission):
		return problem.Forbidden("This needs %s, from the built-in group %s or above.", permission, permission.Least())
	}
	return nil
}

func (c *Caller) record(tx *db.Tx, entry audit.Entry) error {
	if c.Organization.ID == "" {
		return nil
	}
	entry.Actor, entry.APIKeyID = c.Email, c.keyID
	return audit.Record(tx, c.Organization.ID, entry)
}

// administering runs one change to the organization at a time, and records the entry that it fills in.
func administering[T any](ctx context.Context, c *Caller, action string, change func(tx *db.Tx, entry *audit.Entry) (T, error)) (T, error) {
	return db.Writing(ctx, c.p.db, func(tx *db.Tx) (result T, err error) {
		entry := audit.Entry{Action: action}
		if err = tx.Lock("organizations", c.Organization.ID); err == nil {
			result, err = change(tx, &entry)
		}
		if err != nil {
			return result, err
		}
		return result, c.record(tx, entry)
	})
}

// administer is administering without a result.
func (c *Caller) administer(ctx context.Context, action string, change func(tx *db.Tx, entry *audit.Entry) error) error {
	_, err := administering(ctx, c, action, func(tx *db.Tx, entry *audit.Entry) (struct{}, error) { return struct{}{}, change(tx, entry) })
	return err
}

func (c *Caller) roles(tx *db.Tx) (access.Roles, error) {
	return access.RolesOf(tx, c.Organization.ID, c.ID, c.standing.Rank)
}

// An AgentScope is an agent that a caller has opened. Its methods must be within
// the permission that it was opened for.
type AgentScope struct {
	caller *Caller
	agent  agents.Agent
	role   access.Role
}

// OpenAgent does not tell an agent that the caller cannot open from one that does not exist.
func (c *Caller) OpenAgent(ctx context.Context, slug string, permission access.Permission) (*AgentScope, error) {
	return db.Reading(ctx, c.p.db, func(tx *db.Tx) (*AgentScope, error) { return c.openAgent(tx, slug, permission) })
}

func (c *Caller) openAgent(tx *db.Tx, slug string, permission access.Permission) (*AgentScope, error) {
	agent, err := agents.Find(tx, c.Organization.ID, slug)
	if err != nil {
		return nil, err
	}
	roles, err := c.roles(tx)
	role := roles.On(agent.ID)
	switch {
	case err != nil:
	case role == "":
		err = problem.NotFound("agent", slug)
	case permission == access.ManageKits: // which no role on one agent gives
		err = c.Require(permission)
	case !role.Grants(permission):
		err = problem.Forbidden("This needs %s, from the role %s or above. Your role on %s is %s.", permission, permission.Least(), agent.Slug, role)
	}
	if err != nil {
		return nil, err
	}
	return &AgentScope{c, agent, role}, nil
}
