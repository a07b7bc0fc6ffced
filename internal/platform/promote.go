package platform

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A promotion is what would happen. The preview shows it and Promote does it, so they cannot differ.
type promotion struct {
	child, parent *site
	result        versions.Snapshot
	Preview
}

func (s *site) parentSite() (*site, error) {
	parent, found := s.family.ByID(s.ParentID)
	if !found {
		return nil, problem.Conflict("environment.no_parent", "%s has no parent to promote into. Give it one first.", s.Name)
	}
	return s.site(parent)
}

func (s *site) planPromotion() (p *promotion, err error) {
	p = &promotion{child: s, Preview: emptyPreview()}
	if p.parent, err = s.parentSite(); err != nil {
		return nil, err
	}
	p.Parent, p.From, p.Onto = p.parent.Name, s.draft.Head, p.parent.draft.Head
	for _, step := range []func() error{p.merge, p.findBlockers, p.findCredentials, p.findMounts, p.findChanges} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// merge takes all of the child's content, and keeps the connections that only the parent has.
func (p *promotion) merge() error {
	ours, err := p.child.caller.p.connectionsIn(p.child.published())
	if err != nil {
		return err
	}
	theirs, err := p.child.caller.p.connectionsIn(p.parent.published())
	if err != nil {
		return err
	}
	fates, kept := map[string]string{}, map[string]git.Hash{}
	for slug := range ours {
		fates[slug] = "added"
	}
	for slug, c := range theirs {
		if fates[slug] != "" {
			fates[slug] = "replaced"
		} else {
			fates[slug], kept[connection.File(slug)] = "kept", c.Hash
		}
	}
	for _, slug := range slices.Sorted(maps.Keys(fates)) {
		p.Connections = append(p.Connections, ConnectionFate{slug, fates[slug]})
	}
	p.result.Repo = p.child.repo.Repo
	p.result.Tree, err = p.parent.adopt(p.child.draft.Published, kept)
	return err
}

// A Promotion needs nothing.
type Promotion struct {
	Description string `json:"description,omitempty"`
	From        string `json:"from,omitempty" doc:"The preview's. If this environment has published since, the request is refused."`
	Onto        string `json:"onto,omitempty" doc:"The preview's. If the parent has published since, the request is refused."`
	Overriding
	Forcing
}

// Promote replaces the parent's content with this environment's, as one version.
func (e *EnvironmentScope) Promote(ctx context.Context, in Promotion) (Release, error) {
	description, err := names.Text("description", in.Description, maxDescription)
	if err != nil {
		return Release{}, err
	}
	return e.release(ctx, "environment.promote", in.Overriding, (*site).proposePromote, func(s *site) (Release, error) {
		p, err := s.planPromotion()
		switch {
		case err != nil:
			return Release{}, err
		case len(p.Blockers) > 0:
			return Release{}, p.refusal()
		case in.From != "" && in.From != p.From.String() || in.Onto != "" && in.Onto != p.Onto.String():
			return Release{}, problem.Conflict("promote.moved", "%s or %s has published since the preview. Look at it again.", s.Name, p.Parent)
		}
		r, err := p.parent.commit(p.result.Tree, versions.Version{Kind: versions.Promote, Description: description, Source: s.Name, SourceID: s.ID}, in.Forcing)
		if err != nil {
			return r, err
		}
		s.Base = r.Commit
		return r, s.family.Save(s.tx, &s.Environment)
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
func (s *site) beforePromote(promote versions.Version) (versions.Version, bool, error) {
	previous, found, err := s.history.Before(promote.Number)
	if err != nil || previous.SourceID != promote.SourceID {
		return previous, found, err
	}
	if content, err := s.repo.At(previous.Commit); err != nil || content.Tree != s.draft.Published {
		return previous, found, err
	}
	return s.beforePromote(previous)
}

// UndoPromote restores the version that the parent had before this environment's promote.
func (e *EnvironmentScope) UndoPromote(ctx context.Context, in Forcing) (Release, error) {
	return e.release(ctx, "environment.undo_promote", Overriding{}, nil, func(s *site) (Release, error) {
		parent, err := s.parentSite()
		if err != nil {
			return Release{}, err
		}
		current, _, err := parent.history.Current()
		if err != nil || current.SourceID != s.ID {
			return Release{}, cmp.Or[error](err, problem.Conflict("promote.not_current",
				"The current version of %s is not a promote from %s. To go back further, restore one of its versions.", parent.Name, s.Name))
		}
		previous, found, err := parent.beforePromote(current)
		if err != nil || !found {
			return Release{}, cmp.Or[error](err, problem.Conflict("promote.first", "%s had no version before the promote.", parent.Name))
		}
		return parent.restore(previous, "Undo the promote from "+s.Name, in)
	})
}
