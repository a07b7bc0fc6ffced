package platform

import (
	"slices"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func sortedOnce(emails []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(emails)))
}

// noteAuthors records whose work a version is. It must run before the version is added and the draft is reset.
func (s *site) noteAuthors(v versions.Version) error {
	authors, err := s.authorsOfVersion(v)
	if err != nil {
		return err
	}
	return gates.NoteAuthors(s.tx, s.agent.ID, v.Commit, authors)
}

// authorsOfVersion does not count someone who only publishes or promotes the work of others.
func (s *site) authorsOfVersion(v versions.Version) ([]string, error) {
	if v.Kind == versions.Promote {
		child, err := s.readySite(v.SourceID)
		if err != nil {
			return nil, err
		}
		return child.authorsFor(s, child.draft.Head)
	}
	pending, err := s.work()
	if err != nil {
		return nil, err
	}
	if len(pending) > 0 {
		if editors, err := gates.Editors(s.tx, s.ID); err != nil || len(editors) > 0 {
			return editors, err
		}
	}
	if _, published, err := s.history.Current(); err != nil || !published && s.SourceID != "" {
		return nil, err // a fork only copies
	}
	return []string{s.caller.Email}, nil
}

// authorsOfNewWork lists who wrote the part of some commits' history that this environment has not had yet.
func (s *site) authorsOfNewWork(heads ...git.Hash) (authors []string, err error) {
	commits, err := s.history.Received()
	if err != nil {
		return nil, err
	}
	received := make(map[git.Hash]bool, len(commits))
	for _, commit := range commits {
		received[commit] = true
	}
	err = s.repo.History(heads, func(commit git.Hash, _ git.Commit, _ int) error {
		if received[commit] {
			return git.ErrSkipParents
		}
		more, err := gates.AuthorsOf(s.tx, s.agent.ID, commit)
		authors = append(authors, more...)
		return err
	})
	return sortedOnce(authors), err
}

// authorsFor lists whose work this environment would bring to an ancestor. If none of it is new, as
// with a fork of an old version, that is whoever made the current version.
func (s *site) authorsFor(ancestor *site, heads ...git.Hash) ([]string, error) {
	if authors, err := ancestor.authorsOfNewWork(heads...); err != nil || len(authors) > 0 {
		return authors, err
	}
	current, published, err := s.history.Current()
	if !published {
		return nil, err
	}
	return []string{current.Author}, err
}

// signatures leaves out those of someone who has since lost the right to give them.
func (s *site) signatures(c gates.Candidate) (gates.Signatures, error) {
	return c.Signatures(s.tx, func(signature gates.Signature) (bool, error) {
		user, found, err := access.UserByEmail(s.tx, signature.By)
		if !found {
			return false, err
		}
		standing, err := access.StandingOf(s.tx, s.agent.OrganizationID, user.ID)
		if err != nil {
			return false, err
		}
		roles, err := access.RolesOf(s.tx, s.agent.OrganizationID, user.ID, standing.Rank)
		needs := access.WriteAgent
		if signature.Reason != "" {
			needs = access.GateAgent
		}
		return roles.On(s.agent.ID).Grants(needs), err
	})
}

// approves reports whether a candidate's widening has been approved, or the gate overridden for it.
func (s *site) approves(c gates.Candidate) (bool, error) {
	c, err := c.Known(s.tx)
	if err != nil {
		return false, err
	}
	signed, err := s.signatures(c)
	return signed.Override != nil || c.Approved(signed), err
}
