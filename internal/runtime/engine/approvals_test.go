package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

// A till is a rig whose tools note their calls. Only look says that it changes nothing.
type till struct {
	*rig
	callsMu sync.Mutex
	calls   []string
	// answer, if set, gives each call's error. A call that it refuses with an outage is not noted.
	answer func(tool string) error
}

func newTill(t *testing.T, spec string, more ...string) *till {
	r := &till{rig: newRig(t, spec, more...)}
	for _, name := range []string{"refund", "mail", "look"} {
		r.config.Tools = append(r.config.Tools, Tool{Name: name, ReadOnly: name == "look", Run: func(_ context.Context, call ToolCall) (_ string, err error) {
			r.callsMu.Lock()
			defer r.callsMu.Unlock()
			if r.answer != nil {
				err = r.answer(name)
			}
			if !mustWait(err) {
				r.calls = append(r.calls, name+" "+string(call.Args))
			}
			return fmt.Sprint("Call ", len(r.calls)), err
		}})
	}
	return r
}

func (r *till) ran(calls ...string) {
	r.Helper()
	r.callsMu.Lock() // a cancelled turn does not wait for its tool
	defer r.callsMu.Unlock()
	r.same(r.calls, calls)
}

// refunds is a workflow whose states approve and pay take more keys, and which may have more states.
func refunds(approve, pay, more string) string {
	return `states:
  assess: { triggers: { manual: }, instructions: Assess., transitions: [{ to: approve, description: Due }] }
  approve: { type: human, instructions: Pay?, transitions: [{ to: pay, type: approve, description: Yes }, { to: assess, type: refine, description: No }], ` + approve + ` }
  pay: { instructions: Pay., ` + pay + ` }
` + more
}

const (
	guardedRefund = `tools: { allow: [{ tool: refund, args: { amount: "${{amount}}" } }, mail, look, archmax_workflow_clerk] }`
	refund40      = `refund {"amount":40}`
	refund4000    = `refund {"amount":4000}`
	mail          = `mail {}`
	callClerk     = `archmax_workflow_clerk {"amount":40}`
	alreadyUsed   = "has already been used under the approval at 'approve'"
	changedSince  = "a value that was approved at 'approve' has changed since"
)

var clerk = []string{"workflows/clerk/workflow.yaml", "states: { work: { triggers: { manual: }, " + guardedRefund + " } }"}

// asked is a till that awaits the decision on a refund of 40.
func asked(t *testing.T, spec string, more ...string) *till {
	r := newTill(t, spec, append(more, clerk...)...)
	r.send(do(set(`{"amount":40}`), advance("approve")), say(""))
	return r
}

func TestALaterTurnMayUseOnlyTheToolsThatTheApprovalHasNot(t *testing.T) {
	r := asked(t, refunds("", guardedRefund, ""))
	r.decide("pay", do(refund40, "look {}"), say(""))
	r.calls = nil

	r.send(do(refund40), say(""))
	r.has(r.lastResult("s"), "BLOCKED", alreadyUsed)
	r.send(do(`archmax_eval {"code":"await tools.refund({amount: 40})"}`), say(""))
	r.has(r.lastResult("s"), alreadyUsed)
	r.send(do(callClerk), do(refund40), say(""), say(""))
	r.has(r.lastResult("s~1"), alreadyUsed)
	r.send(do(mail), do("look {}"), do(mail), say(""))
	r.send(do(mail), say(""))
	r.has(r.lastResult("s"), alreadyUsed)
	r.ran(mail, "look {}", mail)

	r.send(do(reset), do(advance("approve")), say(""))
	r.decide("pay", do(refund40), say(""))
	r.ran(mail, "look {}", mail, refund40)
}

func TestAMessageToAWaitingSessionCannotRepeatAnApprovedCall(t *testing.T) {
	r := asked(t, refunds("", guardedRefund, ""))
	r.decide("pay", do(mail), sayAndDo("Waiting.", wait))
	r.fire(Firing{Trigger: "timer"}, do(mail), sayAndDo("Waiting.", wait))
	r.send(do(mail), do(callClerk), do(refund40), sayAndDo("Waiting.", wait), say(""))
	r.send(do(refund40), say(""), say(""))
	r.has(r.lastResult("s~1"), alreadyUsed)
	r.ran(mail, mail, refund40)
}

