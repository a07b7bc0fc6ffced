package environments

import (
	"cmp"
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/wire"
)

// A NewAgent needs only a name.
type NewAgent struct {
	Name     string `json:"name"`
	Kind     string `json:"kind,omitempty" enum:"agent,assistant"`
	Project  string `json:"project,omitempty" doc:"Its slug. By default the default project."`
	Template string `json:"template,omitempty" enum:"starter,invoices,alerts,blank" doc:"By default starter, and for an assistant blank."`
}

// CreateAgent publishes the template as the first version of main, and makes the caller its administrator.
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

func saveAgent(tx *db.Tx, agent *agents.Agent, name, project string) error {
	in, err := agents.FindProject(tx, agent.OrganizationID, project)
	if err != nil {
		return problem.InBody(err)
	}
	agent.ProjectID, agent.Project = in.ID, in.Slug
	return agent.Save(tx, name)
}

func becomeAdministrator(tx *db.Tx, caller *identity.Caller, agent agents.Agent) error {
	group, err := access.CreateGroup(tx, caller.Organization.ID, agent.Name, false, agent.ID)
	if err != nil {
		return err
	}
	return errors.Join(group.Grant(tx, agent.ID, access.Administrator), access.AddMember(tx, caller.Organization.ID, caller.ID, group.ID))
}

// An AgentChange leaves out what stays.
type AgentChange struct {
	Name    *string `json:"name,omitempty" doc:"A new name gives a new slug."`
	Project *string `json:"project,omitempty"`
}

// ChangeAgent writes a new name into every draft's settings.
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
			if err == nil {
				err = env.RefreshSettings()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return opened.View(), err
}

// DeleteAgent removes the agent with all that its environments hold.
func (s *Service) DeleteAgent(ctx context.Context, opened *identity.OpenedAgent) error {
	return s.Identity.AdministerAgent(ctx, opened, "agent.delete", func(tx *db.Tx, agent *agents.Agent, _ *audit.Entry) error {
		return errors.Join(access.DeleteGroupMadeFor(tx, agent.ID), agent.Delete(tx))
	})
}
