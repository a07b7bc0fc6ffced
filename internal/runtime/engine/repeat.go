package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A call that only reads or is idempotent is made again if it gets no answer: a few times at once, and after that, or after
// a crash, by a resume. Until then an idempotent call has an unknown effect like any other. Its repeat is neither judged nor
// counted again, since the first attempt may have changed what the rules would see.

const maxAttempts = 3

// repeatDelay is the wait before the second attempt. Each further one is four times as long.
const repeatDelay = 250 * time.Millisecond

// idempotencyKey has the form of a UUID, which every service takes. Session ids and a model's call ids can recur, so
// it also depends on a random id: that of the agent's response, or the one that any other caller's call is given.
func (r *run) idempotencyKey(c *call) string {
	if !c.tool.changes {
		return ""
	}
	response := ""
	if c.by.isAgent() {
		response = c.by.response
	}
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%q %q %q %q", r.session.ID, response, r.effectID(c), c.name)).String()
}

// runHostTool makes the attempts at a call.
func (e *Engine) runHostTool(ctx context.Context, own Tool, call ToolCall) (string, error) {
	for attempt := 1; ; attempt++ {
		text, err := e.attempt(ctx, own, call)
		again := errors.Is(err, ErrUnknownEffect) && (own.ReadOnly || own.Idempotent) && attempt < maxAttempts
		if again {
			select {
			case <-time.After(repeatDelay << (2 * (attempt - 1))):
			case <-ctx.Done():
			}
		}
		if call.Repeated && !own.ReadOnly {
			err = stillUnknown(err)
		}
		if !again || ctx.Err() != nil {
			return text, err
		}
		call.Repeated = true
	}
}

// stillUnknown is for the error of a repeat. A refused key, say, tells nothing about the first attempt.
func stillUnknown(err error) error {
	if err == nil || errors.Is(err, ErrUnknownEffect) {
		return err
	}
	return fmt.Errorf("this call got no answer at first, so %w. Sending it again failed: %w", ErrUnknownEffect, err)
}

func (r *run) repeatableCalls() []session.NestedCall {
	root := r.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	return root.session.Effects.Repeatable(r.now())
}

// earlierAttempt finds the record of a call that is to be repeated.
func (r *run) earlierAttempt(c *call) (session.ActingCall, bool) {
	if workflow.Starts(c.tool.Name) && c.by.isAgent() {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.session.OpenStart, r.session.OpenStart.CallID == c.id
	}
	if c.tool.idempotent {
		for _, earlier := range r.repeatableCalls() {
			if earlier.CallID == r.effectID(c) && earlier.Tool == c.tool.Name {
				return earlier.ActingCall, true
			}
		}
	}
	return session.ActingCall{}, false
}

// reopen reports whether a resume makes an interrupted call of the agent again, and prepares the call for that.
func (r *run) reopen(c *call) bool {
	id := r.effectID(c)
	switch {
	case c.tool == nil:
	case workflow.Starts(c.tool.Name): // its key makes that safe, and the agent has no way to check on it
		return true
	case c.tool.host && c.tool.changes:
		_, found := r.earlierAttempt(c)
		return found
	case c.tool.runsChild(): // the sub-workflow goes on where it stopped, if it has a call to repeat
		for _, inner := range r.repeatableCalls() {
			number, _, _ := strings.Cut(strings.TrimPrefix(inner.SessionID, r.session.ID+"~"), "~")
			if dispatch, err := strconv.Atoi(number); err == nil && slices.Contains(inner.Within, id) {
				c.dispatch, c.interrupted = dispatch, true
			}
		}
	default:
		c.interrupted = c.tool.host || r.session.Checkpoint.Step == id
	}
	return c.interrupted
}

// admit is govern, for a call that may have been made before.
func (r *run) admit(ctx context.Context, c *call) (policy.Ruling, error) {
	if earlier, found := r.earlierAttempt(c); found {
		return policy.Ruling{Verdict: policy.Verdict{Allowed: true}}, r.recordRepeat(ctx, c, earlier)
	}
	if c.interrupted { // it is judged afresh, so what it counted is taken back
		for owner := r; owner != nil; owner = owner.parent {
			c.recordedIn = append(c.recordedIn, owner)
		}
		r.undoRecords(ctx, c)
		c.recordedIn = nil
	}
	return r.govern(ctx, c)
}

func (r *run) recordRepeat(ctx context.Context, c *call, earlier session.ActingCall) error {
	root := r.root()
	root.counting.Lock()
	defer root.counting.Unlock()
	c.args, c.acts, c.repeated = earlier.Args, true, true
	entries := map[int][]session.Entry{len(r.chain()) - 1: {{Repeat: earlier.CallID}}}
	r.start(c, r.ruleTime(), entries) // facts that were read in the meantime are outdated too
	return r.recordIn(ctx, c, entries)
}

// announceInterrupted tells of the calls that a crash has cut off. A resume first tries to repeat those that it may.
func (r *run) announceInterrupted(c *change, resuming bool) {
	repeatable := r.session.Effects.Repeatable(r.now())
	for _, call := range r.session.Interrupted {
		if resuming && slices.ContainsFunc(repeatable, func(other session.NestedCall) bool { return other.CallID == call.CallID }) {
			r.unannounced = append(r.unannounced, call)
		} else {
			c.emit(unknownEvent(call))
		}
	}
}

// announceUnrepeated tells of the interrupted calls that the invocation has not got to.
func (r *run) announceUnrepeated() {
	for _, call := range r.unannounced {
		if slices.ContainsFunc(r.session.Effects.Unknown, func(still session.ActingCall) bool { return still.CallID == call.CallID && still.Cause == call.Cause }) {
			r.emit(unknownEvent(call))
		}
	}
}
