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

// Run carries out an evaluation's firing. If another node had begun it, it goes on from that node's results.
func (s *Service) Run(ctx context.Context, r *runner.Run, f sessions.Firing) error {
	e, err := sessions.FindEvaluation(s.DB.Live(ctx), r.Lease.EnvironmentID, r.Lease.ID)
	if r.AbandonOnError(context.Background(), err); err != nil {
		return err
	}
	if e.Status == cases.Passed || e.Status == cases.Failed {
		return r.Lease.End(session.End{Status: session.Completed})
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &progress{Evaluation: e, run: r, stop: stop}
	err = s.runEvaluation(ctx, f, p)
	if ctx.Err() != nil { // the rest is for the next node
		r.Lease.Abandon(sessions.ErrLost)
		return ctx.Err()
	}
	if p.Status = cases.Passed; err != nil {
		p.Status, p.Reason = cases.Failed, problem.Capitalized(err)+"."
	} else if p.Failed > 0 {
		p.Status = cases.Failed
	}
	if err := p.save(); err != nil {
		return err
	}
	return r.Lease.End(session.End{Status: session.Completed})
}

func (s *Service) runEvaluation(ctx context.Context, f sessions.Firing, p *progress) error {
	if err := p.start(); err != nil {
		return err
	}
	var in sessions.Input
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return err
	}
	shared, err := s.openSetup(ctx, p)
	if err != nil {
		return err
	}
	defer shared.Release()
	setup, err := p.run.CompleteSetup(ctx, shared)
	if err != nil {
		return err
	}
	if p.Kind == gate.Rehearsal {
		return s.rehearse(ctx, setup, in.Sessions, p)
	}
	admit := func(ctx context.Context, call cases.RealCall) error {
		return s.admitRealCall(ctx, p, shared.Resources(), call)
	}
	return runCases(ctx, setup, cases.Options{Workflow: p.Workflow, Filter: in.Message, AdmitRealCall: admit}, p)
}

// openSetup gives the setup of the evaluation's candidate, or else of the draft.
func (s *Service) openSetup(ctx context.Context, p *progress) (*runner.SharedSetup, error) {
	if p.CandidateID != "" {
		return s.Runner.OpenCandidateSetup(ctx, p.run.Lease.Place, p.CandidateID, p.Kind)
	}
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (*runner.SharedSetup, error) {
		env, err := s.Content.LoadPlace(tx, p.run.Lease.Place)
		if err != nil {
			return nil, err
		}
		files, err := env.FilesAt(p.run.Lease.Commit)
		if err != nil {
			return nil, err
		}
		if err := p.useDraft(files.Tree); err != nil {
			return nil, err
		}
		return s.Runner.SetupFor(env, p.run.Lease.Commit)
	})
}

// runCases keeps the cases' sessions, and their changes to mounts, in memory.
func runCases(ctx context.Context, setup assemble.Setup, options cases.Options, p *progress) error {
	setup.Store, setup.OnEvent = memstore.New(), nil
	options.Done, options.Acted = p.Checkpoint.V.Done, p.Checkpoint.V.Acted
	options.Mounts = func() []workspace.Mount { return runner.Overlay(setup.Mounts(), &flatfs.Memory{}) }
	options.OnStart = func(*engine.Executor, string, int) {}
	options.OnResult = func(result cases.Result) {
		p.add(ctx, result.File, withTranscript(ctx, setup.Store, result), result.Verdict.Status == cases.Passed, result.Verdict.Status == cases.Failed)
	}
	_, err := cases.Run(ctx, setup, options)
	if err == nil && len(p.results) == 0 {
		err = errors.New("no case was run: the workflow has none that match, or is disabled")
	}
	return err
}
