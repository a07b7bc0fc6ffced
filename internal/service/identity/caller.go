package identity

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Caller is the person behind one request, in the organization that the request acts in. The services that take a
// Caller do not check its permissions: the route does that first, with [Caller.Require].
type Caller struct {
	access.User
	// Organization is zero for someone who belongs to none.
	Organization access.Organization
	Standing     access.Standing
	// KeyID is the id of the API key that the request used, or that created its tenant token. It is empty for a login.
	KeyID string
	// Tenancy is set only if the request used a tenant token.
	Tenancy access.Tenancy
	// Sponsor is the e-mail address of the member whose API key created the tenant token.
	Sponsor string
	// Confirmed lets the request change what production relies on.
	Confirmed bool

	// login is the token from the caller's cookie. It is empty if the request used any other kind of token.
	login string
	// expiresAt is when the key or the login expires, or zero for never.
	expiresAt db.Time
	// inSeveral means that the caller belongs to several organizations, and leftActive that they no longer belong to
	// the login's active one. Both are set only for a login whose request named no organization.
	inSeveral, leftActive bool
}

// OrganizationIsGuessed reports whether the request named no organization, and may have meant a different one than it
// got. That happens if the caller has left their active organization, or if several browser windows share the login,
// since any of them may have switched it.
func (c *Caller) OrganizationIsGuessed(sharedLogin bool) bool {
	return c.leftActive || c.inSeveral && sharedLogin
}

// Require fails unless the caller has a permission in the organization. For a permission on one agent, use
// [Service.OpenAgent].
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

// RolesIn reads the caller's role on each agent.
func (c *Caller) RolesIn(tx *db.Tx) (access.Roles, error) {
	return access.RolesOf(tx, c.Organization.ID, c.ID, c.Standing.Rank)
}

// ErrTenant refuses a tenant token that is used for anything but its own sessions.
var ErrTenant = problem.Forbidden("A tenant token can only start, message and read its tenant's production sessions, in its own environment.")

// Reaches takes the results of looking up a session, and passes them on. If the caller is a tenant and the session is
// not theirs, it returns a not-found problem instead.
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
