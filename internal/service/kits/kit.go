// Package kits keeps what a team packages once for many agents, and the links to it.
package kits

import (
	"cmp"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// A Kit is a row. Its knowledge and its sandbox have rows of their own.
type Kit struct {
	ID, OrganizationID, ProjectID string
	// Project is the slug.
	Project, Slug, Name string
	Tools               db.JSON[Tools]
	Variables           []byte
	// Chosen is the stored part of InMachines.
	Chosen MachineChoices
	// Revision counts the saves.
	Revision             int64
	CreatedAt, UpdatedAt db.Time
}

const selectKits = `SELECT k.id, k.organization_id, k.project_id, p.slug, k.slug, k.name, k.tools, k.variables, k.in_machines, k.revision, k.created_at, k.updated_at
	FROM kits k JOIN projects p ON p.id = k.project_id`

// Find takes a slug in any letter case.
func Find(tx *db.Tx, organization, slug string) (Kit, error) {
	return db.Find[Kit](tx, problem.NotFound("kit", slug), selectKits+" WHERE k.organization_id = $1 AND k.slug = $2", organization, strings.ToLower(slug))
}

// ByID fails with a problem.
func ByID(tx *db.Tx, id string) (Kit, error) {
	return db.Find[Kit](tx, problem.NotFound("kit", id), selectKits+" WHERE k.id = $1", id)
}

// List gives them by slug, in one project if its slug is given.
func List(tx *db.Tx, organization, project string, c db.Cursor) (db.Page[Kit], error) {
	all, err := db.All[Kit](tx, selectKits+" WHERE k.organization_id = $1 AND $2 IN ('', p.slug) AND k.slug > $3 ORDER BY k.slug LIMIT $4", organization, project, c.After, c.Fetch())
	return db.PageOf(c, all, func(k Kit) string { return k.Slug }), err
}

// Rename derives the slug anew.
func (k *Kit) Rename(tx *db.Tx, name string) (err error) {
	if k.Name, err = names.Name("kit", name); err != nil {
		return err
	}
	k.Slug, err = names.FreeSlug(k.Name, "kit", func(slug string) (bool, error) {
		return tx.Has("SELECT 1 FROM kits WHERE organization_id = $1 AND slug = $2 AND id <> $3", k.OrganizationID, slug, k.ID)
	})
	return err
}

// Save stores a new kit, or the next revision of one.
func (k *Kit) Save(tx *db.Tx) error {
	k.Revision, k.CreatedAt, k.UpdatedAt = k.Revision+1, cmp.Or(k.CreatedAt, tx.Now), tx.Now
	return tx.Exec(`INSERT INTO kits (id, organization_id, project_id, slug, name, tools, variables, revision, created_at, updated_at, in_machines)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (id) DO UPDATE SET project_id = $3, slug = $4, name = $5, tools = $6, variables = $7, revision = $8, updated_at = $10, in_machines = $11`,
		k.ID, k.OrganizationID, k.ProjectID, k.Slug, k.Name, k.Tools, k.Variables, k.Revision, k.CreatedAt, k.UpdatedAt, k.Chosen)
}

// Delete takes only a kit without links.
func (k Kit) Delete(tx *db.Tx) error {
	if err := tx.Lock("kits", k.ID); err != nil {
		return err
	}
	linked, err := k.Linked(tx)
	if err != nil || len(linked) > 0 {
		return cmp.Or[error](err, problem.Conflict("kit.linked", "The kit %s is linked to %s. Unlink it first.", k.Slug, Describe(linked)))
	}
	return tx.Exec("DELETE FROM kits WHERE id = $1", k.ID)
}
