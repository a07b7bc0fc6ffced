package platform

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// PendingChanges come whole, since they belong to one revision.
type PendingChanges struct {
	Items    []versions.Change `json:"items" nullable:"false"`
	Revision int64             `json:"revision"`
}

// Changes lists how the draft differs from the current version.
func (e *EnvironmentScope) Changes(ctx context.Context, diffs bool) (PendingChanges, error) {
	return reading(ctx, e, func(s *site) (PendingChanges, error) {
		pending, err := s.draft.Pending()
		if err == nil && diffs {
			var draft versions.Snapshot
			if draft, err = s.draft.Snapshot(); err == nil {
				err = draft.AddDiffs(pending, s.draft.Published)
			}
		}
		return PendingChanges{pending, s.draft.Revision}, err
	})
}

// Versions lists the newest first.
func (e *EnvironmentScope) Versions(ctx context.Context, at db.Cursor) (db.Page[versions.Version], error) {
	return reading(ctx, e, func(s *site) (db.Page[versions.Version], error) { return s.history.List(at) })
}

// A VersionDetail is a version with what it changed.
type VersionDetail struct {
	versions.Version
	Changes []versions.Change `json:"changes" nullable:"false" doc:"Since the version before it."`
}

// Version takes a commit id that may be abbreviated.
func (e *EnvironmentScope) Version(ctx context.Context, commit string, diffs bool) (VersionDetail, error) {
	return reading(ctx, e, func(s *site) (detail VersionDetail, err error) {
		if detail.Version, err = s.history.Find(commit); err != nil {
			return detail, err
		}
		before := versions.Snapshot{Tree: git.EmptyTree}
		previous, found, err := s.history.Before(detail.Number)
		if found {
			before, err = s.repo.At(previous.Commit)
		}
		if err != nil {
			return detail, err
		}
		after, err := s.repo.At(detail.Commit)
		if err == nil {
			detail.Changes, err = after.Since(before.Tree)
		}
		if err == nil && diffs {
			err = after.AddDiffs(detail.Changes, before.Tree)
		}
		return detail, err
	})
}

// content is a version's files or a candidate's, or without a commit the draft's.
func (s *site) content(commit string) (versions.Snapshot, error) {
	if commit == "" {
		return s.draft.Snapshot()
	}
	version, err := s.history.Find(commit)
	if whole, malformed := git.ParseHash(commit); problem.Missing(err) && malformed == nil {
		if proposed, _ := gates.HasCommit(s.tx, s.ID, whole); proposed {
			return s.repo.At(whole)
		}
	}
	if err != nil {
		return versions.Snapshot{}, err
	}
	return s.repo.At(version.Commit)
}
