package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
)

var (
	outage   = &model.Outage{Service: "bank", Err: errors.New("the bank is down")}
	deferral = &model.Deferral{Reason: "The cap has no room."}
)

func (r *till) down(tool string) {
	r.answer = func(called string) error {
		if called == tool {
			return outage
		}
		return nil
	}
}

// cutOff wants an invocation that an outage has ended.
func (r *till) cutOff(_ *Outcome, err error) {
	r.Helper()
	end := r.stored("s").End
	if !errors.Is(err, outage) || end == nil || !end.Resumable || end.Outage != "bank" {
		r.Fatalf("got %v and the end %+v", err, end)
	}
}

func (r *till) start(replies ...reply) (*Outcome, error) {
	return r.executor(replies...).Send(r.Context(), Firing{SessionID: "s", Message: "Pay"})
}

func TestAResumeMakesTheCallsThatAnOutageHeldBack(t *testing.T) {
	r := asked(t, refunds("", guardedRefund+", transitions: [{ to: done, description: Paid }]", "  done: { instructions: Thank. }"),
		"workflows/nursery/invariants.yaml", "- { tool: refund, onlyAfter: { state: approve, edge: approve }, maxCalls: 1 }")
	r.down("refund")
	r.cutOff(r.executor(do(mail, set(`{"note":1}`), `refund {"amount":"${{amount}}"}`, advance("done"))).Decide(t.Context(), "s", Choice{To: "pay"}))
	r.cutOff(r.executor().Resume(t.Context(), "s"))
	r.same(r.stored("s").Position, "pay")

	r.answer = nil
	outcome := r.resume(say("Paid."))
	r.ends(outcome, "completed in done")
	r.results(outcome, "Set", "Advanced", "Call 1", "Set", "Call 2", "Advanced")
	r.ran(mail, `refund {"amount":"40"}`)
	r.same(len(outcome.UnknownEffects), 0)
}

func TestANewMessageDropsHeldCallsAndKeepsTheirApproval(t *testing.T) {
	r := asked(t, refunds("", guardedRefund, ""))
	r.down("refund")
	r.cutOff(r.executor(do(refund40)).Decide(t.Context(), "s", Choice{To: "pay"}))
	r.answer = nil
	r.results(r.send(do(refund40), say("")), "Set", "Advanced", "cut off before this call could finish", "Call 1")
}

func TestAScriptStartsOverAfterAnOutageAndRepeatsNothing(t *testing.T) {
	const script = `const first = await tools.look({}); await tools.refund({amount: 40});
try { await tools.mail({first}) } catch { await tools.refund({amount: 4000}) }; undefined`
	for name, c := range map[string]struct {
		keys          string
		first, second []reply
	}{
		"a code state":     {"type: code, script: scripts/pay.js", nil, nil},
		"a before hook":    {"before: { script: hooks/pay.js }", nil, []reply{say("")}},
		"an after hook":    {"after: { script: hooks/pay.js }", []reply{say("")}, nil},
		"a hook on a move": {"after: { script: hooks/pay.js }, transitions: [{ to: pay, description: Again }]", []reply{do(advance("pay"))}, []reply{say("")}},
		"the agent's code": {"", []reply{do(fmt.Sprintf(`archmax_eval {"code":%q}`, script))}, []reply{say("")}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTill(t, desk(c.keys), "workflows/nursery/scripts/pay.js", script, "workflows/nursery/hooks/pay.js", script)
			r.down("mail")
			r.cutOff(r.start(c.first...))
			r.cutOff(r.executor().Resume(t.Context(), "s"))
			r.answer = nil
			r.ends(r.resume(c.second...), "completed in pay")
			r.ran("look {}", refund40, `mail {"first":"Call 1"}`)
			r.same(len(r.stored("s").Rerun), 0)
		})
	}
}

