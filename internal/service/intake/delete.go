package intake

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/sessions"
)

// DeleteSession removes a session with its children and files, even while it runs.
// Its replays and theirs go too, since they hold what it was sent.
func (s *Service) DeleteSession(ctx context.Context, ref *content.EnvironmentRef, name string) error {
	var erased []sessions.Row
	_, err := s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (_ sessions.Receipt, err error) {
		if erased, err = DeleteRow(env.Tx, *row); err == nil {
			err = env.Audit("session.delete", row.Name)
		}
		for i := 1; i < len(erased) && err == nil; i++ {
			err = env.Audit("session.delete", erased[i].Name+", a replay of "+row.Name)
		}
		return sessions.Receipt{}, err
	})
	for i := 0; i < len(erased) && err == nil; i++ {
		err = erased[i].AwaitErased(ctx, s.DB)
	}
	return err
}

// DeleteRow deletes a session that is locked, so that no new replay can be made meanwhile. It returns the session and then its replays.
func DeleteRow(tx *db.Tx, row sessions.Row) (deleted []sessions.Row, err error) {
	deleted = []sessions.Row{row}
	for i := 0; i < len(deleted); i++ {
		replays, err := deleted[i].Replays(tx)
		if err != nil {
			return nil, err
		}
		deleted = append(deleted, replays...)
	}
	for i := 0; i < len(deleted) && err == nil; i++ {
		err = eraseSession(tx, deleted[i])
	}
	return deleted, err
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
	if err := index.Forget(tx, row); err != nil {
		return err
	}
	return row.Erase(tx)
}
