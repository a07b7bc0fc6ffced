package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	asksOver100 = `{ tool: refund, when: args.amount < 5000, ask: { when: args.amount > 100, approvers: [finance], timeout: 1h } }`
	refund200   = `refund {"amount":200}`
	refund300   = `refund {"amount":300}`
	stillWaits  = "waits for a person's approval"
)

// counter is a workflow whose state pay has these grants, and more keys.
func counter(grants, keys string) string {
	return `states:
  pay: { triggers: { manual: }, instructions: Pay., tools: { allow: [mail, look, ` + grants + `] }, transitions: [{ to: done, description: Paid }], ` + keys + ` }
  done: { instructions: Thank. }`
}

// askedAbout is a till whose agent has made calls, of which one waits for a person.
func askedAbout(t *testing.T, calls ...string) *till {
	r := newTill(t, counter(asksOver100, ""))
	r.ends(r.send(do(calls...), say("")), "awaiting_decision in pay")
	return r
}

func TestAnApprovedCallRunsOnceAndBeforeAnyModel(t *testing.T) {
	r := newTill(t, counter(asksOver100, ""))
	outcome := r.send(do(set(`{"order":"A-17"}`), `refund {"amount":200,"order":"${{order}}","note":"$${{order}}"}`), say("It waits."))
	const exact = `refund {"amount":200,"note":"${{order}}","order":"A-17"}`
	q := outcome.Decision
	r.has(q.Call.Args, "amount:200 note:${{order}} order:A-17")
	r.same([]any{q.Call.Tool, q.Approvers, q.DueAt.Time, outcome.Reply}, []any{"refund", []string{"finance"}, noon.Add(time.Hour), "It waits."})
	r.ran()

	outcome = r.decide("approve", func(ctx context.Context, request *model.Request) (*model.Response, error) {
		r.ran(exact)
		r.same(request.Messages[len(request.Messages)-1].Text, "Call 1")
		return do(`refund {"amount":200,"order":"${{order}}","note":"$${{order}}"}`)(ctx, request)
	}, say(""))
	r.has(r.told(), "decided state-enter tool-called tool-result parked")
	r.results(outcome, "Set", "Call 1", stillWaits)
	r.same(outcome.Decision.Seq, 2)
	r.refuses(Choice{To: "approve", Seq: 1}, "now awaits decision 2")
	r.ran(exact)
}

func TestARejectionOrATimeoutIsTheCallsError(t *testing.T) {
	for want, choice := range map[string]Choice{
		"Error: a person rejected this call, so it did not run. Their comment: Too much": {To: "reject", Comment: "Too much"},
		"Error: nobody approved this call within 1h, so it did not run.":                 {To: "approve", At: noon.Add(time.Hour)},
	} {
		r := askedAbout(t, refund200)
		outcome := r.choose(choice, say("Sorry."))
		r.ends(outcome, "completed in pay")
		call, sent := session.Calls(outcome.Messages)[0], r.requests[0].Messages
		r.same([]string{call.Result, call.Status, sent[len(sent)-1].Text}, []string{want, session.CallRejected, want})
		r.same(outcome.TimedOut, choice.To == "approve")
		r.ran()
	}
}

func TestTheCallsOfOneResponseAreAskedAboutInTurn(t *testing.T) {
	r := askedAbout(t, refund200, refund40, `refund {"amount":9000}`, refund300, advance("done"))
	r.ran(refund40)
	r.has(r.decide("reject", say("")).Decision.Call.Args, "300")
	r.same(r.purposes(), "C")
	outcome := r.decide("approve", do(advance("done")), say(""))
	r.results(outcome, "rejected", "Call 1", "BLOCKED", "Call 2", "the session stays in 'pay'", "Advanced")
	r.ran(refund40, refund300)
}

func TestNobodyIsAskedAfterTheResponseHasMovedOn(t *testing.T) {
	r := newTill(t, counter(asksOver100, ""))
	r.results(r.send(do(advance("done"), refund200), say("")), "Advanced", "nobody was asked")
	r.ran()
}

