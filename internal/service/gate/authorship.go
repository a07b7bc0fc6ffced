package gate

import (
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// RecordAuthors records whose work a version is. It must run before the version is added and the draft is reset.
func RecordAuthors(env *content.EnvironmentTx, v versions.Version) error {
	authors, err := authorsOfVersion(env, v)
	if err != nil {
		return err
	}
	return NoteAuthors(env.Tx, env.Agent.ID, v.Commit, authors)
}

// authorsOfVersion does not count someone who only publishes or promotes the work of others.
func authorsOfVersion(env *content.EnvironmentTx, v versions.Version) ([]string, error) {
	if v.Kind == versions.Promote {
		child, err := env.LoadReady(v.SourceID)
		if err != nil {
			return nil, err
		}
		return authorsFor(child, env, child.Draft.Head)
	}
	pending, err := env.UserChanges()
	if err != nil {
		return nil, err
	}
	if len(pending) > 0 {
		if editors, err := versions.Editors(env.Tx, env.ID); err != nil || len(editors) > 0 {
			return editors, err
		}
	}
	if _, published, err := env.History.Current(); err != nil || !published && env.SourceID != "" {
		return nil, err // a fork only copies
	}
	return []string{env.Caller.Email}, nil
}

// authorsOfNewWork lists who wrote the part of some commits' history that this environment has not had yet.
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
		more, err := AuthorsOf(env.Tx, env.Agent.ID, commit)
		authors = append(authors, more...)
		return err
	})
	return lists.SortedSet(authors), err
}

// authorsFor lists whose work this environment would bring to an ancestor. If none of it is new, as
// with a fork of an old version, that is whoever made the current version.
func authorsFor(env *content.EnvironmentTx, ancestor *content.EnvironmentTx, heads ...git.Hash) ([]string, error) {
	if authors, err := authorsOfNewWork(ancestor, heads...); err != nil || len(authors) > 0 {
		return authors, err
	}
	current, published, err := env.History.Current()
	if !published {
		return nil, err
	}
	return []string{current.Author}, err
}

// signatures leaves out those of someone who has since lost the right to give them.
func signatures(env *content.EnvironmentTx, c Candidate) (Signatures, error) {
	return c.Signatures(env.Tx, func(signature Signature) (bool, error) {
		user, found, err := access.UserByEmail(env.Tx, signature.By)
		if !found {
			return false, err
		}
		standing, err := access.StandingOf(env.Tx, env.Agent.OrganizationID, user.ID)
		if err != nil {
			return false, err
		}
		roles, err := access.RolesOf(env.Tx, env.Agent.OrganizationID, user.ID, standing.Rank)
		needs := access.WriteAgent
		if signature.Reason != "" {
			needs = access.GateAgent
		}
		return roles.On(env.Agent.ID).Grants(needs), err
	})
}

// approves reports whether a candidate's widening has been approved, or the gate overridden for it.
func approves(env *content.EnvironmentTx, c Candidate) (bool, error) {
	c, err := c.Known(env.Tx)
	if err != nil {
		return false, err
	}
	signed, err := signatures(env, c)
	return signed.Override != nil || c.Approved(signed), err
}