func TestAHookOrACodeStateBehindADecisionActsOnceAndThenLeadsBackToTheStart(t *testing.T) {
	const script = "await tools.refund({amount: 40}); undefined"
	r := asked(t, refunds("", "before: { script: hooks/pay.js }", ""), "workflows/nursery/hooks/pay.js", script)
	r.decide("pay", say(""))
	outcome := r.send(say("How can I help?"))
	r.ends(outcome, "completed in assess")
	r.same(outcome.Reply, "How can I help?")
	r.ran(refund40)

	r = asked(t, strings.Replace(refunds("", guardedRefund, ""), "instructions: Pay.", "type: code, script: scripts/pay.js", 1),
		"workflows/nursery/scripts/pay.js", script+"; throw new Error('Late')")
	r.has(r.decide("pay").Rejected, "Late")
	r.ends(r.send(say("")), "completed in assess")
	r.has(r.stored("s").Messages, alreadyUsed)
	r.ran(refund40)
}

func TestADecisionThatLastsOpensTheWholeConversation(t *testing.T) {
	r := newTill(t, refunds("lasts: session", guardedRefund, ""), "workflows/nursery/invariants.yaml", "- { tool: mail, onlyAfter: { state: approve, edge: approve }, maxCalls: 2 }")
	r.same(r.send(do(set(`{"amount":40}`), advance("approve")), say("")).Decision.Lasts, "session")
	r.decide("pay", do(refund40), do(mail), say(""))
	r.send(do(refund40), do(mail), do(mail), say(""))
	r.has(r.lastResult("s"), usedUp)
	r.fire(Firing{Variables: map[string]any{"amount": 4000}}, do(refund4000), say(""))
	r.has(r.lastResult("s"), changedSince)
	r.ran(refund40, mail, refund40, mail)
}

func TestWhatTheAgentHasBeforeAnyDecisionNeedsNone(t *testing.T) {
	const write, enter = `write_file {"file_path":"notes.md","content":"a"}`, `write_file {"file_path":"ledger/a.csv","content":"a"}`
	r := newTill(t, refunds("", "mounts: { allow: [{ mount: ledger, access: read_write }] }", ""))
	r.mounts = []workspace.Mount{{Name: "ledger", FS: folder.Dir(t.TempDir()), Writable: true, Governed: true}}
	decision := r.send(do(advance("approve")), say("")).Decision
	r.same(decision.Allows, []session.Allowance{{To: "pay", Tool: "the file tools", Where: "the path is in 'ledger/'"}})
	r.decide("pay", do(write, enter), say(""))
	r.results(r.send(do(write, enter), say("")), "", "Successfully", "Successfully", "Successfully", alreadyUsed)
}

func TestAWorkflowWideGrantThatIsClosedBeforeTheDecisionNeedsIt(t *testing.T) {
	spec := `tools: { allow_always: [{ tool: refund, args: { amount: "${{amount}}" } }] }` + "\n" + refunds("", "", "")
	r := asked(t, strings.Replace(spec, "instructions: Assess.", "instructions: Assess., tools: { forbid: [refund] }", 1))
	r.decide("pay", do(set(`{"amount":4000}`), refund4000, refund40), say(""))
	r.send(do(refund40), say(""))
	r.ran(refund40)
}

func TestAStateThatCanAlsoBeReachedWithoutADecisionKeepsTheOneThatLedThere(t *testing.T) {
	for name, wayOut := range map[string]string{
		"without a way out":          "",
		"with a way back":            ", transitions: [{ to: assess, description: Next }]",
		"with an error route":        ", on_error: assess",
		"with a way to the decision": ", transitions: [{ to: approve, description: Unsure }]",
	} {
		t.Run(name, func(t *testing.T) {
			spec := strings.Replace(refunds("", guardedRefund+wayOut, ""), "description: Due }", "description: Due }, { to: pay, description: Small }", 1)
			r := newTill(t, spec)
			r.send(do(set(`{"amount":40}`), advance("pay")), do(refund40), say(""))
			r.send(do(refund40), say(""))
			r.ran(refund40, refund40)

			r = asked(t, spec)
			r.same(fmt.Sprint(r.stored("s").Park.Decision.Frozen), "map[amount:40]")
			r.decide("pay", do(set(`{"amount":4000}`), refund4000, refund40), say(""))
			r.send(do(refund40), do(reset, set(`{"amount":4000}`), refund4000), say(""))
			r.ran(refund40)
		})
	}
}

