package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
)

// followChild continues with the first sub-workflow that the agent waits for.
func (r *run) followChild(ctx context.Context) error {
	child, started := r.session.Children[0], r.now()
	got := r.withChild(ctx, child, func(held *run) report {
		if end := held.session.End; end != nil && end.Resumable {
			// The child was interrupted after it had accepted its decision or delivery.
			r.announceChild(child)
			return r.reportOn(ctx, held, func(ctx context.Context, held *run) error { return held.resume(ctx) })
		}
		held.firstMessage = 0
		return r.reportOn(ctx, held, nil)
	})
	if got.park != nil {
		return r.parkWithChild(ctx, child, got.park)
	}
	return r.acceptReport(ctx, child, got, started)
}

// parkWithChild parks the session on the decision or event that its child waits for.
func (r *run) parkWithChild(ctx context.Context, child session.Child, theirs *session.Park) error {
	park := &session.Park{Wait: theirs.Wait, Delegation: &session.Delegation{
		Workflow: child.Workflow, SessionID: child.SessionID, DispatchID: session.DispatchID(child.SessionID),
		ToolCallID: child.ToolCallID, State: child.State,
	}}
	if theirs.Decision != nil {
		// Each child counts its decisions from 1, so they are numbered again to keep an answer from fitting two.
		park.Decision = new(*theirs.Decision)
		park.Decision.Seq, r.closing = r.session.Decisions+1, routedDirective
	} else {
		r.closing = waitingDirective(theirs.Wait.Reason)
	}
	var c change
	c.park(park)
	return r.commit(ctx, c)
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

// forward hands a decision or a delivery to the child that the session is parked on. This session
// wakes once the child has accepted it, and syncs that before the child stores anything. So
// wherever a crash falls, the root session reads as interrupted.
func (r *run) forward(ctx context.Context, invocation string, open opening, along ...session.Entry) error {
	child := r.session.Children[slices.IndexFunc(r.session.Children, func(c session.Child) bool {
		return c.SessionID == r.session.Park.Delegation.SessionID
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
