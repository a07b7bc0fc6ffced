package identity

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// An OpenedAgent is an agent on which the caller was found to have one permission. The services that take it do not
// check again, so use it only for what that permission allows.
type OpenedAgent struct {
	Caller *Caller
	Agent  agents.Agent
	Role   access.Role
}

// OpenAgent finds an agent, and checks that the caller has a permission on it. If the caller has no role on the agent,
// the error is the same as for an agent that does not exist.
func (s *Service) OpenAgent(ctx context.Context, caller *Caller, slug string, permission access.Permission) (*OpenedAgent, error) {
	found, err := s.agentRoles.Do(agentKey{caller.Organization.ID, caller.ID, caller.Standing.Rank, slug}, func() (agentRole, error) {
		return caller.roleOn(s.DB.Live(context.WithoutCancel(ctx)), slug)
	})
	if err != nil {
		return nil, err
	}
	return caller.open(found, slug, permission)
}

// OpenAgentIn is like [Service.OpenAgent], in a transaction that is already open.
func (c *Caller) OpenAgentIn(tx *db.Tx, slug string, permission access.Permission) (*OpenedAgent, error) {
	found, err := c.roleOn(tx, slug)
	if err != nil {
		return nil, err
	}
	return c.open(found, slug, permission)
}

// An agentKey has all that an agentRole depends on.
type agentKey struct {
	organizationID, userID string
	rank                   access.Role
	slug                   string
}

type agentRole struct {
	agent agents.Agent
	role  access.Role
}

func (c *Caller) roleOn(tx *db.Tx, slug string) (agentRole, error) {
	agent, err := agents.Find(tx, c.Organization.ID, slug)
	if err != nil {
		return agentRole{}, err
	}
	roles, err := c.RolesIn(tx)
	return agentRole{agent, roles.On(agent.ID)}, err
}

func (c *Caller) open(found agentRole, slug string, permission access.Permission) (*OpenedAgent, error) {
	agent, role := found.agent, found.role
	switch {
	case role == "":
		return nil, problem.NotFound("agent", slug)
	case permission == access.ManageKits: // this comes from a built-in group, not from a role on one agent
		if err := c.Require(permission); err != nil {
			return nil, err
		}
	case !role.Grants(permission):
		return nil, problem.Forbidden("This needs %s, from the role %s or above. Your role on %s is %s.", permission, permission.Least(), agent.Slug, role)
	}
	return &OpenedAgent{Caller: c, Agent: agent, Role: role}, nil
}

// An Agent is an agent as the API shows it, with the caller's role and permissions on it.
type Agent struct {
	agents.Agent
	Role        access.Role         `json:"role" enum:"viewer,operator,maintainer,administrator" doc:"The caller's."`
	Permissions []access.Permission `json:"permissions" nullable:"false"`
	GitPath     string              `json:"gitPath" doc:"Where on this server git clones it from."`
}

// View describes the agent to the caller.
func (opened *OpenedAgent) View() Agent { return opened.Caller.ViewAgent(opened.Agent, opened.Role) }

// ViewAgent describes an agent on which the caller has the given role.
func (c *Caller) ViewAgent(agent agents.Agent, role access.Role) Agent {
	return Agent{agent, role, role.OnAgent(), "/git/" + c.Organization.Slug + "/" + agent.Slug + ".git"}
}

// VisibleAgents lists the agents on which the caller has a role.
func (c *Caller) VisibleAgents(tx *db.Tx) (visible []Agent, err error) {
	roles, err := c.RolesIn(tx)
	if err != nil {
		return nil, err
	}
	all, err := agents.List(tx, c.Organization.ID)
	if err != nil {
		return nil, err
	}
	for _, agent := range all {
		if role := roles.On(agent.ID); role != "" {
			visible = append(visible, c.ViewAgent(agent, role))
		}
	}
	return visible, nil
}

// Agents lists the agents on which the caller has a role. project is a project's slug, or empty for all projects.
func (s *Service) Agents(ctx context.Context, caller *Caller, project string, at db.Cursor) (db.Page[Agent], error) {
	visible, err := db.Reading(ctx, s.DB, caller.VisibleAgents)
	visible = slices.DeleteFunc(visible, func(a Agent) bool { return project != "" && a.Project != project })
	return db.PageIn(at, visible, func(a Agent) string { return a.Slug }), err
}
