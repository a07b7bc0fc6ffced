package environments

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/service/wire"
)

// An Environment is one with the state of its content.
type Environment struct {
	agents.Environment
	Commit         git.Hash      `json:"commit,omitzero" doc:"Its current version. There is none before its first publish."`
	PendingChanges int           `json:"pendingChanges"`
	Warnings       []wire.Notice `json:"warnings,omitempty" doc:"Only when it is created, or gets another parent."`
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

// Environments lists the agent's, oldest first.
func (s *Service) Environments(ctx context.Context, opened *identity.OpenedAgent, at db.Cursor) (page db.Page[Environment], err error) {
	err = s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		views := make([]Environment, len(agent.Family))
		for i := 0; i < len(views) && err == nil; i++ {
			views[i], err = viewOf(agent, agent.Family[i])
		}
		page = db.PageIn(at, views, func(e Environment) string { return e.ID })
		return err
	})
	return page, err
}

// Environment works whatever the status.
func (s *Service) Environment(ctx context.Context, ref *content.EnvironmentRef) (view Environment, err error) {
	err = s.Content.ReadAgent(ctx, ref.Agent, func(agent *content.AgentTx) error {
		environment, err := agent.Family.Find(ref.Name)
		if err == nil {
			view, err = viewOf(agent, environment)
		}
		return err
	})
	return view, err
}

// An EnvironmentChange leaves out what stays.
type EnvironmentChange struct {
	Name   *string                `json:"name,omitempty"`
	Branch *string                `json:"branch,omitempty" doc:"The draft starts again from it. One that does not exist starts at the current version."`
	Parent wire.Clearable[string] `json:"parent,omitempty" nullable:"true" doc:"A name, or null for none."`
	gate.Overriding
	breakage.Forcing
}

// ChangeEnvironment edits the name, the branch and the parent.
func (s *Service) ChangeEnvironment(ctx context.Context, ref *content.EnvironmentRef, in EnvironmentChange) (view Environment, err error) {
	propose := func(env *content.EnvironmentTx) (*gate.Proposal, error) {
		branch := strings.TrimSpace(wire.Given(in.Branch, env.Branch))
		head, err := env.Repo.Head(branch)
		if err != nil {
			return nil, err
		}
		return s.Gate.ProposeCommit(env, gate.ByBranch, branch, head)
	}
	err = s.Gate.WriteEnvironment(ctx, ref, in.Overriding, propose, func(env *content.EnvironmentTx, pass gate.Pass) (err error) {
		before := env.Environment
		env.Name, env.Branch = wire.Given(in.Name, env.Name), strings.TrimSpace(wire.Given(in.Branch, env.Branch))
		if in.Parent.Given {
			err = s.changeParent(env, in.Parent.Value, in.Forcing)
		} else {
			err = env.Family.Save(env.Tx, &env.Environment)
		}
		if err != nil {
			return err
		}
		if env.Branch != before.Branch {
			err = s.switchBranch(env, pass, in.Forcing)
		} else {
			err = env.RefreshSettings()
		}
		if err == nil {
			err = env.AgentTx.AuditEnvironment("environment.change", before, fmt.Sprintf("name %s, branch %s, parent %s", env.Name, env.Branch, cmp.Or(env.Parent, "none")))
		}
		if err != nil {
			return err
		}
		if view, err = viewOf(env.AgentTx, env.Environment); err == nil {
			view.Warnings, err = s.pauseUnderNewParent(env, before)
		}
		return err
	})
	return view, err
}

// changeParent saves the environment. What it inherits changes at once, which must break nothing unless it is forced.
func (s *Service) changeParent(env *content.EnvironmentTx, name string, in breakage.Forcing) error {
	before, err := s.Breakage.StatesWith(env, env.Published())
	if err != nil {
		return err
	}
	if err := setParent(env, name); err != nil {
		return err
	}
	if err := env.Family.Save(env.Tx, &env.Environment); err != nil {
		return err
	}
	after, err := s.Breakage.StatesWith(env, env.Published())
	if err != nil {
		return err
	}
	broken, err := breakage.Between(before, after)
	if err != nil {
		return err
	}
	return breakage.Refuse(env, broken, in)
}

func setParent(env *content.EnvironmentTx, name string) (err error) {
	var parent agents.Environment
	if name != "" {
		if parent, err = env.Family.Find(name); err != nil {
			return problem.InBody(err)
		}
	}
	if parent.ID != env.ParentID {
		env.ParentID, env.Parent, env.Base = parent.ID, parent.Name, git.Hash{}
	}
	return nil
}

func (s *Service) switchBranch(env *content.EnvironmentTx, pass gate.Pass, in breakage.Forcing) error {
	if err := env.RequireClean("change the branch"); err != nil {
		return err
	}
	head, err := env.Repo.Head(env.Branch)
	if err == nil && head.IsZero() {
		head, err = env.Draft.Head, env.Repo.CheckNewBranch(env.Branch)
	}
	if err != nil {
		return err
	}
	if head == env.Draft.Head {
		return env.Reset(head)
	}
	_, err = s.Publishing.Land(env, pass, versions.Version{Commit: head, Kind: versions.Publish, Description: "Switched to the branch " + env.Branch}, in)
	return err
}

// DeleteEnvironment removes the environment with its branch, its versions, its credentials and its Storage.
func (s *Service) DeleteEnvironment(ctx context.Context, ref *content.EnvironmentRef) error {
	return s.Content.WriteAgent(ctx, ref.Agent, func(agent *content.AgentTx) error {
		environment, err := agent.Family.Find(ref.Name)
		if err == nil {
			err = agent.Repo.DropBranchesOf(environment.ID)
		}
		if err == nil {
			err = agent.Family.Delete(agent.Tx, environment)
		}
		if err != nil {
			return err
		}
		awaited, err := gate.Commits(agent.Tx, agent.Agent.ID)
		if err != nil {
			return err
		}
		for _, other := range agent.Family {
			if other.Status == agents.Provisioning && !other.Base.IsZero() {
				awaited = append(awaited, other.Base)
			}
		}
		if err := agent.Repo.Prune(awaited); err != nil {
			return err
		}
		return agent.AuditEnvironment("environment.delete", environment, "")
	})
}

// pauseUnderNewParent pauses the schedules here and in the descendants, if the environment has got
// another parent than it had, since all of them would now run on that parent's credentials.
func (s *Service) pauseUnderNewParent(env *content.EnvironmentTx, before agents.Environment) (notices []wire.Notice, err error) {
	if env.ParentID == "" || env.ParentID == before.ParentID {
		return nil, nil
	}
	family, err := env.WithDescendants()
	if err != nil {
		return nil, err
	}
	for _, each := range family {
		if err := triggers.PauseAll(env.Tx, each.ID); err != nil {
			return nil, err
		}
		paused, err := publishing.PausedSchedules(each)
		if err != nil {
			return nil, err
		}
		notices = append(notices, paused...)
	}
	return notices, nil
}
