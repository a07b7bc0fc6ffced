package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
)

// followChildren takes the report of the first sub-workflow that has ended. If all are parked, it parks the session with them.
func (r *run) followChildren(ctx context.Context) error {
	var reports []report
	for _, child := range r.session.Children {
		started := r.now()
		got := r.withChild(ctx, child, func(held *run) report {
			if end := held.session.End; end != nil && end.Resumable {
				// The child was interrupted after it had accepted its decision or delivery.
				r.announceChild(child)
				return r.reportOn(ctx, held, func(ctx context.Context, held *run) error { return held.resume(ctx) })
			}
			held.firstMessage = 0
			return r.reportOn(ctx, held, nil)
		})
		if got.park == nil {
			return r.acceptReport(ctx, child, got, started)
		}
		reports = append(reports, got)
	}
	return r.parkWithChildren(ctx, reports)
}

// parkWithChildren parks the session on what its first child waits for, and on the decisions of all the others.
// A child that a spend cap holds counts as the first, since the session must wake when the cap allows it.
func (r *run) parkWithChildren(ctx context.Context, reports []report) error {
	first := max(0, slices.IndexFunc(reports, func(got report) bool { return got.park.Wait != nil && got.park.Wait.Deferred }))
	park := &session.Park{Wait: reports[first].park.Wait, Delegation: delegationTo(r.session.Children[first])}
	last := r.session.Decisions
	for i, got := range reports {
		for _, theirs := range got.park.Questions() {
			q := session.Question{Decision: new(*theirs.Decision), Delegation: delegationTo(r.session.Children[i])}
			q.Decision.AskedBy, q.Delegation.Seq = strings.TrimSuffix(got.subject+" → "+theirs.Decision.AskedBy, " → "), theirs.Decision.Seq
			q.Decision.AskedIn = cmp.Or(q.Decision.AskedIn, q.Delegation.SessionID)
			// Each child counts its decisions from 1, so they are numbered again to keep an answer from fitting two.
			if q.Decision.Seq = r.session.NumberOf(*q.Delegation); q.Decision.Seq == 0 {
				last++
				q.Decision.Seq = last
			}
			if park.Wait == nil && park.Decision == nil {
				park.Decision, park.Delegation = q.Decision, q.Delegation
			} else {
				park.Others = append(park.Others, q)
			}
		}
	}
	if r.closing = routedDirective; park.Wait != nil {
		r.closing = waitingDirective(park.Wait.Reason)
	}
	var c change
	c.park(park)
	return r.commit(ctx, c)
}

func delegationTo(child session.Child) *session.Delegation {
	return &session.Delegation{
		Workflow: child.Workflow, SessionID: child.SessionID, DispatchID: session.DispatchID(child.SessionID),
		ToolCallID: child.ToolCallID, State: child.State,
	}
}

// acceptReport ends the wait for a child, unless the child has parked again.
func (r *run) acceptReport(ctx context.Context, child session.Child, got report, started time.Time) error {
	if got.err != nil && ctx.Err() != nil {
		return ctx.Err() // a resume takes the child up again
	}
	if mustWait(got.err) {
		return got.err
	}
	var c change
	r.record(&c, child, got, started, true)
	if got.park == nil {
		done := r.endStep(ctx, &c, r.childStep(child), noneLost)
		c.store(session.Entry{ChildEnded: child.SessionID})
		if got.err != nil {
			c.note(session.NoteError, "[error] "+childFailure(child, got.err)+done)
		} else {
			c.note(session.NoteSubWorkflow, fmt.Sprintf("[sub-workflow: %s] %s", child.Workflow, r.offloadIfLong(&call{id: child.ToolCallID}, got.text)))
		}
	}
	return r.commit(ctx, c)
}

// forward hands a decision or a delivery to a child that the session is parked on. This session
// wakes once the child has accepted it, and syncs that before the child stores anything. So
// wherever a crash falls, the root session reads as interrupted.
func (r *run) forward(ctx context.Context, invocation string, to *session.Delegation, open opening, along ...session.Entry) error {
	child := r.session.Children[slices.IndexFunc(r.session.Children, func(c session.Child) bool {
		return c.SessionID == to.SessionID
	})]
	var started time.Time
	got := r.withChild(ctx, child, func(held *run) report {
		held.onBegin = func() error {
			c := r.begin(ctx, invocation)
			c.store(session.Entry{Resume: true})
			c.store(along...)
			if err := r.commit(ctx, c); err != nil {
				return err
			}
			started = r.announceChild(child)
			return r.sync(ctx)
		}
		var refusal error
		got := r.reportOn(ctx, held, func(ctx context.Context, held *run) error {
			refusal = open(ctx, held)
			return refusal
		})
		if !held.begun {
			return report{err: refusal}
		}
		return got
	})
	if !r.begun {
		return got.err
	}
	return r.acceptReport(ctx, child, got, started)
}
