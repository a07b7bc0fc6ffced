package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
)

const notAgain = "an earlier call of this tool may have taken effect"

func desk(keys string) string {
	return "states: { pay: { triggers: { manual: }, tools: { allow: [refund, mail, look, archmax_workflow_clerk] }, " + keys + " } }"
}

// crashIn sends a message, and has the store fail from when the tool is called.
func (r *till) crashIn(tool string, replies ...reply) {
	r.Helper()
	room := r.limitStore()
	r.answer = func(called string) error {
		if called == tool {
			room.Store(0)
		}
		return nil
	}
	_, err := r.executor(replies...).Send(r.Context(), Firing{SessionID: "s", Message: "Pay"})
	r.same(errors.Is(err, syscall.ENOSPC), true)
	room.Store(1 << 30)
	r.answer = nil
}

func (r *till) unknown() []session.ActingCall { return r.stored("s").Summary().UnknownEffects }

func (r *till) mark(done bool) {
	r.Helper()
	r.same(MarkIn(r.Context(), r.config.Store, "s", Mark{CallID: r.unknown()[0].CallID, Done: done, Comment: "See the statement"}, noon), nil)
}

func TestAnInterruptedCallClosesItsToolAndFlagsTheSession(t *testing.T) {
	const script = `archmax_eval {"code":"await tools.refund({amount: 40})"}`
	for name, c := range map[string]struct {
		first []reply
		by    string
	}{
		"by the agent":      {[]reply{do(refund40)}, "s"},
		"by its script":     {[]reply{do(script)}, "s"},
		"by a sub-workflow": {[]reply{do(callClerk), do(refund40)}, "s~1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTill(t, desk(""), clerk...)
			r.crashIn("refund", c.first...)
			flagged := r.unknown()[0]
			r.same(fmt.Sprint(flagged.SessionID, flagged.Tool, flagged.Args, flagged.Cause), c.by+"refundmap[amount:40]"+session.CauseInterrupted)

			outcome := r.resume(do(refund4000), do(script), do(callClerk), do(refund40), say(""), do(mail), say(""))
			r.has(r.told(), "effect-unknown")
			r.same(strings.Count(fmt.Sprint(outcome.Messages), notAgain), 2)
			r.ran(refund40, mail)
			r.same(outcome.UnknownEffects, []session.ActingCall{flagged})

			r.send(do(refund40), say(""))
			r.ran(refund40, mail, refund40)
			r.mark(true)
			r.same(len(r.unknown()), 0)
		})
	}
}

func TestAStepThatIsCutOffAfterItHasActedIsNotDoneAgain(t *testing.T) {
	const script = "await tools.refund({amount: 40}); await tools.look({}); undefined"
	eval := fmt.Sprintf(`archmax_eval {"code":%q}`, script)
	for name, c := range map[string]struct {
		spec         string
		first, again []reply
	}{
		"the agent's script": {desk(""), []reply{do(eval)}, []reply{do(eval), say("")}},
		"a sub-workflow":     {desk(""), []reply{do(callClerk), do(refund40), do("look {}")}, []reply{do(callClerk), do(refund40), say(""), say("")}},
		"a code state": {`states:
  pay: { type: code, script: scripts/pay.js, triggers: { manual: }, tools: { allow: [refund, look] }, on_error: fix }
  fix: { instructions: Mend., transitions: [{ to: pay, description: Again }] }`, nil, []reply{do(advance("pay")), say("")}},
	} {
		for how, cutOff := range map[string]func(*till){
			"by a crash": func(r *till) { r.crashIn("look", c.first...) },
			"by a cancel": func(r *till) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				r.answer = func(tool string) error {
					if tool == "look" {
						cancel()
					}
					return ctx.Err()
				}
				_, err := r.executor(c.first...).Send(ctx, Firing{SessionID: "s"})
				r.same(errors.Is(err, context.Canceled), true)
			},
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				r := newTill(t, c.spec, append(clerk, "workflows/nursery/scripts/pay.js", script)...)
				cutOff(r)
				outcome := r.resume(c.again...)
				r.has(outcome.Messages, `already taken effect, so do not repeat them: refund {"amount":40}`)
				r.same(outcome.UnknownEffects[0].Cause, session.CauseStepLost)
				r.ran(refund40, "look {}")
			})
		}
	}
}

