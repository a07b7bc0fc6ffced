package engine

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
)

const maxEventOutput = 4096

// A call is one use of a tool.
type call struct {
	by   *caller
	id   string
	name string
	tool *tool // nil if no tool has the name
	args map[string]any
	// siblings counts the other calls of the same response.
	siblings int
	// dispatch numbers a call to a sub-workflow.
	dispatch int
	// unusable is the result of a call whose arguments could not be read.
	unusable string
	// loggedID is a random id for a call that is not the agent's own. It stays when the step starts over.
	loggedID string
	// interrupted means that the call was cut off while it counted against approvals and totals, and is
	// judged afresh. repeated means that it is sent again with its idempotency key.
	interrupted, repeated bool
	// acts means that the call may change something outside the scratchpad.
	acts bool
	// recordedIn lists the sessions whose journals record that the call has started or has used an approval.
	recordedIn []*run
	// underWay is set once a call that acts, or that rules with conditions judge, is allowed.
	underWay *callUnderWay
	// ask is set when a call that had to wait for a person is made. Its arguments then hold no references.
	ask *session.Ask
	// alone means that the call bears on facts or totals, so that it waits for the earlier calls of its response.
	alone bool
}

func (c *call) runsAlone() bool { return c.alone || c.lane() == controlLane }

// keepsUses reports whether the call counts against approvals and totals while it waits. A sub-workflow may have acted before it had to.
func (c *call) keepsUses() bool { return c.by.isAgent() && c.tool != nil && c.tool.runsChild() }

// approved reports whether a person has approved exactly this call.
func (c *call) approved() bool { return c.ask != nil && c.ask.ApprovedBy != "" }

func (c *call) lane() lane {
	if c.tool == nil || c.unusable != "" {
		return orderedLane
	}
	return c.tool.lane
}

// A result is a call's answer, with the change that is stored along with it.
type result struct {
	change
	text   string
	status string
	// structured is the result's structured content, if the tool has one and sets a fact.
	structured json.RawMessage
	// blocked is the verdict on a rejected call.
	blocked policy.Verdict
	// expected marks a file tool's own failure, which a script reads as text.
	expected bool
	// images has the paths of the pictures that the result shows.
	images []string
	// said is a message for the person.
	said string
	// afterResult follows the tool-result event.
	afterResult change
	// unknown, if set, says why nobody knows whether the call took effect.
	unknown string
	// wait is the outage or spend cap that kept the call from being made.
	wait error
	// goesOn means that the sub-workflow has parked and not finished.
	goesOn bool
}

func (res result) ok() bool { return res.status == session.CallCompleted }

// neverMade reports whether the call waits and has had no effect. An idempotent one can also wait for its repeat.
func (res result) neverMade() bool { return res.wait != nil && res.unknown == "" }

func notRun() result { return failed("Error: the turn was aborted, so this call did not run.") }

func succeeded(text string) result { return result{text: text, status: session.CallCompleted} }

func failed(format string, args ...any) result {
	return result{text: fmt.Sprintf(format, args...), status: session.CallFailed}
}

// performWritten performs a call that a model wrote. Its tool may not exist, and its arguments may hold references.
func (r *run) performWritten(ctx context.Context, c *call) result {
	switch {
	case c.unusable != "":
		r.emit(warning("model", fmt.Sprintf("A call to %q did not run: its arguments are cut off or malformed.", c.name)))
		return failed("%s", c.unusable)
	case c.tool == nil:
		r.emit(warning("model", fmt.Sprintf("The model called %q, which is not a tool.", c.name)))
		return failed("Error: '%s' is not a tool. Use one of %s.", c.name, quoted(r.offeredTo(c.by).names))
	}
	if c.name = c.tool.Name; r.engine.config.VerbatimArguments || c.ask != nil {
		return r.perform(ctx, c)
	}
	filled, err := fillReferences(c.args, r.values(), c.tool.delegate != nil)
	if err != nil {
		kind := ""
		if c.tool.delegate != nil {
			kind = " (unresolved-param)"
		}
		return r.block(c, policy.Verdict{Reason: fmt.Sprintf("%s was not called%s: %v. Set the variable first, or write $${{…}} for that text itself.", c.name, kind, err)})
	}
	c.args = filled
	return r.perform(ctx, c)
}

