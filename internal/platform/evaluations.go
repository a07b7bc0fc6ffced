package platform

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/archmax/archmax/internal/cases"
	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/model"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/session/memstore"
	"github.com/archmax/archmax/internal/value"
	"github.com/archmax/archmax/internal/workflow"
	"github.com/archmax/archmax/internal/workspace"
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
		if err == nil {
			row, err = sessions.Open(s.tx, row, "")
		}
		if err != nil {
			return Receipt{}, problem.InBody(err)
		}
		receipt, err := enqueue(s.tx, &row, sessions.Firing{Kind: sessions.Evaluate, Actor: s.caller.Email}, input{Message: in.Filter}, "")
		return receipt, cmp.Or(err, sessions.Evaluation{ID: row.ID, Workflow: in.Workflow, Actor: s.caller.Email, CreatedAt: s.tx.Now, Status: "queued"}.Save(s.tx, s.ID))
	})
	if err == nil && wait {
		_, err = e.platform().Await(ctx, receipt)
	}
	if err != nil {
		return EvaluationDetail{}, err
	}
	return e.Evaluation(ctx, receipt.row.ID)
}

// Evaluation gives one with its results.
func (e *EnvironmentScope) Evaluation(ctx context.Context, id string) (EvaluationDetail, error) {
	return reading(ctx, e, func(s *site) (d EvaluationDetail, err error) {
		d.Cases = []any{}
		if d.Evaluation, err = sessions.FindEvaluation(s.tx, s.ID, id); err == nil && len(d.Results) > 0 {
			err = value.Unmarshal(d.Results, &d.Cases)
		}
		return d, err
	})
}

// Evaluations lists the newest first.
func (e *EnvironmentScope) Evaluations(ctx context.Context, at db.Cursor) (db.Page[sessions.Evaluation], error) {
	return reading(ctx, e, func(s *site) (db.Page[sessions.Evaluation], error) { return sessions.Evaluations(s.tx, s.ID, at) })
}

// DeleteEvaluation also stops one that runs.
func (e *EnvironmentScope) DeleteEvaluation(ctx context.Context, id string) error {
	return e.write(ctx, func(s *site) error {
		if _, err := sessions.FindEvaluation(s.tx, s.ID, id); err != nil {
			return err
		}
		return cmp.Or(sessions.Row{ID: id}.Delete(s.tx), s.record("evaluation.delete", id))
	})
}

// evaluate never starts the cases twice, since their tools may have effects.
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
		err = r.runCases(ctx, f, func(all []cases.Result) {
			report := cases.Report{Results: all}
			e.Passed, e.Failed, e.Results = report.Count(cases.Passed), report.Count(cases.Failed), value.JSON(all)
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

func (r *run) runCases(ctx context.Context, f sessions.Firing, progress func([]cases.Result)) error {
	var in input
	if err := cmp.Or(r.lease.Err(), value.Unmarshal(f.Input, &in)); err != nil {
		return err
	}
	st, err := r.p.openStage(ctx, r.lease.Place, r.lease.Commit)
	if err != nil {
		return err
	}
	defer st.leave()
	if _, err = st.build(); err != nil {
		return err
	}
	config, mounts := st.config, slices.Clone(st.mounts)
	for i := range mounts {
		mounts[i].FS = r.lease.Guard(mounts[i].FS)
	}
	config.Store, config.OnEvent = memstore.New(), nil
	if config.Workspace, err = workspace.Open(mounts, nil); err != nil {
		return err
	}
	var results []cases.Result
	_, err = cases.Run(ctx, config, cases.Options{
		Workflow: r.lease.Workflow, Filter: in.Message, OnStart: func(*engine.Machine, string, int) {},
		Judge: func(judge workflow.Judge) (model.Model, error) { return config.Models(model.ForJudge, judge.Model) },
		OnResult: func(result cases.Result) {
			results = append(results, result)
			progress(results)
		},
	})
	if err == nil && len(results) == 0 {
		err = errors.New("no case was run: the workflow has none that match, or is disabled")
	}
	return err
}
