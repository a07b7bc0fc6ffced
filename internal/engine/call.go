package engine

import (
	"context"
	"fmt"
	"sync"

	"github.com/archmax/archmax/internal/policy"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/workflow"
)

const maxEventOutput = 4096

// A caller is whoever makes a series of tool calls, such as one response of
// the agent. All of them are governed by the state it started in.
type caller struct {
	kind      policy.Caller
	state     *workflow.State
	replyOnly bool

	// moved is set by the first accepted advance, reset or wait.
	moved bool
	// durable stores the caller's intent before its first effect.
	durable sync.Once
}

// A call is one use of a tool.
type call struct {
	by   *caller
	id   string
	name string
	tool *tool // nil if no tool has the name
	args map[string]any
	// siblings counts the other calls of the same response.
	siblings int
	// unusable is the result of a call whose arguments could not be read.
	unusable string
}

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
	// rule names what blocked the call.
	rule string
	// said is for the person.
	said string
	// afterResult follows the tool-result event.
	afterResult change
}

func succeeded(text string) result { return result{text: text, status: session.CallCompleted} }

func failed(format string, args ...any) result {
	return result{text: fmt.Sprintf(format, args...), status: session.CallFailed}
}

// performWritten is perform for a call that a model wrote, whose tool may not
// exist and whose arguments may hold references.
func (r *run) performWritten(ctx context.Context, c *call) result {
	switch {
	case c.unusable != "":
		r.emit(warning("model", fmt.Sprintf("A call to %q did not run: its arguments are cut off or malformed.", c.name)))
		return failed("%s", c.unusable)
	case c.tool == nil:
		r.emit(warning("model", fmt.Sprintf("The model called %q, which is not a tool.", c.name)))
		return failed("Error: '%s' is not a tool. Use one of %s.", c.name, quoted(r.offered(c.by.state).names))
	}
	c.name = c.tool.Name
	filled, err := fillReferences(c.args, r.values())
	if err != nil {
		return r.block(c, policy.Verdict{Reason: fmt.Sprintf("%s was not called: %v. Set the variable first, or write $${{…}} for that text itself.", c.name, err)})
	}
	c.args = filled
	return r.perform(ctx, c)
}

// perform is the one way to a tool: it governs the call, then runs it. The
// caller commits the result's change.
func (r *run) perform(ctx context.Context, c *call) result {
	if ctx.Err() != nil {
		return failed("Error: the turn was aborted, so this call did not run.")
	}
	c.args = policy.NormalizeArgs(c.name, c.args)
	if verdict := r.policy.Decide(r.governed(c)); !verdict.Allowed {
		return r.block(c, verdict)
	}
	if c.tool.acts {
		// Once this is durable, no recovery can run the call again.
		c.by.durable.Do(func() { _ = r.sync(ctx) })
		if err := r.storeFailure(); err != nil {
			return failed("Error: this call did not run: %v", err)
		}
	}
	called := c.event(EventToolCalled)
	called.Args, called.Detail = c.args, detailOf(c.args)
	r.emit(called)
	started := r.now()
	res := c.tool.run(ctx, r, c)

	done := c.event(EventToolResult)
	done.Status, done.DurationMS = statusOK, r.now().Sub(started).Milliseconds()
	if res.status != session.CallCompleted {
		done.Status = statusError
	}
	done.Output = head(res.text, maxEventOutput)
	done.Truncated = len(done.Output) < len(res.text)
	res.emit(done)
	res.emit(res.afterResult.events...)
	res.store(res.afterResult.entries...)
	for i := range res.events {
		res.events[i].CallID = c.id
	}
	return res
}

func (r *run) governed(c *call) policy.Call {
	return policy.Call{
		State: c.by.state.Slug, Caller: c.by.kind, ReplyOnly: c.by.replyOnly,
		Tool: c.tool.Tool, Args: c.args, Variables: r.values(),
	}
}

func (r *run) block(c *call, verdict policy.Verdict) result {
	res := result{text: "[workflow] BLOCKED: " + verdict.Reason, status: session.CallRejected, rule: verdict.Rule}
	if verdict.Rule == policy.RuleUnresolvedVariable {
		res.text = "[workflow] FAILED: " + verdict.Reason
		res.store(session.Entry{Failure: &session.Failure{Reason: verdict.Reason}})
	}
	blocked := c.event(EventToolBlocked)
	blocked.Reason, blocked.Args = verdict.Reason, c.args
	res.emit(blocked)
	return res
}

func (c *call) event(kind EventType) Event {
	return Event{Type: kind, State: c.by.state.Slug, Tool: c.name, CallID: c.id}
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
