package publishing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// A promotion is what would happen. The preview shows it and Promote does it, so they cannot differ.
type promotion struct {
	service       *Service
	child, parent *content.EnvironmentTx
	result        versions.Snapshot
	Preview
}

func (s *Service) planPromotion(env *content.EnvironmentTx) (p *promotion, err error) {
	p = &promotion{service: s, child: env, Preview: emptyPreview()}
	if p.parent, err = env.LoadParent(); err != nil {
		return nil, err
	}
	p.Parent, p.From, p.Onto = p.parent.Name, env.Draft.Head, p.parent.Draft.Head
	for _, step := range []func() error{p.merge, p.findBlockers, p.findCredentials, p.findMounts, p.findChanges} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// merge takes all of the child's content, and keeps the connections that only the parent has.
func (p *promotion) merge() error {
	ours, err := p.service.Content.ConnectionsIn(p.child.Published())
	if err != nil {
		return err
	}
	theirs, err := p.service.Content.ConnectionsIn(p.parent.Published())
	if err != nil {
		return err
	}
	fates := map[string]string{}
	for slug := range ours {
		fates[slug] = "added"
	}
	for slug := range theirs {
		if fates[slug] != "" {
			fates[slug] = "replaced"
		} else {
			fates[slug] = "kept"
		}
	}
	for _, slug := range slices.Sorted(maps.Keys(fates)) {
		p.Connections = append(p.Connections, ConnectionFate{slug, fates[slug]})
	}
	p.result, err = p.child.PromotedInto(p.parent)
	return err
}

// A Promotion needs nothing.
type Promotion struct {
	Description string `json:"description,omitempty"`
	From        string `json:"from,omitempty" doc:"The preview's. If this environment has published since, the request is refused."`
	Onto        string `json:"onto,omitempty" doc:"The preview's. If the parent has published since, the request is refused."`
	gate.Overriding
	breakage.Forcing
}

// Promote replaces the parent's content with this environment's, as one version.
func (s *Service) Promote(ctx context.Context, ref *content.EnvironmentRef, in Promotion) (Release, error) {
	description, err := names.Text("description", in.Description, content.MaxDescription)
	if err != nil {
		return Release{}, err
	}
	return s.release(ctx, ref, "environment.promote", in.Overriding, s.Gate.ProposePromote, func(env *content.EnvironmentTx, pass gate.Pass) (Release, error) {
		p, err := s.planPromotion(env)
		switch {
		case err != nil:
			return Release{}, err
		case len(p.Blockers) > 0:
			return Release{}, p.refusal()
		case in.From != "" && in.From != p.From.String() || in.Onto != "" && in.Onto != p.Onto.String():
			return Release{}, problem.Conflict("promote.moved", "%s or %s has published since the preview. Look at it again.", env.Name, p.Parent)
		}
		r, err := s.Commit(p.parent, pass, p.result.Tree, versions.Version{Kind: versions.Promote, Description: description, Source: env.Name, SourceID: env.ID}, in.Forcing)
		if err != nil {
			return r, err
		}
		env.Base = r.Commit
		return r, env.Family.Save(env.Tx, &env.Environment)
	})
}

func (p *promotion) refusal() error {
	var reasons []string
	for _, blocker := range p.Blockers {
		reasons = append(reasons, blocker.Message)
	}
	return problem.Conflict("promote.blocked", "%s", strings.Join(reasons, " "))
}

// beforePromote passes over a promote that was repeated with the same content.
func beforePromote(env *content.EnvironmentTx, promote versions.Version) (versions.Version, bool, error) {
	previous, found, err := env.History.Before(promote.Number)
	if err != nil || previous.SourceID != promote.SourceID {
		return previous, found, err
	}
	if files, err := env.Repo.At(previous.Commit); err != nil || files.Tree != env.Draft.Published {
		return previous, found, err
	}
	return beforePromote(env, previous)
}

// UndoPromote restores the version that the parent had before this environment's promote.
func (s *Service) UndoPromote(ctx context.Context, ref *content.EnvironmentRef, in breakage.Forcing) (Release, error) {
	return s.release(ctx, ref, "environment.undo_promote", gate.Overriding{}, nil, func(env *content.EnvironmentTx, _ gate.Pass) (Release, error) {
		parent, err := env.LoadParent()
		if err != nil {
			return Release{}, err
		}
		current, _, err := parent.History.Current()
		if err != nil || current.SourceID != env.ID {
			return Release{}, cmp.Or[error](err, problem.Conflict("promote.not_current",
				"The current version of %s is not a promote from %s. To go back further, restore one of its versions.", parent.Name, env.Name))
		}
		previous, found, err := beforePromote(parent, current)
		if err != nil || !found {
			return Release{}, cmp.Or[error](err, problem.Conflict("promote.first", "%s had no version before the promote.", parent.Name))
		}
		return s.restore(parent, previous, "Undo the promote from "+env.Name, in)
	})
}
