package sessions

import (
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
)

// An EvaluationDetail is an evaluation with the results that it has so far.
type EvaluationDetail struct {
	Evaluation
	Cases []any `json:"results" nullable:"false" doc:"As archmax test --json gives them."`
}

// DetailOf decodes an evaluation's results.
func DetailOf(e Evaluation) (d EvaluationDetail, err error) {
	if d = (EvaluationDetail{e, []any{}}); len(e.Results) > 0 {
		err = value.Unmarshal(e.Results, &d.Cases)
	}
	return d, err
}

// QueueEvaluation opens the session that an evaluation runs in, and gives it its only firing.
func QueueEvaluation(tx *db.Tx, actor string, row Row, e Evaluation, in Input) (Receipt, error) {
	row, err := Open(tx, row, "")
	if err != nil {
		return Receipt{}, err
	}
	if err := row.Enqueue(tx, Firing{Kind: Evaluate, Actor: actor, Input: value.JSON(in)}, ""); err != nil {
		return Receipt{}, err
	}
	e.ID, e.Workflow, e.Actor, e.CreatedAt, e.Status = row.ID, row.Workflow, actor, tx.Now, "queued"
	return row.LatestReceipt(), e.Save(tx, row.EnvironmentID)
}
