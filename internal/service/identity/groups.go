package identity

import (
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/wire"
)

// A GroupDetail is a group with its members and roles.
type GroupDetail struct {
	access.Group
	Members []string               `json:"members" nullable:"false" doc:"Their e-mail addresses."`
	Roles   map[string]access.Role `json:"roles" doc:"By agent slug, for the agents that the caller can open."`
}

// Groups lists the organization's groups, with their members and roles.
func (s *Service) Groups(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[GroupDetail], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (db.Page[GroupDetail], error) {
		all, err := access.Groups(tx, caller.Organization.ID)
		if err != nil {
			return db.Page[GroupDetail]{}, err
		}
		page := db.PageIn(at, all, func(g access.Group) string { return g.Slug })
		details, err := caller.groupDetails(tx, page.Items...)
		return db.Page[GroupDetail]{Items: details, Next: page.Next}, err
	})
}

func (c *Caller) groupDetails(tx *db.Tx, groups ...access.Group) ([]GroupDetail, error) {
	visible, err := c.VisibleAgents(tx)
	if err != nil {
		return nil, err
	}
	slugs := map[string]string{}
	for _, agent := range visible {
		slugs[agent.ID] = agent.Slug
	}
	details := make([]GroupDetail, len(groups))
	for i, group := range groups {
		details[i] = GroupDetail{Group: group, Roles: map[string]access.Role{}}
		if details[i].Members, err = group.Emails(tx); err != nil {
			return nil, err
		}
		grants, err := group.Grants(tx)
		if err != nil {
			return nil, err
		}
		for _, grant := range grants {
			if slug := slugs[grant.AgentID]; slug != "" {
				details[i].Roles[slug] = grant.Role
			}
		}
	}
	return details, nil
}

// A NewGroup is a request to create a custom group.
type NewGroup struct {
	Name          string `json:"name"`
	CreatesAgents bool   `json:"createAgents,omitempty"`
}

// CreateGroup creates a custom group, which has no members or roles yet.
func (s *Service) CreateGroup(ctx context.Context, caller *Caller, request NewGroup) (access.Group, error) {
	return Administer(ctx, s, caller, "group.create", func(tx *db.Tx, entry *audit.Entry) (access.Group, error) {
		group, err := access.CreateGroup(tx, caller.Organization.ID, request.Name, request.CreatesAgents, "")
		entry.Target, entry.Detail = group.Slug, describeGroup(group)
		return group, err
	})
}

func describeGroup(g access.Group) string {
	return fmt.Sprintf("%s, createAgents %t", g.Name, g.CreatesAgents)
}

// A GroupChange is a request to change a group. Fields that are left out keep their values.
type GroupChange struct {
	Name          *string `json:"name,omitempty"`
	CreatesAgents *bool   `json:"createAgents,omitempty"`
}

// ChangeGroup renames a custom group, or sets whether its members may create agents. It refuses a built-in group.
func (s *Service) ChangeGroup(ctx context.Context, caller *Caller, slug string, change GroupChange) (access.Group, error) {
	return Administer(ctx, s, caller, "group.change", func(tx *db.Tx, entry *audit.Entry) (access.Group, error) {
		group, err := access.FindCustomGroup(tx, caller.Organization.ID, slug)
		if err != nil {
			return group, err
		}
		group.Name, group.CreatesAgents = wire.Given(change.Name, group.Name), wire.Given(change.CreatesAgents, group.CreatesAgents)
		err = group.Save(tx)
		entry.Target, entry.Detail = group.Slug, describeGroup(group)
		return group, err
	})
}

// DeleteGroup deletes a custom group. It refuses a built-in group.
func (s *Service) DeleteGroup(ctx context.Context, caller *Caller, slug string) error {
	return s.ChangeOrganization(ctx, caller, "group.delete", func(tx *db.Tx, entry *audit.Entry) error {
		group, err := access.FindCustomGroup(tx, caller.Organization.ID, slug)
		if err != nil {
			return err
		}
		entry.Target = group.Slug
		return group.Delete(tx)
	})
}

// AddToGroup adds a member to a group. who is the member's id or e-mail address.
func (s *Service) AddToGroup(ctx context.Context, caller *Caller, slug, who string) error {
	return s.changeMembership(ctx, caller, "group.add", slug, who, func(tx *db.Tx, group access.Group, user string) error {
		return access.AddMember(tx, caller.Organization.ID, user, group.ID)
	})
}

// RemoveFromGroup takes a member out of a group, and withdraws the invitations that they could no longer send. who is
// the member's id or e-mail address.
func (s *Service) RemoveFromGroup(ctx context.Context, caller *Caller, slug, who string) error {
	return s.changeMembership(ctx, caller, "group.remove", slug, who, func(tx *db.Tx, group access.Group, user string) error {
		if err := group.Remove(tx, caller.Organization.ID, user); err != nil {
			return err
		}
		return access.WithdrawOverreach(tx, caller.Organization.ID, user)
	})
}

func (s *Service) changeMembership(ctx context.Context, caller *Caller, action, slug, who string, change func(*db.Tx, access.Group, string) error) error {
	return s.ChangeOrganization(ctx, caller, action, func(tx *db.Tx, entry *audit.Entry) error {
		group, err := access.FindGroup(tx, caller.Organization.ID, slug)
		if err != nil {
			return err
		}
		if err := caller.mayManage(group.Slug); err != nil {
			return err
		}
		member, err := caller.manageable(tx, who)
		if err != nil {
			return err
		}
		entry.Target, entry.Detail = group.Slug, member.Email
		return change(tx, group, member.ID)
	})
}

// Grants lists the custom groups that have a role on the agent.
func (s *Service) Grants(ctx context.Context, opened *OpenedAgent, at db.Cursor) (db.Page[access.Grant], error) {
	all, err := access.GrantsOn(s.DB.Live(ctx), opened.Agent.ID)
	return db.PageIn(at, all, func(g access.Grant) string { return g.Group }), err
}

// A RoleChoice is a request to give a group a role on an agent.
type RoleChoice struct {
	Role access.Role `json:"role" enum:"viewer,operator,maintainer,administrator"`
}

// Grant sets a custom group's role on the agent. An empty role removes it.
func (s *Service) Grant(ctx context.Context, opened *OpenedAgent, slug string, choice RoleChoice) error {
	action := "agent.grant"
	if choice.Role == "" {
		action = "agent.revoke"
	}
	return s.AdministerAgent(ctx, opened, action, func(tx *db.Tx, agent *agents.Agent, entry *audit.Entry) error {
		group, err := access.FindCustomGroup(tx, agent.OrganizationID, slug)
		if err != nil {
			return err
		}
		entry.Detail = strings.TrimSpace(group.Slug + " " + string(choice.Role))
		return group.Grant(tx, agent.ID, choice.Role)
	})
}
