package gate

import (
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// A Proposal is a candidate with its files, loaded inside a transaction. The candidate may not be stored yet.
type Proposal struct {
	Candidate Candidate
	Files     versions.Snapshot

	// env is the environment that the change would go into.
	env     *content.EnvironmentTx
	service *Service
}

// ProposeDraft returns the proposal to publish the environment's draft. Its authors are those who edited the draft.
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

// ProposeCommit returns the proposal to make a commit the environment's current version.
// Its authors are the caller and whoever published part of it in another environment.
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

// ProposePromote returns the proposal to promote the child into its parent. The parent's gate judges it.
func (s *Service) ProposePromote(child *content.EnvironmentTx) (*Proposal, error) {
	parent, err := child.LoadParent()
	if err != nil {
		return nil, err
	}
	files, err := child.PromotedInto(parent)
	if err != nil {
		return nil, err
	}
	authors, err := authorsOfPromote(child, parent, child.Draft.Head)
	if err != nil {
		return nil, err
	}
	return s.propose(parent, ByPromote, child.Name, files, authors...)
}

// propose returns the proposal to replace the environment's files. Without authors, the caller is the author.
func (s *Service) propose(env *content.EnvironmentTx, way, source string, files versions.Snapshot, authors ...string) (*Proposal, error) {
	base, err := liveContent(env)
	if err != nil {
		return nil, err
	}
	if len(authors) == 0 {
		authors = []string{env.Caller.Email}
	}
	c := Candidate{EnvironmentID: env.ID, Base: base, Content: Content{Tree: files.Tree, KitID: base.KitID}, Way: way, Source: source}
	c.Authors.V = authors
	return &Proposal{Candidate: c, Files: files, env: env, service: s}, nil
}

// FindProposal loads a stored candidate with its files. It fails if the environment has changed since it was proposed.
func (s *Service) FindProposal(env *content.EnvironmentTx, id string) (*Proposal, error) {
	c, err := findCandidate(env.Tx, env.ID, id)
	if err != nil {
		return nil, err
	}
	base, err := liveContent(env)
	if err != nil {
		return nil, err
	}
	if base != c.Base {
		return nil, problem.Conflict("candidate.outdated", "%s has changed since that candidate was proposed. Propose it again.", env.Name)
	}
	files, err := env.Repo.At(c.Commit)
	if err != nil {
		return nil, err
	}
	return &Proposal{Candidate: c, Files: files, env: env, service: s}, nil
}

// store saves the candidate. Its files go into a commit that is on no branch, so that any node can run its checks.
func (p *Proposal) store() error {
	if err := p.service.bindToKit(p.env, &p.Candidate); err != nil {
		return err
	}
	c, err := p.Candidate.withStored(p.env.Tx)
	if err != nil {
		return err
	}
	if c.Commit.IsZero() {
		if c.Way == ByPublish {
			if _, err := p.env.Draft.Stage(); err != nil {
				return err
			}
		}
		c.Commit = p.env.Repo.StageCommit(git.Commit{Tree: c.Content.Tree, Message: "Candidate"}, p.env.Author())
		c.CreatedAt = p.env.Tx.Now
		if err := p.env.Repo.Store(c.Commit); err != nil {
			return err
		}
	}
	p.Candidate = c
	return c.save(p.env.Tx)
}

// baseFiles returns the files that the proposal would replace.
func (p *Proposal) baseFiles() versions.Snapshot {
	return versions.Snapshot{Repo: p.Files.Repo, Tree: p.Candidate.Base.Tree}
}
