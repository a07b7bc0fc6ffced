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

// A Promotion is a request to promote an environment into its parent. All of its fields are optional.
type Promotion struct {
	Description string `json:"description,omitempty"`
	From        string `json:"from,omitempty" doc:"The preview's. If this environment has published since, the request is refused."`
	Onto        string `json:"onto,omitempty" doc:"The preview's. If the parent has published since, the request is refused."`
	gate.Overriding
	breakage.Forcing
	RollingOut
}

// Promote replaces the parent's files with those of the environment's current version, as one new version of the parent.
func (s *Service) Promote(ctx context.Context, ref *content.EnvironmentRef, in Promotion) (Release, error) {
	description, err := names.Text("description", in.Description, content.MaxDescription)
	if err != nil {
		return Release{}, err
	}
	return s.writeRelease(ctx, ref, "environment.promote", in.Overriding, s.Gate.ProposePromote, func(child *content.EnvironmentTx, pass gate.Pass) (Release, error) {
		plan, err := s.planPromote(child)
		if err != nil {
			return Release{}, err
		}
		if len(plan.Blockers) > 0 {
			return Release{}, plan.refusal()
		}
		if in.From != "" && in.From != plan.From.String() || in.Onto != "" && in.Onto != plan.Onto.String() {
			return Release{}, problem.Conflict("promote.moved", "%s or %s has published since the preview. Look at it again.", child.Name, plan.Parent)
		}
		v := versions.Version{Kind: versions.Promote, Description: description, Source: child.Name, SourceID: child.ID}
		r, err := s.Commit(plan.parent, pass, plan.result.Tree, v, in.Forcing)
		if err == nil {
			err = in.start(plan.parent, &r)
		}
		if err != nil {
			return Release{}, err
		}
		child.Base = r.Commit
		return r, child.Family.Save(child.Tx, &child.Environment)
	})
}

// UndoPromote restores the version that the parent had before the environment was promoted into it.
// That promote must still be the parent's current version.
func (s *Service) UndoPromote(ctx context.Context, ref *content.EnvironmentRef, in breakage.Forcing) (Release, error) {
	return s.writeRelease(ctx, ref, "environment.undo_promote", gate.Overriding{}, nil, func(child *content.EnvironmentTx, _ gate.Pass) (Release, error) {
		parent, err := child.LoadParent()
		if err != nil {
			return Release{}, err
		}
		current, _, err := parent.History.Current()
		if err != nil {
			return Release{}, err
		}
		if current.SourceID != child.ID {
			return Release{}, problem.Conflict("promote.not_current",
				"The current version of %s is not a promote from %s. To go back further, restore one of its versions.", parent.Name, child.Name)
		}
		previous, found, err := beforePromote(parent, current)
		if err != nil {
			return Release{}, err
		}
		if !found {
			return Release{}, problem.Conflict("promote.first", "%s had no version before the promote.", parent.Name)
		}
		return s.restore(parent, previous, "Undo the promote from "+child.Name, in)
	})
}

// beforePromote returns the parent's version before a promote, and whether there is one. It skips earlier promotes of
// the same files from the same child, since restoring one of those would undo nothing.
func beforePromote(parent *content.EnvironmentTx, promote versions.Version) (versions.Version, bool, error) {
	previous, found, err := parent.History.Before(promote.Number)
	if err != nil || previous.SourceID != promote.SourceID {
		return previous, found, err
	}
	if files, err := parent.Repo.At(previous.Commit); err != nil || files.Tree != parent.Draft.Published {
		return previous, found, err
	}
	return beforePromote(parent, previous)
}
