package platform

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// defaultEnvironment is the name and the branch of an agent's first environment.
const defaultEnvironment = "main"

// An Agent is one as the caller sees it.
type Agent struct {
	agents.Agent
	Role        access.Role         `json:"role" enum:"viewer,operator,maintainer,administrator" doc:"The caller's."`
	Permissions []access.Permission `json:"permissions" nullable:"false"`
	GitPath     string              `json:"gitPath" doc:"Where on this server git clones it from."`
}

func (c *Caller) view(agent agents.Agent, role access.Role) Agent {
	return Agent{agent, role, role.OnAgent(), "/git/" + c.Organization.Slug + "/" + agent.Slug + ".git"}
}

func (c *Caller) agents(tx *db.Tx) (visible []Agent, err error) {
	roles, err := c.roles(tx)
	if err != nil {
		return nil, err
	}
	all, err := agents.List(tx, c.Organization.ID)
	for _, agent := range all {
		if role := roles.On(agent.ID); role != "" {
			visible = append(visible, c.view(agent, role))
		}
	}
	return visible, err
}

// Agents lists those that the caller's groups open, in one project if its slug is given.
func (c *Caller) Agents(ctx context.Context, project string, at db.Cursor) (db.Page[Agent], error) {
	visible, err := db.Reading(ctx, c.p.db, c.agents)
	visible = slices.DeleteFunc(visible, func(a Agent) bool { return project != "" && a.Project != project })
	return db.PageIn(at, visible, func(a Agent) string { return a.Slug }), err
}

// A NewAgent needs only a name.
type NewAgent struct {
	Name     string `json:"name"`
	Kind     string `json:"kind,omitempty" enum:"agent,assistant"`
	Project  string `json:"project,omitempty" doc:"Its slug. By default the default project."`
	Template string `json:"template,omitempty" enum:"starter,invoices,alerts,blank" doc:"By default starter, and for an assistant blank."`
}

// CreateAgent publishes the template as the first version of main, and makes the caller its administrator.
func (c *Caller) CreateAgent(ctx context.Context, in NewAgent) (Agent, error) {
	agent := agents.Agent{OrganizationID: c.Organization.ID, Kind: cmp.Or(in.Kind, agents.KindAgent)}
	template, files, err := templateFor(agent.Kind, in.Template)
	if err != nil {
		return Agent{}, err
	}
	err = c.administer(ctx, "agent.create", func(tx *db.Tx, entry *audit.Entry) error {
		if err := saveAgent(tx, &agent, in.Name, in.Project); err != nil {
			return err
		}
		entry.AgentID, entry.Target = agent.ID, agent.Slug
		if err := c.becomeAdministrator(tx, agent); err != nil {
			return err
		}
		main := agents.Environment{
			AgentID: agent.ID, Name: defaultEnvironment, Branch: defaultEnvironment, Default: true,
			Status: agents.Ready, RecursionLimit: agents.DefaultRecursionLimit, CreatedBy: c.ID,
		}
		if err := (agents.Family{}).Save(tx, &main); err != nil {
			return err
		}
		b, err := c.openBench(tx, agent)
		if err != nil {
			return err
		}
		return b.seed(main, template, files)
	})
	return c.view(agent, access.Administrator), err
}

func saveAgent(tx *db.Tx, agent *agents.Agent, name, project string) error {
	in, err := agents.FindProject(tx, agent.OrganizationID, project)
	if err != nil {
		return problem.InBody(err)
	}
	agent.ProjectID, agent.Project = in.ID, in.Slug
	return agent.Save(tx, name)
}

func (c *Caller) becomeAdministrator(tx *db.Tx, agent agents.Agent) error {
	group, err := access.CreateGroup(tx, c.Organization.ID, agent.Name, false, agent.ID)
	if err != nil {
		return err
	}
	return errors.Join(group.Grant(tx, agent.ID, access.Administrator), access.AddMember(tx, c.Organization.ID, c.ID, group.ID))
}

// View describes the agent.
func (a *AgentScope) View() Agent { return a.caller.view(a.agent, a.role) }

// administer runs a change that reaches beyond the agent, such as to its slug or its groups.
func (a *AgentScope) administer(ctx context.Context, action string, change func(*db.Tx, *agents.Agent, *audit.Entry) error) error {
	return a.caller.administer(ctx, action, func(tx *db.Tx, entry *audit.Entry) (err error) {
		if err = tx.Lock("agents", a.agent.ID); err == nil {
			a.agent, err = a.agent.Current(tx)
		}
		if err != nil {
			return err
		}
		entry.AgentID, entry.Target = a.agent.ID, a.agent.Slug
		return change(tx, &a.agent, entry)
	})
}

// An AgentChange leaves out what stays.
type AgentChange struct {
	Name    *string `json:"name,omitempty" doc:"A new name gives a new slug."`
	Project *string `json:"project,omitempty"`
}

// Change writes a new name into every draft's settings.
func (a *AgentScope) Change(ctx context.Context, in AgentChange) (Agent, error) {
	err := a.administer(ctx, "agent.change", func(tx *db.Tx, agent *agents.Agent, entry *audit.Entry) error {
		if err := saveAgent(tx, agent, given(in.Name, agent.Name), given(in.Project, agent.ProjectID)); err != nil {
			return err
		}
		entry.Detail = agent.Name + ", in " + agent.Project
		b, err := a.caller.openBench(tx, *agent)
		if err != nil {
			return err
		}
		for _, environment := range b.family {
			if environment.Status != agents.Ready {
				continue
			}
			s, err := b.site(environment)
			if err == nil {
				err = s.stamp()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return a.View(), err
}

// Delete removes the agent with all that its environments hold.
func (a *AgentScope) Delete(ctx context.Context) error {
	return a.administer(ctx, "agent.delete", func(tx *db.Tx, agent *agents.Agent, _ *audit.Entry) error {
		return errors.Join(access.DeleteGroupMadeFor(tx, agent.ID), agent.Delete(tx))
	})
}
