package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
)

const amountField = "fields: [{ name: amount, type: number, maximum: 1000 }]"

func (r *rig) choose(choice Choice, replies ...reply) *Outcome {
	r.Helper()
	return r.ok(r.executor(replies...).Decide(r.Context(), "s", choice))
}

// refuses wants a choice to be refused, and the session to be as it was.
func (r *rig) refuses(choice Choice, phrase string) {
	r.Helper()
	before := r.stored("s")
	_, err := r.executor().Decide(r.Context(), "s", choice)
	r.same(errors.Is(err, ErrRefused), true)
	r.has(err, phrase)
	r.same(r.stored("s"), before)
}

func approveWith(to, name string, v any) Choice {
	return Choice{To: to, Variables: map[string]any{name: v}}
}

func TestAQuestionShowsItsReferencesAsText(t *testing.T) {
	r := newTill(t, strings.Replace(refunds("", "", ""), "Pay?", `"${{amount}} for ${{order.id}}, ${{lines}}, ${{why}}, $${{amount}}"`, 1))
	outcome := r.send(do(set(`{"amount":40.10,"order":{"id":"$${{lines}}"},"lines":[1,"a"]}`), advance("approve")), say(""))
	r.same(outcome.Decision.Instructions, `40.10 for ${{lines}}, [1,"a"], (not set), ${{amount}}`)
}

func TestAChangedFieldIsCheckedLockedAndApproved(t *testing.T) {
	r := asked(t, refunds(amountField, guardedRefund, ""))
	r.same(r.stored("s").Park.Decision.Editable(), map[string]any{"amount": json.Number("40")})
	r.refuses(approveWith("pay", "amount", 4000), "must be at most 1000")
	r.refuses(approveWith("pay", "amount", "30"), "must be a number")
	r.refuses(approveWith("pay", "amount", nil), "cannot be null")
	r.refuses(approveWith("pay", "trigger", "x"), "not a field of the state 'approve'")

	outcome := r.choose(approveWith("pay", "amount", 30), do(set(`{"amount":40}`), refund40, `refund {"amount":30}`), say(""))
	r.has(texts(r.requests[0]), "They changed 'amount' to 30.")
	r.results(outcome, "Set", "Advanced", "'amount' is locked at 30", "BLOCKED", "Call 1")
	r.send(do(reset), do(set(`{"amount":50}`)), say(""))
	r.same(r.stored("s").Values["amount"], json.Number("50"))
}

func TestOnlyAnAcceptingChoiceNeedsValidFieldsAndLocksThem(t *testing.T) {
	r := newTill(t, refunds(amountField, guardedRefund, ""), clerk...)
	r.send(do(advance("approve")), say(""))
	r.refuses(Choice{To: "pay"}, "'amount' has no value")
	r.decide("assess", do(set(`{"amount":4000}`), advance("approve")), say(""))
	r.refuses(Choice{To: "pay"}, "must be at most 1000")
	r.decide("assess", do(set(`{"amount":40}`), advance("approve")), say(""))
	r.same(r.decide("pay", say("")).Variables["amount"], session.Variable{Value: json.Number("40"), Locked: true, LockedBy: session.LockedByApprover})
}

func TestAResetDoesNotUnlockAFieldThatTheHostSupplied(t *testing.T) {
	r := newTill(t, refunds(amountField, "", ""))
	r.fire(Firing{Variables: map[string]any{"amount": 40}}, do(advance("approve")), say(""))
	outcome := r.choose(approveWith("pay", "amount", 30), do(reset), do(set(`{"amount":50}`)), say(""))
	r.results(outcome, "Advanced", "Reset", "'amount' is locked at 30")
}

// twoChecks is a workflow with two human states in a row, which take more keys.
func twoChecks(first, second, grant string) string {
	return `states:
  assess: { triggers: { manual: }, instructions: Assess., transitions: [{ to: first, description: Due }] }
  first: { type: human, instructions: Pay?, transitions: [{ to: second, type: approve, description: Yes }], ` + first + ` }
  second: { type: human, instructions: Pay?, transitions: [{ to: pay, type: approve, description: Yes }, { to: decline, type: reject, description: No }], ` + second + ` }
  pay: { instructions: Pay., tools: { allow: [` + grant + `] } }
  decline: { instructions: Decline., tools: { allow: [mail] } }`
}

func atFirstCheck(t *testing.T, spec string, more ...string) *till {
	r := newTill(t, spec, more...)
	r.fire(Firing{By: "rita"}, do(set(`{"amount":40}`), advance("first")), say(""))
	return r
}

