package identity

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// Projects lists the organization's.
func (s *Service) Projects(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[agents.Project], error) {
	return agents.Projects(s.DB.Live(ctx), caller.Organization.ID, at)
}

// CreateProject derives a slug from the name.
func (s *Service) CreateProject(ctx context.Context, caller *Caller, in Naming) (agents.Project, error) {
	return Administer(ctx, s, caller, "project.create", func(tx *db.Tx, entry *audit.Entry) (agents.Project, error) {
		project, err := agents.CreateProject(tx, caller.Organization.ID, in.Name)
		entry.Target = project.Slug
		return project, err
	})
}

// RenameProject derives the slug anew.
func (s *Service) RenameProject(ctx context.Context, caller *Caller, slug string, in Naming) (agents.Project, error) {
	return Administer(ctx, s, caller, "project.rename", func(tx *db.Tx, entry *audit.Entry) (agents.Project, error) {
		project, err := agents.FindProject(tx, caller.Organization.ID, slug)
		if entry.Target = project.Slug; err == nil {
			err = project.Rename(tx, caller.Organization.ID, in.Name)
		}
		entry.Detail = project.Name
		return project, err
	})
}

// DeleteProject takes only an empty one.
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
