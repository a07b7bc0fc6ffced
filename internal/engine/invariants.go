package engine

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/policy"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/workflow"
)

// Decided implements policy.Trail. Children ask it too, while this session runs on.
func (r *run) Decided(state, subject string) (edge string, calls int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	standing := r.session.Standing[state]
	return standing.Edge, standing.Calls[subject]
}

// govern decides a call. One that draws on an approval is counted, durably and
// in the session that was given it, before any other is decided: so neither a
// parallel call nor a crash can use the approval twice.
func (r *run) govern(ctx context.Context, c *call) (policy.Verdict, error) {
	asked := r.governed(c)
	var uses []policy.Use
	if r.policy.Counts() {
		uses = r.policy.Uses(asked)
	}
	if len(uses) > 0 {
		counting := &r.ancestor(len(r.chain()) - 1).counting
		counting.Lock()
		defer counting.Unlock()
	}
	verdict := r.policy.Decide(asked)
	if verdict.Allowed && c.tool.delegate != nil {
		verdict, verdict.Allowed = r.vet(c)
	}
	if !verdict.Allowed {
		return verdict, nil
	}
	for _, use := range uses {
		if err := r.ancestor(use.Up).keep(ctx, session.Entry{Used: &session.Use{State: use.State, Subject: use.Subject}}); err != nil {
			return verdict, err
		}
	}
	return verdict, nil
}

func (r *run) ancestor(up int) *run {
	for range up {
		r = r.parent
	}
	return r
}

// keep stores an entry durably.
func (r *run) keep(ctx context.Context, entry session.Entry) error {
	return cmp.Or(r.commit(ctx, change{entries: []session.Entry{entry}}), r.sync(ctx))
}

// lapseOnDelivery ends the standing decisions if a delivery replaces a locked
// variable, since they were about its old value. A child's inputs are what its
// callers had approved, so theirs end as well.
func (r *run) lapseOnDelivery(ctx context.Context, c *change, delivered map[string]any) error {
	replaces := false
	for name := range delivered {
		held, set := r.session.Variables[name]
		replaces = replaces || set && name != workflow.TriggerVariable && (held.Locked || r.owners[name] != "")
	}
	if replaces && len(r.session.Standing) > 0 {
		c.store(session.Entry{Lapse: true})
	}
	for caller := r.parent; replaces && caller != nil; caller = caller.parent {
		if len(caller.session.Standing) > 0 {
			if err := caller.keep(ctx, session.Entry{Lapse: true}); err != nil {
				return err
			}
		}
	}
	return nil
}
