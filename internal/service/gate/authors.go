package gate

import (
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// RecordAuthors records whose work a version is, so that they cannot approve it alone at another environment's gate.
// It must run before the version is added and the draft is reset.
func RecordAuthors(env *content.EnvironmentTx, v versions.Version) error {
	authors, err := authorsOfVersion(env, v)
	if err != nil {
		return err
	}
	return saveAuthors(env.Tx, env.Agent.ID, v.Commit, authors)
}

// authorsOfVersion lists who wrote a new version. Someone who only publishes or promotes the work of others is no author.
func authorsOfVersion(env *content.EnvironmentTx, v versions.Version) ([]string, error) {
	if v.Kind == versions.Promote {
		child, err := env.LoadReady(v.SourceID)
		if err != nil {
			return nil, err
		}
		return authorsOfPromote(child, env, child.Draft.Head)
	}
	pending, err := env.UserChanges()
	if err != nil {
		return nil, err
	}
	if len(pending) > 0 {
		editors, err := versions.Editors(env.Tx, env.ID)
		if err != nil || len(editors) > 0 {
			return editors, err
		}
	}
	_, published, err := env.History.Current()
	if err != nil {
		return nil, err
	}
	if !published && env.SourceID != "" {
		return nil, nil // The first version of a fork is only a copy.
	}
	return []string{env.Caller.Email}, nil
}

// authorsOfNewWork lists who wrote the commits in the history of heads that env has not received yet.
func authorsOfNewWork(env *content.EnvironmentTx, heads ...git.Hash) (authors []string, err error) {
	commits, err := env.History.Received()
	if err != nil {
		return nil, err
	}
	received := make(map[git.Hash]bool, len(commits))
	for _, commit := range commits {
		received[commit] = true
	}
	err = env.Repo.History(heads, func(commit git.Hash, _ git.Commit, _ int) error {
		if received[commit] {
			return git.ErrSkipParents
		}
		more, err := authorsOfCommit(env.Tx, env.Agent.ID, commit)
		authors = append(authors, more...)
		return err
	})
	return lists.SortedSet(authors), err
}

// authorsOfPromote lists whose work a descendant would bring to an ancestor with heads. If none of it is new, as with
// a fork of an old version, the author is whoever made the descendant's current version.
func authorsOfPromote(descendant, ancestor *content.EnvironmentTx, heads ...git.Hash) ([]string, error) {
	authors, err := authorsOfNewWork(ancestor, heads...)
	if err != nil || len(authors) > 0 {
		return authors, err
	}
	current, published, err := descendant.History.Current()
	if err != nil || !published {
		return nil, err
	}
	return []string{current.Author}, nil
}

// authorsOfDescendant lists whose work a descendant's commit or draft would bring to an ancestor.
func authorsOfDescendant(ancestor, descendant *content.EnvironmentTx, commit git.Hash) (authors []string, err error) {
	if commit.IsZero() {
		if authors, err = versions.Editors(ancestor.Tx, descendant.ID); err != nil {
			return nil, err
		}
		commit = descendant.Draft.Head
	}
	// The descendant inherits the connections of the environments in between, so their authors count too.
	heads := []git.Hash{commit}
	for _, e := range ancestor.Family.Ancestors(descendant.Environment)[:ancestor.StepsTo(descendant)] {
		between, err := ancestor.Load(e)
		if err != nil {
			return nil, err
		}
		if !between.Draft.Head.IsZero() {
			heads = append(heads, between.Draft.Head)
		}
	}
	var more []string
	if len(authors) > 0 {
		more, err = authorsOfNewWork(ancestor, heads...)
	} else {
		more, err = authorsOfPromote(descendant, ancestor, heads...)
	}
	return lists.SortedSet(append(authors, more...)), err
}

// saveAuthors records who wrote the changes in a commit.
func saveAuthors(tx *db.Tx, agentID string, commit git.Hash, emails []string) error {
	for _, email := range emails {
		if err := tx.Exec("INSERT INTO commit_authors (agent_id, commit_id, email) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", agentID, commit, email); err != nil {
			return err
		}
	}
	return nil
}

// authorsOfCommit returns the e-mail addresses of a commit's authors. There are none for a commit that was never a
// version, or for the first commit of a fork.
func authorsOfCommit(tx *db.Tx, agentID string, commit git.Hash) ([]string, error) {
	return db.All[string](tx, "SELECT email FROM commit_authors WHERE agent_id = $1 AND commit_id = $2", agentID, commit)
}
