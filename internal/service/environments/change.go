package environments

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/service/wire"
)

// An EnvironmentChange is a request to edit an environment. A field that is left out keeps its value.
type EnvironmentChange struct {
	Name   *string                `json:"name,omitempty"`
	Branch *string                `json:"branch,omitempty" doc:"The draft starts again from it. One that does not exist starts at the current version."`
	Parent wire.Clearable[string] `json:"parent,omitempty" nullable:"true" doc:"A name, or null for none."`
	gate.Overriding
	breakage.Forcing
}

// ChangeEnvironment changes the environment's name, branch or parent. A gate may hold a new branch, which brings new
// files, and a new parent, which changes what the environment inherits.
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
		view, err = s.applyChange(env, pass, in)
		return err
	})
	return view, err
}

func (s *Service) applyChange(env *content.EnvironmentTx, pass gate.Pass, in EnvironmentChange) (view Environment, err error) {
	before := env.Environment
	env.Name, env.Branch = wire.Given(in.Name, env.Name), strings.TrimSpace(wire.Given(in.Branch, env.Branch))
	if in.Parent.Given {
		err = s.changeParent(env, in.Parent.Value, in.Forcing)
	} else {
		err = env.Family.Save(env.Tx, &env.Environment)
	}
	if err != nil {
		return Environment{}, err
	}
	if env.Branch != before.Branch {
		err = s.switchBranch(env, pass, in.Forcing)
	} else {
		err = env.RefreshSettings()
	}
	if err != nil {
		return Environment{}, err
	}
	detail := fmt.Sprintf("name %s, branch %s, parent %s", env.Name, env.Branch, cmp.Or(env.Parent, "none"))
	if err := env.AuditEnvironment("environment.change", before, detail); err != nil {
		return Environment{}, err
	}
	if view, err = viewOf(env.AgentTx, env.Environment); err != nil {
		return Environment{}, err
	}
	if env.ParentID != "" && env.ParentID != before.ParentID {
		view.Warnings, err = pauseSchedules(env)
	}
	return view, err
}

// changeParent gives the environment another parent, and saves it. What it inherits changes at once, so the change is
// refused if it breaks a workflow, unless it is forced.
func (s *Service) changeParent(env *content.EnvironmentTx, name string, forcing breakage.Forcing) error {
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
	return breakage.Refuse(env, broken, forcing)
}

// setParent sets the environment's parent without saving it. An empty name means no parent.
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

// switchBranch publishes the head of the environment's new branch. A branch that does not exist yet starts at the
// current version.
func (s *Service) switchBranch(env *content.EnvironmentTx, pass gate.Pass, forcing breakage.Forcing) error {
	if err := env.RequireClean("change the branch"); err != nil {
		return err
	}
	head, err := env.Repo.Head(env.Branch)
	if err != nil {
		return err
	}
	if head.IsZero() {
		if err := env.Repo.CheckNewBranch(env.Branch); err != nil {
			return err
		}
		head = env.Draft.Head
	}
	if head == env.Draft.Head {
		return env.Reset(head)
	}
	_, err = s.Publishing.Land(env, pass, versions.Version{Commit: head, Kind: versions.Publish, Description: "Switched to the branch " + env.Branch}, forcing)
	return err
}

// pauseSchedules pauses the schedules of an environment that has a new parent, and those of its descendants, since all
// of them would now run with that parent's credentials. It returns a notice for each paused schedule.
func pauseSchedules(env *content.EnvironmentTx) (notices []wire.Notice, err error) {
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
