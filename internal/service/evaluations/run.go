package evaluations

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/assemble"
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

// Run carries out an evaluation's firing. If another node had already started it, the evaluation
// fails and is not run again, because its real tools may have had effects.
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
	if err := r.Lease.Err(); err != nil {
		return err
	}
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return err
	}
	var shared *runner.SharedSetup
	if e.CandidateID == "" {
		shared, err = s.Runner.OpenSetup(ctx, r.Lease.Place, r.Lease.Commit)
	} else {
		shared, err = s.Runner.OpenCandidateSetup(ctx, r.Lease.Place, e.CandidateID, e.Kind)
	}
	if err != nil {
		return err
	}
	defer shared.Release()
	setup, err := r.CompleteSetup(shared)
	if err != nil {
		return err
	}
	if e.Kind == gate.Rehearsal {
		return s.rehearse(ctx, r, setup, in.Sessions, progress)
	}
	admit := func(ctx context.Context, call cases.RealCall) error {
		return s.admitRealCall(ctx, r, shared.Resources(), e.Actor, call)
	}
	return runCases(ctx, setup, cases.Options{Workflow: r.Lease.Workflow, Filter: in.Message, AdmitRealCall: admit}, progress)
}

// runCases keeps the cases' sessions, and their changes to mounts, in memory.
func runCases(ctx context.Context, setup assemble.Setup, options cases.Options, progress func(results any, passed, failed int)) error {
	setup.Store, setup.OnEvent = memstore.New(), nil
	var results []cases.Result
	options.Mounts = func() []workspace.Mount { return runner.Overlay(setup.Mounts(), &flatfs.Memory{}) }
	options.OnStart = func(*engine.Executor, string, int) {}
	options.OnResult = func(result cases.Result) {
		results = append(results, result)
		report := cases.Report{Results: results}
		progress(results, report.Count(cases.Passed), report.Count(cases.Failed))
	}
	_, err := cases.Run(ctx, setup, options)
	if err == nil && len(results) == 0 {
		err = errors.New("no case was run: the workflow has none that match, or is disabled")
	}
	return err
}
