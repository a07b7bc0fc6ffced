package agents

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// A Project groups agents and kits.
type Project struct {
	ID      string `json:"id"`
	Slug    string `json:"slug"`
	Name    string `json:"name"`
	Default bool   `json:"default" db:"is_default"`
}

const selectProjects = "SELECT id, slug, name, is_default FROM projects WHERE organization_id = $1"

// CreateProject creates a project. An organization's first project is its default.
func CreateProject(tx *db.Tx, organization, name string) (Project, error) {
	others, err := tx.Has(selectProjects, organization)
	if err != nil {
		return Project{}, err
	}
	p := Project{ID: db.NewID(), Default: !others}
	if err := p.setName(tx, organization, name); err != nil {
		return p, err
	}
	return p, tx.Exec("INSERT INTO projects (id, organization_id, slug, name, is_default) VALUES ($1, $2, $3, $4, $5)", p.ID, organization, p.Slug, p.Name, p.Default)
}

func (p *Project) setName(tx *db.Tx, organization, name string) (err error) {
	if p.Name, err = names.Name("project", name); err != nil {
		return err
	}
	p.Slug, err = names.FreeSlug(p.Name, "project", func(slug string) (bool, error) {
		return tx.Has(selectProjects+" AND slug = $2 AND id <> $3", organization, slug, p.ID)
	})
	return err
}

// FindProject finds a project by slug, name or id. An empty string finds the default project.
func FindProject(tx *db.Tx, organization, which string) (Project, error) {
	if which == "" {
		return db.Get[Project](tx, selectProjects+" AND is_default = 1", organization)
	}
	return db.Find[Project](tx, problem.NotFound("project", which), selectProjects+" AND (slug = $2 OR id = $2 OR name = $3) ORDER BY slug <> $2, id LIMIT 1",
		organization, strings.ToLower(which), which)
}

// Projects lists an organization's projects, sorted by slug.
func Projects(tx *db.Tx, organization string, c db.Cursor) (db.Page[Project], error) {
	projects, err := db.All[Project](tx, selectProjects+" AND slug > $2 ORDER BY slug LIMIT $3", organization, c.After, c.Fetch())
	return db.PageOf(c, projects, func(p Project) string { return p.Slug }), err
}

// Rename changes the project's name and its slug.
func (p *Project) Rename(tx *db.Tx, organization, name string) error {
	if err := p.setName(tx, organization, name); err != nil {
		return err
	}
	return tx.Exec("UPDATE projects SET slug = $2, name = $3 WHERE id = $1", p.ID, p.Slug, p.Name)
}

// Delete deletes a project, unless it is the default or has agents or kits.
func (p *Project) Delete(tx *db.Tx) error {
	used, err := tx.Has("SELECT 1 FROM agents WHERE project_id = $1 UNION ALL SELECT 1 FROM kits WHERE project_id = $1", p.ID)
	switch {
	case err != nil:
		return err
	case p.Default:
		return problem.Conflict("project.default", "The default project cannot be deleted.")
	case used:
		return problem.Conflict("project.not_empty", "The project %s has agents or kits. Move them to another project first.", p.Slug)
	}
	return tx.Exec("DELETE FROM projects WHERE id = $1", p.ID)
}
