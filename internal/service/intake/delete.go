package intake

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/sessions"
)

// DeleteSession removes a session with its children and files, even while it runs.
// Its replays and theirs go too, since they hold what it was sent.
func (s *Service) DeleteSession(ctx context.Context, ref *content.EnvironmentRef, name string) error {
	_, err := s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		return sessions.Receipt{}, deleteWithReplays(env, *row, row.Name)
	})
	return err
}

// deleteWithReplays needs the session locked, so that no new replay can be made meanwhile.
func deleteWithReplays(env *content.EnvironmentTx, row sessions.Row, detail string) error {
	replays, err := row.Replays(env.Tx)
	if err != nil {
		return err
	}
	for _, replay := range replays {
		if err := deleteWithReplays(env, replay, replay.Name+", a replay of "+row.Name); err != nil {
			return err
		}
	}
	if err := eraseSession(env.Tx, row); err != nil {
		return err
	}
	return env.Audit("session.delete", detail)
}

// eraseSession deletes a session, and the rehearsals whose results repeat its calls and returns.
// The whole rehearsal of such a candidate goes, so that what is left cannot pass for all of it.
func eraseSession(tx *db.Tx, row sessions.Row) error {
	candidates, err := row.CandidatesThatUsed(tx, gate.Rehearsal)
	if err != nil {
		return err
	}
	for _, id := range candidates {
		if err := sessions.DeleteChecks(tx, id, gate.Rehearsal); err != nil {
			return err
		}
	}
	return row.Delete(tx)
}
