package evaluations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// rehearse reruns production sessions on a candidate. It skips a session that has been deleted since it was chosen.
func (s *Service) rehearse(ctx context.Context, setup assemble.Setup, ids []string, p *progress) error {
	for _, id := range ids {
		if slices.Contains(p.Checkpoint.V.Done, id) {
			continue
		}
		row, err := sessions.Row{ID: id}.Current(s.DB.Live(ctx))
		var result rehearsal.Rehearsed
		if err == nil {
			result, err = s.rehearseOne(ctx, p.run, setup, row)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			p.add(ctx, id, result, result.Same(), !result.Same())
		} else if !problem.Missing(err) {
			return err
		}
	}
	return nil
}

// A pastSession is a session as it stood when one of its firings was settled.
type pastSession struct {
	*session.Session
	firings []sessions.Firing
	record  *rehearsal.Record
}

func (s *Service) loadPast(ctx context.Context, setup assemble.Setup, row sessions.Row) (t pastSession, err error) {
	tx := s.DB.Live(ctx)
	if t.firings, err = row.FiringsAfter(tx, 0, int(row.Settled)); err != nil {
		return t, err
	}
	if len(t.firings) == 0 {
		return t, problem.NotFound("session", row.Name)
	}
	records, err := row.Records(tx, "")
	if err != nil {
		return t, err
	}
	settled := records[:min(len(records), t.firings[len(t.firings)-1].LastRecord)]
	if t.Session, err = session.Replay(row.Name, settled, true); err != nil {
		return t, err
	}
	t.record = runner.NewRecord(setup, gate.Rehearsal)
	t.record.Whole = s.Runner.WholeResults(ctx, row)
	return t, s.Runner.ReadEvents(ctx, row, row.Settled, t.record.Note)
}

// rehearseOne runs on an engine whose sessions, writes and outside calls all end in memory.
func (s *Service) rehearseOne(ctx context.Context, r *runner.Run, setup assemble.Setup, row sessions.Row) (none rehearsal.Rehearsed, err error) {
	old, err := s.loadPast(ctx, setup, row)
	if err != nil {
		return none, err
	}
	if setup, err = setup.WithMounts(runner.Overlay(setup.Mounts(), &flatfs.Memory{})); err != nil {
		return none, err
	}
	record, store := runner.NewRecord(setup, gate.Rehearsal), memstore.New()
	setup.Store, setup.OnEvent = store, record.Note
	// The clock is set back to the time of each firing.
	var behind atomic.Int64
	setup.Now = func() time.Time { return s.Now().Add(-time.Duration(behind.Load())) }
	executor, err := setup.WithAnswers(rehearsal.Runs, old.record.Answer).Load(ctx, row.Workflow)
	if err != nil {
		return none, err
	}
	now := &session.Session{ID: row.Name}
	for _, f := range old.firings {
		if !sessions.Repeatable(f) || len(f.Refusal) > 0 {
			continue
		}
		behind.Store(int64(s.Now().Sub(f.CreatedAt.Time)))
		failure := r.Invoke(ctx, executor, f, now)
		if stored, err := session.Load(ctx, store, row.Name); err == nil {
			now = stored
		}
		if _, aborted := errors.AsType[*engine.AbortError](failure); failure != nil && !aborted {
			old.record.Diverge(fmt.Sprintf("The candidate does not take firing %d, a %s: %v.", f.Number, f.Kind, failure))
			break
		}
	}
	var returns []string
	was, _ := engine.LoadWorkflow(s.filesAt(ctx, row), row.Workflow) // without it, the candidate's own returns are compared
	for _, t := range slices.Concat(executor.Workflow.Triggers, cmp.Or(was, executor.Workflow).Triggers) {
		for _, param := range t.Returns {
			returns = append(returns, param.Name)
		}
	}
	return old.record.Compare(old.Session, old.record.Side(old.Session, returns), record.Side(now, returns)), nil
}

// filesAt returns the files of the version that a production session runs on. They are empty if they cannot be read.
func (s *Service) filesAt(ctx context.Context, row sessions.Row) fs.FS {
	files, _ := versions.Open(s.DB.Live(ctx), row.AgentID).At(row.Commit)
	return files.FS()
}
