package platform

import (
	"cmp"
	"context"
	"errors"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A NewEvaluation runs on the draft.
type NewEvaluation struct {
	Workflow string `json:"workflow"`
	Filter   string `json:"filter,omitempty" doc:"Only the cases whose path holds this text."`
}

// An EvaluationDetail has the cases that have run so far.
type EvaluationDetail struct {
	sessions.Evaluation
	Cases []any `json:"results" nullable:"false" doc:"As archmax test --json gives them."`
}

// Evaluate queues an evaluation, and if wait is set gives it when it has ended.
func (e *EnvironmentScope) Evaluate(ctx context.Context, in NewEvaluation, wait bool) (EvaluationDetail, error) {
	receipt, err := e.accept(ctx, func(s *site) (Receipt, error) {
		row, _, err := s.target(in.Workflow, sessions.Evaluating)
		if err != nil {
			return Receipt{}, problem.InBody(err)
		}
		return s.queueEvaluation(row, sessions.Evaluation{Kind: gates.Cases}, input{Message: in.Filter})
	})
	if err == nil && wait {
		_, err = e.platform().Await(ctx, receipt)
	}
	if err != nil {
		return EvaluationDetail{}, err
	}
	return e.Evaluation(ctx, receipt.row.ID)
}

func (s *site) queueEvaluation(row sessions.Row, e sessions.Evaluation, in input) (Receipt, error) {
	row, err := sessions.Open(s.tx, row, "")
	if err != nil {
		return Receipt{}, err
	}
	e.ID, e.Workflow, e.Actor, e.CreatedAt, e.Status = row.ID, row.Workflow, s.caller.Email, s.tx.Now, "queued"
	receipt, err := enqueue(s.tx, &row, sessions.Firing{Kind: sessions.Evaluate, Actor: s.caller.Email}, in, "")
	return receipt, cmp.Or(err, e.Save(s.tx, s.ID))
}

func detailOf(e sessions.Evaluation) (d EvaluationDetail, err error) {
	if d = (EvaluationDetail{e, []any{}}); len(e.Results) > 0 {
		err = value.Unmarshal(e.Results, &d.Cases)
	}
	return d, err
}

// Evaluation gives one with its results.
func (e *EnvironmentScope) Evaluation(ctx context.Context, id string) (EvaluationDetail, error) {
	return reading(ctx, e, func(s *site) (EvaluationDetail, error) {
		found, err := sessions.FindEvaluation(s.tx, s.ID, id)
		if err != nil {
			return EvaluationDetail{}, err
		}
		return detailOf(found)
	})
}

// Evaluations lists the newest first.
func (e *EnvironmentScope) Evaluations(ctx context.Context, at db.Cursor) (db.Page[sessions.Evaluation], error) {
	return reading(ctx, e, func(s *site) (db.Page[sessions.Evaluation], error) { return sessions.Evaluations(s.tx, s.ID, at) })
}

// DeleteEvaluation also stops one that runs.
func (e *EnvironmentScope) DeleteEvaluation(ctx context.Context, id string) error {
	return e.write(ctx, func(s *site) error {
		// Without one of a candidate's results, the others would pass for the whole check.
		if found, err := sessions.FindEvaluation(s.tx, s.ID, id); err != nil || found.CandidateID != "" {
			return cmp.Or[error](err, problem.Conflict("evaluation.check", "That is a check of the candidate %s. Run it again, or withdraw the candidate.", found.CandidateID))
		}
		return cmp.Or(sessions.Row{ID: id}.Delete(s.tx), s.record("evaluation.delete", id))
	})
}

// evaluate never starts the cases twice, since their real tools may have had effects.
func (r *run) evaluate(ctx context.Context, f sessions.Firing) error {
	e, err := sessions.FindEvaluation(r.p.db.Live(ctx), r.lease.EnvironmentID, r.lease.ID)
	if r.abandonUnless(context.Background(), err); err != nil {
		return err
	}
	save := func() {
		// After a failure the lease is gone, and the sweep stops the cases.
		_, _ = r.lease.Change(func(tx *db.Tx, _ *sessions.Row) (bool, error) { return false, e.Save(tx, r.lease.EnvironmentID) })
	}
	switch e.Status {
	case "queued":
		e.Status = "running"
		save()
		err = r.runEvaluation(ctx, f, e, func(results any, passed, failed int) {
			e.Passed, e.Failed, e.Results = passed, failed, value.JSON(results)
			save()
		})
	case "running":
		err = errors.New("the node that ran it stopped; run it again")
	default:
		return r.lease.End(session.End{Status: session.Completed})
	}
	if e.Status = cases.Passed; err != nil {
		e.Status, e.Reason = cases.Failed, capitalized(err)+"."
	} else if e.Failed > 0 {
		e.Status = cases.Failed
	}
	save()
	return r.lease.End(session.End{Status: session.Completed})
}

func (r *run) runEvaluation(ctx context.Context, f sessions.Firing, e sessions.Evaluation, progress func(results any, passed, failed int)) (err error) {
	var in input
	if err := cmp.Or(r.lease.Err(), value.Unmarshal(f.Input, &in)); err != nil {
		return err
	}
	var st *stage
	if e.CandidateID == "" {
		st, err = r.p.openStage(ctx, r.lease.Place, r.lease.Commit)
	} else {
		st, err = r.p.openTrial(ctx, r.lease.Place, e.CandidateID, e.Kind)
	}
	if err != nil {
		return err
	}
	defer st.leave()
	if _, err = st.build(); err != nil {
		return err
	}
	if e.Kind == gates.Rehearsal {
		return r.rehearse(ctx, st, in.Sessions, progress)
	}
	return r.runCases(ctx, st, e.Actor, in.Message, progress)
}

func (r *run) runCases(ctx context.Context, st *stage, runner, filter string, progress func(results any, passed, failed int)) (err error) {
	config := st.config
	config.Store, config.OnEvent = memstore.New(), nil
	var results []cases.Result
	_, err = cases.Run(ctx, config, cases.Options{
		Workflow: r.lease.Workflow, Filter: filter, OnStart: func(*engine.Executor, string, int) {},
		Judge:     st.judge,
		Workspace: func() (*workspace.Workspace, error) { return st.workspaceOver(&flatfs.Memory{}) },
		AdmitRealCall: func(ctx context.Context, call cases.RealCall) error {
			return r.admitRealCall(ctx, st.setting, runner, call)
		},
		OnResult: func(result cases.Result) {
			results = append(results, result)
			report := cases.Report{Results: results}
			progress(results, report.Count(cases.Passed), report.Count(cases.Failed))
		},
	})
	if err == nil && len(results) == 0 {
		err = errors.New("no case was run: the workflow has none that match, or is disabled")
	}
	return err
}
