package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
)

// govern asks the policy about a call. An allowed call is counted against the approvals that it uses,
// and the root session records it if it acts. Both happen before the next such call is decided, so
// neither a parallel call nor a crash can use an approval twice.
func (r *run) govern(ctx context.Context, c *call) (policy.Verdict, error) {
	asked := r.governed(c)
	var counted []policy.Use
	if r.policy.Counts() {
		counted = r.policy.Uses(asked)
	}
	if c.acts = r.policy.Acts(asked); c.acts || len(counted) > 0 {
		counting := &r.root().counting
		counting.Lock()
		defer counting.Unlock()
	}
	verdict := r.policy.Decide(asked)
	if verdict.Allowed && c.tool.delegate != nil {
		verdict, verdict.Allowed = r.checkDelegation(c)
	}
	if !verdict.Allowed {
		return verdict, nil
	}

	id, entries := r.effectID(c), map[int][]session.Entry{}
	for _, use := range counted {
		entries[use.Up] = append(entries[use.Up], session.Entry{Used: &session.Use{State: use.State, Subject: use.Subject, CallID: id}})
	}
	if c.acts {
		for _, up := range r.policy.Draws(asked) {
			entries[up] = append(entries[up], session.Entry{Used: &session.Use{Subject: c.name, CallID: id}})
		}
		top := len(r.chain()) - 1
		entries[top] = append(entries[top], session.Entry{Started: &session.ActingCall{CallID: id, SessionID: r.session.ID, State: asked.State, Tool: c.name, Args: c.args}})
	}
	for _, up := range slices.Sorted(maps.Keys(entries)) {
		c.recordedIn = append(c.recordedIn, r.ancestor(up))
		if err := r.ancestor(up).commit(ctx, change{entries: entries[up]}); err != nil {
			return verdict, err
		}
	}
	return verdict, nil
}

// undoRecords undoes what govern has recorded, for a call that is known to have had no effect.
func (r *run) undoRecords(ctx context.Context, c *call) {
	for _, counter := range c.recordedIn {
		_ = counter.commit(ctx, change{entries: []session.Entry{{Unused: r.effectID(c)}}}) // the next commit meets a failure
	}
}

func (r *run) ancestor(up int) *run {
	for range up {
		r = r.parent
	}
	return r
}

func (r *run) root() *run {
	for r.parent != nil {
		r = r.parent
	}
	return r
}

// commitAndSync stores entries durably.
func (r *run) commitAndSync(ctx context.Context, entries ...session.Entry) error {
	if err := r.commit(ctx, change{entries: entries}); err != nil {
		return err
	}
	return r.sync(ctx)
}
