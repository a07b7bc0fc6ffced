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

// An Agent is one as the caller sees it.
type Agent struct {
	agents.Agent
	Role        access.Role         `json:"role" enum:"viewer,operator,maintainer,administrator" doc:"The caller's."`
	Permissions []access.Permission `json:"permissions" nullable:"false"`
	GitPath     string              `json:"gitPath" doc:"Where on this server git clones it from."`
}

func (c *Caller) ViewAgent(agent agents.Agent, role access.Role) Agent {
	return Agent{agent, role, role.OnAgent(), "/git/" + c.Organization.Slug + "/" + agent.Slug + ".git"}
}

func (c *Caller) VisibleAgents(tx *db.Tx) (visible []Agent, err error) {
	roles, err := c.RolesIn(tx)
	if err != nil {
		return nil, err
	}
	all, err := agents.List(tx, c.Organization.ID)
	for _, agent := range all {
		if role := roles.On(agent.ID); role != "" {
			visible = append(visible, c.ViewAgent(agent, role))
		}
	}
	return visible, err
}

// Agents lists those that the caller's groups open, in one project if its slug is given.
func (s *Service) Agents(ctx context.Context, caller *Caller, project string, at db.Cursor) (db.Page[Agent], error) {
	visible, err := db.Reading(ctx, s.DB, caller.VisibleAgents)
	visible = slices.DeleteFunc(visible, func(a Agent) bool { return project != "" && a.Project != project })
	return db.PageIn(at, visible, func(a Agent) string { return a.Slug }), err
}

// View describes the agent.
func (opened *OpenedAgent) View() Agent { return opened.Caller.ViewAgent(opened.Agent, opened.Role) }

// AdministerAgent runs a change that reaches beyond the agent, such as to its slug or its groups.
func (s *Service) AdministerAgent(ctx context.Context, opened *OpenedAgent, action string, change func(*db.Tx, *agents.Agent, *audit.Entry) error) error {
	return s.ChangeOrganization(ctx, opened.Caller, action, func(tx *db.Tx, entry *audit.Entry) (err error) {
		if err = tx.Lock("agents", opened.Agent.ID); err == nil {
			opened.Agent, err = opened.Agent.Current(tx)
		}
		if err != nil {
			return err
		}
		entry.AgentID, entry.Target = opened.Agent.ID, opened.Agent.Slug
		return change(tx, &opened.Agent, entry)
	})
}

// An OpenedAgent is an agent that a caller has opened. Its methods must be within
// the permission that it was opened for.
type OpenedAgent struct {
	Caller *Caller
	Agent  agents.Agent
	Role   access.Role
}

// OpenAgent does not tell an agent that the caller cannot open from one that does not exist.
func (s *Service) OpenAgent(ctx context.Context, caller *Caller, slug string, permission access.Permission) (*OpenedAgent, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (*OpenedAgent, error) { return caller.OpenAgentIn(tx, slug, permission) })
}

func (c *Caller) OpenAgentIn(tx *db.Tx, slug string, permission access.Permission) (*OpenedAgent, error) {
	agent, err := agents.Find(tx, c.Organization.ID, slug)
	if err != nil {
		return nil, err
	}
	roles, err := c.RolesIn(tx)
	role := roles.On(agent.ID)
	switch {
	case err != nil:
	case role == "":
		err = problem.NotFound("agent", slug)
	case permission == access.ManageKits: // which no role on one agent gives
		err = c.Require(permission)
	case !role.Grants(permission):
		err = problem.Forbidden("This needs %s, from the role %s or above. Your role on %s is %s.", permission, permission.Least(), agent.Slug, role)
	}
	if err != nil {
		return nil, err
	}
	return &OpenedAgent{c, agent, role}, nil
}