func TestTheAgentIsToldWhatAFailedScriptHasDone(t *testing.T) {
	r := newTill(t, desk(""))
	outcome := r.send(do(`archmax_eval {"code":"await tools.refund({amount: 40}); throw new Error('Oops')"}`), do(`archmax_eval {"code":"await tools.mail({}); 1"}`), say(""))
	r.results(outcome, `do not repeat them: refund {"amount":40}.`, "!taken effect")
	r.same([]int{len(outcome.UnknownEffects), len(r.stored("s").Effects.Nested)}, []int{0, 0})
}

func TestACallThatWasDoneHoldsUpNoLaterRequest(t *testing.T) {
	r := newTill(t, desk("type: code, script: scripts/pay.js"), "workflows/nursery/scripts/pay.js", "await tools.refund({amount: 40}); undefined")
	r.crashIn("refund")
	r.resume()
	r.mark(true)
	r.ends(r.send(), "completed in pay")

	r = asked(t, refunds("", guardedRefund+", transitions: [{ to: approve, description: Next }]", ""))
	r.answer = func(string) error { return ErrUnknownEffect }
	r.decide("pay", do(refund40), do(advance("approve")), say(""))
	r.answer = nil
	r.mark(true)
	r.decide("pay", do(refund40), say(""))
	r.ran(refund40, refund40)
}

func TestACodeStateWhoseCallWasDoneDoesNotRunAgain(t *testing.T) {
	r := newTill(t, `states:
  assess: { triggers: { manual: }, instructions: Assess., transitions: [{ to: pay, description: Due }] }
  pay: { type: code, script: scripts/pay.js, tools: { allow: [refund] } }`, "workflows/nursery/scripts/pay.js", "await tools.refund({amount: 40}); undefined")
	r.answer = func(string) error { return ErrUnknownEffect }
	r.ends(r.send(do(advance("pay"))), "rejected in pay")
	r.mark(true)
	r.ends(r.send(say("You are welcome.")), "completed in assess")
	r.ran(refund40)
}

func TestAMarkedCallHoldsUpAWakeButNotTheNextMessage(t *testing.T) {
	r := newTill(t, desk(""))
	r.answer = func(string) error { return ErrUnknownEffect }
	r.send(do(refund40), sayAndDo("Waiting.", wait))
	r.answer = nil
	r.mark(true)
	r.fire(Firing{Trigger: "timer"}, do(refund40), sayAndDo("Waiting.", wait))
	r.send(do(refund4000), say(""))
	r.ran(refund40, refund4000)
}

func TestAWaitingSubWorkflowThatIsGivenUpAfterItHasActedIsFlagged(t *testing.T) {
	r := newTill(t, desk(""), clerk...)
	r.send(do(callClerk), do(refund40), sayAndDo("Waiting.", wait), say(""))
	r.cancelAsAServerDoes()
	outcome := r.send(do(callClerk), do(refund40), say(""), say(""))
	r.has(outcome.Messages, "The sub-workflow 'clerk' was cut off. These calls had already taken effect")
	r.same(len(outcome.UnknownEffects), 1)
	r.ran(refund40)
}

func TestACodeStateThatLosesItsApprovalHalfWayIsFlagged(t *testing.T) {
	r := asked(t, strings.Replace(refunds("", guardedRefund, ""), "instructions: Pay.", "type: code, script: scripts/pay.js", 1),
		"workflows/nursery/scripts/pay.js", "await tools.refund({amount: 40}); await tools.mail({}); undefined")
	r.down("mail")
	r.cutOff(r.executor().Decide(t.Context(), "s", Choice{To: "pay"}))
	r.cancelAsAServerDoes()
	r.has(r.send(say("")).UnknownEffects, "refund map[amount:40]")
}

