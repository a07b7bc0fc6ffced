package runner

import (
	"fmt"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// limitsOn lists the limits on how many sessions run at once. The workflow's comes first,
// so that its waiting sessions do not take the slots of a connection that others use too.
func (r *Run) limitsOn(w *workflow.Workflow, shared *SharedSetup) (limits []sessions.Limit) {
	if w.MaxConcurrentSessions > 0 {
		limits = append(limits, sessions.Limit{Name: "workflow " + w.Slug, Scope: r.Lease.EnvironmentID, Most: w.MaxConcurrentSessions})
	}
	if shared.modelLimit.Most > 0 {
		limits = append(limits, shared.modelLimit)
	}
	return limits
}

// takeSlots returns sessions.ErrLost if the session has to wait its turn. It is then free, and takes no place on any node.
func (r *Run) takeSlots(row sessions.Row, limits []sessions.Limit) error {
	if len(limits) == 0 {
		return nil
	}
	var full *sessions.Limit
	ask := func(thenWait bool) error {
		_, err := r.Lease.Change(func(tx *db.Tx, current *sessions.Row) (released bool, err error) {
			if full, err = current.TakeSlots(tx, limits); err != nil || full == nil || !thenWait {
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
