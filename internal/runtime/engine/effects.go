package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Mark is a person's finding on whether a call with an unknown effect took place.
type Mark = session.Mark

// effectID names a call among those of the root session and all its children.
func (r *run) effectID(c *call) string {
	id := c.id
	if c.loggedID != "" && c.tool.host {
		id = c.loggedID
	}
	if r.parent == nil {
		return id
	}
	return session.DispatchID(r.session.ID) + ":" + id
}

// InDoubt implements policy.Past.
func (r *run) InDoubt(tool string) bool {
	root := r.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	return slices.ContainsFunc(root.session.Effects.Closed, func(e session.ActingCall) bool { return e.Tool == tool })
}

// finishing starts the change that says how a call that acts has ended.
func (r *run) finishing(c *call, res result) (finished change) {
	finish := session.Finish{CallID: r.effectID(c), Unknown: res.unknown}
	if res.ok() && r.policy.Outlasts(r.governed(c)) {
		finish.Within = r.stepsAround(c.by)
	}
	finished.store(session.Entry{Finished: &finish})
	if res.unknown != "" {
		finished.emit(unknownEvent(session.ActingCall{CallID: r.effectID(c), State: c.by.state.Slug, Tool: c.name, Cause: res.unknown}))
	}
	return finished
}

func unknownEvent(call session.ActingCall) Event {
	return Event{Type: EventEffectUnknown, State: call.State, Tool: call.Tool, CallID: call.CallID, Args: call.Args, Reason: call.Cause}
}

// storeResult stores a call's result. A call that acts counts as finished only when its caller is sure to see
// the result, so a child syncs the result before the root session records the finish.
func (r *run) storeResult(ctx context.Context, c *call, res result) error {
	if !c.acts || len(c.recordedIn) == 0 {
		return r.commit(ctx, res.change)
	}
	if r.parent == nil {
		res.include(r.finishing(c, res))
		return r.commit(ctx, res.change)
	}
	if err := r.commit(ctx, res.change); err != nil {
		return err
	}
	if err := r.sync(ctx); err != nil {
		return err
	}
	return r.root().commit(ctx, r.finishing(c, res))
}

// recordOldCall records an open call as started. Records of version 1 did not say so themselves.
func (r *run) recordOldCall(c *change, open *call) {
	if open.tool == nil || !open.tool.evaluates && open.tool.delegate == nil && !r.policy.Acts(r.governed(open)) {
		return
	}
	started := session.ActingCall{CallID: open.id, SessionID: r.session.ID, State: open.by.state.Slug, Tool: open.tool.Name, Args: open.args, Cause: session.CauseInterrupted}
	c.store(session.Entry{Started: &started}, session.Entry{Finished: &session.Finish{CallID: open.id, Unknown: started.Cause}})
	c.emit(unknownEvent(started))
}

// MarkIn records whether a call with an unknown effect was done. It needs no workflow, so it works while
// the tool's server is down. A call that was not done may be made again, and the agent is told before its next step.
func MarkIn(ctx context.Context, store session.Store, id string, mark Mark, now time.Time) (err error) {
	if _, _, err := store.Read(ctx, id); err != nil { // a hold would make the session
		return fmt.Errorf("session %q: %w", id, err)
	}
	journal, err := store.Hold(ctx, id)
	if err != nil {
		return fmt.Errorf("session %q: %w", id, err)
	}
	defer func() { err = errors.Join(err, journal.Release()) }()
	s, err := session.Open(id, journal)
	if err != nil {
		return err
	}
	if _, err := CheckMark(s.Effects.Unknown, mark); err != nil {
		return err
	}
	if err := journal.Append(ctx, session.Encode(now, []session.Entry{{Mark: &mark}})); err != nil {
		return err
	}
	s.Apply(session.Entry{Mark: &mark})
	_, err = unreserveUnclaimed(ctx, journal, s) // the next invocation records that
	return errors.Join(err, journal.Sync(ctx))
}

// CheckMark returns the call that a mark is about, or refuses the mark.
func CheckMark(unknown []session.ActingCall, mark Mark) (session.ActingCall, error) {
	if err := checkMessageSize(mark.Comment); err != nil {
		return session.ActingCall{}, err
	}
	var ids []string
	for _, effect := range unknown {
		if effect.CallID == mark.CallID {
			return effect, nil
		}
		ids = append(ids, effect.CallID)
	}
	if ids == nil {
		return session.ActingCall{}, refused("the session has no call whose effect is unknown")
	}
	return session.ActingCall{}, refused("'%s' is not a call whose effect is unknown; choose one of %s", clip(mark.CallID, maxNameBytes), quoted(ids))
}

// tellMarks lets the agent know what people have found out.
func (r *run) tellMarks(ctx context.Context) error {
	var c change
	for _, marked := range r.session.Effects.Untold {
		note := fmt.Sprintf("[mark] A person has checked the call of %s with %s: it was %s.", marked.Tool, clip(string(value.JSON(marked.Args)), maxNotedValue), marked.Mark.Verdict())
		if !blank(marked.Mark.Comment) {
			note += " Their comment: " + marked.Mark.Comment
		}
		c.note(session.NoteMark, note)
	}
	return r.commit(ctx, c)
}
