package gate

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
)

// judgeLag is for a descendant's proposal that widens, as diff says. It finds the widenings that are only there
// because this environment has moved on. behind is set if there are any, and harmless if all are such and none gives a power.
// An edited hook, guard or script may well have been tightened, so the old one is not harmless.
func (p *Proposal) judgeLag(descendant *content.EnvironmentTx, commit git.Hash, diff release.PermissionDiff) (behind, harmless bool, err error) {
	origin, err := newestVersionIn(p.EnvironmentTx, descendant, commit)
	if err != nil || origin.IsZero() || origin == p.Draft.Head {
		return false, false, err
	}
	files, err := p.Repo.At(origin)
	if err != nil {
		return false, false, err
	}
	then := *p
	then.Candidate.Base.Tree = files.Tree
	own, err := then.permissions()
	if err != nil {
		return false, false, err
	}
	harmless = true
	for _, change := range diff.Changes {
		if change.Direction != release.Widened {
			continue
		}
		// A comparison that could not be finished names no workflow, and may hide any change.
		left := !slices.ContainsFunc(own.Changes, func(c release.PermissionChange) bool {
			return c.Direction == release.Widened && (c.Kind == change.Kind && c.Workflow == change.Workflow ||
				c.Kind == "workflow" && (c.Workflow == "" || c.Workflow == change.Workflow))
		})
		behind, harmless = behind || left, harmless && left && release.GivesNoPower(change)
	}
	return behind, harmless, nil
}

// newestVersionIn gives the newest of this environment's versions that a descendant's commit, or with none its draft,
// has by a fork, a merge or a promote. It is zero if there is none.
func newestVersionIn(env *content.EnvironmentTx, descendant *content.EnvironmentTx, commit git.Hash) (git.Hash, error) {
	numbers, err := env.History.Numbers()
	if err != nil {
		return git.Hash{}, err
	}
	if commit.IsZero() {
		commit = descendant.Draft.Head
	}
	var newest git.Hash
	note := func(h git.Hash) {
		if numbers[h] > numbers[newest] {
			newest = h
		}
	}
	note(descendant.Base)
	for _, between := range env.Family.Ancestors(descendant.Environment)[:env.StepsTo(descendant)] {
		note(between.Base)
	}
	if commit.IsZero() {
		return newest, nil
	}
	err = env.Repo.History([]git.Hash{commit}, func(h git.Hash, _ git.Commit, _ int) error {
		if note(h); numbers[h] > 0 {
			return git.ErrSkipParents
		}
		return nil
	})
	return newest, err
}

// howToCatchUp is a sentence for a descendant that is behind this environment.
func howToCatchUp(env *content.EnvironmentTx, descendant *content.EnvironmentTx) string {
	return fmt.Sprintf("%s has released changes that %s does not have. To get them, run this in a clone of the agent and start a new session: "+
		"git switch %s && git pull --no-rebase origin %s && git push", env.Name, descendant.Name, shellWord(descendant.Branch), shellWord(env.Branch))
}