func TestChangedArgumentsMeetEveryRuleAgain(t *testing.T) {
	r := askedAbout(t, refund200)
	r.refuses(Choice{To: "done"}, "choose one of 'approve', 'reject'")
	r.refuses(approveWith("approve", "amount", 9000), "do not allow the call with the changed arguments")
	r.refuses(approveWith("approve", "amount", "150"), "must be a number, not a string")
	r.refuses(approveWith("approve", "sum", 150), "you can change 'amount'")
	outcome := r.choose(approveWith("approve", "amount", 150), say(""))
	r.has(texts(r.requests[0]), "They changed 'amount' to 150.")
	r.same(string(session.Calls(outcome.Messages)[0].Args), `{"amount":150}`)
	r.ran(`refund {"amount":150}`)
}

func TestArgumentsThatOthersMustApproveAreAskedAboutAgain(t *testing.T) {
	r := newTill(t, counter(`{ tool: refund, when: args.amount <= 1000, ask: { approvers: [clerk] } }, { tool: refund, when: args.amount > 1000, ask: { approvers: [director] } }`, ""))
	r.send(do(refund200), say(""))
	q := r.choose(approveWith("approve", "amount", 4000), say("")).Decision
	r.has([]any{q.Approvers, q.Call.Args}, "[director] map[amount:4000]")
	r.ran()
	r.decide("approve", say(""))
	r.ran(refund4000)
}

func TestAnApprovedCallIsBlockedIfItsRulesNoLongerHold(t *testing.T) {
	r := newTill(t, "facts: { stock: { from: look, maxAge: 1m, outdatedBy: [refund] } }\n"+counter(`{ tool: refund, when: has(facts.stock), ask: true }`, ""))
	r.send(do("look {}"), do(refund200, refund300), say(""))
	r.results(r.decide("approve", do("look {}"), do(refund300), say("")), "Call 1", "Call 2", "BLOCKED", "Call 3", stillWaits)
	r.config.Now = func() time.Time { return noon.Add(time.Hour) }
	r.results(r.decide("approve", say("")), "Call 1", "Call 2", "BLOCKED", "Call 3", "BLOCKED")
	r.ran("look {}", refund200, "look {}")
}

func TestAMessageIsAnsweredWhileACallWaits(t *testing.T) {
	r := askedAbout(t, refund200)
	outcome := r.fire(Firing{Message: "approve"}, sayAndDo("Not yet.", refund300, mail))
	r.same([]any{outcome.Reply, outcome.Decision.Seq}, []any{"Not yet.", 1})
	r.ran()
	r.results(r.decide("approve", say("")), "Call 1", "BLOCKED", "BLOCKED")
	r.ran(refund200)
	// An endpoint refuses a conversation in which a call is not followed by its result.
	var open []string
	for _, message := range r.requests[0].Messages {
		if message.Role == model.ToolResult {
			r.same(message.CallID, open[0])
			open = open[1:]
			continue
		}
		r.same(len(open), 0)
		for _, call := range message.ToolCalls {
			open = append(open, call.ID)
		}
	}
}

func TestAMessageDoesNotUseUpTheDecisionThatAWaitingCallIsBehind(t *testing.T) {
	r := asked(t, refunds("", "tools: { allow: ["+asksOver100+"] }", ""))
	r.decide("pay", do(refund40, refund200), say(""))
	r.send(say("Not yet."))
	r.results(r.decide("approve", do(refund300), say("")), "Set", "Advanced", "Call 1", "Call 2", alreadyUsed)
}

func TestACancelDropsTheCallsThatWait(t *testing.T) {
	r := askedAbout(t, refund200, refund300)
	r.cancelAsAServerDoes()
	r.refuses(Choice{To: "approve"}, "is not waiting for a decision")
	r.results(r.send(say("")), "cut off", "cut off")
	r.ran()
}

func TestAnApprovedCallOutlastsAnOutageButNotANewTurn(t *testing.T) {
	for _, resumes := range []bool{true, false} {
		r := askedAbout(t, refund200)
		r.down("refund")
		r.cutOff(r.executor().Decide(t.Context(), "s", Choice{To: "approve"}))
		if r.answer = nil; resumes {
			r.results(r.resume(say("")), "Call 1")
			r.ran(refund200)
		} else {
			r.results(r.send(say("")), "cut off")
			r.ran()
		}
	}
}