func TestTheDecisionShowsWhatItFreezesAndAllows(t *testing.T) {
	r := newTill(t, refunds("", `tools: { allow: [look, ls, mail, { tool: refund, args: { amount: "${{amount}}", to: "${{payee.iban}}", id: "${{id}}", why: "${{why}}" } }] }`, ""))
	decision := r.send(do(set(`{"amount":40,"payee":{"iban":"GB1","name":"A"},"id":12345678901234567890,"other":1}`), advance("approve")), say("")).Decision
	r.same(fmt.Sprintf("%#v", decision.Frozen), `map[string]interface {}{"amount":"40", "id":"12345678901234567890", "payee.iban":"GB1", "why":interface {}(nil)}`)
	r.same(decision.Allows, []session.Allowance{
		{To: "pay", Tool: "mail"},
		{To: "pay", Tool: "refund", Where: "amount matches '40' and to matches 'GB1' and id matches '12345678901234567890' and why matches '${{why}}'"},
	})
	r.same(r.stored("s").Park.Decision.Frozen, decision.Frozen)

	r.decide("pay", do(set(`{"why":"any"}`)), say(""))
	r.has(r.lastResult("s"), "'why' is frozen while it is not set")
}

func TestTheAgentCannotChangeAFrozenValue(t *testing.T) {
	r := newTill(t, refunds("", guardedRefund, ""))
	outcome := r.send(do(set(`{"amount":40}`), advance("approve"), set(`{"amount":4000}`)), say(""))
	r.results(outcome, "Set amount", "Advanced", "'amount' is frozen at 40, as the person at 'approve' was shown it")

	r.decide("pay", do(set(`{"amount":4000,"note":1}`), refund4000), do(set(`{"amount":40,"note":2}`), refund40), say(""))
	r.ran(refund40)
	r.same(fmt.Sprint(r.stored("s").Values["note"]), "2")
}

func TestGoingBackForANewDecisionThawsTheValues(t *testing.T) {
	for name, back := range map[string]func(*till){
		"by the person's choice": func(r *till) { r.decide("assess", say("")) },
		"by a reset":             func(r *till) { r.decide("pay", do(reset), say("")) },
		"by a transition":        func(r *till) { r.decide("pay", do(advance("rework")), say("")) },
	} {
		t.Run(name, func(t *testing.T) {
			r := asked(t, refunds("", guardedRefund+", transitions: [{ to: rework, description: Wrong }]",
				"  rework: { instructions: Mend., transitions: [{ to: approve, description: Mended }] }"))
			back(r)
			r.same(fmt.Sprint(r.send(do(set(`{"amount":4000}`), advance("approve")), say("")).Decision.Frozen), "map[amount:4000]")
			r.decide("pay", do(refund40), do(refund4000), say(""))
			r.ran(refund4000)
		})
	}
}

func TestAValueThatAStateBehindTheDecisionOwnsIsNotFrozen(t *testing.T) {
	r := newTill(t, refunds("", guardedRefund+", locks: [amount]", ""))
	decision := r.send(do(advance("approve")), say("")).Decision
	r.same([]any{len(decision.Frozen), decision.Allows[0].Where}, []any{0, "amount matches '${{amount}}'"})
	r.decide("pay", do(set(`{"amount":40}`), refund40), say(""))
	r.ran(refund40)
}

func TestALockThawsAValueOnlyForTheGuardsThatFollowIt(t *testing.T) {
	r := asked(t, refunds("", guardedRefund+", transitions: [{ to: next, description: Paid }]",
		`  next: { instructions: Next., tools: { allow: [{ tool: look, args: { amount: "${{amount}}" } }] }, transitions: [{ to: approve, description: Due }] }`))
	r.write("workflows/nursery/workflow.yaml", strings.Replace(string(r.files["workflows/nursery/workflow.yaml"].Data), "Next.,", "Next., locks: [amount],", 1))
	r.decide("pay", do(refund40, advance("next")), do(set(`{"amount":4000}`), advance("approve")), say(""))
	r.same(fmt.Sprint(r.stored("s").Park.Decision.Frozen), "map[amount:4000]")
	r.decide("pay", say(""))
	r.fire(Firing{Variables: map[string]any{"amount": 1}}, do(`refund {"amount":1}`), say(""))
	r.ran(refund40)
}

func TestASubWorkflowCannotChangeAnApprovedInputThatItAlsoReturns(t *testing.T) {
	r := asked(t, refunds("", guardedRefund, ""))
	r.write("workflows/clerk/workflow.yaml", "states: { work: { triggers: { manual: { requires: [amount], returns: [amount] } }, "+guardedRefund+" } }")
	r.decide("pay", do(callClerk), do(set(`{"amount":4000}`), refund4000, refund40), say(""), say(""))
	r.ran(refund40)
}

