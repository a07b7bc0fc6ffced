package platform

import (
	"context"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/sessions"
)

// withMachine loads the workflow that a firing runs on, and keeps it open while work runs.
func (r *run) withMachine(ctx context.Context, row sessions.Row, f sessions.Firing, work func(*engine.Executor) error) error {
	replay, err := row.Replay(r.p.db.Live(ctx))
	var st *stage
	if err == nil {
		st, err = r.p.openSessionStage(ctx, row)
	}
	if err != nil {
		r.abandonUnless(ctx, err)
		return err
	}
	defer st.leave()
	var m *engine.Executor
	switch {
	case row.Workflow == DesignWorkflow:
		m, err = r.designMachine(ctx, st, row, f)
	case replay.Dry():
		m, err = r.dryMachine(ctx, st, *replay)
	default:
		m, err = r.p.machine(ctx, st, row.Workflow)
	}
	if err != nil {
		return err
	}
	return work(m)
}
