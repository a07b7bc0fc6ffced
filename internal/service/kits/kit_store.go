package kits

import (
	"cmp"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// A Row is a kit as it is stored. Its documents and its sandbox have tables of their own.
type Row struct {
	ID, OrganizationID, ProjectID string
	// Project is the slug of the kit's project.
	Project, Slug, Name string
	Tools               db.JSON[Tools]
	// Variables is encrypted. [variables.Kits] opens it.
	Variables []byte
	// Chosen holds the stored choices of which variables machines receive. inMachines adds the defaults.
	Chosen MachineChoices `db:"in_machines"`
	// EmbeddingURL is where queries and documents are sent to be embedded. It is empty if the kit names no model.
	EmbeddingURL string
	// Revision counts the saves.
	Revision             int64
	CreatedAt, UpdatedAt db.Time
}

const selectKits = `SELECT k.id, k.organization_id, k.project_id, p.slug AS project, k.slug, k.name, k.tools, k.variables, k.in_machines, k.revision, k.created_at, k.updated_at,
	COALESCE(e.base_url, '') AS embedding_url FROM kits k JOIN projects p ON p.id = k.project_id AND k.deleted = 0 LEFT JOIN kit_embeddings e ON e.id = k.id`

// Find returns the kit with a slug, in any letter case, or a not-found problem.
func Find(tx *db.Tx, organization, slug string) (Row, error) {
	return db.Find[Row](tx, problem.NotFound("kit", slug), selectKits+" WHERE k.organization_id = $1 AND k.slug = $2", organization, strings.ToLower(slug))
}

// ByID returns the kit with an id, or a not-found problem.
func ByID(tx *db.Tx, id string) (Row, error) {
	return db.Find[Row](tx, problem.NotFound("kit", id), selectKits+" WHERE k.id = $1", id)
}

// listKits returns an organization's kits, sorted by slug. project is a slug, or empty for all projects.
func listKits(tx *db.Tx, organization, project string, c db.Cursor) (db.Page[Row], error) {
	all, err := db.All[Row](tx, selectKits+" WHERE k.organization_id = $1 AND $2 IN ('', p.slug) AND k.slug > $3 ORDER BY k.slug LIMIT $4", organization, project, c.After, c.Fetch())
	return db.PageOf(c, all, func(k Row) string { return k.Slug }), err
}

// Rename sets the kit's name and a matching slug. It does not save the kit.
func (k *Row) Rename(tx *db.Tx, name string) (err error) {
	if k.Name, err = names.Name("kit", name); err != nil {
		return err
	}
	k.Slug, err = names.FreeSlug(k.Name, "kit", func(slug string) (bool, error) {
		return tx.Has("SELECT 1 FROM kits WHERE organization_id = $1 AND slug = $2 AND id <> $3", k.OrganizationID, slug, k.ID)
	})
	return err
}

// Save stores a new kit, or the next revision of one.
func (k *Row) Save(tx *db.Tx) error {
	k.Revision, k.CreatedAt, k.UpdatedAt = k.Revision+1, cmp.Or(k.CreatedAt, tx.Now), tx.Now
	return tx.Exec(`INSERT INTO kits (id, organization_id, project_id, slug, name, tools, variables, revision, created_at, updated_at, in_machines)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (id) DO UPDATE SET project_id = $3, slug = $4, name = $5, tools = $6, variables = $7, revision = $8, updated_at = $10, in_machines = $11`,
		k.ID, k.OrganizationID, k.ProjectID, k.Slug, k.Name, k.Tools, k.Variables, k.Revision, k.CreatedAt, k.UpdatedAt, k.Chosen)
}

// Hide begins the kit's deletion, unless an environment is linked to it. Nothing finds it any more, and its slug is free.
func (k Row) Hide(tx *db.Tx) error {
	if err := tx.Lock("kits", k.ID); err != nil {
		return err
	}
	linked, err := k.Linked(tx)
	if err != nil {
		return err
	}
	if len(linked) > 0 {
		return problem.Conflict("kit.linked", "The kit %s is linked to %s. Unlink it first.", k.Slug, Describe(linked))
	}
	return tx.Exec("UPDATE kits SET deleted = 1, slug = '/' || id WHERE id = $1", k.ID)
}
