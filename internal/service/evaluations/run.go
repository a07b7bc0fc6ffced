package evaluations

import (
	"cmp"
	"context"
	"errors"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Run never starts the cases twice, since their real tools may have had effects.
func (s *Service) Run(ctx context.Context, r *runner.Run, f sessions.Firing) error {
	e, err := sessions.FindEvaluation(s.DB.Live(ctx), r.Lease.EnvironmentID, r.Lease.ID)
	if r.AbandonOnError(context.Background(), err); err != nil {
		return err
	}
	save := func() {
		// After a failure the lease is gone, and the sweep stops the cases.
		_, _ = r.Lease.Change(func(tx *db.Tx, _ *sessions.Row) (bool, error) { return false, e.Save(tx, r.Lease.EnvironmentID) })
	}
	switch e.Status {
	case "queued":
		e.Status = "running"
		save()
		err = s.runEvaluation(ctx, r, f, e, func(results any, passed, failed int) {
			e.Passed, e.Failed, e.Results = passed, failed, value.JSON(results)
			save()
		})
	case "running":
		err = errors.New("the node that ran it stopped; run it again")
	default:
		return r.Lease.End(session.End{Status: session.Completed})
	}
	if e.Status = cases.Passed; err != nil {
		e.Status, e.Reason = cases.Failed, problem.Capitalized(err)+"."
	} else if e.Failed > 0 {
		e.Status = cases.Failed
	}
	save()
	return r.Lease.End(session.End{Status: session.Completed})
}

func (s *Service) runEvaluation(ctx context.Context, r *runner.Run, f sessions.Firing, e sessions.Evaluation, progress func(results any, passed, failed int)) (err error) {
	var in sessions.Input
	if err := cmp.Or(r.Lease.Err(), value.Unmarshal(f.Input, &in)); err != nil {
		return err
	}
	var setup *runner.Setup
	if e.CandidateID == "" {
		setup, err = s.Runner.OpenSetup(ctx, r.Lease.Place, r.Lease.Commit)
	} else {
		setup, err = s.Runner.OpenCandidateSetup(ctx, r.Lease.Place, e.CandidateID, e.Kind)
	}
	if err != nil {
		return err
	}
	defer setup.Release()
	if _, err = setup.Build(); err != nil {
		return err
	}
	if e.Kind == gate.Rehearsal {
		return s.rehearse(ctx, r, setup, in.Sessions, progress)
	}
	return s.runCases(ctx, r, setup, e.Actor, in.Message, progress)
}

func (s *Service) runCases(ctx context.Context, r *runner.Run, setup *runner.Setup, member, filter string, progress func(results any, passed, failed int)) (err error) {
	config := setup.Config
	config.Store, config.OnEvent = memstore.New(), nil
	var results []cases.Result
	_, err = cases.Run(ctx, config, cases.Options{
		Workflow: r.Lease.Workflow, Filter: filter, OnStart: func(*engine.Executor, string, int) {},
		Judge:     setup.Judge,
		Workspace: func() (*workspace.Workspace, error) { return setup.WorkspaceOver(&flatfs.Memory{}) },
		AdmitRealCall: func(ctx context.Context, call cases.RealCall) error {
			return s.admitRealCall(ctx, r, setup.Resources.Resources, member, call)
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
