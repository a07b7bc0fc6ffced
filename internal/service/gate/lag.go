package gate

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
)

// judgeLag finds out whether a descendant's proposal widens only because the descendant lags behind. For example, main
// has removed a tool, and a fork that was made earlier still has it. diff is the proposal's permission diff.
//
// behind is true if lag explains some of the widenings. harmless is true if it explains all of them and none gives the
// agent a power. An old hook, guard or script is never harmless, because the ancestor may have tightened it since.
func (p *Proposal) judgeLag(descendant *content.EnvironmentTx, commit git.Hash, diff release.PermissionDiff) (behind, harmless bool, err error) {
	shared, err := newestSharedVersion(p.env, descendant, commit)
	if err != nil || shared.IsZero() || shared == p.env.Draft.Head {
		return false, false, err
	}
	files, err := p.env.Repo.At(shared)
	if err != nil {
		return false, false, err
	}
	// Comparing with the shared version shows what the descendant has changed itself.
	sinceShared := *p
	sinceShared.Candidate.Base.Tree = files.Tree
	own, err := sinceShared.permissions()
	if err != nil {
		return false, false, err
	}
	harmless = true
	for _, change := range lists.Filter(diff.Changes, isWidening) {
		fromLag := !slices.ContainsFunc(own.Changes, func(c release.PermissionChange) bool { return mayExplain(c, change) })
		behind = behind || fromLag
		harmless = harmless && fromLag && release.GivesNoPower(change)
	}
	return behind, harmless, nil
}

// mayExplain reports whether one of the descendant's own changes could be the cause of a widening.
func mayExplain(own, widened release.PermissionChange) bool {
	if !isWidening(own) {
		return false
	}
	if own.Kind == "workflow" {
		// A comparison that could not be finished names no workflow, and may hide any change.
		return own.Workflow == "" || own.Workflow == widened.Workflow
	}
	return own.Kind == widened.Kind && own.Workflow == widened.Workflow
}

// newestSharedVersion returns the newest of the ancestor's versions that a descendant's commit or draft builds on, by a
// fork, a merge or a promote. It is zero if there is none.
func newestSharedVersion(ancestor, descendant *content.EnvironmentTx, commit git.Hash) (git.Hash, error) {
	numbers, err := ancestor.History.Numbers()
	if err != nil {
		return git.Hash{}, err
	}
	if commit.IsZero() {
		commit = descendant.Draft.Head
	}
	var newest git.Hash
	consider := func(h git.Hash) {
		if numbers[h] > numbers[newest] {
			newest = h
		}
	}
	consider(descendant.Base)
	for _, between := range ancestor.Family.Ancestors(descendant.Environment)[:ancestor.StepsTo(descendant)] {
		consider(between.Base)
	}
	if commit.IsZero() {
		return newest, nil
	}
	err = ancestor.Repo.History([]git.Hash{commit}, func(h git.Hash, _ git.Commit, _ int) error {
		consider(h)
		if numbers[h] > 0 {
			return git.ErrSkipParents
		}
		return nil
	})
	return newest, err
}

// howToCatchUp tells the user how a descendant can get the changes that an ancestor has released.
func howToCatchUp(ancestor, descendant *content.EnvironmentTx) string {
	return fmt.Sprintf("%s has released changes that %s does not have. To get them, run this in a clone of the agent and start a new session: "+
		"git switch %s && git pull --no-rebase origin %s && git push", ancestor.Name, descendant.Name, shellWord(descendant.Branch), shellWord(ancestor.Branch))
}
