package identity

import (
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/names"
)

// A Naming gives something its name.
type Naming struct {
	Name string `json:"name"`
}

// createOrganization creates an organization with all that it starts with.
func createOrganization(tx *db.Tx, name, ownerID, actor string) (o access.Organization, err error) {
	if err = tx.LockServer(); err == nil {
		o, err = access.CreateOrganization(tx, name, ownerID)
	}
	if err == nil {
		_, err = agents.CreateProject(tx, o.ID, "Default")
	}
	if err != nil {
		return o, err
	}
	return o, audit.Record(tx, o.ID, audit.Entry{Actor: actor, Action: "organization.create", Target: o.Slug})
}

// CreateOrganization makes the caller its owner.
func (s *Service) CreateOrganization(ctx context.Context, caller *Caller, in Naming) (access.Organization, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (access.Organization, error) {
		return createOrganization(tx, in.Name, caller.ID, caller.Email)
	})
}

// RenameOrganization renames the active one.
func (s *Service) RenameOrganization(ctx context.Context, caller *Caller, in Naming) (access.Organization, error) {
	return Administer(ctx, s, caller, "organization.rename", func(tx *db.Tx, entry *audit.Entry) (access.Organization, error) {
		o, err := access.RenameOrganization(tx, caller.Organization, in.Name)
		entry.Target, entry.Detail = o.Slug, o.Name
		return o, err
	})
}

// Members lists the organization's.
func (s *Service) Members(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[access.Member], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (db.Page[access.Member], error) { return access.Members(tx, caller.Organization.ID, at) })
}

// mayManage refuses the owners' affairs to all but an owner.
func (c *Caller) mayManage(groups ...string) error {
	if slices.Contains(groups, string(access.Owner)) && c.Standing.Rank != access.Owner {
		return problem.Forbidden("Only an owner manages owners.")
	}
	return nil
}

func (c *Caller) manageable(tx *db.Tx, who string) (access.Member, error) {
	member, err := access.FindMember(tx, c.Organization.ID, who)
	if err != nil {
		return member, err
	}
	return member, c.mayManage(member.Groups...)
}

// RemoveMember takes an id or an address.
func (s *Service) RemoveMember(ctx context.Context, caller *Caller, who string) error {
	return s.ChangeOrganization(ctx, caller, "member.remove", func(tx *db.Tx, entry *audit.Entry) error {
		member, err := caller.manageable(tx, who)
		if err != nil {
			return err
		}
		entry.Target = member.Email
		return access.RemoveMember(tx, caller.Organization.ID, member.ID)
	})
}

// Leave removes the caller.
func (s *Service) Leave(ctx context.Context, caller *Caller) error {
	return s.RemoveMember(ctx, caller, caller.ID)
}

// A NewInvitation is for one address.
type NewInvitation struct {
	Email  string   `json:"email"`
	Groups []string `json:"groups,omitempty" maxItems:"100" doc:"The slugs of the groups to join. Without any, the member can open no agent."`
}

// Invite gives the link's token, once.
func (s *Service) Invite(ctx context.Context, caller *Caller, in NewInvitation) (access.Invitation, error) {
	return Administer(ctx, s, caller, "invitation.create", func(tx *db.Tx, entry *audit.Entry) (none access.Invitation, err error) {
		if entry.Target, err = names.Email(in.Email); err != nil {
			return none, err
		}
		if _, err := access.FindMember(tx, caller.Organization.ID, entry.Target); err == nil {
			return none, problem.Conflict("member.exists", "%s is a member already. Change their groups instead.", entry.Target)
		}
		replaced, _ := access.FindInvitation(tx, caller.Organization.ID, entry.Target) // there may be none
		groups := make([]access.Group, len(in.Groups))
		for i, slug := range in.Groups {
			if groups[i], err = access.FindGroup(tx, caller.Organization.ID, slug); err != nil {
				return none, problem.InBody(err)
			}
		}
		invitation, err := access.Invite(tx, caller.Organization.ID, caller.ID, entry.Target, groups)
		if err != nil {
			return none, err
		}
		entry.Detail = strings.Join(invitation.Groups, ", ")
		return invitation, caller.mayManage(slices.Concat(invitation.Groups, replaced.Groups)...)
	})
}

// Invitations lists the open ones.
func (s *Service) Invitations(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[access.Invitation], error) {
	all, err := access.Invitations(s.DB.Live(ctx), caller.Organization.ID)
	return db.PageIn(at, all, func(i access.Invitation) string { return i.Email }), err
}

// WithdrawInvitation takes an id or an address.
func (s *Service) WithdrawInvitation(ctx context.Context, caller *Caller, which string) error {
	return s.ChangeOrganization(ctx, caller, "invitation.withdraw", func(tx *db.Tx, entry *audit.Entry) error {
		invitation, err := access.FindInvitation(tx, caller.Organization.ID, which)
		if err == nil {
			err = caller.mayManage(invitation.Groups...)
		}
		if err != nil {
			return err
		}
		entry.Target = invitation.Email
		return invitation.Withdraw(tx)
	})
}

// An AuditFilter takes an Agent by its slug, or by the id of one that is gone.
type AuditFilter struct{ Agent, Actor, Action string }

// AuditLog gives the newest first.
func (s *Service) AuditLog(ctx context.Context, caller *Caller, f AuditFilter, at db.Cursor) (db.Page[audit.Entry], error) {
	tx := s.DB.Live(ctx)
	if agent, err := agents.Find(tx, caller.Organization.ID, f.Agent); err == nil {
		f.Agent = agent.ID
	}
	return audit.List(tx, caller.Organization.ID, audit.Filter{AgentID: f.Agent, Actor: strings.ToLower(f.Actor), Action: f.Action}, at)
}
