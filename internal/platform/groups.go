package platform

import (
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A GroupDetail is a group with its members and roles.
type GroupDetail struct {
	access.Group
	Members []string               `json:"members" nullable:"false" doc:"Their e-mail addresses."`
	Roles   map[string]access.Role `json:"roles" doc:"By agent slug, for the agents that the caller can open."`
}

// Groups lists the organization's.
func (c *Caller) Groups(ctx context.Context, at db.Cursor) (db.Page[GroupDetail], error) {
	return db.Reading(ctx, c.p.db, func(tx *db.Tx) (db.Page[GroupDetail], error) {
		all, err := access.Groups(tx, c.Organization.ID)
		if err != nil {
			return db.Page[GroupDetail]{}, err
		}
		page := db.PageIn(at, all, func(g access.Group) string { return g.Slug })
		details, err := c.detail(tx, page.Items...)
		return db.Page[GroupDetail]{Items: details, Next: page.Next}, err
	})
}

func (c *Caller) detail(tx *db.Tx, groups ...access.Group) ([]GroupDetail, error) {
	visible, err := c.agents(tx)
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

// A NewGroup is a custom one.
type NewGroup struct {
	Name          string `json:"name"`
	CreatesAgents bool   `json:"createAgents,omitempty"`
}

// CreateGroup makes one without members or roles.
func (c *Caller) CreateGroup(ctx context.Context, in NewGroup) (access.Group, error) {
	return administering(ctx, c, "group.create", func(tx *db.Tx, entry *audit.Entry) (access.Group, error) {
		group, err := access.CreateGroup(tx, c.Organization.ID, in.Name, in.CreatesAgents, "")
		entry.Target, entry.Detail = group.Slug, describeGroup(group)
		return group, err
	})
}

func describeGroup(g access.Group) string {
	return fmt.Sprintf("%s, createAgents %t", g.Name, g.CreatesAgents)
}

// A GroupChange leaves out what stays.
type GroupChange struct {
	Name          *string `json:"name,omitempty"`
	CreatesAgents *bool   `json:"createAgents,omitempty"`
}

// ChangeGroup takes a custom one.
func (c *Caller) ChangeGroup(ctx context.Context, slug string, in GroupChange) (access.Group, error) {
	return administering(ctx, c, "group.change", func(tx *db.Tx, entry *audit.Entry) (access.Group, error) {
		group, err := access.FindCustomGroup(tx, c.Organization.ID, slug)
		if err != nil {
			return group, err
		}
		group.Name, group.CreatesAgents = given(in.Name, group.Name), given(in.CreatesAgents, group.CreatesAgents)
		err = group.Save(tx)
		entry.Target, entry.Detail = group.Slug, describeGroup(group)
		return group, err
	})
}

// DeleteGroup takes a custom one.
func (c *Caller) DeleteGroup(ctx context.Context, slug string) error {
	return c.administer(ctx, "group.delete", func(tx *db.Tx, entry *audit.Entry) error {
		group, err := access.FindCustomGroup(tx, c.Organization.ID, slug)
		if err != nil {
			return err
		}
		entry.Target = group.Slug
		return group.Delete(tx)
	})
}

// AddToGroup takes a member's id or address.
func (c *Caller) AddToGroup(ctx context.Context, slug, who string) error {
	return c.changeMembership(ctx, "group.add", slug, who, func(tx *db.Tx, group access.Group, user string) error {
		return access.AddMember(tx, c.Organization.ID, user, group.ID)
	})
}

// RemoveFromGroup takes a member's id or address.
func (c *Caller) RemoveFromGroup(ctx context.Context, slug, who string) error {
	return c.changeMembership(ctx, "group.remove", slug, who, func(tx *db.Tx, group access.Group, user string) error {
		if err := group.Remove(tx, c.Organization.ID, user); err != nil {
			return err
		}
		return access.WithdrawOverreach(tx, c.Organization.ID, user)
	})
}

func (c *Caller) changeMembership(ctx context.Context, action, slug, who string, change func(*db.Tx, access.Group, string) error) error {
	return c.administer(ctx, action, func(tx *db.Tx, entry *audit.Entry) error {
		group, err := access.FindGroup(tx, c.Organization.ID, slug)
		if err == nil {
			err = c.mayManage(group.Slug)
		}
		if err != nil {
			return err
		}
		member, err := c.manageable(tx, who)
		if err != nil {
			return err
		}
		entry.Target, entry.Detail = group.Slug, member.Email
		return change(tx, group, member.ID)
	})
}

// Grants lists the custom groups that have a role on the agent.
func (a *AgentScope) Grants(ctx context.Context, at db.Cursor) (db.Page[access.Grant], error) {
	all, err := access.GrantsOn(a.caller.p.db.Live(ctx), a.agent.ID)
	return db.PageIn(at, all, func(g access.Grant) string { return g.Group }), err
}

// A RoleChoice is a group's role on an agent.
type RoleChoice struct {
	Role access.Role `json:"role" enum:"viewer,operator,maintainer,administrator"`
}

// Grant gives a custom group a role on the agent. No role takes it away.
func (a *AgentScope) Grant(ctx context.Context, slug string, in RoleChoice) error {
	action := "agent.grant"
	if in.Role == "" {
		action = "agent.revoke"
	}
	return a.administer(ctx, action, func(tx *db.Tx, agent *agents.Agent, entry *audit.Entry) error {
		group, err := access.FindCustomGroup(tx, agent.OrganizationID, slug)
		if err != nil {
			return err
		}
		entry.Detail = strings.TrimSpace(group.Slug + " " + string(in.Role))
		return group.Grant(tx, agent.ID, in.Role)
	})
}
