// Package access knows who is calling, and what they may do: people, organizations,
// groups, and the tokens that stand for them.
package access

import (
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Role is also the slug of the built-in group that gives it on every agent.
// The zero Role allows nothing.
type Role string

// The roles, each of which includes those before it.
const (
	Viewer        Role = "viewer"
	Operator      Role = "operator"
	Maintainer    Role = "maintainer"
	Administrator Role = "administrator"
	// Owner is only a group. On an agent it is Administrator.
	Owner Role = "owner"
)

var ladder = []Role{Viewer, Operator, Maintainer, Administrator, Owner}

// Includes reports whether r is other or above it.
func (r Role) Includes(other Role) bool {
	return slices.Index(ladder, r) >= slices.Index(ladder, other)
}

func highest(top Role, others ...Role) Role {
	for _, role := range others {
		if role.Includes(top) {
			top = role
		}
	}
	return top
}

// A Permission is what a request needs.
type Permission string

// The permissions that no role gives.
const (
	Public   Permission = "public"
	SignedIn Permission = "account"
	// ReadOrganization is every member's.
	ReadOrganization Permission = "organization:read"
	// CreateAgents comes from any group that gives it.
	CreateAgents Permission = "agents:create"
)

// The permissions of built-in groups.
const (
	// ManageKits covers linking one too, since that hands an agent the kit's secrets.
	ManageKits         Permission = "kits:manage"
	ManageOrganization Permission = "organization:manage"
	OwnOrganization    Permission = "organization:own"
)

// The permissions on one agent.
const (
	ReadAgent      Permission = "agent:read"
	RunSessions    Permission = "session:run"
	DecideSessions Permission = "session:decide"
	WriteAgent     Permission = "agent:write"
	DeleteAgent    Permission = "agent:delete"
	ShareAgent     Permission = "agent:share"
	GateAgent      Permission = "agent:gate"
)

// Least is the role table. It is the zero Role for a permission that no role gives.
func (p Permission) Least() Role {
	switch p {
	case ReadAgent:
		return Viewer
	case RunSessions, DecideSessions:
		return Operator
	case WriteAgent, ManageKits:
		return Maintainer
	case DeleteAgent, ShareAgent, GateAgent, ManageOrganization:
		return Administrator
	case OwnOrganization:
		return Owner
	}
	return ""
}

// Grants reports whether the role has the permission.
func (r Role) Grants(p Permission) bool { return p.Least() != "" && r.Includes(p.Least()) }

// OnAgent lists what the role allows on an agent.
func (r Role) OnAgent() []Permission {
	all := []Permission{ReadAgent, RunSessions, DecideSessions, WriteAgent, DeleteAgent, ShareAgent, GateAgent}
	return slices.DeleteFunc(all, func(p Permission) bool { return !r.Grants(p) })
}

// A Standing is what a member's groups give in the whole organization.
type Standing struct {
	// Rank is the highest built-in group.
	Rank          Role
	CreatesAgents bool
}

// StandingOf is read for every request, so a change counts at once.
func StandingOf(tx *db.Tx, organization, user string) (s Standing, err error) {
	groups, err := db.All[Group](tx, selectGroups+" JOIN group_members m ON m.group_id = g.id WHERE m.organization_id = $1 AND m.user_id = $2", organization, user)
	for _, g := range groups {
		if s.CreatesAgents = s.CreatesAgents || g.CreatesAgents; g.BuiltIn {
			s.Rank = highest(s.Rank, Role(g.Slug))
		}
	}
	return s, err
}

// Roles is a member's role on each agent.
type Roles struct {
	everywhere Role
	granted    map[string]Role
}

// RolesOf takes the member's rank.
func RolesOf(tx *db.Tx, organization, user string, rank Role) (Roles, error) {
	if rank.Includes(Administrator) {
		return Roles{everywhere: Administrator}, nil
	}
	roles := Roles{rank, map[string]Role{}}
	return roles, db.Each(tx, func(g Grant) error {
		roles.granted[g.AgentID] = highest(roles.granted[g.AgentID], g.Role)
		return nil
	}, selectGrants+" JOIN group_members m ON m.group_id = r.group_id WHERE m.organization_id = $1 AND m.user_id = $2", organization, user)
}

// On gives the zero Role for an agent that the member cannot open.
func (r Roles) On(agentID string) Role { return highest(r.everywhere, r.granted[agentID]) }