func TestOnlyTheAgentCanWaitForAnApproval(t *testing.T) {
	const script = "await tools.refund({amount: 200})"
	r := newTill(t, counter(asksOver100+", archmax_eval", ""))
	r.results(r.send(do(`archmax_eval {"code":"`+script+`"}`), say("")), "approv")
	r.ran()

	r = newTill(t, counter(asksOver100, "type: grader"))
	r.send(do(refund200), do(advance("done")), say(""))
	r.has(texts(r.requests[1]), "only the agent can wait")
	r.ran()

	r = newTill(t, `states: { pay: { type: code, script: scripts/pay.js, triggers: { manual: }, tools: { allow: [`+asksOver100+`] } } }`, "workflows/nursery/scripts/pay.js", script)
	r.has(r.send().Rejected, "approv")
	r.ran()
}

var askingClerk = []string{"workflows/clerk/workflow.yaml", counter(asksOver100, "")}

func TestASubWorkflowsCallIsDecidedOnItsRoot(t *testing.T) {
	r := newTill(t, counter("archmax_workflow_clerk", ""), askingClerk...)
	outcome := r.send(do(callClerk), do(refund200, refund300), say(""), say(""))
	r.same([]string{outcome.Decision.Call.Tool, outcome.Delegation.Workflow}, []string{"refund", "clerk"})
	r.refuses(approveWith("approve", "amount", 9000), "changed arguments")
	r.same(r.choose(approveWith("approve", "amount", 150), say(""), say("")).Decision.Seq, 2)
	outcome = r.choose(Choice{TimeOut: true}, say("One paid."), say(""))
	r.same([]any{outcome.Status, outcome.TimedOut}, []any{session.Completed, true})
	r.ran(`refund {"amount":150}`)
}

func TestACallOfASubWorkflowCanBeAskedAbout(t *testing.T) {
	r := newTill(t, counter("{ tool: archmax_workflow_clerk, ask: true }", ""), askingClerk...)
	r.same(r.send(do(callClerk), say("")).Decision.Call.Tool, "archmax_workflow_clerk")
	r.same(r.decide("approve", do(refund200), say(""), say("")).Decision.Call.Tool, "refund")
	r.ends(r.decide("approve", say("Paid."), say("")), "completed in pay")
	r.ran(refund200)
}

// The store fails at each record in turn, from the first message to the last answer.
func TestNoCrashRunsAnAskedCallTwiceOrUnapproved(t *testing.T) {
	for first, spec := range map[string]string{refund200: counter(asksOver100, ""), callClerk: counter("archmax_workflow_clerk", "")} {
		for records, crashed := int64(1), true; crashed; records++ {
			r := newTill(t, spec, askingClerk...)
			r.config.Models = func(model.Purpose, string) (model.Model, error) { return callsOnce{first}, nil }
			room := r.limitStore()
			room.Store(records)
			approvals := 0
			_, err := r.start()
			for crashed = false; ; {
				if err != nil {
					crashed = true
					room.Store(1 << 30)
				}
				if approvals == 0 {
					r.ran()
				}
				if s := r.stored("s"); s.Status == session.AwaitingDecision {
					approvals++
					_, err = r.executor().Decide(t.Context(), "s", Choice{To: "approve"})
				} else if s.End.Resumable {
					_, err = r.executor().Resume(t.Context(), "s")
				} else {
					break
				}
				if errors.Is(err, ErrRefused) {
					t.Fatalf("after %d records: %v", records, err)
				}
			}
			if len(r.calls) > 1 || !crashed && len(r.calls) != 1 {
				t.Errorf("after %d records the calls were %v", records, r.calls)
			}
			if len(r.calls) == 0 {
				r.has(fmt.Sprint(r.stored("s").Messages, r.childMessages()), "interrupted")
			}
		}
	}
}

func (r *till) childMessages() []session.Message {
	if child, err := session.Load(r.Context(), r.config.Store, "s~1"); err == nil {
		return child.Messages
	}
	return nil
}

// callsOnce is a scripted model that makes one call in each session, and then only answers.
type callsOnce struct{ inRoot string }

func (m callsOnce) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	switch {
	case slices.ContainsFunc(model.WithoutAdditions(request.Messages), func(m *model.Message) bool { return m.Role == model.Assistant }):
		return say("Done.")(ctx, request)
	case request.Workflow == "clerk":
		return do(refund200)(ctx, request)
	}
	return do(m.inRoot)(ctx, request)
}