func TestASubWorkflowsOwnDecisionCoversItsCalls(t *testing.T) {
	r := asked(t, refunds("", guardedRefund, ""))
	r.write("workflows/clerk/workflow.yaml", refunds("", guardedRefund, ""))
	const unasked = `archmax_workflow_clerk {}`
	r.decide("pay", do(refund40), do(unasked), sayAndDo("Waiting.", wait), say(""))
	r.fire(Firing{Message: "It is 4000.", Variables: map[string]any{"amount": 4000}}, do(advance("approve")), say(""), say(""))
	r.decide("pay", do(refund4000), say(""), do(refund40), say(""))
	r.has(r.lastResult("s"), alreadyUsed)
	r.ran(refund40, refund4000)
}

func TestARefusedFiringDoesNotUndoACancel(t *testing.T) {
	r := newTill(t, strings.Replace(refunds("", guardedRefund, ""), "manual: }", "manual: { requires: [amount] } }", 1))
	forty := Firing{Variables: map[string]any{"amount": 40}}
	r.fire(forty, do(advance("approve")), say(""))
	r.decide("pay", sayAndDo("Waiting.", wait))
	r.cancelAsAServerDoes()
	r.ends(r.send(), "rejected in pay")
	r.fire(forty, do(refund40), say(""))
	r.has(r.lastResult("s"), "no longer stands")
}

func (r *till) cancelAsAServerDoes() {
	journal := must(r.config.Store.Hold(r.Context(), "s"))
	r.same(journal.Append(r.Context(), session.Encode(noon, []session.Entry{{End: &session.End{Status: session.Failed, Code: session.CodeCancelled}}})), nil)
	r.same(journal.Release(), nil)
}

func TestAFiringThatChangesAFrozenValueVoidsTheApproval(t *testing.T) {
	amount := func(n int) Firing { return Firing{Variables: map[string]any{"amount": n, "news": n}} }
	for name, c := range map[string]struct {
		then func(*till)
		ran  []string
	}{
		"a new turn": {func(r *till) {
			r.decide("pay", say(""))
			r.fire(amount(4000), do(refund4000, mail), say(""))
		}, nil},
		"for good": {func(r *till) {
			r.decide("pay", say(""))
			r.fire(amount(4000), say(""))
			r.fire(amount(40), do(refund40), say(""))
		}, nil},
		"a delivery": {func(r *till) {
			r.decide("pay", sayAndDo("Waiting.", wait))
			r.fire(amount(4000), do(refund4000), say(""))
		}, nil},
		"a delivery to a child": {func(r *till) {
			r.decide("pay", do(callClerk), sayAndDo("Waiting.", wait), say(""))
			r.fire(amount(4000), do(refund4000), say(""), do(refund40), say(""))
		}, nil},
		"not an equal value": {func(r *till) {
			r.decide("pay", say(""))
			r.fire(amount(40), do(refund40), say(""))
		}, []string{refund40}},
	} {
		t.Run(name, func(t *testing.T) {
			r := asked(t, refunds("", guardedRefund, ""))
			c.then(r)
			if r.ran(c.ran...); c.ran == nil {
				r.has(r.lastResult("s"), changedSince)
			}
		})
	}
}

func TestAVoidApprovalDoesNotBarTheWayBack(t *testing.T) {
	spec := refunds("", guardedRefund+", transitions: [{ to: assess, description: Anew }]", "")
	r := asked(t, strings.Replace(spec, "instructions: Assess.", "instructions: Assess., before: { script: hooks/log.js }", 1), "workflows/nursery/hooks/log.js", "await tools.mail({}); undefined")
	r.decide("pay", say(""))
	r.ends(r.fire(Firing{Variables: map[string]any{"amount": 4000}}, do(advance("assess")), say("")), "completed in assess")
	r.ran(mail, mail)
}

func TestTheFirstOfTwoApproversSeesAndFreezesWhatIsKnown(t *testing.T) {
	const spec = `states:
  assess: { triggers: { manual: }, instructions: Assess., transitions: [{ to: approve, description: Due }] }
  approve: { type: human, instructions: Go on?, transitions: [{ to: brief, description: Yes }] }
  brief: { instructions: Brief., transitions: [{ to: director, description: Briefed }] }
  director: { type: human, instructions: Pay?, transitions: [{ to: pay, description: Yes }] }
  pay: { instructions: Pay., tools: { allow: [{ tool: refund, args: { amount: "${{amount}}" } }] } }`
	r := asked(t, spec)
	first := r.stored("s").Park.Decision
	r.same(first.Allows, []session.Allowance{{To: "brief", Tool: "refund", Where: "amount matches '40'", Later: true}})
	r.same(fmt.Sprint(r.decide("brief", do(set(`{"amount":4000}`), advance("director")), say("")).Decision.Frozen), "map[amount:40]")

	r = newTill(t, spec)
	r.same(len(r.send(do(advance("approve")), say("")).Decision.Frozen), 0)
	r.decide("brief", do(set(`{"amount":4000}`), advance("director")), say(""))
	r.decide("pay", do(refund4000), say(""))
	r.ran(refund4000)
}