func TestAFieldCannotChangeWhatAnEarlierPersonApproved(t *testing.T) {
	r := atFirstCheck(t, twoChecks("", amountField, `{ tool: refund, args: { amount: "${{amount}}" } }`))
	r.decide("second", say(""))
	r.results(r.choose(approveWith("pay", "amount", 200), do(refund200), say("")), "Set", "Advanced", "approved at 'first' has changed")
	r.has(r.events, "that approval must be given again")
	r.ran()
}

func TestASubWorkflowsFieldCannotChangeAnApprovedInput(t *testing.T) {
	r := newTill(t, refunds("", guardedRefund, ""), "workflows/clerk/workflow.yaml", refunds(amountField, `tools: { allow: [{ tool: refund, args: { amount: "${{amount}}" } }] }`, ""))
	r.send(do(set(`{"amount":40}`), advance("approve")), say(""))
	r.decide("pay", do(callClerk), do(advance("approve")), say(""), say(""))
	r.refuses(approveWith("pay", "amount", 200), "called with values that a person approved")
	r.decide("pay", do(refund40), say(""), say(""))
	r.ran(refund40)
}

func TestNamedDecidersMeetTheQuorumAndNotBy(t *testing.T) {
	const grant = `{ tool: refund, when: ["args.amount == decisions.first.fields.amount", "decisions.second.by == ['bo', 'cy']", "decisions.second.edge == 'approve'"] }`
	spec := twoChecks(amountField, "quorum: 2, notBy: [requester, first]", grant)
	r := atFirstCheck(t, spec)
	r.choose(Choice{To: "second", By: []string{"al"}, Variables: map[string]any{"amount": 200}}, say(""))
	r.refuses(Choice{To: "pay", By: []string{"bo", "Rita"}}, "Rita started this turn")
	r.refuses(Choice{To: "decline", By: []string{"al"}}, "al decided at 'first'")
	r.refuses(Choice{To: "pay", By: []string{"bo", "BO"}}, "takes 2 different people, and the choice names 1")
	r.choose(Choice{To: "pay", By: []string{"bo", "cy"}}, do(refund40, refund200), say(""))
	r.has(r.told(), "!warning")
	r.ran(refund200)

	r = atFirstCheck(t, spec)
	r.decide("second", say(""))
	r.ends(r.choose(Choice{To: "decline", By: []string{"bo"}}, say("")), "completed in decline")

	r = atFirstCheck(t, spec)
	r.decide("second", say(""))
	r.decide("pay", say(""))
	r.has(r.events, "one decision stands for all of them")
}

func TestAPersonsChoiceMeetsItsConditionWithTheirValues(t *testing.T) {
	const when = `type: approve, when: [{ that: vars.amount < 35, else: Pay less. }, "decisions.approve.fields.amount < 35"]`
	r := asked(t, strings.Replace(refunds(amountField, "", ""), "type: approve", when, 1))
	r.has(r.stored("s").Park.Decision.Conditions["pay"], "vars.amount < 35")
	r.refuses(Choice{To: "pay"}, "Pay less")
	r.ends(r.choose(approveWith("pay", "amount", 30), say("")), "completed in pay")
}

func TestADecisionCountsUntilItsDueTime(t *testing.T) {
	due := noon.Add(24 * time.Hour)
	for name, c := range map[string]struct {
		now    time.Time
		choice Choice
		ends   string
	}{
		"in time":                 {due.Add(-time.Millisecond), Choice{To: "pay"}, "pay"},
		"late":                    {due, Choice{To: "pay"}, "expired"},
		"made in time, run later": {due.Add(time.Hour), Choice{To: "pay", At: noon}, "pay"},
		"the host's timer":        {noon, Choice{TimeOut: true}, "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			r := asked(t, refunds(amountField+", timeout: { after: 24h, to: expired }", "", "  expired: { instructions: Remind., tools: { allow: [mail] } }"))
			r.config.Now = func() time.Time { return c.now }
			outcome := r.choose(c.choice, say(""))
			r.ends(outcome, "completed in "+c.ends)
			r.same([]bool{outcome.TimedOut, !outcome.Variables["amount"].Locked}, []bool{c.ends == "expired", c.ends == "expired"})
		})
	}
	asked(t, refunds("", "", "")).refuses(Choice{TimeOut: true}, "has no timeout")
}

