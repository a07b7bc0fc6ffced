package sessions

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/session"
)

// OpenCommits lists the versions that an environment's running and parked production sessions execute.
func OpenCommits(tx *db.Tx, environmentID string) ([]git.Hash, error) {
	return db.All[git.Hash](tx, "SELECT DISTINCT commit_id FROM sessions WHERE environment_id = $1 AND mode = $2 AND status IN ($3, $4, $5)",
		environmentID, Production, string(session.Running), string(session.AwaitingDecision), string(session.AwaitingInput))
}

// AnyInProduction reports whether the environment has a production session, open or not.
func AnyInProduction(tx *db.Tx, environmentID string) (bool, error) {
	_, found, err := db.Maybe[string](tx, "SELECT id FROM sessions WHERE environment_id = $1 AND mode = $2 LIMIT 1", environmentID, Production)
	return found, err
}
