package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// govern is the one step in which a call is judged and, if it is allowed, its effects on facts, approvals and totals
// are stored. The step ends before the next call of the root session or a child is judged, so
// neither a parallel call nor a crash can use an approval or a fact twice.
func (r *run) govern(ctx context.Context, c *call) (policy.Ruling, error) {
	asked := r.governed(c)
	c.acts = r.policy.Acts(asked)
	if !c.acts && !r.policy.Conditional() && (!r.policy.Counts() || len(r.policy.Uses(asked)) == 0) {
		return r.judge(c, asked), nil
	}
	root := r.root()
	root.counting.Lock()
	defer root.counting.Unlock()
	if err := r.catchUp(ctx); err != nil {
		return policy.Ruling{}, err
	}
	asked = r.governed(c) // the variables and the time may have changed during the wait
	ruling := r.judge(c, asked)
	if needsPerson(ruling) {
		return root.checkRoom(ctx, c.name, ruling, asked.Now)
	}
	if !ruling.Allowed {
		return ruling, nil
	}
	entries := map[int][]session.Entry{} // by how many callers up the session is
	if id, counted := r.chargeID(c); ruling.Charges != nil && !counted {
		charged, refusal, err := root.countCharges(ctx, c.name, id, ruling.Charges, asked.Now)
		if err != nil {
			return policy.Ruling{}, err
		}
		if refusal != nil {
			return policy.Ruling{Verdict: *refusal}, nil
		}
		entries[len(r.chain())-1] = []session.Entry{{Charged: charged}}
	}
	r.start(c, asked.Now, entries)
	return ruling, r.recordAllowed(ctx, c, asked, entries)
}

// judge changes nothing.
func (r *run) judge(c *call, asked policy.Call) policy.Ruling {
	ruling := r.policy.Judge(asked)
	if (ruling.Allowed || ruling.Ask != nil) && c.tool.delegate != nil {
		if refusal, ok := r.checkDelegation(c); !ok {
			return policy.Ruling{Verdict: refusal}
		}
	}
	// Changed arguments can fall under a grant that names other approvers.
	if due := ruling.Ask; due != nil && c.approved() && whoApproves(due.Approvers, due.Quorum, due.NotBy) != c.ask.ApprovedBy {
		ruling.Verdict = policy.Verdict{Rule: policy.RuleAsk}
	}
	return ruling
}

// recordAllowed adds to entries the approvals that a call uses and, if it acts, that it has started. It then
// stores them. Each session's entries are one record, which is synced before the call starts.
func (r *run) recordAllowed(ctx context.Context, c *call, asked policy.Call, entries map[int][]session.Entry) error {
	id := r.effectID(c)
	if r.policy.Counts() {
		for _, use := range r.policy.Uses(asked) {
			entries[use.Up] = append(entries[use.Up], session.Entry{Used: &session.Use{State: use.State, Subject: use.Subject, CallID: id}})
		}
	}
	if c.acts {
		for _, up := range r.policy.Draws(asked) {
			entries[up] = append(entries[up], session.Entry{Used: &session.Use{Subject: c.name, CallID: id}})
		}
		top := len(r.chain()) - 1
		entries[top] = append(entries[top], session.Entry{Started: &session.ActingCall{CallID: id, SessionID: r.session.ID, State: asked.State, Tool: c.name, Args: c.args}})
		if workflow.Starts(c.name) { // its key makes a repeat safe, so no crash leaves it in doubt
			entries[top] = append(entries[top], session.Entry{Finished: &session.Finish{CallID: id}})
		}
		if c.tool.idempotent {
			entries[top] = append(entries[top], session.Entry{Repeatable: &session.RepeatableCall{CallID: id, TS: r.now().UnixMilli(), Within: r.stepsAround(c.by)}})
		}
	}
	return r.recordIn(ctx, c, entries)
}

// recordIn stores a call's entries, which go by how many callers up the session is.
func (r *run) recordIn(ctx context.Context, c *call, entries map[int][]session.Entry) error {
	for _, up := range slices.Sorted(maps.Keys(entries)) {
		c.recordedIn = append(c.recordedIn, r.ancestor(up))
		if err := r.ancestor(up).commit(ctx, change{entries: entries[up]}); err != nil {
			return err
		}
	}
	return nil
}

// undoRecords undoes what govern has recorded, for a call that is known to have had no effect.
func (r *run) undoRecords(ctx context.Context, c *call) {
	for _, counter := range c.recordedIn {
		_ = counter.commit(ctx, change{entries: []session.Entry{{Unused: r.effectID(c)}}}) // the next commit meets a failure
	}
	_ = r.root().releaseUnclaimed(ctx) // the next invocation tries again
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
