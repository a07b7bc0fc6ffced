package environments

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/wire"
)

// A NewAgent is a request to create an agent. Only its name is required.
type NewAgent struct {
	Name     string `json:"name"`
	Kind     string `json:"kind,omitempty" enum:"agent,assistant"`
	Project  string `json:"project,omitempty" doc:"Its slug. By default the default project."`
	Template string `json:"template,omitempty" enum:"starter,invoices,alerts,helpdesk,blank" doc:"By default starter, and for an assistant blank."`
}

// CreateAgent creates an agent with the environment main, and publishes a template as its first version.
// The caller becomes the agent's administrator.
func (s *Service) CreateAgent(ctx context.Context, caller *identity.Caller, in NewAgent) (identity.Agent, error) {
	agent := agents.Agent{OrganizationID: caller.Organization.ID, Kind: cmp.Or(in.Kind, agents.KindAgent)}
	template, files, err := templateFor(agent.Kind, in.Template)
	if err != nil {
		return identity.Agent{}, err
	}
	err = s.Identity.ChangeOrganization(ctx, caller, "agent.create", func(tx *db.Tx, entry *audit.Entry) error {
		if err := saveAgent(tx, &agent, in.Name, in.Project); err != nil {
			return err
		}
		entry.AgentID, entry.Target = agent.ID, agent.Slug
		if err := becomeAdministrator(tx, caller, agent); err != nil {
			return err
		}
		main := agents.Environment{
			AgentID: agent.ID, Name: content.DefaultEnvironment, Branch: content.DefaultEnvironment, Default: true,
			Status: agents.Ready, RecursionLimit: agents.DefaultRecursionLimit, CreatedBy: caller.ID,
		}
		if err := (agents.Family{}).Save(tx, &main); err != nil {
			return err
		}
		loaded, err := s.Content.LoadAgent(tx, caller, agent)
		if err != nil {
			return err
		}
		return s.publishTemplate(loaded, main, template, files)
	})
	return caller.ViewAgent(agent, access.Administrator), err
}

// saveAgent stores the agent under a name, in a project. An empty project means the default one.
func saveAgent(tx *db.Tx, agent *agents.Agent, name, project string) error {
	found, err := agents.FindProject(tx, agent.OrganizationID, project)
	if err != nil {
		return problem.InBody(err)
	}
	agent.ProjectID, agent.Project = found.ID, found.Slug
	return agent.Save(tx, name)
}

// becomeAdministrator creates a group that administers the agent, and puts the caller in it.
func becomeAdministrator(tx *db.Tx, caller *identity.Caller, agent agents.Agent) error {
	group, err := access.CreateGroup(tx, caller.Organization.ID, agent.Name, false, agent.ID)
	if err != nil {
		return err
	}
	if err := group.Grant(tx, agent.ID, access.Administrator); err != nil {
		return err
	}
	return access.AddMember(tx, caller.Organization.ID, caller.ID, group.ID)
}

// An AgentChange is a request to edit an agent. A field that is left out keeps its value.
type AgentChange struct {
	Name    *string `json:"name,omitempty" doc:"A new name gives a new slug."`
	Project *string `json:"project,omitempty"`
}

// ChangeAgent renames an agent or moves it to another project. It writes a new name into the settings of every draft.
func (s *Service) ChangeAgent(ctx context.Context, opened *identity.OpenedAgent, in AgentChange) (identity.Agent, error) {
	err := s.Identity.AdministerAgent(ctx, opened, "agent.change", func(tx *db.Tx, agent *agents.Agent, entry *audit.Entry) error {
		if err := saveAgent(tx, agent, wire.Given(in.Name, agent.Name), wire.Given(in.Project, agent.ProjectID)); err != nil {
			return err
		}
		entry.Detail = agent.Name + ", in " + agent.Project
		loaded, err := s.Content.LoadAgent(tx, opened.Caller, *agent)
		if err != nil {
			return err
		}
		for _, environment := range loaded.Family {
			if environment.Status != agents.Ready {
				continue
			}
			env, err := loaded.Load(environment)
			if err != nil {
				return err
			}
			if err := env.RefreshSettings(); err != nil {
				return err
			}
		}
		return nil
	})
	return opened.View(), err
}