func TestATimeoutOpensNothingThatAnApprovalWould(t *testing.T) {
	const remind = "  remind: { instructions: Remind., tools: { allow: [mail] }, transitions: [{ to: pay, description: Go on }] }"
	r := asked(t, refunds("timeout: { after: 1h, to: remind }", guardedRefund, remind))
	r.results(r.choose(Choice{TimeOut: true}, do(mail, advance("pay")), do(refund40), say("")), "Set", "Advanced", "Call 1", "Advanced", "BLOCKED")

	// The state has a second way in, which needs no person.
	direct := refunds("timeout: { after: 1h, to: pay }", guardedRefund, "")
	for _, spec := range []string{direct, strings.Replace(direct, "description: Due }", "description: Due }, { to: pay, description: Small }", 1)} {
		r = asked(t, spec)
		r.results(r.choose(Choice{TimeOut: true}, do(refund40), say("")), "Set", "Advanced", "BLOCKED")
	}
}

func TestATimeoutCannotJoinTheApprovedWorkLaterOn(t *testing.T) {
	const (
		onward   = "transitions: [{ to: send, description: Ready }]"
		send     = "  send: { instructions: Send., " + guardedRefund + " }\n"
		director = "  director: { type: human, instructions: Pay?, timeout: { after: 1h, to: send }, transitions: [{ to: %s, type: approve, description: Yes }] }\n"
		timeout  = "timeout: { after: 1h, to: send }"
	)
	toDirector := strings.Replace(onward, "send", "director", 1)
	for name, c := range map[string]struct{ spec, want string }{
		"after the approval's target": {refunds(timeout, onward, send), "BLOCKED"},
		"after a second approval":     {refunds(timeout, toDirector, send+fmt.Sprintf(director, "send")), "BLOCKED"},
		"where a rejection leads too": {strings.Replace(refunds(timeout, onward, send), "to: assess, type: refine", "to: send, type: reject", 1), "Call 1"},
		"where a failure leads":       {refunds(timeout, "on_error: send", send), "Call 1"},
		"where another timeout leads": {refunds(timeout, toDirector, send+fmt.Sprintf(director, "done")+"  done: {}"), "Call 1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := asked(t, c.spec)
			r.results(r.choose(Choice{TimeOut: true}, do(refund40), say("")), "Set", "Advanced", c.want)
		})
	}
}

func TestATimeoutCanLeadToAnotherPerson(t *testing.T) {
	r := atFirstCheck(t, twoChecks("timeout: { after: 1h, to: second }", "", `refund, { tool: look, when: "decisions.first.edge == 'timeout'" }, mail`),
		"workflows/nursery/invariants.yaml", "- { tool: mail, onlyAfter: { state: first, edge: approve } }")
	r.same(r.choose(Choice{TimeOut: true, Seq: 1}, say("")).Decision.State, "second")
	r.refuses(Choice{To: "second", Seq: 1}, "now awaits decision 2")
	r.decide("pay", do(refund40), do("look {}"), do(mail), say(""))
	r.ran(refund40, "look {}")
}

func TestASubWorkflowsDecisionTimesOutThroughItsRoot(t *testing.T) {
	r := newTill(t, counter("archmax_workflow_clerk", ""), "workflows/clerk/workflow.yaml", twoChecks("notBy: requester, timeout: { after: 1h, to: decline }", "", "refund"))
	q := r.fire(Firing{By: "rita"}, do(callClerk), do(advance("first")), say(""), say("")).Decision
	r.same([]any{q.BarredAs("rita"), q.DueAt.Time}, []any{"requester", noon.Add(time.Hour)})
	r.config.Now = func() time.Time { return noon.Add(time.Hour) }
	r.same(r.decide("second", say("Too late."), say("")).TimedOut, true)
	r.same(r.stored("s~1").Position, "decline")
}

func TestWhoeverWakesAWaitingSessionIsARequesterToo(t *testing.T) {
	const wait = `archmax_wait {"reason":"The amount"}`
	checked := twoChecks("notBy: requester", "", "refund")
	alone := newTill(t, checked)
	alone.fire(Firing{By: "rita"}, sayAndDo("How much?", wait))
	alone.fire(Firing{By: "sam", Message: "900"}, do(advance("first")), say(""))

	inChild := newTill(t, counter("archmax_workflow_clerk", ""), "workflows/clerk/workflow.yaml", checked)
	inChild.fire(Firing{By: "rita"}, do(callClerk), sayAndDo("How much?", wait), say(""))
	inChild.fire(Firing{By: "sam", Message: "900"}, do(advance("first")), say(""), say(""))

	for _, r := range []*till{alone, inChild} {
		r.refuses(Choice{To: "second", By: []string{"rita"}}, "rita started this turn")
		r.refuses(Choice{To: "second", By: []string{"sam"}}, "sam started this turn or sent input to it")
	}
}
