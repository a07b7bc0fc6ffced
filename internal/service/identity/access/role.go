// Package access stores users, organizations, groups and the tokens that stand for a user. It also defines what each
// role may do. Start with [Role] and [Permission]. Package identity applies them to requests.
package access

import (
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Role is a level of access to an agent. It is also the slug of the built-in group that has this role on every agent.
// The zero Role allows nothing.
type Role string

// The roles, each of which includes those before it.
const (
	Viewer        Role = "viewer"
	Operator      Role = "operator"
	Maintainer    Role = "maintainer"
	Administrator Role = "administrator"
	// Owner exists only as a built-in group. On an agent, an owner is an Administrator.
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
	// ReadOrganization is granted to every member.
	ReadOrganization Permission = "organization:read"
	// CreateAgents comes from any group that gives it.
	CreateAgents Permission = "agents:create"
)

// The permissions of built-in groups.
const (
	// ManageKits also covers linking a kit, because a link gives an agent the kit's secrets.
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

// Least returns the lowest role that has the permission, or the zero Role if no role has it.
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

// A Standing is what a member may do across the whole organization.
type Standing struct {
	// Rank is the member's highest built-in group.
	Rank          Role
	CreatesAgents bool
}

// StandingOf reads a member's standing. It is not cached, so a change of groups applies to the next request.
func StandingOf(tx *db.Tx, organization, user string) (s Standing, err error) {
	groups, err := db.All[Group](tx, selectGroups+" JOIN group_members m ON m.group_id = g.id WHERE m.organization_id = $1 AND m.user_id = $2", organization, user)
	if err != nil {
		return s, err
	}
	for _, g := range groups {
		s.CreatesAgents = s.CreatesAgents || g.CreatesAgents
		if g.BuiltIn {
			s.Rank = highest(s.Rank, Role(g.Slug))
		}
	}
	return s, nil
}

// Roles is a member's role on each agent.
type Roles struct {
	everywhere Role
	granted    map[string]Role
}

// RolesOf reads a member's role on each agent. rank comes from [StandingOf].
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

// On returns the member's role on an agent, or the zero Role if they have no access to it.
func (r Roles) On(agentID string) Role { return highest(r.everywhere, r.granted[agentID]) }
