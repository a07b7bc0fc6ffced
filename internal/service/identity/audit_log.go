package identity

import (
	"context"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// An AuditFilter selects audit entries. Agent is an agent's slug, or the id of one that was deleted. An empty field
// matches everything.
type AuditFilter struct{ Agent, Actor, Action string }

// AuditLog lists the organization's audit entries, newest first.
func (s *Service) AuditLog(ctx context.Context, caller *Caller, filter AuditFilter, at db.Cursor) (db.Page[audit.Entry], error) {
	tx := s.DB.Live(ctx)
	if agent, err := agents.Find(tx, caller.Organization.ID, filter.Agent); err == nil {
		filter.Agent = agent.ID
	}
	return audit.List(tx, caller.Organization.ID, audit.Filter{AgentID: filter.Agent, Actor: strings.ToLower(filter.Actor), Action: filter.Action}, at)
}

// Audit records an entry with the caller as its actor. It records nothing for a caller without an organization.
func (c *Caller) Audit(tx *db.Tx, entry audit.Entry) error {
	if c.Organization.ID == "" {
		return nil
	}
	entry.Actor, entry.APIKeyID = c.Email, c.KeyID
	return audit.Record(tx, c.Organization.ID, entry)
}
