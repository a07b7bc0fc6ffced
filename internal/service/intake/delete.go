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
	var erased []sessions.Row
	_, err := s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (_ sessions.Receipt, err error) {
		erased, err = deleteWithReplays(env, *row, row.Name)
		return sessions.Receipt{}, err
	})
	for i := 0; i < len(erased) && err == nil; i++ {
		err = erased[i].AwaitErased(ctx, s.DB)
	}
	return err
}

// deleteWithReplays needs the session locked, so that no new replay can be made meanwhile.
func deleteWithReplays(env *content.EnvironmentTx, row sessions.Row, detail string) (erased []sessions.Row, err error) {
	replays, err := row.Replays(env.Tx)
	if err != nil {
		return nil, err
	}
	for _, replay := range replays {
		more, err := deleteWithReplays(env, replay, replay.Name+", a replay of "+row.Name)
		if err != nil {
			return nil, err
		}
		erased = append(erased, more...)
	}
	if err := eraseSession(env.Tx, row); err != nil {
		return nil, err
	}
	return append(erased, row), env.Audit("session.delete", detail)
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
	return row.Erase(tx)
}
