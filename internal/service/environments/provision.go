package environments

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/infra/jobs"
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

// A ProvisionJob fills an environment that has been reserved. It acts as the member who asked for it.
type ProvisionJob struct {
	EnvironmentID string
	// APIKeyID is the key that the member used, if any.
	APIKeyID string
}

// Kind implements jobs.Job.
func (ProvisionJob) Kind() string { return "provision" }

// Queue implements jobs.Job.
func (ProvisionJob) Queue() jobs.Queue { return jobs.Heavy }

// RestoreProvisioning adds a job for each environment that is still being provisioned.
func RestoreProvisioning(tx *db.Tx) error {
	ids, err := agents.UnprovisionedIDs(tx)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = jobs.Add(tx, ProvisionJob{EnvironmentID: ids[i]})
	}
	return err
}

// Provision does a ProvisionJob, and marks the environment as ready or else as failed.
// The job is tried again only if the disk is full, or if not even the failure can be stored.
func (s *Service) Provision(ctx context.Context, job ProvisionJob) error {
	creator, err := db.Reading(ctx, s.DB, job.creator)
	if err != nil || creator == nil {
		return err
	}
	err = s.settle(ctx, creator, job.EnvironmentID, agents.Ready, "", s.fill)
	if err == nil || ctx.Err() != nil || db.IsFull(err) {
		return err
	}
	s.Log.Error("provisioning failed", "environment", job.EnvironmentID, "error", err)
	reason := "The server could not store it; its log has the cause."
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		reason = refusal.Detail
	}
	return s.settle(ctx, creator, job.EnvironmentID, agents.Failed, reason, func(*content.EnvironmentTx) error { return nil })
}

// creator opens the agent as the member who asked for the environment. It returns nil if there is nothing left to do.
func (job ProvisionJob) creator(tx *db.Tx) (*identity.OpenedAgent, error) {
	e, unfinished, err := agents.Unprovisioned(tx, job.EnvironmentID)
	if !unfinished {
		return nil, err
	}
	agent, err := agents.Agent{ID: e.AgentID}.Current(tx)
	if err != nil {
		return nil, err
	}
	member, err := access.UserByID(tx, e.CreatedBy)
	caller := &identity.Caller{User: member.User, Organization: access.Organization{ID: agent.OrganizationID}, KeyID: job.APIKeyID}
	return &identity.OpenedAgent{Caller: caller, Agent: agent}, err
}

// settle runs work and sets the status, unless the environment has been deleted or another node has settled it.
func (s *Service) settle(ctx context.Context, opened *identity.OpenedAgent, id, status, reason string, work func(*content.EnvironmentTx) error) error {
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
		agent.Tx.Notify(db.Changed, id)
		return agent.Family.Save(agent.Tx, &e)
	})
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
