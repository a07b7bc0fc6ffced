package content

import (
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/connection"
)

// LoadParent loads the environment that this one inherits from and promotes into. It fails if there is none.
func (env *EnvironmentTx) LoadParent() (*EnvironmentTx, error) {
	parent, found := env.Family.ByID(env.ParentID)
	if !found {
		return nil, problem.Conflict("environment.no_parent", "%s has no parent to promote into. Give it one first.", env.Name)
	}
	return env.Load(parent)
}

// WithDescendants loads every environment that inherits from this one. The result starts with this one, and has each
// parent before its children.
func (env *EnvironmentTx) WithDescendants() ([]*EnvironmentTx, error) {
	all := []*EnvironmentTx{env}
	for i := 0; i < len(all); i++ {
		for _, environment := range env.Family {
			if environment.ParentID != all[i].ID {
				continue
			}
			child, err := env.Load(environment)
			if err != nil {
				return nil, err
			}
			all = append(all, child)
		}
	}
	return all, nil
}

// StepsTo counts the environments between this one and a descendant, so it returns 0 for a child. It returns -1 if the
// other environment is not a descendant.
func (env *EnvironmentTx) StepsTo(descendant *EnvironmentTx) int {
	return slices.IndexFunc(env.Family.Ancestors(descendant.Environment), func(e agents.Environment) bool { return e.ID == env.ID })
}

// IsAncestorOf reports whether other inherits from this environment, directly or through others.
func (env *EnvironmentTx) IsAncestorOf(other *EnvironmentTx) bool { return env.StepsTo(other) >= 0 }

// IsFork reports whether the environment started from another, or inherits from one. Its schedules
// start paused, since they would do the other's work again, perhaps with the other's credentials.
func (env *EnvironmentTx) IsFork() bool { return env.SourceID != "" || env.ParentID != "" }

// PromotedInto returns the files that the parent would have after a promotion: all of this environment's current
// version, and the connections and repository files that only the parent has. The document of such a connection stays too,
// unless this environment has a file at that path.
func (env *EnvironmentTx) PromotedInto(parent *EnvironmentTx) (versions.Snapshot, error) {
	ours, err := env.service.ConnectionsIn(env.Published())
	if err != nil {
		return versions.Snapshot{}, err
	}
	theirs, err := env.service.ConnectionsIn(parent.Published())
	if err != nil {
		return versions.Snapshot{}, err
	}
	kept := map[string]git.Hash{}
	for slug, c := range theirs {
		if _, replaced := ours[slug]; replaced {
			continue
		}
		kept[connection.File(slug)] = c.Hash
		promoted := c
		promoted.Document = git.Hash{}
		if err := promoted.findDocument(env.Published()); err != nil {
			return versions.Snapshot{}, err
		}
		if promoted.Document.IsZero() && !c.Document.IsZero() {
			kept[c.Spec] = c.Document
		}
	}
	tree, err := parent.Repo.Fill(env.Draft.Published, parent.Draft.Published, IsRepositoryFile)
	if err != nil {
		return versions.Snapshot{}, err
	}
	tree, err = parent.Adopt(tree, kept)
	return versions.Snapshot{Repo: env.Repo.Repo, Tree: tree}, err
}
