package runner

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
)

// continueReplay queues the next firing of a live replay, in the transaction that settles the last one. A recorded
// decision is not repeated: a person must decide again, and the firings after it wait for that.
func continueReplay(tx *db.Tx, row *sessions.Row, s *session.Session, settled sessions.Firing) error {
	if row.Mode != sessions.Testing {
		return nil
	}
	next, found, err := row.NextHeld(tx)
	if !found {
		return err
	}
	if row.CancelBefore > 0 {
		return row.DropHeld(tx, math.MaxInt64)
	}
	asking, decided := s.Status == session.AwaitingDecision, settled.Kind == sessions.Decide
	if s.Park != nil && s.Park.Wait != nil && s.Park.Wait.Deferred {
		return nil // a cap holds the turn, which goes on by itself
	}
	for found && next.Kind == sessions.Decide && (decided || !asking && !row.Busy()) {
		if err := row.DropHeld(tx, next.Number); err != nil {
			return err
		}
		decided = false
		if next, found, err = row.NextHeld(tx); err != nil {
			return err
		}
	}
	if !found || row.Busy() || asking && !next.AtDecision {
		return nil
	}
	return errors.Join(row.DropHeld(tx, next.Number), row.Enqueue(tx, sessions.Firing{Kind: next.Kind, Actor: next.Actor, Input: next.Input}, ""))
}

// AwaitReplay waits until a live replay has ended or needs a person, and gives the receipt of its last firing so far.
func (s *Service) AwaitReplay(ctx context.Context, r sessions.Receipt) (sessions.Receipt, error) {
	for {
		outcome, err := s.Await(ctx, r)
		if _, refused := errors.AsType[*problem.Problem](err); outcome == nil && !refused {
			return r, err
		}
		row, err := r.Row.Current(s.DB.Live(ctx))
		if err != nil || row.Firings == r.Firing {
			return r, err
		}
		r.Firing = row.Firings
	}
}

// loadForReplay gives one firing of a replay an engine of its own, which answers acting calls
// from the original's record, and keeps changes to mounts in the replay's own files.
func (r *Run) loadForReplay(ctx context.Context, shared *SharedSetup, replay sessions.Replay) (*engine.Executor, error) {
	setup, err := r.CompleteSetup(ctx, shared)
	if err != nil {
		r.service.forget(shared)
		return nil, err
	}
	if setup, err = r.withOwnChanges(setup); err != nil {
		return nil, err
	}
	record := sync.OnceValues(func() (*rehearsal.Record, error) { return r.unusedAnswers(ctx, setup, replay) })
	onlyReads := func(tool engine.Tool) bool { return tool.ReadOnly }
	answer := func(tool engine.Tool, call engine.ToolCall) (string, error) {
		answers, err := record()
		if err != nil {
			return "", err
		}
		return answers.Answer(tool, call)
	}
	return setup.WithAnswers(onlyReads, answer).Load(ctx, r.Lease.Workflow)
}

// withOwnChanges keeps a replay's changes to mounts in its own files.
func (r *Run) withOwnChanges(setup assemble.Setup) (assemble.Setup, error) {
	return setup.WithMounts(Overlay(setup.Mounts(), r.Lease.MountChanges()))
}

// unusedAnswers returns the original session's record, without the answers that the replay's earlier firings have used.
func (r *Run) unusedAnswers(ctx context.Context, setup assemble.Setup, replay sessions.Replay) (*rehearsal.Record, error) {
	record, own := NewRecord(setup, "replay"), NewRecord(setup, "replay")
	original, err := sessions.Row{ID: replay.OriginalID}.Current(r.service.DB.Live(ctx))
	if problem.Missing(err) {
		return nil, errors.New("this is a replay, and the session that it repeats has been deleted with its record")
	}
	if err == nil {
		record.Whole = r.service.WholeResults(ctx, original)
		err = r.service.ReadEvents(ctx, original, 0, record.Note)
	}
	if err == nil {
		err = r.service.ReadEvents(ctx, r.Lease.Row, 0, own.Note)
	}
	if err != nil {
		r.AbandonOnError(ctx, err)
		return nil, errors.New("this is a replay, and its record could not be read")
	}
	record.Skip(own)
	return record, nil
}

// workspaceOn gives the mounts of a built setup as this session sees them. A replay sees its own changes.
func (r *Run) workspaceOn(ctx context.Context, shared *SharedSetup) (*workspace.Workspace, error) {
	replay, err := r.Lease.Replay(r.service.DB.Live(ctx))
	if err != nil || !replay.Dry() {
		return shared.setup.Workspace(), err
	}
	setup, err := r.withOwnChanges(shared.setup)
	return setup.Workspace(), err
}
