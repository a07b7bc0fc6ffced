// Package agents stores projects, the agents in them and each agent's environments. Start with [Agent], and then
// [Environment]. An environment's files, sessions and secrets belong to other packages.
package agents

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// An Agent has one git repository, and environments that are branches of it.
type Agent struct {
	ID             string  `json:"id"`
	Slug           string  `json:"slug"`
	Name           string  `json:"name"`
	Kind           string  `json:"kind" enum:"agent,assistant"`
	CreatedAt      db.Time `json:"createdAt"`
	Project        string  `json:"project" doc:"Its slug."`
	ProjectID      string  `json:"-"`
	OrganizationID string  `json:"-"`
}

// The kinds of agent.
const (
	KindAgent = "agent"
	// KindAssistant is an agent with one built-in chat workflow, and no workflows of its own.
	KindAssistant = "assistant"
)

const selectAgents = `SELECT a.id, a.slug, a.name, a.kind, a.created_at, p.slug AS project, a.project_id, a.organization_id
	FROM agents a JOIN projects p ON p.id = a.project_id AND a.deleted = 0`

// Save stores an agent, which is new if it has no id. A new name gives it a new slug.
func (a *Agent) Save(tx *db.Tx, name string) error {
	name, err := names.Name("agent", name)
	if err != nil {
		return err
	}
	if name != a.Name {
		a.Name = name
		a.Slug, err = names.FreeSlug(name, "agent", func(slug string) (bool, error) {
			return tx.Has("SELECT 1 FROM agents WHERE organization_id = $1 AND slug = $2 AND id <> $3", a.OrganizationID, slug, a.ID)
		})
		if err != nil {
			return err
		}
	}
	if a.ID == "" {
		a.ID, a.CreatedAt = db.NewID(), tx.Now
	}
	return tx.Exec(`INSERT INTO agents (id, organization_id, project_id, slug, name, kind, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET project_id = excluded.project_id, slug = excluded.slug, name = excluded.name`,
		a.ID, a.OrganizationID, a.ProjectID, a.Slug, a.Name, a.Kind, a.CreatedAt)
}

// Find returns the agent with a slug, or a not-found problem.
func Find(tx *db.Tx, organization, slug string) (Agent, error) {
	return db.Find[Agent](tx, problem.NotFound("agent", slug), selectAgents+" WHERE a.organization_id = $1 AND a.slug = $2", organization, strings.ToLower(slug))
}

// Current reads the agent again, since it may have been renamed or deleted.
func (a Agent) Current(tx *db.Tx) (Agent, error) {
	return db.Find[Agent](tx, problem.NotFound("agent", a.Slug), selectAgents+" WHERE a.id = $1", a.ID)
}

// Lock makes other changes to the agent wait until the transaction ends. If the organization's lock is needed too, take
// that one first.
func (a Agent) Lock(tx *db.Tx) error { return tx.Lock("agents", a.ID) }

// List returns an organization's agents, sorted by slug.
func List(tx *db.Tx, organization string) ([]Agent, error) {
	return db.All[Agent](tx, selectAgents+" WHERE a.organization_id = $1 ORDER BY a.slug", organization)
}

// Hide begins the agent's deletion. Nothing finds it any more, and its slug is free.
func (a Agent) Hide(tx *db.Tx) error {
	if err := tx.Exec("DELETE FROM group_roles WHERE agent_id = $1", a.ID); err != nil {
		return err
	}
	return tx.Exec("UPDATE agents SET deleted = 1, slug = '/' || id WHERE id = $1", a.ID)
}
