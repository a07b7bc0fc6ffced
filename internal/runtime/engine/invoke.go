package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Send hands a firing to its session: it starts a turn, is delivered to a
// session that waits for input, or is answered by one that awaits a decision.
func (x *Executor) Send(ctx context.Context, firing Firing) (*Outcome, error) {
	firing.Trigger = cmp.Or(firing.Trigger, workflow.ManualTrigger)
	if err := firing.normalize(); err != nil {
		return nil, err
	}
	id, notices, err := x.sessionOf(firing)
	if err != nil {
		return nil, err
	}
	return x.invoke(ctx, id, func(ctx context.Context, r *run) error {
		r.emit(notices...)
		switch r.session.Status {
		case session.AwaitingInput:
			return r.deliver(ctx, firing)
		case session.AwaitingDecision:
			if len(firing.Variables)+len(firing.Files) > 0 {
				r.emit(warning("session", "The session awaits a decision, so it takes the message alone: the variables and files were not stored."))
			}
			return r.reply(ctx, firing.Message)
		}
		return r.openTurn(ctx, firing)
	})
}

// Decide answers the decision that a session awaits, at a human state or about a call.
func (x *Executor) Decide(ctx context.Context, id string, choice Choice) (*Outcome, error) {
	if err := checkMessageSize(choice.Comment); err != nil {
		return nil, err
	}
	return x.invokeExisting(ctx, id, func(ctx context.Context, r *run) error { return r.decide(ctx, choice) })
}

// Reply has a session that awaits a decision answer a message and stay parked.
func (x *Executor) Reply(ctx context.Context, id, message string) (*Outcome, error) {
	if err := checkMessageSize(message); err != nil {
		return nil, err
	}
	return x.invokeExisting(ctx, id, func(ctx context.Context, r *run) error { return r.reply(ctx, message) })
}

// Deliver wakes a session that waits for input.
func (x *Executor) Deliver(ctx context.Context, id string, delivery Delivery) (*Outcome, error) {
	firing := Firing{Trigger: delivery.Trigger, Message: delivery.Message, Variables: delivery.Variables, Files: delivery.Files, By: delivery.By}
	if err := firing.normalize(); err != nil {
		return nil, err
	}
	return x.invokeExisting(ctx, id, func(ctx context.Context, r *run) error { return r.deliver(ctx, firing) })
}

// Resume continues a turn that was cut off or deferred, from its last stored step.
func (x *Executor) Resume(ctx context.Context, id string) (*Outcome, error) {
	return x.invokeExisting(ctx, id, func(ctx context.Context, r *run) error { return r.resume(ctx) })
}

// An opening checks an invocation and stores its first change. Send,
// Decide, Reply, Deliver and Resume each have one.
type opening func(context.Context, *run) error

func (x *Executor) invokeExisting(ctx context.Context, id string, open opening) (*Outcome, error) {
	return x.invoke(ctx, id, func(ctx context.Context, r *run) error {
		if r.session.Status == "" {
			return fmt.Errorf("session %q: %w", r.session.ID, session.ErrNotFound)
		}
		return open(ctx, r)
	})
}

