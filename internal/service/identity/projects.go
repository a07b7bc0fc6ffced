package identity

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// Projects lists the organization's projects.
func (s *Service) Projects(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[agents.Project], error) {
	return agents.Projects(s.DB.Live(ctx), caller.Organization.ID, at)
}

// CreateProject creates a project, with a slug that is derived from its name.
func (s *Service) CreateProject(ctx context.Context, caller *Caller, naming Naming) (agents.Project, error) {
	return Administer(ctx, s, caller, "project.create", func(tx *db.Tx, entry *audit.Entry) (agents.Project, error) {
		project, err := agents.CreateProject(tx, caller.Organization.ID, naming.Name)
		entry.Target = project.Slug
		return project, err
	})
}

// RenameProject renames a project, and gives it a slug that matches the new name.
func (s *Service) RenameProject(ctx context.Context, caller *Caller, slug string, naming Naming) (agents.Project, error) {
	return Administer(ctx, s, caller, "project.rename", func(tx *db.Tx, entry *audit.Entry) (agents.Project, error) {
		project, err := agents.FindProject(tx, caller.Organization.ID, slug)
		if err != nil {
			return project, err
		}
		entry.Target = project.Slug
		if err := project.Rename(tx, caller.Organization.ID, naming.Name); err != nil {
			return project, err
		}
		entry.Detail = project.Name
		return project, nil
	})
}

// DeleteProject deletes a project. It refuses the default project, and one that has agents or kits.
func (s *Service) DeleteProject(ctx context.Context, caller *Caller, slug string) error {
	return s.ChangeOrganization(ctx, caller, "project.delete", func(tx *db.Tx, entry *audit.Entry) error {
		project, err := agents.FindProject(tx, caller.Organization.ID, slug)
		if err != nil {
			return err
		}
		entry.Target = project.Slug
		return project.Delete(tx)
	})
}
