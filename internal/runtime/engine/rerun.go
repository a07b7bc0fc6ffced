package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// rerunPatience is how long to wait for a restarted script to repeat a logged call,
// before concluding that it now makes different calls.
const rerunPatience = time.Second

// maxLoggedBytes bounds the arguments and results that are kept of one step's scripts.
const maxLoggedBytes = 16 << 20

// A callLog records the calls that scripts, hooks and graders make within one step. If an outage or
// a spend cap stops the step, it is run again later from its start. The calls that it had already
// made are then answered from the log, and not made twice.
type callLog struct {
	step string

	mu sync.Mutex
	// running counts the calls under way, and progress tells when one ends or is answered.
	running  int
	progress sync.Cond
	// earlier has the calls of the last attempt that this attempt has not yet repeated.
	earlier []session.LoggedCall
	// newTurn means that the earlier calls were made for another message.
	newTurn bool
	made    []session.LoggedCall
	bytes   int
	// changed means that some call has changed something, so that the step cannot simply start afresh.
	changed bool
	// wait is why the step has stopped. No call runs after it.
	wait error
	// unapproved means that a call was refused because it had no approval.
	unapproved bool
	checkpoint
}

// startLog starts the log of a step that may run scripts, hooks or a grader. Two such steps never overlap.
func (r *run) startLog(step string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = &callLog{step: step, earlier: slices.Clone(r.session.Rerun), newTurn: r.session.RerunOutdated, changed: len(r.session.Rerun) > 0}
	if saved := r.session.Checkpoint; saved.Step == step {
		r.log.earlier, r.log.changed, r.log.live = slices.Clone(saved.Calls), true, true
	}
	for i, logged := range r.log.earlier {
		r.log.earlier[i].CallID = cmp.Or(logged.CallID, mintID()) // an earlier release stored none
	}
	r.log.progress.L = &r.log.mu
}

// recall answers a call that must not be made, because the step has stopped or has made it before.
// If it does not answer, the caller makes the call and then calls leave.
func (l *callLog) recall(c *call) (res result, answered bool) {
	if l.postpone(c) {
		return notRun(), true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		if !answered {
			l.running++
		}
	}()
	at := l.findEarlier(c)
	if at < 0 {
		// A script that builds its arguments from the clock would otherwise act a second time.
		if c.tool.changes && !l.newTurn && !l.awaitEarlier(c.name) {
			return failed("Error: %s was called with other arguments before this step had to start over, so it is not called again.", c.name), true
		}
		return res, false
	}
	defer l.progress.Broadcast()
	logged := l.earlier[at]
	if l.earlier = slices.Delete(l.earlier, at, at+1); logged.Status == session.CallPending {
		c.dispatch, c.loggedID = logged.Dispatch, logged.CallID
		if c.by.script && c.tool.host {
			c.id = logged.CallID
		}
		return res, false
	}
	l.made = append(l.made, logged)
	return result{text: logged.Result, status: logged.Status, expected: logged.Expected}, true
}

// awaitEarlier reports whether the step has repeated all of its earlier calls of a tool. A script's parallel
// branches can arrive in another order, so it waits for as long as other calls keep coming.
func (l *callLog) awaitEarlier(tool string) bool {
	made := func(e session.LoggedCall) bool { return e.Tool == tool && e.Status != session.CallPending }
	for slices.ContainsFunc(l.earlier, made) {
		left, quiet := len(l.earlier), false
		timer := time.AfterFunc(rerunPatience, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			quiet = true
			l.progress.Broadcast()
		})
		for len(l.earlier) == left && !quiet {
			l.progress.Wait()
		}
		if timer.Stop(); len(l.earlier) == left && l.running == 0 {
			return false
		}
	}
	return true
}

func (l *callLog) findEarlier(c *call) int {
	return slices.IndexFunc(l.earlier, func(e session.LoggedCall) bool { return e.Tool == c.name && value.Equal(e.Args, c.args) })
}

// postpone reports whether the step has stopped. If so, it logs the call as still to be made.
func (l *callLog) postpone(c *call) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wait != nil && c.tool.lane != controlLane && l.findEarlier(c) < 0 {
		l.made = append(l.made, session.LoggedCall{CallID: c.loggedID, Tool: c.name, Args: c.args, Status: session.CallPending})
	}
	return l.wait != nil
}

func (l *callLog) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	l.progress.Broadcast()
}

// awaitOthers waits for a stopped step's running calls. The script must not get the
// error before they end, since its exit would cancel them.
func (l *callLog) awaitOthers() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.wait != nil && l.running > 0 {
		l.progress.Wait()
	}
}

func (l *callLog) noteRefusal(verdict policy.Verdict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unapproved = l.unapproved || slices.Contains([]string{policy.RuleApprovalMissing, policy.RuleApprovalVoid, policy.RuleApprovalUsed}, verdict.Rule)
}

func (l *callLog) lackedApproval() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unapproved
}

// skipped reports whether a restarted step has not repeated a call that it made before.
func (l *callLog) skipped(made session.ActingCall) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.earlier, func(e session.LoggedCall) bool {
		return e.Status == session.CallCompleted && (e.Tool == made.Tool && value.Equal(e.Args, made.Args) || strings.HasPrefix(e.Tool, workflow.DelegationPrefix))
	})
}

// add logs a call that was allowed, with its result.
func (l *callLog) add(c *call, res *result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	logged := session.LoggedCall{CallID: c.loggedID, Tool: c.name, Args: c.args, Status: res.status, Result: res.text, Expected: res.expected}
	if res.wait != nil {
		logged = pendingCall(c)
	}
	l.changed = l.changed || logged.Dispatch > 0 || c.tool.changes && !res.neverMade()
	if l.bytes += len(logged.Result) + len(value.JSON(c.args)); l.bytes <= maxLoggedBytes || l.wait != nil {
		l.made = append(l.made, logged)
	}
	l.noteEnd(c, logged, res)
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

// stopped returns why the step must be run again, if it must, and the change that saves its log.
func (r *run) stopped() (change, error) {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wait == nil {
		return change{}, nil
	}
	c := r.noCallUnderWay()
	if l.changed {
		c.store(session.Entry{Rerun: new(slices.Concat(l.made, l.earlier))})
	}
	return c, l.wait
}

// waitIfStopped saves the log of a stopped step, and returns the error that ends the invocation.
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
	if len(r.session.Rerun) > 0 || r.session.Checkpoint.Step != "" {
		c.store(session.Entry{Rerun: &[]session.LoggedCall{}})
	}
	return c
}