func TestAScriptThatStartsOverWithOtherArgumentsDoesNotActTwice(t *testing.T) {
	r := newTill(t, desk("type: code, script: scripts/pay.js"), "workflows/nursery/scripts/pay.js", "await tools.refund({id: Math.random()}); await tools.mail({}); undefined")
	r.down("mail")
	r.cutOff(r.start())
	r.answer = nil
	r.has(r.resume().Rejected, "refund was called with other arguments")
	r.same(len(r.calls), 1)
}

func TestAnOutageLetsAScriptsOtherCallsFinish(t *testing.T) {
	const calls = 150
	r := newTill(t, desk("type: code, script: scripts/pay.js"), "workflows/nursery/scripts/pay.js",
		fmt.Sprintf("await Promise.all(Array.from({length: %d}, (_, order) => tools.refund({order}))); undefined", calls))
	var mu sync.Mutex
	paid, limited := map[string]int{}, make(chan struct{})
	limit := sync.OnceFunc(func() { close(limited) })
	var arrived atomic.Int64
	r.config.Tools[0].Run = func(_ context.Context, call ToolCall) (string, error) {
		if arrived.Add(1) == 3 {
			defer limit()
			return "", outage
		}
		<-limited // so that calls are under way when one meets the outage
		mu.Lock()
		defer mu.Unlock()
		paid[string(call.Args)]++
		return "Paid", nil
	}
	r.cutOff(r.start())
	outcome := r.resume()
	r.ends(outcome, "completed in pay")
	r.same([]int{len(paid), slices.Max(slices.Collect(maps.Values(paid))), len(outcome.UnknownEffects)}, []int{calls, 1, 0})
}

func TestAScriptThatStartsOverMayComeToItsCallsInAnotherOrder(t *testing.T) {
	r := newTill(t, desk("type: code, script: scripts/pay.js"), "workflows/nursery/scripts/pay.js", "await tools.refund({amount: 40}); await tools.mail({}); undefined")
	r.down("mail")
	r.cutOff(r.start())
	r.answer = nil
	r.write("workflows/nursery/scripts/pay.js", "await Promise.all([tools.refund({amount: 4000}), tools.look({}).then(() => tools.refund({amount: 40}))]); undefined")
	r.ends(r.resume(), "completed in pay")
	r.ran(refund40, "look {}", refund4000)
}

func TestAScriptThatCannotStartOverIsFlagged(t *testing.T) {
	r := newTill(t, desk(""))
	r.down("mail")
	r.cutOff(r.start(do(`archmax_eval {"code":"const amount = 40"}`), do(`archmax_eval {"code":"await tools.refund({amount}); await tools.mail({})"}`)))
	r.answer = nil
	outcome := r.resume(do(refund40), say(""))
	r.results(outcome, "", `do not repeat them: refund {"amount":40}`, notAgain)
	r.same(len(outcome.UnknownEffects), 1)
}

func TestAMessageDuringAnOutageLosesNoWork(t *testing.T) {
	spec := strings.Replace(desk("type: code, script: scripts/pay.js"), "manual: }", "manual: { requires: [order] } }", 1)
	about := func(order string) Firing { return Firing{SessionID: "s", Variables: map[string]any{"order": order}} }
	held := func() *till {
		r := newTill(t, spec, "workflows/nursery/scripts/pay.js", "export default async ({ variables: { order }, tools }) => { await tools.mail({order}); await tools.refund({order}) }")
		r.down("refund")
		r.cutOff(r.executor().Send(t.Context(), about("A")))
		r.answer = nil
		return r
	}
	r := held()
	_, err := r.start()
	r.has(err, "'order' is not set", "still has a turn to resume")
	r.resume()
	r.ran(`mail {"order":"A"}`, `refund {"order":"A"}`)

	r = held()
	outcome := r.fire(about("B"))
	r.ends(outcome, "completed in pay")
	r.ran(`mail {"order":"A"}`, `mail {"order":"B"}`, `refund {"order":"B"}`)
	r.has(outcome.UnknownEffects, "mail map[order:A]")
}

