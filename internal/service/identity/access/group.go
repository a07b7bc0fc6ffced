package access

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// A Group is a set of members that can be given roles. Its slug never changes, because workflows name approvers by it.
type Group struct {
	ID            string `json:"id"`
	Slug          string `json:"slug"`
	Name          string `json:"name"`
	BuiltIn       bool   `json:"builtIn"`
	CreatesAgents bool   `json:"createAgents"`
}

const selectGroups = "SELECT g.id, g.slug, g.name, g.built_in, g.creates_agents FROM member_groups g"

// CreateGroup creates a custom group. madeFor is the id of the agent that the group is created with, or empty. If the
// slug is taken, a group created with an agent gets a numbered one, and so does a group whose name yields no slug. Any
// other group is refused, because workflows expect the slug that matches its name.
func CreateGroup(tx *db.Tx, organization, name string, createsAgents bool, madeFor string) (g Group, err error) {
	g = Group{ID: db.NewID(), CreatesAgents: createsAgents}
	if g.Name, err = names.Name("group", name); err != nil {
		return g, err
	}
	if slug := names.Slug(g.Name); slug != "" && madeFor == "" {
		if err := checkGroupSlug(tx, organization, slug); err != nil {
			return g, err
		}
	}
	g.Slug, err = names.FreeSlug(g.Name, "group", func(slug string) (bool, error) {
		return tx.Has("SELECT 1 FROM member_groups WHERE organization_id = $1 AND slug = $2", organization, slug)
	})
	if err != nil {
		return g, err
	}
	return g, insertGroup(tx, organization, g, madeFor)
}

func checkGroupSlug(tx *db.Tx, organization, slug string) error {
	cameWithAgent, taken, err := db.Maybe[bool](tx, "SELECT came_with_agent FROM member_groups WHERE organization_id = $1 AND slug = $2", organization, slug)
	switch {
	case !taken:
		return err
	case cameWithAgent:
		return problem.Conflict("group.taken", "The slug %s belongs to a group that came with an agent, so approvers written as group:%[1]s would not mean your group. "+
			"Choose another name, or delete that group first, which takes its roles from its members: archmax group delete %[1]s", slug)
	}
	return problem.Conflict("group.taken", "There is a group with the slug %s already. Add the members to it, or choose another name.", slug)
}

func insertGroup(tx *db.Tx, organization string, g Group, madeFor string) error {
	return tx.Exec(`INSERT INTO member_groups (id, organization_id, slug, name, built_in, creates_agents, made_for, came_with_agent)
		VALUES ($1, $2, $3, $4, $5, $6, NULLIF($7, ''), $8)`, g.ID, organization, g.Slug, g.Name, g.BuiltIn, g.CreatesAgents, madeFor, madeFor != "")
}

// FindGroup returns the group with a slug, or a not-found problem.
func FindGroup(tx *db.Tx, organization, slug string) (Group, error) {
	return db.Find[Group](tx, problem.NotFound("group", slug), selectGroups+" WHERE g.organization_id = $1 AND g.slug = $2", organization, strings.ToLower(slug))
}

// FindCustomGroup is like FindGroup, but refuses a built-in group.
func FindCustomGroup(tx *db.Tx, organization, slug string) (Group, error) {
	g, err := FindGroup(tx, organization, slug)
	if g.BuiltIn {
		err = problem.Conflict("group.built_in", "The group %s is built in, and only its members can change. Use a custom group.", g.Slug)
	}
	return g, err
}

// Groups lists an organization's groups, sorted by slug.
func Groups(tx *db.Tx, organization string) ([]Group, error) {
	return db.All[Group](tx, selectGroups+" WHERE g.organization_id = $1 ORDER BY g.slug", organization)
}

// Save stores the group's name and whether its members may create agents.
func (g *Group) Save(tx *db.Tx) (err error) {
	if g.Name, err = names.Name("group", g.Name); err != nil {
		return err
	}
	return tx.Exec("UPDATE member_groups SET name = $2, creates_agents = $3 WHERE id = $1", g.ID, g.Name, g.CreatesAgents)
}

// Delete deletes the group. Its members lose the roles that it gave them.
func (g *Group) Delete(tx *db.Tx) error {
	return tx.Exec("DELETE FROM member_groups WHERE id = $1", g.ID)
}

// DeleteGroupMadeFor deletes the group that was created with an agent. The group stays if it has a role on another
// agent, or may create agents.
func DeleteGroupMadeFor(tx *db.Tx, agentID string) error {
	return tx.Exec(`DELETE FROM member_groups WHERE made_for = $1 AND creates_agents = 0
		AND NOT EXISTS (SELECT 1 FROM group_roles WHERE group_id = member_groups.id AND agent_id <> $1)`, agentID)
}

// Emails lists the members' addresses.
func (g *Group) Emails(tx *db.Tx) ([]string, error) {
	return db.All[string](tx, "SELECT u.email FROM group_members m JOIN users u ON u.id = m.user_id WHERE m.group_id = $1 ORDER BY u.email", g.ID)
}

// Remove takes a member out of the group. It refuses to remove the organization's last owner.
func (g *Group) Remove(tx *db.Tx, organization, user string) error {
	if err := tx.Exec("DELETE FROM group_members WHERE group_id = $1 AND user_id = $2", g.ID, user); err != nil {
		return err
	}
	return keepAnOwner(tx, organization)
}

// A Grant is a custom group's role on an agent.
type Grant struct {
	AgentID string `json:"-"`
	Group   string `json:"group" db:"slug"`
	Role    Role   `json:"role" enum:"viewer,operator,maintainer,administrator"`
}

const selectGrants = "SELECT r.agent_id, g.slug, r.role FROM group_roles r JOIN member_groups g ON g.id = r.group_id"

// Grants lists the group's roles.
func (g *Group) Grants(tx *db.Tx) ([]Grant, error) {
	return db.All[Grant](tx, selectGrants+" WHERE r.group_id = $1 ORDER BY r.agent_id", g.ID)
}

// GrantsOn lists the roles given on an agent.
func GrantsOn(tx *db.Tx, agentID string) ([]Grant, error) {
	return db.All[Grant](tx, selectGrants+" WHERE r.agent_id = $1", agentID)
}

// Grant sets the group's role on an agent. The zero Role removes it.
func (g *Group) Grant(tx *db.Tx, agentID string, role Role) error {
	if role == "" {
		return tx.Exec("DELETE FROM group_roles WHERE agent_id = $1 AND group_id = $2", agentID, g.ID)
	}
	return tx.Exec(`INSERT INTO group_roles (agent_id, group_id, role) VALUES ($1, $2, $3)
		ON CONFLICT (agent_id, group_id) DO UPDATE SET role = excluded.role`, agentID, g.ID, string(role))
}
