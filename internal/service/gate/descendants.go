package gate

import (
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/connection"
)

// adoptFrom gives a descendant's content as it would be here once promoted all the way up: with this
// environment's names, and with the connections that it inherits from here and from those in between.
func adoptFrom(env *content.EnvironmentTx, descendant *content.EnvironmentTx, files versions.Snapshot) (versions.Snapshot, error) {
	model, err := content.ModelIn(files)
	if err != nil {
		return files, err
	}
	connections, err := descendant.ConnectionsFor(files)
	if err != nil {
		return files, err
	}
	edits := map[string]git.Hash{authored.SettingsFile: files.Repo.Stage(git.Object{Kind: git.BlobKind, Data: env.SettingsFile(model)})}
	for _, e := range env.Family.Ancestors(descendant.Environment)[:env.StepsTo(descendant)+1] {
		for slug, c := range connections {
			if c.InheritedFrom == e.Name {
				edits[connection.File(slug)] = c.Hash
			}
		}
	}
	files.Tree, err = files.Repo.Edit(files.Tree, edits)
	return files, err
}

// descendantAuthors lists whose work a descendant's commit is, or with none its draft.
func descendantAuthors(env *content.EnvironmentTx, descendant *content.EnvironmentTx, commit git.Hash) (authors []string, err error) {
	if commit.IsZero() {
		if authors, err = versions.Editors(env.Tx, descendant.ID); err != nil {
			return nil, err
		}
		commit = descendant.Draft.Head
	}
	heads := []git.Hash{commit}
	for _, e := range env.Family.Ancestors(descendant.Environment)[:env.StepsTo(descendant)] {
		between, err := env.Load(e) // whose connections are part of the content
		if err != nil {
			return nil, err
		}
		if !between.Draft.Head.IsZero() {
			heads = append(heads, between.Draft.Head)
		}
	}
	var more []string
	if len(authors) > 0 {
		more, err = authorsOfNewWork(env, heads...)
	} else {
		more, err = authorsFor(descendant, env, heads...)
	}
	return lists.SortedSet(append(authors, more...)), err
}

// findExecutable finds one of the environment's versions, or else the commit of a candidate whose cases run here.
func findExecutable(env *content.EnvironmentTx, typed string) (git.Hash, error) {
	var whole git.Hash
	if whole.UnmarshalText([]byte(typed)) == nil {
		if is, err := HasCommit(env.Tx, env.ID, whole); err != nil || is {
			return whole, err
		}
	}
	version, err := env.History.Find(typed)
	return version.Commit, err
}

// proposeDescendant belongs in a write.
func (s *Service) proposeDescendant(env *content.EnvironmentTx, source *content.EnvironmentTx, in NewCandidate) (p *Proposal, err error) {
	commit, files := source.Draft.Head, source.Published()
	if in.Draft {
		commit = git.Hash{}
		files.Tree, err = source.Draft.Stage()
	} else if in.Commit != "" {
		if commit, err = findExecutable(source, in.Commit); err != nil {
			return nil, problem.InBody(err)
		}
		files, err = env.Repo.At(commit)
	}
	if err == nil {
		files, err = adoptFrom(env, source, files)
	}
	if err != nil {
		return nil, err
	}
	authors, err := descendantAuthors(env, source, commit)
	if err != nil {
		return nil, err
	}
	if p, err = s.propose(env, ByDescendant, source.Name, files, authors...); in.Commit != "" {
		p.Candidate.SourceCommit = commit.String()
	}
	return p, err
}
