package cases

import (
	"context"
	"fmt"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
)

const (
	channelDecision = "decision"
	channelInput    = "input"
)

// structural makes a step of a check that gives one record, and whose failure
// stops the case.
func structural(check func(context.Context, *engine.Outcome) Record) step {
	made := content(check)
	made.structural = true
	return made
}

// content is structural for a check after whose failure the case goes on.
func content(check func(context.Context, *engine.Outcome) Record) step {
	return step{assert: func(ctx context.Context, c *conversation) []Record { return []Record{check(ctx, c.outcome)} }}
}

func readSucceeded(f stepField) step {
	readTrue(f.Field)
	return structural(func(_ context.Context, o *engine.Outcome) Record {
		return compare(o.Kind == engine.Completed, "a completed turn", describeOutcome(o))
	})
}

func readParked(f stepField) step {
	var channel, state, tool string
	switch {
	case f.Is(yamldoc.Mapping):
		f.Mapping("channel", "state", "tool")
		tool = f.Get("tool").Text()
		channel, state = f.Get("channel").OneOf(channelDecision, channelInput), f.state(f.Get("state"))
	case f.Is(yamldoc.String):
		channel = f.OneOf(channelDecision, channelInput)
	case !f.Is(yamldoc.Bool) || f.Node.Text != "true":
		f.Expected("true, decision, input or { channel, state, tool }")
	}
	return structural(func(_ context.Context, o *engine.Outcome) Record {
		on, in := parkOf(o)
		// For a sub-workflow's park, both its state and the caller's are true.
		passed := o.Kind == engine.Parked && fits(channel, on) && (fits(state, in) || state == o.State) && fits(tool, askedTool(o))
		return compare(passed, describePark(channel, state)+clause(" about a call of %s", tool), describeOutcome(o))
	})
}

func readRaised(f stepField) step {
	var code string
	switch {
	case f.Is(yamldoc.Mapping):
		needsOneOf(f.Mapping("code", "reason"), "code", "reason")
		code = f.Get("code").Text()
	case f.Is(yamldoc.String) || f.Is(yamldoc.Number):
		code = f.Text()
	case !f.Is(yamldoc.Bool) || f.Node.Text != "true":
		f.Expected("true, a code or { code, reason }")
	}
	reason := f.Get("reason")
	expected := "a raise" + clause(" of '%s'", code) + clause(" with the reason %q", reason.Text())
	reasonFits := readMatcher(reason)
	return structural(func(ctx context.Context, o *engine.Outcome) Record {
		if o.Kind != engine.Failed || !fits(code, o.Exit.Code) {
			return compare(false, expected, describeOutcome(o))
		}
		passed, err := reasonFits(ctx, o.Exit.Reason)
		return compare(passed, expected, describeOutcome(o)).unless(err)
	})
}

// fits takes any value where the case names none.
func fits(wanted, seen string) bool { return wanted == "" || wanted == seen }

// clause is empty if text is.
func clause(format, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(format, text)
}

func parkOf(o *engine.Outcome) (channel, state string) {
	switch {
	case o.Decision != nil:
		return channelDecision, o.Decision.State
	case o.Wait != nil:
		return channelInput, o.Wait.State
	}
	return "", ""
}

// askedTool names the tool of the call that waits for a person, if there is one.
func askedTool(o *engine.Outcome) string {
	if o.Decision == nil || o.Decision.Call == nil {
		return ""
	}
	return o.Decision.Call.Tool
}

func describePark(channel, state string) string {
	return "a park" + clause(" for %s", channel) + clause(" in '%s'", state)
}

func describeOutcome(o *engine.Outcome) string {
	switch o.Kind {
	case engine.Parked:
		return describePark(parkOf(o)) + clause(" about a call of %s", askedTool(o))
	case engine.Rejected:
		return fmt.Sprintf("a rejected turn: %q", cut(o.Rejected, maxShownChars))
	case engine.Failed:
		return fmt.Sprintf("a raise of '%s' in '%s' with the reason %q", o.Exit.Code, o.State, cut(o.Exit.Reason, maxShownChars))
	}
	return fmt.Sprintf("a turn that completed in '%s'", o.State)
}
