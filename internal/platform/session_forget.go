package platform

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/sessions"
)

// eraseSession deletes a session, and the rehearsals whose results repeat its calls and
// returns. All of such a candidate's rehearsal goes, so that the rest cannot pass for the whole.
func eraseSession(tx *db.Tx, row sessions.Row) error {
	rehearsals, err := db.All[struct {
		CandidateID string
		Input       []byte
	}](tx, `SELECT e.candidate_id, f.input FROM evaluations e JOIN firings f ON f.session_id = e.id
		WHERE e.environment_id = $1 AND e.workflow = $2 AND e.kind = $3`, row.EnvironmentID, row.Workflow, gates.Rehearsal)
	if err != nil {
		return err
	}
	for _, rehearsal := range rehearsals {
		var in input
		if err := value.Unmarshal(rehearsal.Input, &in); err != nil {
			return err
		}
		if slices.Contains(in.Sessions, row.ID) {
			if err := sessions.DeleteChecks(tx, rehearsal.CandidateID, gates.Rehearsal); err != nil {
				return err
			}
		}
	}
	return row.Delete(tx)
}
