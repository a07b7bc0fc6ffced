package identity

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A Naming is a request that holds only a name.
type Naming struct {
	Name string `json:"name"`
}

// CreateOrganization creates an organization with the caller as its owner.
func (s *Service) CreateOrganization(ctx context.Context, caller *Caller, naming Naming) (access.Organization, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (access.Organization, error) {
		return createOrganization(tx, naming.Name, caller.ID, caller.Email)
	})
}

// createOrganization creates an organization with its built-in groups, its owner and its default project.
func createOrganization(tx *db.Tx, name, ownerID, actor string) (access.Organization, error) {
	if err := tx.LockServer(); err != nil {
		return access.Organization{}, err
	}
	created, err := access.CreateOrganization(tx, name, ownerID)
	if err != nil {
		return access.Organization{}, err
	}
	if _, err := agents.CreateProject(tx, created.ID, "Default"); err != nil {
		return access.Organization{}, err
	}
	return created, audit.Record(tx, created.ID, audit.Entry{Actor: actor, Action: "organization.create", Target: created.Slug})
}

// RenameOrganization renames the caller's organization. Its slug stays the same.
func (s *Service) RenameOrganization(ctx context.Context, caller *Caller, naming Naming) (access.Organization, error) {
	return Administer(ctx, s, caller, "organization.rename", func(tx *db.Tx, entry *audit.Entry) (access.Organization, error) {
		renamed, err := access.RenameOrganization(tx, caller.Organization, naming.Name)
		entry.Target, entry.Detail = renamed.Slug, renamed.Name
		return renamed, err
	})
}

// Members lists the organization's members.
func (s *Service) Members(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[access.Member], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (db.Page[access.Member], error) { return access.Members(tx, caller.Organization.ID, at) })
}

// mayManage fails if the owner group is among the groups, unless the caller is an owner.
func (c *Caller) mayManage(groups ...string) error {
	if slices.Contains(groups, string(access.Owner)) && c.Standing.Rank != access.Owner {
		return problem.Forbidden("Only an owner manages owners.")
	}
	return nil
}

// manageable finds a member by id or e-mail address, and checks that the caller may manage them.
func (c *Caller) manageable(tx *db.Tx, who string) (access.Member, error) {
	member, err := access.FindMember(tx, c.Organization.ID, who)
	if err != nil {
		return member, err
	}
	return member, c.mayManage(member.Groups...)
}

// RemoveMember removes a member from the organization. who is the member's id or e-mail address.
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

// Leave removes the caller from the organization.
func (s *Service) Leave(ctx context.Context, caller *Caller) error {
	return s.RemoveMember(ctx, caller, caller.ID)
}
