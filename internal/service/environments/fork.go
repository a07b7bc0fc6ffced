package environments

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/connection"
)

// provisionPatience is how long a request waits before it answers "provisioning".
const provisionPatience = 5 * time.Second

// A NewEnvironment without a parent or a source is empty.
type NewEnvironment struct {
	Name              string `json:"name"`
	Branch            string `json:"branch,omitempty" doc:"By default the name's slug."`
	Parent            string `json:"parent,omitempty" doc:"The name of the environment to inherit from and promote into. It is also the source, unless one is given."`
	FromEnvironmentID string `json:"fromEnvironmentId,omitempty" doc:"The id or the name of the environment to copy."`
	FromCommit        string `json:"fromCommit,omitempty" doc:"A commit in the history of the source's branch. By default its current version."`
}

// CreateEnvironment reserves the name, then fills the environment, which for a large Storage takes a while.
func (s *Service) CreateEnvironment(ctx context.Context, opened *identity.OpenedAgent, in NewEnvironment) (Environment, error) {
	var created agents.Environment
	var warnings []wire.Notice
	err := s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		created, warnings, err = reserve(agent, in)
		return err
	})
	if err != nil {
		return Environment{}, err
	}
	done := make(chan struct{})
	s.Background.Go(func() {
		defer close(done)
		s.provision(context.WithoutCancel(ctx), opened, created.ID)
	})
	select {
	case <-done:
	case <-time.After(provisionPatience):
	}
	view, err := s.Environment(ctx, content.RefTo(opened, created.ID))
	if view.Warnings = warnings; err != nil || view.Status != agents.Ready {
		return view, err
	}
	paused, err := content.Read(ctx, s.Content, content.RefTo(opened, created.ID), publishing.PausedSchedules)
	view.Warnings = append(view.Warnings, paused...)
	return view, err
}

func reserve(agent *content.AgentTx, in NewEnvironment) (_ agents.Environment, warnings []wire.Notice, err error) {
	env := &content.EnvironmentTx{AgentTx: agent, Environment: agents.Environment{
		AgentID: agent.Agent.ID, Name: in.Name, Branch: cmp.Or(strings.TrimSpace(in.Branch), names.Slug(in.Name), fmt.Sprintf("environment-%.4x", sha256.Sum256([]byte(in.Name)))),
		Status: agents.Provisioning, RecursionLimit: agents.DefaultRecursionLimit, CreatedBy: agent.Caller.ID,
	}}
	if err = setParent(env, in.Parent); err != nil {
		return env.Environment, nil, err
	}
	if source := cmp.Or(in.FromEnvironmentID, env.ParentID); source != "" {
		warnings, err = chooseSource(env, source, in.FromCommit)
	} else if in.FromCommit != "" {
		err = problem.Invalid("commit.invalid", "fromCommit needs the environment whose history it is in: give fromEnvironmentId or parent.")
	}
	if err == nil {
		err = agent.Family.Save(agent.Tx, &env.Environment)
	}
	if err == nil {
		err = agent.Repo.CheckNewBranch(env.Branch)
	}
	if err != nil {
		return env.Environment, nil, err
	}
	return env.Environment, warnings, env.Audit("environment.create", fmt.Sprintf("branch %s, parent %s", env.Branch, cmp.Or(env.Parent, "none")))
}

func chooseSource(env *content.EnvironmentTx, which, commit string) (warnings []wire.Notice, err error) {
	source, err := env.LoadReady(which)
	if err != nil {
		return nil, problem.InBody(err)
	}
	current, _, err := source.History.Current()
	if err != nil {
		return nil, err
	}
	env.SourceID, env.Base, env.RecursionLimit = source.ID, current.Commit, source.RecursionLimit
	if commit != "" {
		env.Base, err = findCommit(source, commit)
		return nil, err
	}
	pending, err := source.UserChanges()
	if len(pending) > 0 {
		warnings = []wire.Notice{{Code: "source.pending", Message: source.Name + " has pending changes, which are not copied. Publish them first to include them."}}
	}
	return warnings, err
}

func findCommit(env *content.EnvironmentTx, typed string) (git.Hash, error) {
	prefix, err := versions.CommitPrefix(typed)
	if err != nil {
		return git.Hash{}, err
	}
	commit, err := env.Repo.Find(env.Draft.Head, func(h git.Hash) bool { return strings.HasPrefix(h.String(), prefix) })
	if err == nil && commit.IsZero() {
		err = problem.Invalid("commit.not_found", "The history of the branch %s has no commit %.40s.", env.Branch, prefix)
	}
	return commit, err
}

// provision leaves the environment ready, or else failed. If even that cannot be stored, Tidy tries again.
func (s *Service) provision(ctx context.Context, opened *identity.OpenedAgent, id string) {
	settle := func(status, reason string, work func(*content.EnvironmentTx) error) error {
		return s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error {
			e, found := agent.Family.ByID(id)
			if !found || e.Status != agents.Provisioning {
				return nil
			}
			e.Status, e.Reason = status, reason
			env, err := agent.Load(e)
			if err == nil {
				err = work(env)
			}
			if err != nil {
				return err
			}
			return agent.Family.Save(agent.Tx, &e)
		})
	}
	err := settle(agents.Ready, "", s.fill)
	if err == nil || ctx.Err() != nil {
		return
	}
	reason := "The server could not store it; its log has the cause."
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		reason = refusal.Detail
	}
	err = errors.Join(err, settle(agents.Failed, reason, func(*content.EnvironmentTx) error { return nil }))
	s.Log.Error("provisioning failed", "environment", id, "error", err)
}

func (s *Service) fill(env *content.EnvironmentTx) error {
	source, found := env.Family.ByID(env.SourceID)
	if env.SourceID != "" && !found {
		return problem.Conflict("environment.not_found", "The environment that it was to be copied from has been deleted.")
	}
	if err := storage.Copy(env.Tx, env.SourceID, env.ID); err != nil {
		return err
	}
	if env.Base.IsZero() {
		return env.Reset(env.Repo.StageCommit(git.Commit{Tree: git.EmptyTree, Message: "Start " + env.Name}, env.Author()))
	}
	base, err := env.Repo.Commit(env.Base)
	if err != nil {
		return err
	}
	edits := map[string]git.Hash{}
	if slices.ContainsFunc(env.Family.Ancestors(env.Environment), func(e agents.Environment) bool { return e.ID == source.ID }) {
		edits[connection.Folder] = git.Hash{} // they are inherited
	}
	tree, err := env.Adopt(base.Tree, edits)
	if err != nil {
		return err
	}
	env.Draft.Head = env.Base
	_, err = s.Publishing.Commit(env, gate.Pass{}, tree, versions.Version{Kind: versions.Publish, Description: fmt.Sprintf("Forked from %s at %s", source.Name, env.Base.Short())}, breakage.Forcing{})
	return err
}

func (s *Service) ResumeProvisioning(ctx context.Context) error {
	tx := s.DB.Live(ctx)
	unfinished, err := agents.Unprovisioned(tx)
	for i := 0; i < len(unfinished) && err == nil; i++ {
		var creator access.Record
		if creator, err = access.UserByID(tx, unfinished[i].CreatedBy); err == nil {
			scope := identity.OpenedAgent{Caller: &identity.Caller{User: creator.User}, Agent: agents.Agent{ID: unfinished[i].AgentID}}
			s.provision(ctx, &scope, unfinished[i].ID)
		}
	}
	return err
}