func (x *Executor) invoke(ctx context.Context, id string, open opening) (outcome *Outcome, err error) {
	if id, err = CleanID(id, x.engine.config.Workspace.Mounts()); err != nil {
		return nil, err
	}
	if session.ParentID(id) != "" {
		return nil, invalid("unusable session id %q: a sub-workflow's session is driven through its root, %q", id, session.RootID(id))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r, err := x.hold(ctx, id)
	if err != nil {
		return nil, err
	}
	outcome, err = func() (*Outcome, error) {
		defer r.release()
		return r.drive(ctx, open)
	}()
	if started := r.runStarted(ctx); outcome != nil {
		outcome.Started = started
	}
	return outcome, err
}

// release ignores errors, since everything that was acknowledged has been synced.
func (r *run) release() {
	r.repl.Close()
	if r.begun {
		r.writeSummary()
	}
	if err := r.journal.Release(); err != nil {
		r.emit(warning("store", "The session was not released cleanly: "+err.Error()))
	}
}

type sessionKey struct{}

// SessionOf tells a model which session is asking. It is empty outside one.
func SessionOf(ctx context.Context) string {
	id, _ := ctx.Value(sessionKey{}).(string)
	return id
}

// drive runs an invocation to its end.
func (r *run) drive(ctx context.Context, open opening) (_ *Outcome, err error) {
	ctx, end := r.traceInvocation(context.WithValue(ctx, sessionKey{}, r.session.ID))
	defer func() { end(err) }()
	defer r.awaitSnapshot()
	err = open(ctx, r)
	if err != nil && !r.begun {
		return nil, err
	}
	if err == nil && r.parent == nil {
		err = r.releaseUnclaimed(ctx)
	}
	if err == nil {
		err = r.loop(ctx)
		r.announceUnrepeated()
	}
	if err == nil {
		err = r.sync(ctx)
	}
	if err == nil && r.closing != "" {
		err = errors.Join(r.speakParked(ctx, r.closing), r.sync(ctx))
	}
	if err != nil {
		return nil, r.abort(ctx, err)
	}
	return r.outcome(), nil
}

// abort fails a session that is still running. If even that cannot be stored,
// the session reads as interrupted, which is just as resumable.
func (r *run) abort(ctx context.Context, cause error) error {
	abort := &AbortError{SessionID: r.session.ID, Code: session.CodeError, Err: cause}
	switch {
	case errors.Is(cause, errRecursionLimit):
		abort.Code = session.CodeRecursionLimit
	case ctx.Err() != nil:
		abort.Code, abort.Err = session.CodeCancelled, fmt.Errorf("the turn was cancelled: %w", ctx.Err())
	}
	if r.session.Status == session.Running {
		abort.Resumable = abort.Code != session.CodeRecursionLimit
		end := session.End{Status: session.Failed, Code: abort.Code, Reason: abort.Err.Error(), Resumable: abort.Resumable}
		if outage, ok := errors.AsType[*model.Outage](abort.Err); ok {
			end.Outage = outage.Service
		}
		_ = r.commit(ctx, change{entries: []session.Entry{{End: &end}}})
	}
	_ = r.sync(ctx)
	return abort
}

// begin starts an invocation's first change.
func (r *run) begin(ctx context.Context, invocation string) (c change) {
	r.invocation = invocation
	r.announceInterrupted(&c, invocation == invokeResume)
	r.closeOpenCalls(ctx, &c, invocation == invokeResume)
	if invocation == invokeTurn { // which gives up the wait for children and for asked calls
		for _, ask := range r.session.Asks {
			r.cutOffAsk(ctx, &c, ask)
		}
		for _, child := range r.session.Children {
			if done := r.endStep(ctx, &c, r.childStep(child), cutOff); done != "" {
				c.note(session.NoteError, fmt.Sprintf("[error] The sub-workflow '%s' was cut off.%s", child.Workflow, done))
			}
		}
	}
	return c
}

func (r *run) resume(ctx context.Context) error {
	park := r.session.Park
	if r.session.OwesAnswer() {
		r.invocation, r.closing = invokeReply, answerDirective
		return r.checkPosition()
	}
	deferred := park != nil && park.Wait != nil && park.Wait.Deferred
	if end := r.session.End; !deferred && (end == nil || !end.Resumable) {
		return refused("session %q was not interrupted, so there is nothing to resume: it is %s", r.session.ID, r.describeStatus())
	}
	if err := r.checkPosition(); err != nil {
		return err
	}
	if deferred && park.Delegation != nil {
		return r.forward(ctx, invokeResume, park.Delegation, func(ctx context.Context, child *run) error { return child.resume(ctx) })
	}
	c := r.begin(ctx, invokeResume)
	c.store(session.Entry{Resume: true})
	c.emit(Event{Type: EventStateEnter, State: r.session.Position})
	if r.steps = r.session.ModelCalls; r.answered() {
		r.firstMessage-- // the answer was stored but never reached the caller
	}
	return r.commit(ctx, c)
}

// checkPosition refuses to go on in a state that an edit has removed.
func (r *run) checkPosition() error {
	if r.state() == nil {
		return refused("session %q stands in the state '%s', which the workflow no longer has; restore that state or delete the session", r.session.ID, r.session.Position)
	}
	return nil
}

// describeStatus describes the session's status for a refusal.
func (r *run) describeStatus() string {
	text := strings.ReplaceAll(string(r.session.Status), "_", " ")
	if park := r.session.Park; park != nil {
		text += fmt.Sprintf(" in '%s'", park.State())
	}
	return text
}
