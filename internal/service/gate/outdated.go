package gate

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// whyOutdated is empty while doing the same thing again would give the same candidate.
func (s *Service) whyOutdated(env *content.EnvironmentTx, c Candidate) (string, error) {
	if c.Commit.IsZero() { // it is a preview, worked out just now
		return "", nil
	}
	var current bool
	var err error
	why := c.Source + " has changed since this was proposed."
	switch c.Way {
	case ByPush:
		current = true // its source is out of sight
	case ByPublish:
		var draft versions.Snapshot
		draft, err = env.Draft.Snapshot()
		current, why = draft.Tree == c.Content.Tree, "The draft has changed since this was proposed."
	case ByBranch:
		current, err = branchHas(env, c.Source, c.Content.Tree)
		why = "The branch " + why
	case ByPromote, ByDescendant:
		current, err = descendantHas(env, c)
	case ByKit:
		now := c
		err = s.bindToKit(env, &now)
		current, why = now.After == c.After, "The kit or the terminal has changed since this was proposed."
	default:
		var now surroundings
		now, err = s.surroundingsOf(env)
		current, why = digest(now) == c.Before, "What "+env.Name+" inherits, its kit or its terminal has changed since this was proposed."
	}
	if problem.Missing(err) {
		return c.Source + " has been renamed or deleted since this was proposed.", nil
	}
	if err != nil || current {
		return "", err
	}
	return why, nil
}

func branchHas(env *content.EnvironmentTx, branch string, tree git.Hash) (bool, error) {
	head, err := env.Repo.Head(branch)
	if err != nil || head.IsZero() {
		return false, err
	}
	files, err := env.Repo.At(head)
	return files.Tree == tree, err
}

// descendantHas reports whether a candidate's content is still that of its source.
func descendantHas(env *content.EnvironmentTx, c Candidate) (bool, error) {
	source, err := env.LoadReady(c.Source)
	if err != nil || !env.IsAncestorOf(source) {
		return false, err
	}
	commits := []git.Hash{source.Draft.Head}
	if c.SourceCommit != "" {
		if commits[0], err = findExecutable(source, c.SourceCommit); err != nil {
			return false, err
		}
	} else if c.Way == ByDescendant {
		commits = append(commits, git.Hash{}) // the draft
	}
	for _, commit := range commits {
		files, err := source.FilesAt(commit)
		if err == nil {
			files, err = adoptFrom(env, source, files)
		}
		if err != nil || files.Tree == c.Content.Tree {
			return err == nil, err
		}
	}
	return false, nil
}
