package gate

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
)

// whyOutdated says how the source of a candidate has changed since it was proposed. The answer is empty if proposing
// again would give the same candidate.
func (s *Service) whyOutdated(env *content.EnvironmentTx, c Candidate) (string, error) {
	if c.Commit.IsZero() {
		return "", nil // The candidate is a preview that was worked out just now.
	}
	current, err := s.matchesSource(env, c)
	if problem.Missing(err) {
		return c.Source + " has been renamed or deleted since this was proposed.", nil
	}
	if err != nil || current {
		return "", err
	}
	var source string
	switch c.Way {
	case ByPublish:
		source = "The draft"
	case ByBranch:
		source = "The branch " + c.Source
	case ByPromote, ByDescendant:
		source = c.Source
	case ByKit:
		source = "The kit or the terminal"
	default:
		source = "What " + env.Name + " inherits, its kit or its terminal"
	}
	return source + " has changed since this was proposed.", nil
}

// matchesSource reports whether the source of a candidate is still as it was when it was proposed.
func (s *Service) matchesSource(env *content.EnvironmentTx, c Candidate) (bool, error) {
	switch c.Way {
	case ByPush:
		return true, nil // The server cannot see the clone that it came from.
	case ByPublish:
		draft, err := env.Draft.Snapshot()
		return draft.Tree == c.Content.Tree, err
	case ByBranch:
		return branchHas(env, c.Source, c.Content.Tree)
	case ByPromote, ByDescendant:
		return descendantHas(env, c)
	case ByKit:
		now := c
		err := s.bindToKit(env, &now)
		return now.After == c.After, err
	default:
		now, err := s.surroundingsOf(env)
		return digest(now) == c.Before, err
	}
}

// branchHas reports whether the head of a branch has the tree.
func branchHas(env *content.EnvironmentTx, branch string, tree git.Hash) (bool, error) {
	head, err := env.Repo.Head(branch)
	if err != nil || head.IsZero() {
		return false, err
	}
	files, err := env.Repo.At(head)
	return files.Tree == tree, err
}

// descendantHas reports whether the descendant that a candidate came from still has the candidate's files.
func descendantHas(ancestor *content.EnvironmentTx, c Candidate) (bool, error) {
	descendant, err := ancestor.LoadReady(c.Source)
	if err != nil || !ancestor.IsAncestorOf(descendant) {
		return false, err
	}
	commits := []git.Hash{descendant.Draft.Head}
	if c.SourceCommit != "" {
		if commits[0], err = findRunnableCommit(descendant, c.SourceCommit); err != nil {
			return false, err
		}
	} else if c.Way == ByDescendant {
		commits = append(commits, git.Hash{}) // The files may also be those of the draft.
	}
	for _, commit := range commits {
		files, err := descendant.FilesAt(commit)
		if err != nil {
			return false, err
		}
		if files, err = asPromotedTo(ancestor, descendant, files); err != nil {
			return false, err
		}
		if files.Tree == c.Content.Tree {
			return true, nil
		}
	}
	return false, nil
}