func TestANewMessageAfterACrashCannotRepeatTheCall(t *testing.T) {
	r := newTill(t, desk(""))
	r.crashIn("refund", do(refund40))
	r.send(do(refund40), say(""))
	r.has(r.lastResult("s"), notAgain)
}

func TestAnInterruptedCallThatOnlyReadsIsRepeated(t *testing.T) {
	r := newTill(t, desk(""))
	r.crashIn("look", do("look {}"))
	r.same(len(r.resume(say("")).UnknownEffects), 0)
	r.ran("look {}", "look {}")
}

func TestAnInterruptedCodeStateDoesNotActAgainUntilItsCallIsMarked(t *testing.T) {
	r := newTill(t, desk("type: code, script: scripts/pay.js"), "workflows/nursery/scripts/pay.js", "await tools.refund({amount: 40}); undefined")
	r.crashIn("refund")
	r.ends(r.resume(), "rejected in pay")
	for range 2 {
		r.has(r.send().Rejected, notAgain)
	}
	r.ran(refund40)
	r.mark(false)
	r.ends(r.send(), "completed in pay")
	r.ran(refund40, refund40)
}

func TestACallWithoutAnAnswerHasAnUnknownEffect(t *testing.T) {
	for name, c := range map[string]struct {
		answer  func(string) error
		unknown int
	}{
		"a lost connection": {func(string) error { return fmt.Errorf("the line dropped, so %w", ErrUnknownEffect) }, 1},
		"a panic":           {func(string) error { panic("no float") }, 1},
		"not a refusal":     {func(string) error { return errors.New("the card has expired") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTill(t, desk(""))
			r.answer = c.answer
			r.same(len(r.send(do(refund40), do(refund40), say("")).UnknownEffects), c.unknown)
			r.same(strings.Contains(r.lastResult("s"), notAgain), c.unknown > 0)
		})
	}
}

func TestAMarkDecidesWhetherTheApprovedCallIsMadeAgain(t *testing.T) {
	for done, want := range map[bool][]string{true: {refund40}, false: {refund40, refund40}} {
		r := asked(t, refunds("", guardedRefund, ""))
		r.answer = func(string) error { return ErrUnknownEffect }
		r.decide("pay", do(refund40), say(""))
		r.answer = nil
		r.mark(done)
		outcome := r.send(do(refund40), say(""))
		r.ran(want...)
		r.same(strings.Count(fmt.Sprint(outcome.Messages), `the call of refund with {"amount":40}: it was `+Mark{Done: done}.Verdict()+". Their comment: See the statement"), 1)
	}
}

func TestAMarkNamesACallThatIsUnknown(t *testing.T) {
	r := newTill(t, desk(""))
	mark := func() error { return MarkIn(t.Context(), r.config.Store, "s", Mark{CallID: "other"}, noon) }
	r.same(errors.Is(mark(), session.ErrNotFound), true)
	r.send(say(""))
	r.has(mark(), "has no call whose effect is unknown")
	r.crashIn("refund", do(refund40))
	r.has(mark(), "choose one of '"+r.unknown()[0].CallID)
}

func TestACallThatAnEarlierReleaseLeftOpenHasAnUnknownEffect(t *testing.T) {
	for _, replies := range [][]reply{{do(refund40)}, {do(callClerk), do(refund40)}} {
		r := newTill(t, desk(""), clerk...)
		r.crashIn("refund", replies...)
		r.asRecordVersion1()
		r.same(len(r.resume(replies[0], say("")).UnknownEffects), 1)
		r.has(r.lastResult("s"), notAgain)
	}
}
