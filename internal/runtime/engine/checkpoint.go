package engine

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
)

// A step's log is saved before each idempotent call of its scripts, hooks or grader. If the process dies, the step starts over
// as it does after an outage, and so comes to repeat that call. Any other call that changes something voids the checkpoint.

// A checkpoint is what a callLog knows about its saved copy. The log's lock guards it.
type checkpoint struct {
	// live means that the journal has a checkpoint of the step.
	live bool
	// current means that this attempt has written it. It then has the first saved of the calls that were made.
	current bool
	saved   int
	// underWay has the running calls that may change something.
	underWay []*call
}

func pendingCall(c *call) session.LoggedCall {
	return session.LoggedCall{CallID: c.loggedID, Tool: c.name, Args: c.args, Status: session.CallPending, Dispatch: c.dispatch}
}

// saveCheckpoint runs before a call that is not the agent's own starts.
func (r *run) saveCheckpoint(ctx context.Context, c *call) error {
	if !c.tool.changes || c.tool.lane == controlLane {
		return nil
	}
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	l.underWay = append(l.underWay, c)
	next := session.Checkpoint{Step: l.step, Adds: l.current}
	switch {
	case l.bytes > maxLoggedBytes || slices.ContainsFunc(l.underWay, func(other *call) bool { return !other.tool.idempotent }):
		if !l.live {
			return nil
		}
		next = session.Checkpoint{}
	case l.current:
		next.Calls = append(slices.Clone(l.made[l.saved:]), pendingCall(c))
	default:
		next.Calls = slices.Concat(l.made, l.earlier)
		for _, running := range l.underWay {
			next.Calls = append(next.Calls, pendingCall(running))
		}
	}
	l.live, l.current, l.saved = next.Step != "", next.Step != "", len(l.made)
	entry := session.Entry{Checkpoint: &next}
	if slices.Contains(c.recordedIn, r) { // the call's own record is synced next
		return r.commit(ctx, change{entries: []session.Entry{entry}})
	}
	return r.commitAndSync(ctx, entry)
}

// noteEnd adds a call's answer to the checkpoint, in the record that ends the call. The caller holds the lock.
func (l *callLog) noteEnd(c *call, logged session.LoggedCall, res *result) {
	l.underWay = slices.DeleteFunc(l.underWay, func(other *call) bool { return other == c })
	if !l.current || !c.tool.idempotent {
		return
	}
	next := session.Checkpoint{Step: l.step, Calls: []session.LoggedCall{logged}, Adds: true}
	if l.bytes > maxLoggedBytes {
		next, l.live, l.current = session.Checkpoint{}, false, false
	}
	res.store(session.Entry{Checkpoint: &next})
}
