package platform

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// whyOutdated is empty while doing the same thing again would give the same candidate.
func (s *site) whyOutdated(c gates.Candidate) (string, error) {
	if c.Commit.IsZero() { // it is a preview, worked out just now
		return "", nil
	}
	var current bool
	var err error
	why := c.Source + " has changed since this was proposed."
	switch c.Way {
	case gates.ByPush:
		current = true // its source is out of sight
	case gates.ByPublish:
		var draft versions.Snapshot
		draft, err = s.draft.Snapshot()
		current, why = draft.Tree == c.Content.Tree, "The draft has changed since this was proposed."
	case gates.ByBranch:
		current, err = s.branchHas(c.Source, c.Content.Tree)
		why = "The branch " + why
	case gates.ByPromote, gates.ByDescendant:
		current, err = s.descendantHas(c)
	case gates.ByKit:
		now := c
		err = s.bindToKit(&now)
		current, why = now.After == c.After, "The kit or the terminal has changed since this was proposed."
	default:
		var now surroundings
		now, err = s.surroundings()
		current, why = digest(now) == c.Before, "What "+s.Name+" inherits, its kit or its terminal has changed since this was proposed."
	}
	if problem.Missing(err) {
		return c.Source + " has been renamed or deleted since this was proposed.", nil
	}
	if err != nil || current {
		return "", err
	}
	return why, nil
}

func (s *site) branchHas(branch string, tree git.Hash) (bool, error) {
	head, err := s.repo.Head(branch)
	if err != nil || head.IsZero() {
		return false, err
	}
	files, err := s.repo.At(head)
	return files.Tree == tree, err
}

// descendantHas reports whether a candidate's content is still that of its source.
func (s *site) descendantHas(c gates.Candidate) (bool, error) {
	source, err := s.readySite(c.Source)
	if err != nil || !s.isAncestorOf(source) {
		return false, err
	}
	commits := []git.Hash{source.draft.Head}
	if c.SourceCommit != "" {
		if commits[0], err = source.findExecutable(c.SourceCommit); err != nil {
			return false, err
		}
	} else if c.Way == gates.ByDescendant {
		commits = append(commits, git.Hash{}) // the draft
	}
	for _, commit := range commits {
		content, err := source.executed(commit)
		if err == nil {
			content, err = s.adoptFrom(source, content)
		}
		if err != nil || content.Tree == c.Content.Tree {
			return err == nil, err
		}
	}
	return false, nil
}
