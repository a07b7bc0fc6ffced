package publishing

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// A Publication is a request to publish the draft. All of its fields are optional.
type Publication struct {
	Description string `json:"description,omitempty"`
	content.Reviewed
	gate.Overriding
	breakage.Forcing
	RollingOut
}

// Publish makes a new version from all of the draft's pending changes.
func (s *Service) Publish(ctx context.Context, ref *content.EnvironmentRef, in Publication) (Release, error) {
	description, err := names.Text("description", in.Description, content.MaxDescription)
	if err != nil {
		return Release{}, err
	}
	return s.writeRelease(ctx, ref, "environment.publish", in.Overriding, s.Gate.ProposeDraft, func(env *content.EnvironmentTx, pass gate.Pass) (Release, error) {
		if err := in.Check(env); err != nil {
			return Release{}, err
		}
		pending, err := env.Draft.Pending()
		if err != nil {
			return Release{}, err
		}
		if len(pending) == 0 {
			return Release{}, problem.Conflict("draft.unchanged", "%s has no pending changes to publish.", env.Name)
		}
		tree, err := env.Draft.Stage()
		if err != nil {
			return Release{}, err
		}
		r, err := s.Commit(env, pass, tree, versions.Version{Kind: versions.Publish, Description: description}, in.Forcing)
		if err == nil {
			err = in.start(env, &r)
		}
		return r, err
	})
}

// A Restoration is a request to go back to one of the environment's own versions.
type Restoration struct {
	Commit      string `json:"commit"`
	Description string `json:"description,omitempty"`
	breakage.Forcing
}

// Restore makes a new version with the files of an old one. The gate does not check it, so that going back is always quick.
func (s *Service) Restore(ctx context.Context, ref *content.EnvironmentRef, in Restoration) (Release, error) {
	description, err := names.Text("description", in.Description, content.MaxDescription)
	if err != nil {
		return Release{}, err
	}
	return s.writeRelease(ctx, ref, "environment.restore", gate.Overriding{}, nil, func(env *content.EnvironmentTx, _ gate.Pass) (Release, error) {
		old, err := env.History.Find(in.Commit)
		if err != nil {
			return Release{}, problem.InBody(err)
		}
		return s.restore(env, old, description, in.Forcing)
	})
}

// restore makes the new version. The draft must have no pending changes.
func (s *Service) restore(env *content.EnvironmentTx, old versions.Version, description string, forcing breakage.Forcing) (Release, error) {
	if old.Commit == env.Draft.Head {
		return Release{}, problem.Conflict("version.current", "%s is the current version already. To drop pending changes, discard them.", old.Commit.Short())
	}
	if err := env.RequireClean("restore"); err != nil {
		return Release{}, err
	}
	commit, err := env.Repo.Commit(old.Commit)
	if err != nil {
		return Release{}, err
	}
	tree, err := env.Adopt(commit.Tree, nil)
	if err != nil {
		return Release{}, err
	}
	return s.Commit(env, gate.Pass{}, tree, versions.Version{Kind: versions.Restore, Description: description, Source: old.Commit.String()}, forcing)
}
