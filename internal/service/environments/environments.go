package environments

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/wire"
)

// An Environment is an environment as the API shows it, with the state of its files.
type Environment struct {
	agents.Environment
	Commit         git.Hash      `json:"commit,omitzero" doc:"Its current version. There is none before its first publish."`
	PendingChanges int           `json:"pendingChanges"`
	Warnings       []wire.Notice `json:"warnings,omitempty" doc:"Only when it is created, or gets another parent."`
}

// Environments lists the agent's environments, oldest first.
func (s *Service) Environments(ctx context.Context, opened *identity.OpenedAgent, at db.Cursor) (page db.Page[Environment], err error) {
	err = s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		views := make([]Environment, len(agent.Family))
		for i, e := range agent.Family {
			if views[i], err = viewOf(agent, e); err != nil {
				return err
			}
		}
		page = db.PageIn(at, views, func(e Environment) string { return e.ID })
		return nil
	})
	return page, err
}

// Environment returns one environment, even if it is still being provisioned or has failed.
func (s *Service) Environment(ctx context.Context, ref *content.EnvironmentRef) (view Environment, err error) {
	err = s.Content.ReadAgent(ctx, ref.Agent, func(agent *content.AgentTx) error {
		environment, err := agent.Family.Find(ref.Name)
		if err != nil {
			return err
		}
		view, err = viewOf(agent, environment)
		return err
	})
	return view, err
}

func viewOf(agent *content.AgentTx, e agents.Environment) (Environment, error) {
	env, err := agent.Load(e)
	if err != nil {
		return Environment{}, err
	}
	current, _, err := env.History.Current()
	if err != nil {
		return Environment{}, err
	}
	pending, err := env.Draft.Pending()
	return Environment{Environment: e, Commit: current.Commit, PendingChanges: len(pending)}, err
}
