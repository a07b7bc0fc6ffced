package content

import (
	"context"

	"github.com/archmax/archmax/internal/service/index"
)

// CheckQuery checks a query for the environment's sessions, after it has completed its commit.
func (env *EnvironmentTx) CheckQuery(q *index.Query) (index.Search, error) {
	if q.Commit != "" {
		version, err := env.History.Find(q.Commit)
		if err != nil {
			return index.Search{}, err
		}
		q.Commit = version.Commit.String()
	}
	return q.Check(env.ID)
}

// ReadIndexed is [Read] for work that reads the index of sessions, which it first brings up to date.
func ReadIndexed[T any](ctx context.Context, s *Service, ref *EnvironmentRef, work func(*EnvironmentTx) (T, error)) (result T, err error) {
	var behind string
	result, err = Read(ctx, s, ref, func(env *EnvironmentTx) (none T, err error) {
		if queued, err := index.HasQueue(env.Tx, env.ID); err != nil || queued {
			behind = env.ID
			return none, err
		}
		return work(env)
	})
	if err != nil || behind == "" {
		return result, err
	}
	s.Index.CatchUp(ctx, behind)
	return Read(ctx, s, ref, work)
}
