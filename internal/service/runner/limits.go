package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// heldSlots is a run's part in the limits on concurrent sessions.
type heldSlots struct {
	// mu is for the model calls of sub-workflows, which run at once.
	mu sync.Mutex
	// settled names the limits that the run need not ask about again.
	settled []string
	// taken is set if any limit applies.
	taken bool
}

// limitsOn lists the limits on how many sessions run at once. They protect outside systems as those are today,
// so a session on an earlier version goes by the numbers of the current one.
func (r *Run) limitsOn(ctx context.Context, w *workflow.Workflow, shared *SharedSetup) (_ []sessions.Limit, err error) {
	ofWorkflow := sessions.Limit{Name: "workflow " + w.Slug, Scope: r.Lease.EnvironmentID, Most: w.MaxConcurrentSessions}
	ofModels := map[string]sessions.Limit{}
	names := w.ModelNames()
	if len(names) == 0 { // its sub-workflows and its replies at a decision may still call one
		names = []string{w.Settings.Model}
	}
	for _, name := range names {
		endpoint, _ := shared.models.router.Route(name)
		ofModels[endpoint.Slug] = shared.models.limits[endpoint.Slug]
	}
	if r.Lease.Mode == sessions.Production && !shared.published.Load() {
		err = r.service.DB.Read(ctx, func(tx *db.Tx) error {
			env, err := r.service.Content.LoadPlace(tx, r.Lease.Place)
			if err != nil {
				return err
			}
			if ofWorkflow.Most, err = publishedLimit(env, w); err != nil {
				return err
			}
			connections, err := env.ConnectionsFor(env.Published())
			for slug, limit := range ofModels {
				if current, found := connections[slug]; found {
					limit.Most = current.MaxConcurrentSessions
					ofModels[slug] = limit
				}
			}
			return err
		})
	}
	// The workflow's is taken first, so that its waiting sessions do not take the slots of a connection that others use too.
	limits := slices.AppendSeq([]sessions.Limit{ofWorkflow}, maps.Values(ofModels))
	for _, limit := range limits {
		r.slots.settled = append(r.slots.settled, limit.Name)
	}
	return slices.DeleteFunc(limits, func(l sessions.Limit) bool { return l.Most == 0 }), err
}

// publishedLimit gives the maxConcurrentSessions that the current version has for a workflow. If that version has
// none to go by, the workflow keeps its own.
func publishedLimit(env *content.EnvironmentTx, w *workflow.Workflow) (int, error) {
	current, err := env.WorkflowIn(env.Published(), w.Slug)
	if err == nil {
		return current.MaxConcurrentSessions, nil
	}
	if _, unusable := errors.AsType[*problem.Problem](err); !unusable {
		return 0, err
	}
	// A forced publish can leave a file that does not load, and whose limit can still be read.
	if partial := workflow.Open(env.Published().FS(), w.Slug, nil).Partial; partial != nil && partial.MaxConcurrentSessions > 0 {
		return partial.MaxConcurrentSessions, nil
	}
	return w.MaxConcurrentSessions, nil
}

// takeSlots returns sessions.ErrLost if the session has to wait its turn. It is then free, and takes no place on any node.
func (r *Run) takeSlots(row sessions.Row, f sessions.Firing, limits []sessions.Limit) error {
	if len(limits) == 0 && !row.InLine {
		return nil
	}
	r.slots.taken = true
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
	r.Emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server",
		"message": fmt.Sprintf("The session waits its turn, because the %s has maxConcurrentSessions: %d.", full.Name, full.Most)})
	_ = ask(true) // a failure ends the lease
	return r.Lease.Err()
}

// takeSlotNow is for a connection that the run did not know it would call, such as a fallback's or a sub-workflow's.
// Waiting in line here could block two sessions on each other's slots, so a full connection counts as down.
func (r *Run) takeSlotNow(limit sessions.Limit) error {
	if limit.Most == 0 || r.Lease.Mode == sessions.Evaluating {
		return nil
	}
	r.slots.mu.Lock()
	defer r.slots.mu.Unlock()
	if slices.Contains(r.slots.settled, limit.Name) {
		return nil
	}
	var held bool
	_, err := r.Lease.Change(func(tx *db.Tx, current *sessions.Row) (released bool, err error) {
		held, err = current.TakeFreeSlot(tx, limit)
		return false, err
	})
	if err != nil {
		return err
	}
	if !held {
		return &model.Outage{Service: "a slot of the " + limit.Name, Err: fmt.Errorf("the %s is full, with maxConcurrentSessions: %d", limit.Name, limit.Most)}
	}
	r.slots.settled, r.slots.taken = append(r.slots.settled, limit.Name), true
	return nil
}
