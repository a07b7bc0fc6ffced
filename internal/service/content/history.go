package content

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// PendingChanges come whole, since they belong to one revision.
type PendingChanges struct {
	Items    []versions.Change `json:"items" nullable:"false"`
	Revision int64             `json:"revision"`
}

// Changes lists how the draft differs from the current version.
func (s *Service) Changes(ctx context.Context, ref *EnvironmentRef, diffs bool) (PendingChanges, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (PendingChanges, error) {
		pending, err := env.Draft.Pending()
		if err == nil && diffs {
			var draft versions.Snapshot
			if draft, err = env.Draft.Snapshot(); err == nil {
				err = draft.AddDiffs(pending, env.Draft.Published)
			}
		}
		return PendingChanges{pending, env.Draft.Revision}, err
	})
}

// Versions lists the newest first.
func (s *Service) Versions(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[versions.Version], error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (db.Page[versions.Version], error) { return env.History.List(at) })
}

// A VersionDetail is a version with what it changed.
type VersionDetail struct {
	versions.Version
	Changes []versions.Change `json:"changes" nullable:"false" doc:"Since the version before it."`
}

// Version takes a commit id that may be abbreviated.
func (s *Service) Version(ctx context.Context, ref *EnvironmentRef, commit string, diffs bool) (VersionDetail, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (detail VersionDetail, err error) {
		if detail.Version, err = env.History.Find(commit); err != nil {
			return detail, err
		}
		before := versions.Snapshot{Tree: git.EmptyTree}
		previous, found, err := env.History.Before(detail.Number)
		if found {
			before, err = env.Repo.At(previous.Commit)
		}
		if err != nil {
			return detail, err
		}
		after, err := env.Repo.At(detail.Commit)
		if err == nil {
			detail.Changes, err = after.Since(before.Tree)
		}
		if err == nil && diffs {
			err = after.AddDiffs(detail.Changes, before.Tree)
		}
		return detail, err
	})
}

// FindFiles is a version's files or a candidate's, or without a commit the draft's.
func (env *EnvironmentTx) FindFiles(commit string) (versions.Snapshot, error) {
	if commit == "" {
		return env.Draft.Snapshot()
	}
	version, err := env.History.Find(commit)
	if whole, malformed := git.ParseHash(commit); problem.Missing(err) && malformed == nil {
		if proposed, _ := env.service.Gate.IsProposed(env, whole); proposed {
			return env.Repo.At(whole)
		}
	}
	if err != nil {
		return versions.Snapshot{}, err
	}
	return env.Repo.At(version.Commit)
}
