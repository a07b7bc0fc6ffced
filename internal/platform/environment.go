package platform

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// An Environment is one with the state of its content.
type Environment struct {
	agents.Environment
	Commit         git.Hash `json:"commit,omitzero" doc:"Its current version. There is none before its first publish."`
	PendingChanges int      `json:"pendingChanges"`
	Warnings       []Notice `json:"warnings,omitempty" doc:"Only when it is created, or gets another parent."`
}

func (b *bench) view(e agents.Environment) (Environment, error) {
	s, err := b.site(e)
	if err != nil {
		return Environment{}, err
	}
	current, _, err := s.history.Current()
	if err != nil {
		return Environment{}, err
	}
	pending, err := s.draft.Pending()
	return Environment{Environment: e, Commit: current.Commit, PendingChanges: len(pending)}, err
}

// Environments lists the agent's, oldest first.
func (a *AgentScope) Environments(ctx context.Context, at db.Cursor) (page db.Page[Environment], err error) {
	err = a.read(ctx, func(b *bench) (err error) {
		views := make([]Environment, len(b.family))
		for i := 0; i < len(views) && err == nil; i++ {
			views[i], err = b.view(b.family[i])
		}
		page = db.PageIn(at, views, func(e Environment) string { return e.ID })
		return err
	})
	return page, err
}

// View works whatever the status.
func (e *EnvironmentScope) View(ctx context.Context) (view Environment, err error) {
	err = e.agent.read(ctx, func(b *bench) error {
		environment, err := b.family.Find(e.name)
		if err == nil {
			view, err = b.view(environment)
		}
		return err
	})
	return view, err
}

// An EnvironmentChange leaves out what stays.
type EnvironmentChange struct {
	Name   *string           `json:"name,omitempty"`
	Branch *string           `json:"branch,omitempty" doc:"The draft starts again from it. One that does not exist starts at the current version."`
	Parent Clearable[string] `json:"parent,omitempty" nullable:"true" doc:"A name, or null for none."`
	Overriding
	Forcing
}

// Change edits the name, the branch and the parent.
func (e *EnvironmentScope) Change(ctx context.Context, in EnvironmentChange) (view Environment, err error) {
	propose := func(s *site) (*proposal, error) {
		branch := strings.TrimSpace(given(in.Branch, s.Branch))
		head, err := s.repo.Head(branch)
		if err != nil {
			return nil, err
		}
		return s.proposeCommit(gates.ByBranch, branch, head)
	}
	err = e.gated(ctx, in.Overriding, propose, func(s *site) (err error) {
		before := s.Environment
		s.Name, s.Branch = given(in.Name, s.Name), strings.TrimSpace(given(in.Branch, s.Branch))
		if in.Parent.Given {
			err = s.changeParent(in.Parent.Value, in.Forcing)
		} else {
			err = s.family.Save(s.tx, &s.Environment)
		}
		if err != nil {
			return err
		}
		if s.Branch != before.Branch {
			err = s.switchBranch(in.Forcing)
		} else {
			err = s.stamp()
		}
		if err == nil {
			err = s.bench.record("environment.change", before, fmt.Sprintf("name %s, branch %s, parent %s", s.Name, s.Branch, cmp.Or(s.Parent, "none")))
		}
		if err != nil {
			return err
		}
		if view, err = s.view(s.Environment); err == nil {
			view.Warnings, err = s.pauseUnderNewParent(before)
		}
		return err
	})
	return view, err
}

// changeParent saves the environment. What it inherits changes at once, which must break nothing unless it is forced.
func (s *site) changeParent(name string, in Forcing) error {
	before, err := s.liveStates(s.published())
	if err != nil {
		return err
	}
	if err := s.setParent(name); err != nil {
		return err
	}
	if err := s.family.Save(s.tx, &s.Environment); err != nil {
		return err
	}
	after, err := s.liveStates(s.published())
	if err != nil {
		return err
	}
	broken, err := breakageBetween(before, after)
	if err != nil {
		return err
	}
	return s.refuseBreakage(broken, in)
}

func (s *site) setParent(name string) (err error) {
	var parent agents.Environment
	if name != "" {
		if parent, err = s.family.Find(name); err != nil {
			return problem.InBody(err)
		}
	}
	if parent.ID != s.ParentID {
		s.ParentID, s.Parent, s.Base = parent.ID, parent.Name, git.Hash{}
	}
	return nil
}

func (s *site) switchBranch(in Forcing) error {
	if err := s.requireClean("change the branch"); err != nil {
		return err
	}
	head, err := s.repo.Head(s.Branch)
	if err == nil && head.IsZero() {
		head, err = s.draft.Head, s.repo.CheckNewBranch(s.Branch)
	}
	if err != nil {
		return err
	}
	if head == s.draft.Head {
		return s.reset(head)
	}
	_, err = s.land(versions.Version{Commit: head, Kind: versions.Publish, Description: "Switched to the branch " + s.Branch}, in)
	return err
}

// Delete removes the environment with its branch, its versions, its credentials and its Storage.
func (e *EnvironmentScope) Delete(ctx context.Context) error {
	return e.agent.write(ctx, func(b *bench) error {
		environment, err := b.family.Find(e.name)
		if err == nil {
			err = b.repo.DropBranchesOf(environment.ID)
		}
		if err == nil {
			err = b.family.Delete(b.tx, environment)
		}
		if err != nil {
			return err
		}
		awaited, err := gates.Commits(b.tx, b.agent.ID)
		if err != nil {
			return err
		}
		for _, other := range b.family {
			if other.Status == agents.Provisioning && !other.Base.IsZero() {
				awaited = append(awaited, other.Base)
			}
		}
		if err := b.repo.Prune(awaited); err != nil {
			return err
		}
		return b.record("environment.delete", environment, "")
	})
}