// perform asks the policy about a call, and runs it if it is allowed. Every tool call goes
// through here. The caller stores the result with storeResult.
func (r *run) perform(ctx context.Context, c *call) (res result) {
	if !c.by.isAgent() {
		c.loggedID = c.id
		if !c.by.script { // a model's ids can recur in a later turn
			c.loggedID = mintID() + "-" + c.id
		}
	}
	if ctx.Err() != nil {
		if !c.by.isAgent() {
			r.log.postpone(c)
		}
		return notRun()
	}
	ctx, end := r.traceTool(ctx, c)
	defer func() { end(res.status) }()
	c.args = policy.NormalizeArgs(c.name, c.args)
	if !c.by.isAgent() {
		if known, answered := r.log.recall(c); answered {
			return known
		}
		defer r.log.leave()
	}
	ruling, err := r.admit(ctx, c)
	if err == nil && needsPerson(ruling) {
		return r.queueAsk(c)
	}
	if err == nil && !ruling.Allowed {
		if !c.by.isAgent() {
			r.log.noteRefusal(ruling.Verdict)
		}
		return r.block(c, ruling.Verdict)
	}
	defer func() { r.settleFacts(ctx, c, res) }()
	if err == nil && !c.by.isAgent() {
		err = r.saveCheckpoint(ctx, c)
	}
	if err == nil {
		err = r.syncBeforeCall(ctx, c)
	}
	if err != nil {
		return failed("Error: this call did not run: %v", err)
	}
	if res = r.execute(ctx, c); res.neverMade() && !c.keepsUses() {
		r.undoRecords(ctx, c)
	}
	if !c.by.isAgent() && c.tool.lane != controlLane {
		r.log.add(c, &res)
	}
	return res
}

func (r *run) execute(ctx context.Context, c *call) (res result) {
	called := c.event(EventToolCalled)
	called.Args, called.Detail = c.args, detailOf(c.args)
	r.emit(called)
	started := r.now()
	var mock *Mock
	if !c.tool.runsChild() { // That looks for its own, and a mock may answer only once.
		mock = r.mockFor(c)
	}
	if mock != nil {
		res = mock.answer()
	} else {
		res = c.tool.run(ctx, r, c)
	}
	if !c.by.script && !c.tool.bounded {
		r.liftPictures(&res)
	}

	done := r.ended(c.event(EventToolResult), started, res.ok())
	done.Output = head(res.text, maxEventOutput)
	done.Truncated = len(done.Output) < len(res.text)
	done.Structured = res.structured
	res.emit(done)
	res.include(res.afterResult)
	for i := range res.events {
		res.events[i].CallID = c.id
	}
	return res
}

func (r *run) governed(c *call) policy.Call {
	return r.withKnown(policy.Call{
		State: c.by.state.Slug, Caller: c.by.authority, ReplyOnly: c.by.replyOnly,
		Tool: c.tool.Tool, Args: c.args, Variables: r.values(), ReadOnly: !c.tool.changes, Approved: c.approved(),
	})
}

func (r *run) block(c *call, verdict policy.Verdict) result {
	res := result{text: "[workflow] BLOCKED: " + verdict.Reason, status: session.CallRejected, blocked: verdict}
	if verdict.Rule == policy.RuleUnresolvedVariable && c.by.isAgent() {
		res.text = "[workflow] FAILED: " + verdict.Reason
		res.store(session.Entry{Failure: &session.Failure{Reason: verdict.Reason}})
	}
	blocked := c.event(EventToolBlocked)
	blocked.Reason, blocked.Args = verdict.Reason, c.args
	res.emit(blocked)
	return res
}

func (c *call) event(kind EventType) Event {
	return Event{Type: kind, State: c.by.state.Slug, Tool: c.name, CallID: c.id, Origin: c.by.origin}
}

// detailOf picks the argument that best says what a call is about.
func detailOf(args map[string]any) string {
	for _, name := range []string{"file_path", "path", "to", "pattern", "command", "url"} {
		if text, _ := args[name].(string); !blank(text) {
			return text
		}
	}
	return ""
}
