package environments

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/spec/connection"
)

// provision fills a reserved environment and marks it as ready, or else as failed. If not even the failure can be
// stored, [Service.ResumeProvisioning] tries again later.
func (s *Service) provision(ctx context.Context, opened *identity.OpenedAgent, id string) {
	// settle runs work and sets the status, unless the environment has been deleted or another node has settled it.
	settle := func(status, reason string, work func(*content.EnvironmentTx) error) error {
		return s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error {
			e, found := agent.Family.ByID(id)
			if !found || e.Status != agents.Provisioning {
				return nil
			}
			e.Status, e.Reason = status, reason
			env, err := agent.Load(e)
			if err != nil {
				return err
			}
			if err := work(env); err != nil {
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

// fill copies the source's Storage into a new environment, and publishes the source's files as its first version.
// If there is no version to copy, the branch starts with an empty commit.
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
		edits[connection.Folder] = git.Hash{} // The fork inherits these connections, so it gets no copy.
	}
	tree, err := env.Adopt(base.Tree, edits)
	if err != nil {
		return err
	}
	env.Draft.Head = env.Base
	_, err = s.Publishing.Commit(env, gate.Pass{}, tree, versions.Version{Kind: versions.Publish, Description: fmt.Sprintf("Forked from %s at %s", source.Name, env.Base.Short())}, breakage.Forcing{})
	return err
}

// ResumeProvisioning finishes the environments that are still being provisioned, for example because their node stopped.
// It acts as the member who created each one.
func (s *Service) ResumeProvisioning(ctx context.Context) error {
	tx := s.DB.Live(ctx)
	unfinished, err := agents.Unprovisioned(tx)
	if err != nil {
		return err
	}
	for _, e := range unfinished {
		creator, err := access.UserByID(tx, e.CreatedBy)
		if err != nil {
			return err
		}
		opened := &identity.OpenedAgent{Caller: &identity.Caller{User: creator.User}, Agent: agents.Agent{ID: e.AgentID}}
		s.provision(ctx, opened, e.ID)
	}
	return nil
}
