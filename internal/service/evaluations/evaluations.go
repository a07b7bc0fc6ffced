package evaluations

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A NewEvaluation asks to run a workflow's cases on the draft.
type NewEvaluation struct {
	Workflow string `json:"workflow"`
	Filter   string `json:"filter,omitempty" doc:"Only the cases whose path holds this text."`
}

// Evaluate queues an evaluation and returns it. If wait is set, it first waits for the evaluation to end.
func (s *Service) Evaluate(ctx context.Context, ref *content.EnvironmentRef, in NewEvaluation, wait bool) (sessions.EvaluationDetail, error) {
	receipt, err := s.Intake.AcceptInEnvironment(ctx, ref, func(env *content.EnvironmentTx) (sessions.Receipt, error) {
		row, _, err := env.NewSessionRow(in.Workflow, sessions.Evaluating)
		if err != nil {
			return sessions.Receipt{}, problem.InBody(err)
		}
		input := sessions.Input{Message: in.Filter}
		if err := runner.CheckBacklog(value.JSON(input)); err != nil {
			return sessions.Receipt{}, err
		}
		return sessions.QueueEvaluation(env.Tx, env.Caller.Email, row, sessions.Evaluation{Kind: gate.Cases}, input)
	})
	if err == nil && wait {
		_, err = s.Runner.Await(ctx, receipt)
	}
	if err != nil {
		return sessions.EvaluationDetail{}, err
	}
	return s.Evaluation(ctx, ref, receipt.Row.ID)
}

// Evaluation returns an evaluation with the results that it has so far.
func (s *Service) Evaluation(ctx context.Context, ref *content.EnvironmentRef, id string) (sessions.EvaluationDetail, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (sessions.EvaluationDetail, error) {
		found, err := sessions.FindEvaluation(env.Tx, env.ID, id)
		if err != nil {
			return sessions.EvaluationDetail{}, err
		}
		return sessions.DetailOf(found)
	})
}

// Evaluations lists an environment's evaluations, newest first.
func (s *Service) Evaluations(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[sessions.Evaluation], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[sessions.Evaluation], error) {
		return sessions.Evaluations(env.Tx, env.ID, at)
	})
}

// DeleteEvaluation deletes an evaluation, which stops it if it is running.
func (s *Service) DeleteEvaluation(ctx context.Context, ref *content.EnvironmentRef, id string) error {
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		found, err := sessions.FindEvaluation(env.Tx, env.ID, id)
		if err != nil {
			return err
		}
		// Without one of a candidate's results, the others would pass for the whole check.
		if found.CandidateID != "" {
			return problem.Conflict("evaluation.check", "That is a check of the candidate %s. Run it again, or withdraw the candidate.", found.CandidateID)
		}
		if err := (sessions.Row{ID: id}).Delete(env.Tx); err != nil {
			return err
		}
		return env.Audit("evaluation.delete", id)
	})
}
