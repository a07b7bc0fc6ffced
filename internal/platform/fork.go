package platform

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
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/names"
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
func (a *AgentScope) CreateEnvironment(ctx context.Context, in NewEnvironment) (Environment, error) {
	var created agents.Environment
	var warnings []Notice
	err := a.write(ctx, func(b *bench) (err error) {
		created, warnings, err = b.reserve(in)
		return err
	})
	if err != nil {
		return Environment{}, err
	}
	done := make(chan struct{})
	a.caller.p.background.Go(func() {
		defer close(done)
		a.provision(context.WithoutCancel(ctx), created.ID)
	})
	select {
	case <-done:
	case <-time.After(provisionPatience):
	}
	view, err := a.Environment(created.ID).View(ctx)
	if view.Warnings = warnings; err != nil || view.Status != agents.Ready {
		return view, err
	}
	paused, err := reading(ctx, a.Environment(created.ID), (*site).pausedSchedules)
	view.Warnings = append(view.Warnings, paused...)
	return view, err
}

func (b *bench) reserve(in NewEnvironment) (_ agents.Environment, warnings []Notice, err error) {
	s := &site{bench: b, Environment: agents.Environment{
		AgentID: b.agent.ID, Name: in.Name, Branch: cmp.Or(strings.TrimSpace(in.Branch), names.Slug(in.Name), fmt.Sprintf("environment-%.4x", sha256.Sum256([]byte(in.Name)))),
		Status: agents.Provisioning, RecursionLimit: agents.DefaultRecursionLimit, CreatedBy: b.caller.ID,
	}}
	if err = s.setParent(in.Parent); err != nil {
		return s.Environment, nil, err
	}
	if source := cmp.Or(in.FromEnvironmentID, s.ParentID); source != "" {
		warnings, err = s.chooseSource(source, in.FromCommit)
	} else if in.FromCommit != "" {
		err = problem.Invalid("commit.invalid", "fromCommit needs the environment whose history it is in: give fromEnvironmentId or parent.")
	}
	if err == nil {
		err = b.family.Save(b.tx, &s.Environment)
	}
	if err == nil {
		err = b.repo.CheckNewBranch(s.Branch)
	}
	if err != nil {
		return s.Environment, nil, err
	}
	return s.Environment, warnings, s.record("environment.create", fmt.Sprintf("branch %s, parent %s", s.Branch, cmp.Or(s.Parent, "none")))
}

func (s *site) chooseSource(which, commit string) (warnings []Notice, err error) {
	source, err := s.readySite(which)
	if err != nil {
		return nil, problem.InBody(err)
	}
	current, _, err := source.history.Current()
	if err != nil {
		return nil, err
	}
	s.SourceID, s.Base, s.RecursionLimit = source.ID, current.Commit, source.RecursionLimit
	if commit != "" {
		s.Base, err = source.findCommit(commit)
		return nil, err
	}
	pending, err := source.work()
	if len(pending) > 0 {
		warnings = []Notice{{"source.pending", source.Name + " has pending changes, which are not copied. Publish them first to include them."}}
	}
	return warnings, err
}

func (s *site) findCommit(typed string) (git.Hash, error) {
	prefix, err := versions.CommitPrefix(typed)
	if err != nil {
		return git.Hash{}, err
	}
	commit, err := s.repo.Find(s.draft.Head, func(h git.Hash) bool { return strings.HasPrefix(h.String(), prefix) })
	if err == nil && commit.IsZero() {
		err = problem.Invalid("commit.not_found", "The history of the branch %s has no commit %.40s.", s.Branch, prefix)
	}
	return commit, err
}

// provision leaves the environment ready, or else failed. If even that cannot be stored, Tidy tries again.
func (a *AgentScope) provision(ctx context.Context, id string) {
	settle := func(status, reason string, work func(*site) error) error {
		return a.write(ctx, func(b *bench) error {
			e, found := b.family.ByID(id)
			if !found || e.Status != agents.Provisioning {
				return nil
			}
			e.Status, e.Reason = status, reason
			s, err := b.site(e)
			if err == nil {
				err = work(s)
			}
			if err != nil {
				return err
			}
			return b.family.Save(b.tx, &e)
		})
	}
	err := settle(agents.Ready, "", (*site).fill)
	if err == nil || ctx.Err() != nil {
		return
	}
	reason := "The server could not store it; its log has the cause."
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		reason = refusal.Detail
	}
	err = errors.Join(err, settle(agents.Failed, reason, func(*site) error { return nil }))
	a.caller.p.config.Log.Error("provisioning failed", "environment", id, "error", err)
}

func (s *site) fill() error {
	source, found := s.family.ByID(s.SourceID)
	if s.SourceID != "" && !found {
		return problem.Conflict("environment.not_found", "The environment that it was to be copied from has been deleted.")
	}
	if err := storage.Copy(s.tx, s.SourceID, s.ID); err != nil {
		return err
	}
	if s.Base.IsZero() {
		return s.reset(s.repo.StageCommit(git.Commit{Tree: git.EmptyTree, Message: "Start " + s.Name}, s.author()))
	}
	base, err := s.repo.Commit(s.Base)
	if err != nil {
		return err
	}
	edits := map[string]git.Hash{}
	if slices.ContainsFunc(s.family.Ancestors(s.Environment), func(e agents.Environment) bool { return e.ID == source.ID }) {
		edits[connection.Folder] = git.Hash{} // they are inherited
	}
	tree, err := s.adopt(base.Tree, edits)
	if err != nil {
		return err
	}
	s.draft.Head = s.Base
	_, err = s.commit(tree, versions.Version{Kind: versions.Publish, Description: fmt.Sprintf("Forked from %s at %s", source.Name, s.Base.Short())}, Forcing{})
	return err
}

func (p *Platform) resumeProvisioning(ctx context.Context) error {
	tx := p.db.Live(ctx)
	unfinished, err := agents.Unprovisioned(tx)
	for i := 0; i < len(unfinished) && err == nil; i++ {
		var creator access.Record
		if creator, err = access.UserByID(tx, unfinished[i].CreatedBy); err == nil {
			scope := AgentScope{caller: &Caller{p: p, User: creator.User}, agent: agents.Agent{ID: unfinished[i].AgentID}}
			scope.provision(ctx, unfinished[i].ID)
		}
	}
	return err
}
