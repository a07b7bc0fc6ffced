package engine

import (
	"context"
	"fmt"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A call that a person must approve gets a pending result at once, so that the rest of its response can run and the
// agent can talk while the session is parked. The loop then takes such calls one at a time, before it calls the
// model again. Each ends with a note that carries its real result.

const askedDirective = "A call that you made has not run, and waits for a person's approval. Tell the person what now waits for a decision."

// queueAsk answers a call that only lacks a person's approval.
func (r *run) queueAsk(c *call) result {
	switch {
	case !c.by.isAgent():
		verdict := policy.Verdict{Rule: policy.RuleAskScript, Reason: c.name + " needs a person's approval of this call, and only the agent can wait for one."}
		r.log.noteRefusal(verdict)
		return r.block(c, verdict)
	case c.ask != nil:
		return r.block(c, policy.Verdict{Rule: policy.RuleAsk, Reason: c.name + " now needs a person's approval. Call it again to ask for one."})
	case c.by.moved:
		reason := c.name + " needs a person's approval, and nobody was asked, because this response had already moved or paused the session."
		return r.block(c, policy.Verdict{Rule: policy.RuleAsk, Reason: reason})
	}
	res := result{status: session.CallPending, text: "This call has not run: it waits for a person's approval. Do not repeat it. You will be told how it ends."}
	asked := session.AskedCall{CallID: c.id, Tool: c.name, Args: c.args}
	res.store(session.Entry{Ask: &session.Ask{AskedCall: asked, Response: c.by.response, Dispatch: c.dispatch}})
	return res
}

// callOf rebuilds an asked call. The session cannot leave its state while one waits.
func (r *run) callOf(ask session.Ask) *call {
	by := &caller{role: agentRole, state: r.state(), response: ask.Response}
	return &call{by: by, id: ask.CallID, name: ask.Tool, tool: r.lookup(by, ask.Tool), args: ask.Args, dispatch: ask.Dispatch, ask: &ask}
}

// whoApproves is the same for two asks that the same people can answer.
func whoApproves(approvers []string, quorum int, notBy []string) string {
	return string(value.JSON(map[string]any{"approvers": orEmpty(approvers), "quorum": max(quorum, 1), "notBy": orEmpty(notBy)}))
}

// followAsk takes the first asked call one step further. The rules are checked before a person is asked and
// again when the call runs, since other calls, an approver or time may have changed what they see.
func (r *run) followAsk(ctx context.Context) error {
	ask := r.session.Asks[0]
	c := r.callOf(ask)
	if ask.Begun && r.reopen(c) {
		return r.runBatch(ctx, &batch{by: c.by, calls: []*call{c}})
	}
	if ask.Begun {
		ended := r.rerunEnded()
		r.cutOffAsk(ctx, &ended, ask)
		return r.commit(ctx, ended)
	}
	ruling, err := r.preview(ctx, c)
	if err != nil {
		return err
	}
	if needsPerson(ruling) {
		return r.parkForCall(ctx, ask, ruling.Ask)
	}
	ask.Begun = true
	if err := r.commitAndSync(ctx, session.Entry{Ask: &ask}); err != nil {
		return err
	}
	return r.runBatch(ctx, &batch{by: c.by, calls: []*call{c}})
}

// needsPerson reports whether a person's approval is all that a call lacks.
func needsPerson(ruling policy.Ruling) bool { return !ruling.Allowed && ruling.Ask != nil }

// preview judges an asked call as govern would now, and neither runs nor counts it.
func (r *run) preview(ctx context.Context, c *call) (policy.Ruling, error) {
	if c.tool == nil {
		return policy.Ruling{Verdict: policy.Verdict{Reason: "'" + c.name + "' is no longer a tool."}}, nil
	}
	counting := &r.root().counting
	counting.Lock()
	defer counting.Unlock()
	if err := r.catchUp(ctx); err != nil {
		return policy.Ruling{}, err
	}
	asked := r.governed(c)
	return r.root().checkRoom(ctx, c.name, r.judge(c, asked), asked.Now)
}

func (r *run) parkForCall(ctx context.Context, ask session.Ask, due *workflow.Ask) error {
	decision := r.newDecision(r.state(), due.Approvers, due.Quorum, due.NotBy, due.Timeout)
	decision.Call, decision.Title = &ask.AskedCall, "Call of "+ask.Tool
	decision.Instructions = fmt.Sprintf("May the agent call %s with these arguments?", ask.Tool)
	decision.Transitions = []workflow.Transition{
		{To: session.Approve, Type: session.Approve, Description: "Make this call once"},
		{To: session.Reject, Type: session.Reject, Description: "Do not make this call"},
	}
	var c change
	c.park(&session.Park{Decision: decision})
	r.closing = askedDirective
	return r.commit(ctx, c)
}

// decideCall stores a person's answer about the first asked call. The loop runs an approved one next.
func (r *run) decideCall(ctx context.Context, decision *session.Decision, chosen ruling, notice []Event) error {
	if err := r.checkPosition(); err != nil {
		return err
	}
	if chosen.To == session.Reject {
		reason := "a person rejected this call, so it did not run." + ruling{Choice: chosen.Choice}.remarks()
		return r.turnDown(ctx, notice, session.Reject, chosen.Comment, reason)
	}
	ask := r.session.Asks[0]
	ask.ApprovedBy = whoApproves(decision.Approvers, decision.Quorum, decision.NotBy)
	if len(chosen.changed) > 0 {
		ask.Args, ask.Changed = policy.NormalizeArgs(ask.Tool, chosen.values), true
		// The person can still correct their own change, so they hear of its fault and the agent does not.
		ruling, err := r.preview(ctx, r.callOf(ask))
		if err != nil {
			return err
		}
		if !ruling.Allowed && !needsPerson(ruling) {
			return refused("the rules do not allow the call with the changed arguments: %s", ruling.Reason)
		}
	}
	c := r.wake(ctx, notice)
	r.recordAnswer(&c, ask, session.Approve, chosen.Comment)
	c.store(session.Entry{Ask: &ask})
	c.note(session.NoteDecision, fmt.Sprintf("[decision] A person approved your call of %s (%s).", ask.Tool, ask.CallID)+chosen.remarks())
	return r.commit(ctx, c)
}

func (r *run) timeOutCall(ctx context.Context, decision *session.Decision, notice []Event) error {
	if err := r.checkPosition(); err != nil {
		return err
	}
	return r.turnDown(ctx, notice, session.TimedOut, "", fmt.Sprintf("nobody approved this call within %s, so it did not run.", timeAllowed(decision)))
}

// turnDown ends the first asked call with an error.
func (r *run) turnDown(ctx context.Context, notice []Event, answer, comment, reason string) error {
	ask, c := r.session.Asks[0], r.wake(ctx, notice)
	r.recordAnswer(&c, ask, answer, comment)
	c.add(ask.Answer(mintID(), session.Message{Tool: ask.Tool, Status: session.CallRejected, Text: "Error: " + reason}))
	c.emit(Event{Type: EventToolBlocked, State: r.session.Position, Tool: ask.Tool, CallID: ask.CallID, Args: ask.Args, Reason: reason})
	return r.commit(ctx, c)
}

// recordAnswer adds the answer about a call to the trail and the events.
func (r *run) recordAnswer(c *change, ask session.Ask, answer, comment string) {
	state := r.session.Position
	step := r.step(session.StepCall, state, comment)
	step.Step.Tool, step.Step.Status = ask.Tool, answer
	decided := Event{Type: EventDecided, State: state, To: answer, Tool: ask.Tool, CallID: ask.CallID}
	if answer == session.TimedOut {
		decided.To, decided.Verdict = session.Reject, answer
	}
	c.store(step)
	c.emit(decided, Event{Type: EventStateEnter, State: state})
}

// cutOffAsk ends an asked call whose turn was cut off. Even if it was approved, it does not run now.
func (r *run) cutOffAsk(ctx context.Context, c *change, ask session.Ask) {
	text := "Error: the turn was cut off before this call could finish."
	if ask.Begun {
		text = interruptedCall
	}
	text += r.endStep(ctx, c, r.effectID(&call{id: ask.CallID}), cutOff)
	c.add(ask.Answer(mintID(), session.Message{Tool: ask.Tool, Status: session.CallFailed, Text: text}))
}

// otherAsk returns an asked call that is not c, or nil.
func (r *run) otherAsk(c *call) *session.Ask {
	for _, ask := range r.session.Asks {
		if ask.CallID != c.id {
			return &ask
		}
	}
	return nil
}
