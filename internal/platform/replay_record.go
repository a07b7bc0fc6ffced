package platform

import (
	"context"
	"errors"
	"sync"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
)

// dryMachine gives one firing of a replay an engine of its own, which answers acting calls
// from the original's record, and keeps changes to mounts in the replay's own files.
func (r *run) dryMachine(ctx context.Context, st *stage, replay sessions.Replay) (_ *engine.Executor, err error) {
	if _, err := st.build(); err != nil {
		r.p.forget(st)
		return nil, err
	}
	config := st.config
	if config.Workspace, err = st.workspaceOver(r.lease.MountChanges()); err != nil {
		return nil, err
	}
	record := sync.OnceValues(func() (*rehearsal.Record, error) { return r.unusedAnswers(ctx, st, replay) })
	config.Intercept = func(ctx context.Context, tool engine.Tool, call engine.ToolCall, run func() (string, error)) (string, error) {
		if tool.ReadOnly {
			return st.config.Intercept(ctx, tool, call, run)
		}
		answers, err := record()
		if err != nil {
			return "", err
		}
		return answers.Answer(tool.Name, call.Args)
	}
	e, err := engine.New(config)
	if err != nil {
		return nil, err
	}
	return e.Load(ctx, r.lease.Workflow)
}

// unusedAnswers reads the original's record, less what the replay's earlier firings have had from it.
func (r *run) unusedAnswers(ctx context.Context, st *stage, replay sessions.Replay) (*rehearsal.Record, error) {
	record, own := st.newRecord("replay"), st.newRecord("replay")
	original, err := sessions.Row{ID: replay.OriginalID}.Current(r.p.db.Live(ctx))
	if problem.Missing(err) {
		return nil, errors.New("this is a replay, and the session that it repeats has been deleted with its record")
	}
	if err == nil {
		record.Whole = r.p.wholeResults(ctx, original)
		err = r.p.readEvents(ctx, original, 0, record.Note)
	}
	if err == nil {
		err = r.p.readEvents(ctx, r.lease.Row, 0, own.Note)
	}
	if err != nil {
		r.abandonUnless(ctx, err)
		return nil, errors.New("this is a replay, and its record could not be read")
	}
	record.Skip(own)
	return record, nil
}

// workspaceOn gives the mounts as this session sees them, which for a replay is with its own changes.
func (r *run) workspaceOn(ctx context.Context, st *stage) (*workspace.Workspace, error) {
	replay, err := r.lease.Replay(r.p.db.Live(ctx))
	if err != nil || !replay.Dry() {
		return st.config.Workspace, err
	}
	return st.workspaceOver(r.lease.MountChanges())
}
