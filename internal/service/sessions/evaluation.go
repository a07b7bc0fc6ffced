package sessions

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/session"
)

// An Evaluation is one run of a workflow's cases. It runs as a session, and has the same ID as that session's row.
type Evaluation struct {
	ID        string  `json:"id"`
	Workflow  string  `json:"workflow"`
	Actor     string  `json:"actor"`
	CreatedAt db.Time `json:"createdAt"`
	Status    string  `json:"status" enum:"queued,running,passed,failed"`
	Reason    string  `json:"reason,omitempty" doc:"Why it could not run to its end."`
	Passed    int     `json:"passed"`
	Failed    int     `json:"failed"`
	// Results is JSON. Evaluations leaves it out.
	Results []byte `json:"-"`
	// CandidateID is set if the run is a check of a release gate. Evaluations leaves such runs out. Kind then says whether
	// it runs cases or a rehearsal.
	CandidateID string              `json:"-"`
	Kind        string              `json:"-"`
	Checkpoint  db.JSON[Checkpoint] `json:"-"`
}

// A Checkpoint tells the next node how far an evaluation has come.
type Checkpoint struct {
	// Done has the files of the cases, or the ids of the rehearsed sessions, that have a result.
	Done []string `json:"done,omitempty"`
	// Acted is the file of the case that last began a real call.
	Acted string `json:"acted,omitempty"`
	// Draft is the tree that the cases ran on, unless that was a candidate's.
	Draft git.Hash `json:"draft,omitzero"`
	// Starts counts the nodes that have worked on the next result.
	Starts int `json:"starts,omitempty"`
}

const (
	evaluationColumns = "SELECT id, workflow, actor, created_at, status, reason, passed, failed"
	wholeEvaluations  = evaluationColumns + ", results, candidate_id, kind, checkpoint FROM evaluations"
)

// Save stores the evaluation, or updates its status and results.
func (e Evaluation) Save(tx *db.Tx, environmentID string) error {
	return tx.Exec(`INSERT INTO evaluations (id, environment_id, workflow, actor, created_at, status, reason, passed, failed, results, candidate_id, kind, checkpoint)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET status = $6, reason = $7, passed = $8, failed = $9, results = $10, checkpoint = $13`,
		e.ID, environmentID, e.Workflow, e.Actor, e.CreatedAt, e.Status, e.Reason, e.Passed, e.Failed, e.Results, e.CandidateID, e.Kind, e.Checkpoint)
}

// FindEvaluation returns an evaluation with its results, or a not-found problem.
func FindEvaluation(tx *db.Tx, environmentID, id string) (Evaluation, error) {
	return db.Find[Evaluation](tx, problem.NotFound("evaluation", id), wholeEvaluations+" WHERE environment_id = $1 AND id = $2", environmentID, id)
}

// Evaluations lists an environment's evaluations, newest first.
func Evaluations(tx *db.Tx, environmentID string, c db.Cursor) (db.Page[Evaluation], error) {
	return db.Newest(tx, c, func(e Evaluation) string { return e.ID }, evaluationColumns+" FROM evaluations WHERE candidate_id = '' AND environment_id = $1", environmentID)
}

// Checks returns a candidate's gate checks of one kind, with their results.
func Checks(tx *db.Tx, candidateID, kind string) ([]Evaluation, error) {
	return db.All[Evaluation](tx, wholeEvaluations+" WHERE candidate_id <> '' AND candidate_id = $1 AND kind = $2 ORDER BY workflow", candidateID, kind)
}

const isCheck = "id IN (SELECT id FROM evaluations WHERE candidate_id <> '' AND "

// DeleteChecks stops and deletes a candidate's gate checks of one kind, or of all kinds if kind is empty.
func DeleteChecks(tx *db.Tx, candidateID, kind string) error {
	return tx.Exec("DELETE FROM sessions WHERE "+isCheck+"candidate_id = $1 AND $2 IN ('', kind))", candidateID, kind)
}

// SweepChecks deletes the gate checks whose candidate is gone.
func SweepChecks(ctx context.Context, d *db.DB) error {
	return d.DeleteInBatches(ctx, "sessions", isCheck+"candidate_id NOT IN (SELECT id FROM candidates))")
}

// maxRehearsedFirings keeps very long sessions out of rehearsals, where they would cause most of the cost.
const maxRehearsedFirings = 100

// Rehearsable lists the newest production sessions that are idle, and were not cancelled, interrupted or stopped by an
// error or a cap.
func Rehearsable(tx *db.Tx, environmentID string, most int) ([]Row, error) {
	rows, err := db.All[Row](tx, selectRows+" WHERE environment_id = $1 AND mode = $2 AND settled = firings AND firings <= $3 AND cancel_before = 0 AND deferred = 0 ORDER BY id DESC LIMIT $4",
		environmentID, Production, maxRehearsedFirings, 4*most)
	rows = slices.DeleteFunc(rows, func(r Row) bool {
		var summary struct{ Exit session.Exit }
		return value.Unmarshal(r.Summary, &summary) != nil || summary.Exit.Code == session.CodeError || summary.Exit.Code == session.CodeInterrupted
	})
	return rows[:min(most, len(rows))], err
}

// CandidatesThatUsed lists the ids of the candidates that have run a check of this kind on the session.
func (r Row) CandidatesThatUsed(tx *db.Tx, kind string) (ids []string, err error) {
	checks, err := db.All[struct {
		CandidateID string
		Input       []byte
	}](tx, `SELECT e.candidate_id, f.input FROM evaluations e JOIN firings f ON f.session_id = e.id
		WHERE e.environment_id = $1 AND e.workflow = $2 AND e.kind = $3`, r.EnvironmentID, r.Workflow, kind)
	if err != nil {
		return nil, err
	}
	for _, check := range checks {
		var in Input
		if err := value.Unmarshal(check.Input, &in); err != nil {
			return nil, err
		}
		if slices.Contains(in.Sessions, r.ID) {
			ids = append(ids, check.CandidateID)
		}
	}
	return ids, nil
}
