package platform

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// Projects lists the organization's.
func (c *Caller) Projects(ctx context.Context, at db.Cursor) (db.Page[agents.Project], error) {
	return agents.Projects(c.p.db.Live(ctx), c.Organization.ID, at)
}

// CreateProject derives a slug from the name.
func (c *Caller) CreateProject(ctx context.Context, in Naming) (agents.Project, error) {
	return administering(ctx, c, "project.create", func(tx *db.Tx, entry *audit.Entry) (agents.Project, error) {
		project, err := agents.CreateProject(tx, c.Organization.ID, in.Name)
		entry.Target = project.Slug
		return project, err
	})
}

// RenameProject derives the slug anew.
func (c *Caller) RenameProject(ctx context.Context, slug string, in Naming) (agents.Project, error) {
	return administering(ctx, c, "project.rename", func(tx *db.Tx, entry *audit.Entry) (agents.Project, error) {
		project, err := agents.FindProject(tx, c.Organization.ID, slug)
		if entry.Target = project.Slug; err == nil {
			err = project.Rename(tx, c.Organization.ID, in.Name)
		}
		entry.Detail = project.Name
		return project, err
	})
}

// DeleteProject takes only an empty one.
func (c *Caller) DeleteProject(ctx context.Context, slug string) error {
	return c.administer(ctx, "project.delete", func(tx *db.Tx, entry *audit.Entry) error {
		project, err := agents.FindProject(tx, c.Organization.ID, slug)
		if err != nil {
			return err
		}
		entry.Target = project.Slug
		return project.Delete(tx)
	})
}
