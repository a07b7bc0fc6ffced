package sessions

import (
	"github.com/archmax/archmax/internal/git"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/session"
)

// OpenCommits lists the versions that an environment's running and parked production sessions execute.
func OpenCommits(tx *db.Tx, environmentID string) ([]git.Hash, error) {
	return db.All[git.Hash](tx, "SELECT DISTINCT commit_id FROM sessions WHERE environment_id = $1 AND mode = $2 AND status IN ($3, $4, $5)",
		environmentID, Production, string(session.Running), string(session.AwaitingDecision), string(session.AwaitingInput))
}