func TestASubWorkflowGoesOnWhereAnOutageStoppedIt(t *testing.T) {
	for name, call := range map[string]string{"called by the agent": callClerk, "called by a script": `archmax_eval {"code":"await tools.archmaxWorkflowClerk({amount: 40})"}`} {
		t.Run(name, func(t *testing.T) {
			r := newTill(t, desk(""), clerk...)
			r.cutOff(r.start(do(call), do(mail), fails(outage)))
			r.down("refund")
			r.cutOff(r.executor(do(refund40)).Resume(t.Context(), "s"))
			r.answer = nil
			r.results(r.resume(say("The clerk has paid."), say("")), "The clerk has paid.")
			r.ran(mail, refund40)
		})
	}
}

func TestAChildThatTookADecisionGoesOnAfterAnOutage(t *testing.T) {
	r := newTill(t, desk(""), "workflows/clerk/workflow.yaml", refunds("", guardedRefund, ""))
	r.send(do(callClerk), do(advance("approve")), say(""), say(""))
	r.down("refund")
	r.cutOff(r.executor(do(refund40)).Decide(t.Context(), "s", Choice{To: "pay"}))
	r.cutOff(r.executor().Resume(t.Context(), "s"))
	r.answer = nil
	r.ends(r.resume(say("Paid."), say("")), "completed in pay")
	r.ran(refund40)
}

func TestARubricOrAGraderWaitsForAnOutageOrACap(t *testing.T) {
	const done = "\n  done: { instructions: Thank. }"
	for name, c := range map[string]struct {
		spec          string
		first, second []reply
	}{
		"a rubric": {"states:\n  work: { triggers: { manual: }, instructions: Work., on_error: work, after: { rubric: { instructions: Fair. } }, transitions: [{ to: done }] }" + done,
			[]reply{do(advance("done"))}, []reply{verdict("ok"), say("")}},
		"a grader": {"states:\n  work: { type: grader, triggers: { manual: }, instructions: Fair?, tools: { allow: [mail] }, transitions: [{ to: done, description: Yes }] }" + done,
			[]reply{do(mail)}, []reply{do(mail), do(advance("done")), say("")}},
	} {
		for _, cause := range []error{outage, deferral} {
			t.Run(name+", "+cause.Error(), func(t *testing.T) {
				r := newTill(t, c.spec)
				if outcome, err := r.start(append(c.first, fails(cause))...); errors.Is(cause, outage) {
					r.cutOff(outcome, err)
				} else {
					r.same([]any{r.ok(outcome, err).Wait.Deferred, outcome.Wait.Reason}, []any{true, deferral.Reason})
				}
				r.ends(r.resume(c.second...), "completed in done")
				r.same(len(r.calls), strings.Count(c.spec, "mail"))
			})
		}
	}
}

func TestAResumeAnswersAMessageThatAParkedSessionOwes(t *testing.T) {
	r := asked(t, refunds("", "", ""))
	_, err := r.executor(fails(outage)).Reply(t.Context(), "s", "How long?")
	r.same(errors.Is(err, outage), true)
	outcome := r.resume(say("A day."))
	r.same([]any{outcome.Reply, outcome.Decision.Seq}, []any{"A day.", 1})
}

func TestAResumeDoesNotRenewTheModelCalls(t *testing.T) {
	r := newTill(t, "budget: { maxModelCalls: 3 }\n"+beds("on_error: done", ""))
	r.cutOff(r.start(do(list), do(list), fails(outage)))
	r.cutOff(r.executor(do(list), fails(outage)).Resume(t.Context(), "s"))
	r.same(r.stored("s").Position, "done")
	r.ends(r.resume(say("")), "completed in done")
	r.ends(r.send(do(list), do(list), say("")), "completed in done")
}
