package content

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// Versions lists the environment's versions, newest first.
func (s *Service) Versions(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[versions.Version], error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (db.Page[versions.Version], error) { return env.History.List(at) })
}

// A VersionDetail is a version with the files that it changed.
type VersionDetail struct {
	versions.Version
	Changes []versions.Change `json:"changes" nullable:"false" doc:"Since the version before it."`
}

// Version returns the version with a commit id, which may be abbreviated. With diffs, each change includes a unified
// diff.
func (s *Service) Version(ctx context.Context, ref *EnvironmentRef, commit string, diffs bool) (VersionDetail, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (VersionDetail, error) {
		version, err := env.History.Find(commit)
		if err != nil {
			return VersionDetail{}, err
		}
		before, err := env.treeBefore(version)
		if err != nil {
			return VersionDetail{}, err
		}
		after, err := env.Repo.At(version.Commit)
		if err != nil {
			return VersionDetail{}, err
		}
		changes, err := after.Since(before)
		if err != nil {
			return VersionDetail{}, err
		}
		if diffs {
			if err := after.AddDiffs(changes, before); err != nil {
				return VersionDetail{}, err
			}
		}
		return VersionDetail{Version: version, Changes: changes}, nil
	})
}

// treeBefore returns the tree of the previous version, or the empty tree for the first version.
func (env *EnvironmentTx) treeBefore(version versions.Version) (git.Hash, error) {
	previous, found, err := env.History.Before(version.Number)
	if err != nil || !found {
		return git.EmptyTree, err
	}
	files, err := env.Repo.At(previous.Commit)
	return files.Tree, err
}

// FindFiles returns the files at a commit id that a user typed, or the draft's files if it is empty. The id must belong
// to one of this environment's versions, or be the full id of a candidate that was proposed to its gate.
func (env *EnvironmentTx) FindFiles(commit string) (versions.Snapshot, error) {
	if commit == "" {
		return env.Draft.Snapshot()
	}
	version, err := env.History.Find(commit)
	if problem.Missing(err) {
		if hash, ok := env.proposedCommit(commit); ok {
			return env.Repo.At(hash)
		}
	}
	if err != nil {
		return versions.Snapshot{}, err
	}
	return env.Repo.At(version.Commit)
}

// proposedCommit parses a full commit id, and reports whether it belongs to a candidate at the gate.
func (env *EnvironmentTx) proposedCommit(commit string) (git.Hash, bool) {
	hash, err := git.ParseHash(commit)
	if err != nil {
		return git.Hash{}, false
	}
	proposed, _ := env.service.Gate.IsProposed(env, hash) // after a failure, the commit counts as unknown
	return hash, proposed
}

// FilesAt returns the files of any commit in the agent's repository, or the draft's files for the zero hash.
func (env *EnvironmentTx) FilesAt(commit git.Hash) (versions.Snapshot, error) {
	if commit.IsZero() {
		return env.Draft.Snapshot()
	}
	if commit == env.Draft.Head {
		return env.Published(), nil
	}
	return env.Repo.At(commit)
}

// MaxDescription is the length limit of a version's description, in characters.
const MaxDescription = 2000
