package sessions

import (
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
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
	// CandidateID is set for a check at a gate, which is not listed. Its Kind may be a rehearsal.
	CandidateID string `json:"-"`
	Kind        string `json:"-"`
}

const (
	evaluationColumns = "SELECT id, workflow, actor, created_at, status, reason, passed, failed"
	wholeEvaluations  = evaluationColumns + ", results, candidate_id, kind FROM evaluations"
)

// Save stores or updates it.
func (e Evaluation) Save(tx *db.Tx, environmentID string) error {
	return tx.Exec(`INSERT INTO evaluations (id, environment_id, workflow, actor, created_at, status, reason, passed, failed, results, candidate_id, kind)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (id) DO UPDATE SET status = $6, reason = $7, passed = $8, failed = $9, results = $10`,
		e.ID, environmentID, e.Workflow, e.Actor, e.CreatedAt, e.Status, e.Reason, e.Passed, e.Failed, e.Results, e.CandidateID, e.Kind)
}

// FindEvaluation gives it with its results.
func FindEvaluation(tx *db.Tx, environmentID, id string) (Evaluation, error) {
	return db.Find[Evaluation](tx, problem.NotFound("evaluation", id), wholeEvaluations+" WHERE environment_id = $1 AND id = $2", environmentID, id)
}

// Evaluations lists the newest first.
func Evaluations(tx *db.Tx, environmentID string, c db.Cursor) (db.Page[Evaluation], error) {
	return db.Newest(tx, c, func(e Evaluation) string { return e.ID }, evaluationColumns+" FROM evaluations WHERE candidate_id = '' AND environment_id = $1", environmentID)
}

// Checks gives a candidate's of one kind, with their results.
func Checks(tx *db.Tx, candidateID, kind string) ([]Evaluation, error) {
	return db.All[Evaluation](tx, wholeEvaluations+" WHERE candidate_id <> '' AND candidate_id = $1 AND kind = $2 ORDER BY workflow", candidateID, kind)
}

const deleteChecks = "DELETE FROM sessions WHERE id IN (SELECT id FROM evaluations WHERE candidate_id <> '' AND "

// DeleteChecks stops and removes a candidate's of one kind, or with none of all.
func DeleteChecks(tx *db.Tx, candidateID, kind string) error {
	return tx.Exec(deleteChecks+"candidate_id = $1 AND $2 IN ('', kind))", candidateID, kind)
}

// SweepChecks removes those whose candidate is gone.
func SweepChecks(tx *db.Tx) error {
	return tx.Exec(deleteChecks + "candidate_id NOT IN (SELECT id FROM candidates))")
}

// maxRehearsedFirings leaves out a session that would be most of a rehearsal's cost.
const maxRehearsedFirings = 100

// Rehearsable lists the newest production sessions that are at rest, and that nothing cut short.
func Rehearsable(tx *db.Tx, environmentID string, most int) ([]Row, error) {
	rows, err := db.All[Row](tx, selectRows+" WHERE environment_id = $1 AND mode = $2 AND settled = firings AND firings <= $3 AND cancel_before = 0 AND deferred = 0 ORDER BY id DESC LIMIT $4",
		environmentID, Production, maxRehearsedFirings, 4*most)
	rows = slices.DeleteFunc(rows, func(r Row) bool {
		var summary struct{ Exit session.Exit }
		return value.Unmarshal(r.Summary, &summary) != nil || summary.Exit.Code == session.CodeError || summary.Exit.Code == session.CodeInterrupted
	})
	return rows[:min(most, len(rows))], err
}
