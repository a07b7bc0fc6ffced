package gate

import (
	"cmp"
	"errors"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
)

// A Proposal is a candidate for an environment, with the files that it names.
type Proposal struct {
	*content.EnvironmentTx
	Candidate Candidate
	Files     versions.Snapshot

	service *Service
}

func LiveContent(env *content.EnvironmentTx) (Content, error) {
	link, _, err := kits.Of(env.Tx, env.ID)
	if errors.Is(err, kits.ErrUnlinked) {
		err = nil
	}
	return Content{Tree: env.Draft.Published, KitID: link.KitID}, err
}

// propose takes the caller for the author if no other is known.
func (s *Service) propose(env *content.EnvironmentTx, way, source string, files versions.Snapshot, authors ...string) (*Proposal, error) {
	base, err := LiveContent(env)
	c := Candidate{EnvironmentID: env.ID, Base: base, Content: Content{Tree: files.Tree, KitID: base.KitID}, Way: way, Source: source}
	if c.Authors.V = authors; len(authors) == 0 {
		c.Authors.V = []string{env.Caller.Email}
	}
	return &Proposal{env, c, files, s}, err
}

func (s *Service) ProposeDraft(env *content.EnvironmentTx) (*Proposal, error) {
	files, err := env.Draft.Snapshot()
	if err != nil {
		return nil, err
	}
	editors, err := versions.Editors(env.Tx, env.ID)
	if err != nil {
		return nil, err
	}
	return s.propose(env, ByPublish, "", files, editors...)
}

// ProposeCommit is the caller's work, and that of whoever published part of it in another environment.
func (s *Service) ProposeCommit(env *content.EnvironmentTx, way, source string, commit git.Hash) (*Proposal, error) {
	files, err := env.Repo.At(commit)
	if err != nil {
		return nil, err
	}
	authors, err := authorsOfNewWork(env, commit)
	if err != nil {
		return nil, err
	}
	return s.propose(env, way, source, files, lists.SortedSet(append(authors, env.Caller.Email))...)
}

// store keeps the files in a commit that no branch has, where any node's checks find them.
func (p *Proposal) store() (err error) {
	c := &p.Candidate
	if err := p.service.bindToKit(p.EnvironmentTx, c); err != nil {
		return err
	}
	if *c, err = c.Known(p.Tx); err == nil && c.Commit.IsZero() {
		if c.Way == ByPublish {
			_, err = p.Draft.Stage()
		}
		c.Commit, c.CreatedAt = p.Repo.StageCommit(git.Commit{Tree: c.Content.Tree, Message: "Candidate"}, p.Author()), p.Tx.Now
		err = cmp.Or(err, p.Repo.Store(c.Commit))
	}
	if err != nil {
		return err
	}
	return c.Save(p.Tx)
}

// ProposePromote gives what a promote of the environment would bring to its parent.
func (s *Service) ProposePromote(env *content.EnvironmentTx) (*Proposal, error) {
	parent, err := env.LoadParent()
	if err != nil {
		return nil, err
	}
	files, err := env.PromotedInto(parent)
	if err != nil {
		return nil, err
	}
	authors, err := authorsFor(env, parent, env.Draft.Head)
	if err != nil {
		return nil, err
	}
	return s.propose(parent, ByPromote, env.Name, files, authors...)
}
