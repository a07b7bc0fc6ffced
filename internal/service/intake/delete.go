package intake

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/sessions"
)

// eraseSession deletes a session, and the rehearsals whose results repeat its calls and
// returns. All of such a candidate's rehearsal goes, so that the rest cannot pass for the whole.
func eraseSession(tx *db.Tx, row sessions.Row) error {
	rehearsals, err := db.All[struct {
		CandidateID string
		Input       []byte
	}](tx, `SELECT e.candidate_id, f.input FROM evaluations e JOIN firings f ON f.session_id = e.id
		WHERE e.environment_id = $1 AND e.workflow = $2 AND e.kind = $3`, row.EnvironmentID, row.Workflow, gate.Rehearsal)
	if err != nil {
		return err
	}
	for _, rehearsal := range rehearsals {
		var in sessions.Input
		if err := value.Unmarshal(rehearsal.Input, &in); err != nil {
			return err
		}
		if slices.Contains(in.Sessions, row.ID) {
			if err := sessions.DeleteChecks(tx, rehearsal.CandidateID, gate.Rehearsal); err != nil {
				return err
			}
		}
	}
	return row.Delete(tx)
}

// DeleteSession removes it with its children and files, even while it runs. Its replays and theirs go too, since they hold what it was sent.
func (s *Service) DeleteSession(ctx context.Context, ref *content.EnvironmentRef, name string) error {
	_, err := s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		return sessions.Receipt{}, deleteWithReplays(env, *row, row.Name)
	})
	return err
}

// deleteWithReplays takes a locked row, of which no new replay can be made meanwhile.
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
