package sessions

import (
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/problem"
)

// An Evaluation is one run of a workflow's cases. Its ID is that of the row that it runs as.
type Evaluation struct {
	ID        string  `json:"id"`
	Workflow  string  `json:"workflow"`
	Actor     string  `json:"actor"`
	CreatedAt db.Time `json:"createdAt"`
	Status    string  `json:"status" enum:"queued,running,passed,failed"`
	Reason    string  `json:"reason,omitempty" doc:"Why it could not run to its end."`
	Passed    int     `json:"passed"`
	Failed    int     `json:"failed"`
	// Results is JSON, and is not listed.
	Results []byte `json:"-"`
}

const evaluationColumns = "SELECT id, workflow, actor, created_at, status, reason, passed, failed"

// Save stores or updates it.
func (e Evaluation) Save(tx *db.Tx, environmentID string) error {
	return tx.Exec(`INSERT INTO evaluations (id, environment_id, workflow, actor, created_at, status, reason, passed, failed, results)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (id) DO UPDATE SET status = $6, reason = $7, passed = $8, failed = $9, results = $10`,
		e.ID, environmentID, e.Workflow, e.Actor, e.CreatedAt, e.Status, e.Reason, e.Passed, e.Failed, e.Results)
}

// FindEvaluation gives it with its results.
func FindEvaluation(tx *db.Tx, environmentID, id string) (Evaluation, error) {
	return db.Find[Evaluation](tx, problem.NotFound("evaluation", id), evaluationColumns+", results FROM evaluations WHERE environment_id = $1 AND id = $2", environmentID, id)
}

// Evaluations lists the newest first.
func Evaluations(tx *db.Tx, environmentID string, c db.Cursor) (db.Page[Evaluation], error) {
	return db.Newest(tx, c, func(e Evaluation) string { return e.ID }, evaluationColumns+" FROM evaluations WHERE environment_id = $1", environmentID)
}
