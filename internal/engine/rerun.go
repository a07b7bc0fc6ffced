package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/value"
)

// maxLoggedBytes bounds the arguments and results that are kept of one step's scripts.
const maxLoggedBytes = 16 << 20

// A callLog has the calls that scripts, hooks and graders make within one step. If one of them
// must wait, the step starts over later, and the calls that it had made are answered from here.
type callLog struct {
	mu sync.Mutex
	// earlier has the calls of the last attempt that this one has not come to.
	earlier []session.LoggedCall
	made    []session.LoggedCall
	bytes   int
	// changed means that some call has changed something, so that the step cannot simply start afresh.
	changed bool
	// wait is why the step has stopped. No call runs after it.
	wait error
}

// startLog is for a step that may run scripts, hooks or a grader. Two such steps never overlap.
func (r *run) startLog() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = &callLog{earlier: slices.Clone(r.session.Rerun), changed: len(r.session.Rerun) > 0}
}

// recall gives the answer to a call that must not be made: the step has stopped, or made it before.
func (l *callLog) recall(c *call) (res result, answered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wait != nil {
		return notRun(), true
	}
	at := slices.IndexFunc(l.earlier, func(e session.LoggedCall) bool { return e.Tool == c.name && value.Equal(e.Args, c.args) })
	if at < 0 {
		// A script that builds its arguments from the clock would otherwise act a second time.
		made := func(e session.LoggedCall) bool { return e.Tool == c.name && e.Status != session.CallPending }
		if c.tool.changes && slices.ContainsFunc(l.earlier, made) {
			return failed("Error: %s was called with other arguments before this step had to start over, so it is not called again.", c.name), true
		}
		return res, false
	}
	logged := l.earlier[at]
	if l.earlier = slices.Delete(l.earlier, at, at+1); logged.Status == session.CallPending {
		c.dispatch = logged.Dispatch
		return res, false
	}
	l.made = append(l.made, logged)
	return result{text: logged.Result, status: logged.Status, expected: logged.Expected}, true
}

// add takes a call that was allowed.
func (l *callLog) add(c *call, res result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	logged := session.LoggedCall{Tool: c.name, Args: c.args, Status: res.status, Result: res.text, Expected: res.expected}
	if res.wait != nil {
		logged = session.LoggedCall{Tool: c.name, Args: c.args, Status: session.CallPending, Dispatch: c.dispatch}
	}
	l.changed = l.changed || logged.Dispatch > 0 || c.tool.changes && res.wait == nil
	if l.bytes += len(logged.Result) + len(value.JSON(c.args)); l.bytes <= maxLoggedBytes || l.wait != nil {
		l.made = append(l.made, logged)
	}
	l.stopLocked(res.wait)
}

// stop ends the step if the error is one to wait for, and the step can start over safely.
func (l *callLog) stop(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopLocked(err)
}

func (l *callLog) stopLocked(err error) {
	if l.wait == nil && mustWait(err) && (l.bytes <= maxLoggedBytes || !l.changed) {
		l.wait = err
	}
}

// stopped gives the reason, if the step must start over, and the change that lets it.
func (r *run) stopped() (change, error) {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wait == nil {
		return change{}, nil
	}
	c := r.settled()
	if l.changed {
		c.store(session.Entry{Rerun: new(slices.Concat(l.made, l.earlier))})
	}
	return c, l.wait
}

// waitIfStopped is for a step of the loop. Its error ends the invocation.
func (r *run) waitIfStopped(ctx context.Context) error {
	c, wait := r.stopped()
	if err := r.commit(ctx, c); err != nil {
		return err
	}
	return wait
}

// rerunEnded starts the change that drops the calls of a step's earlier attempt.
func (r *run) rerunEnded() (c change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.session.Rerun) > 0 {
		c.store(session.Entry{Rerun: &[]session.LoggedCall{}})
	}
	return c
}
