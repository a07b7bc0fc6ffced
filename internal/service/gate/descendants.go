package gate

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/connection"
)

// proposeDescendant returns the proposal that the ancestor's gate approve a descendant's files. The request chooses the
// draft, a commit or by default the current version. The transaction must be a write.
func (s *Service) proposeDescendant(ancestor, descendant *content.EnvironmentTx, in NewCandidate) (p *Proposal, err error) {
	commit, files := descendant.Draft.Head, descendant.Published()
	if in.Draft {
		commit = git.Hash{}
		if files.Tree, err = descendant.Draft.Stage(); err != nil {
			return nil, err
		}
	} else if in.Commit != "" {
		if commit, err = findRunnableCommit(descendant, in.Commit); err != nil {
			return nil, problem.InBody(err)
		}
		if files, err = ancestor.Repo.At(commit); err != nil {
			return nil, err
		}
	}
	if files, err = asPromotedTo(ancestor, descendant, files); err != nil {
		return nil, err
	}
	authors, err := authorsOfDescendant(ancestor, descendant, commit)
	if err != nil {
		return nil, err
	}
	if p, err = s.propose(ancestor, ByDescendant, descendant.Name, files, authors...); err != nil {
		return nil, err
	}
	if in.Commit != "" {
		p.Candidate.SourceCommit = commit.String()
	}
	return p, nil
}

// asPromotedTo returns a descendant's files as they would be once promoted all the way up to the ancestor. They get the
// ancestor's names, and the connections that the descendant inherits from it and from the environments in between.
func asPromotedTo(ancestor, descendant *content.EnvironmentTx, files versions.Snapshot) (versions.Snapshot, error) {
	models, err := content.ModelsIn(files)
	if err != nil {
		return files, err
	}
	connections, err := descendant.ConnectionsFor(files)
	if err != nil {
		return files, err
	}
	edits := map[string]git.Hash{authored.SettingsFile: files.Repo.Stage(git.Object{Kind: git.BlobKind, Data: ancestor.SettingsFile(models)})}
	for _, e := range ancestor.Family.Ancestors(descendant.Environment)[:ancestor.StepsTo(descendant)+1] {
		for slug, c := range connections {
			if c.InheritedFrom == e.Name {
				edits[connection.File(slug)] = c.Hash
				if !c.Document.IsZero() {
					edits[c.Spec] = c.Document
				}
			}
		}
	}
	files.Tree, err = files.Repo.Edit(files.Tree, edits)
	return files, err
}

// findRunnableCommit resolves a commit that a user typed to one that the environment's sessions can run: one of its
// versions, or one of its candidates, whose checks run there.
func findRunnableCommit(env *content.EnvironmentTx, typed string) (git.Hash, error) {
	var commit git.Hash
	if commit.UnmarshalText([]byte(typed)) == nil {
		proposed, err := isCandidateCommit(env.Tx, env.ID, commit)
		if err != nil || proposed {
			return commit, err
		}
	}
	version, err := env.History.Find(typed)
	return version.Commit, err
}
