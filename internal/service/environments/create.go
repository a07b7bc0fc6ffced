package environments

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/wire"
)

// A NewEnvironment is a request to create an environment. Without a parent or a source, the environment starts empty.
type NewEnvironment struct {
	Name              string `json:"name"`
	Branch            string `json:"branch,omitempty" doc:"By default the name's slug."`
	Parent            string `json:"parent,omitempty" doc:"The name of the environment to inherit from and promote into. It is also the source, unless one is given."`
	FromEnvironmentID string `json:"fromEnvironmentId,omitempty" doc:"The id or the name of the environment to copy."`
	FromCommit        string `json:"fromCommit,omitempty" doc:"A commit in the history of the source's branch. By default its current version."`
}

// provisionPatience is how long a request waits for a new environment before it answers with the status "provisioning".
const provisionPatience = 5 * time.Second

// CreateEnvironment reserves the name, and then fills the environment in the background. Copying a large Storage takes a
// while, so the environment that it returns may not be ready yet.
func (s *Service) CreateEnvironment(ctx context.Context, opened *identity.OpenedAgent, in NewEnvironment) (Environment, error) {
	var created agents.Environment
	var warnings []wire.Notice
	err := s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		if created, warnings, err = reserve(agent, in); err != nil {
			return err
		}
		return jobs.Add(agent.Tx, ProvisionJob{EnvironmentID: created.ID, APIKeyID: agent.Caller.KeyID})
	})
	if err != nil {
		return Environment{}, err
	}
	if err := s.awaitProvisioning(ctx, created.ID); err != nil {
		return Environment{}, err
	}
	view, err := s.Environment(ctx, content.RefTo(opened, created.ID))
	view.Warnings = warnings
	if err != nil || view.Status != agents.Ready {
		return view, err
	}
	paused, err := content.Read(ctx, s.Content, content.RefTo(opened, created.ID), publishing.PausedSchedules)
	view.Warnings = append(view.Warnings, paused...)
	return view, err
}

// awaitProvisioning waits until the environment is ready or has failed, but no longer than provisionPatience.
func (s *Service) awaitProvisioning(ctx context.Context, id string) error {
	patience, cancel := context.WithTimeout(ctx, provisionPatience)
	defer cancel()
	err := s.DB.Await(patience, id, func() (bool, error) {
		_, unfinished, err := agents.Unprovisioned(s.DB.Live(ctx), id)
		return !unfinished, err
	})
	if patience.Err() != nil {
		return ctx.Err()
	}
	return err
}

// reserve stores the new environment with the status "provisioning". It returns warnings about the source.
func reserve(agent *content.AgentTx, in NewEnvironment) (_ agents.Environment, warnings []wire.Notice, err error) {
	// A name may have no characters that a slug can keep. The branch is then named after its hash.
	branch := cmp.Or(strings.TrimSpace(in.Branch), names.Slug(in.Name), fmt.Sprintf("environment-%.4x", sha256.Sum256([]byte(in.Name))))
	env := &content.EnvironmentTx{AgentTx: agent, Environment: agents.Environment{
		AgentID: agent.Agent.ID, Name: in.Name, Branch: branch,
		Status: agents.Provisioning, RecursionLimit: agents.DefaultRecursionLimit, CreatedBy: agent.Caller.ID,
	}}
	if err := setParent(env, in.Parent); err != nil {
		return agents.Environment{}, nil, err
	}
	if source := cmp.Or(in.FromEnvironmentID, env.ParentID); source != "" {
		if warnings, err = setSource(env, source, in.FromCommit); err != nil {
			return agents.Environment{}, nil, err
		}
	} else if in.FromCommit != "" {
		return agents.Environment{}, nil, problem.Invalid("commit.invalid", "fromCommit needs the environment whose history it is in: give fromEnvironmentId or parent.")
	}
	if err := agent.Family.Save(agent.Tx, &env.Environment); err != nil {
		return agents.Environment{}, nil, err
	}
	if err := agent.Repo.CheckNewBranch(env.Branch); err != nil {
		return agents.Environment{}, nil, err
	}
	return env.Environment, warnings, env.Audit("environment.create", fmt.Sprintf("branch %s, parent %s", env.Branch, cmp.Or(env.Parent, "none")))
}

// setSource records which environment the fork copies, and at which commit. An empty commit means the current version.
func setSource(fork *content.EnvironmentTx, nameOrID, commit string) (warnings []wire.Notice, err error) {
	source, err := fork.LoadReady(nameOrID)
	if err != nil {
		return nil, problem.InBody(err)
	}
	current, _, err := source.History.Current()
	if err != nil {
		return nil, err
	}
	fork.SourceID, fork.Base, fork.RecursionLimit = source.ID, current.Commit, source.RecursionLimit
	if commit != "" {
		fork.Base, err = findCommit(source, commit)
		return nil, err
	}
	pending, err := source.UserChanges()
	if len(pending) > 0 {
		warnings = []wire.Notice{{Code: "source.pending", Message: source.Name + " has pending changes, which are not copied. Publish them first to include them."}}
	}
	return warnings, err
}

// findCommit finds a commit in the history of the environment's branch, by the start of its hash.
func findCommit(env *content.EnvironmentTx, typed string) (git.Hash, error) {
	prefix, err := versions.CommitPrefix(typed)
	if err != nil {
		return git.Hash{}, err
	}
	commit, err := env.Repo.Find(env.Draft.Head, func(h git.Hash) bool { return strings.HasPrefix(h.String(), prefix) })
	if err != nil {
		return git.Hash{}, err
	}
	if commit.IsZero() {
		return git.Hash{}, problem.Invalid("commit.not_found", "The history of the branch %s has no commit %.40s.", env.Branch, prefix)
	}
	return commit, nil
}
