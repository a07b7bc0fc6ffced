package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// limitsOn lists the limits on how many sessions run at once. They protect outside systems as those are today,
// so a session on an earlier version goes by the numbers of the current one.
func (r *Run) limitsOn(ctx context.Context, w *workflow.Workflow, shared *SharedSetup) (_ []sessions.Limit, err error) {
	ofWorkflow := sessions.Limit{Name: "workflow " + w.Slug, Scope: r.Lease.EnvironmentID, Most: w.MaxConcurrentSessions}
	ofModel := shared.modelLimit
	if r.Lease.Mode == sessions.Production && !shared.published.Load() {
		err = r.service.DB.Read(ctx, func(tx *db.Tx) error {
			env, err := r.service.Content.LoadPlace(tx, r.Lease.Place)
			if err != nil {
				return err
			}
			if current, err := env.WorkflowIn(env.Published(), w.Slug); err == nil { // it may have been removed
				ofWorkflow.Most = current.MaxConcurrentSessions
			}
			connections, err := env.ConnectionsFor(env.Published())
			if current, found := connections[shared.modelConnection]; found {
				ofModel.Most = current.MaxConcurrentSessions
			}
			return err
		})
	}
	// The workflow's is taken first, so that its waiting sessions do not take the slots of a connection that others use too.
	return slices.DeleteFunc([]sessions.Limit{ofWorkflow, ofModel}, func(l sessions.Limit) bool { return l.Most == 0 }), err
}

// takeSlots returns sessions.ErrLost if the session has to wait its turn. It is then free, and takes no place on any node.
func (r *Run) takeSlots(row sessions.Row, f sessions.Firing, limits []sessions.Limit) error {
	if len(limits) == 0 && !row.InLine {
		return nil
	}
	r.takesSlots = true
	var full *sessions.Limit
	ask := func(thenWait bool) error {
		_, err := r.Lease.Change(func(tx *db.Tx, current *sessions.Row) (released bool, err error) {
			if full, err = current.TakeSlots(tx, limits, f.CreatedAt); err != nil || full == nil || !thenWait {
				return false, err
			}
			if current.CancelBefore > r.number {
				return true, current.Yield(tx)
			}
			return true, current.WaitForSlot(tx)
		})
		return err
	}
	// A session that has to wait says so once, while it still has the lease.
	if err := ask(row.InLine); err != nil || full == nil || row.InLine {
		return r.Lease.Err()
	}
	r.emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server",
		"message": fmt.Sprintf("The session waits its turn, because the %s has maxConcurrentSessions: %d.", full.Name, full.Most)})
	_ = ask(true) // a failure ends the lease
	return r.Lease.Err()
}