func TestASecondApproverIsNotAskedInVain(t *testing.T) {
	spec := func(lasts string) string {
		return `states:
  assess: { triggers: { manual: }, instructions: Assess., transitions: [{ to: approve, description: Due }] }
  approve: { type: human, lasts: ` + lasts + `, instructions: Go on?, transitions: [{ to: chat, description: Yes }] }
  chat: { instructions: Chat., transitions: [{ to: director, description: Due }] }
  director: { type: human, instructions: Pay?, transitions: [{ to: pay, description: Yes }] }
  pay: { instructions: Pay., ` + guardedRefund + ` }`
	}
	another := Firing{Variables: map[string]any{"amount": 4000}}
	r := asked(t, spec("turn"))
	r.decide("chat", say(""))
	r.fire(another, do(advance("director")), say(""))
	r.has(r.lastResult("s"), changedSince, "must go back there first")

	r = asked(t, spec("session"))
	r.decide("chat", say(""))
	r.fire(another, do(advance("director")), say(""))
	r.decide("pay", do(refund4000), say(""))
	r.ran(refund4000)
}

func TestAnInvariantsApprovalHoldsOnlyForTheValuesThatWereShown(t *testing.T) {
	r := asked(t, `states:
  work: { triggers: { manual: }, instructions: Work., `+guardedRefund+`, transitions: [{ to: approve, description: Due }] }
  approve: { type: human, instructions: Pay?, transitions: [{ to: work, type: approve, description: Yes }] }`,
		"workflows/nursery/invariants.yaml", "- { tool: refund, onlyAfter: { state: approve, edge: approve } }")
	r.has(fmt.Sprint(r.stored("s").Park.Decision), "map[amount:40]", "refund amount matches '40'")
	r.decide("work", do(refund40), do(set(`{"amount":4000}`), refund4000), say(""))
	r.ran(refund40)
}

func TestANewMessageAfterACancelFindsNoApproval(t *testing.T) {
	cancelled := func(lasts string) *till {
		r := asked(t, refunds("lasts: "+lasts, guardedRefund, ""))
		ctx, cancel := context.WithCancel(t.Context())
		_, err := r.executor(func(ctx context.Context, request *model.Request) (*model.Response, error) {
			cancel()
			return hangs(ctx, request)
		}).Decide(ctx, "s", Choice{To: "pay"})
		r.same(errors.Is(err, context.Canceled), true)
		return r
	}
	r := cancelled("turn")
	r.send(do(refund40), say(""))
	r.has(r.lastResult("s"), "the approval at 'approve' no longer stands")

	r = cancelled("session")
	r.send(do(refund40), say(""))
	r.ran(refund40)

	r = cancelled("turn")
	r.resume(do(refund40), say(""))
	r.ran(refund40)
}

// asRecordVersion1 rewrites a session as an earlier release would have stored it.
func (r *till) asRecordVersion1() {
	records, _, _ := r.config.Store.Read(r.Context(), "s")
	r.config.Store = memstore.New()
	journal := must(r.config.Store.Hold(r.Context(), "s"))
	for _, record := range records {
		if text := strings.Replace(string(record), `{"v":2`, `{"v":1`, 1); !strings.Contains(text, `{"started":`) {
			r.same(journal.Append(r.Context(), []byte(text)), nil)
		}
	}
	r.same(journal.Release(), nil)
}

func TestAnApprovalFromBeforeUsesWereCountedEndsWithTheNextMessage(t *testing.T) {
	r := asked(t, refunds("", guardedRefund, ""))
	r.decide("pay", sayAndDo("Waiting.", wait))
	r.asRecordVersion1()
	r.fire(Firing{Trigger: "timer"}, do(mail), sayAndDo("Waiting.", wait))
	r.send(do(refund40), say(""))
	r.has(r.lastResult("s"), "no longer stands")
	r.ran(mail)
}
