package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
)

func evaluate(code string) string { return `archmax_eval {"code":"` + code + `"}` }

func TestARefundNeedsItsFacts(t *testing.T) {
	s := newShop(t, shopDesk(checkedRefund))
	s.results(s.send(
		do(refundOf(40)), do(readOrder, refundOf(40)), do(signIn, `signin {"name":"bob"}`),
		do(`order {"id":"bob-1"}`, `refund {"id":"bob-1","amount":40}`), do(refundOf(101), refundOf(`"40"`)),
		do(`refund {"id":"ada-1","amount":40,"Amount":4000}`), do(refundOf(40), refundOf(40)), do(readOrder, refundOf(40)), say("")),
		lookItUp, "open", "Call signin first", "ada", "bob",
		"open", "refund: That order is another customer's.", "`args.amount <= facts.orders[args.id].total` does not hold", "cannot be checked",
		"differ only in letter case", refundDone, "no longer counts after a call of refund or cancel", "closed", "== 'open'` does not hold")
	s.same(len(s.refunds), 1)
	s.has(s.requests[0].System, "refund is allowed if `facts.orders[args.id].customer == facts.customer` (otherwise: That order",
		"`facts.orders[args.id]` is kept from the latest successful call of order")
	s.same(instructions(s.requests[len(s.requests)-1]), instructions(s.requests[0]))
}

func TestFactsOutlastATurnAndOnlyTheHostsToolsSetThem(t *testing.T) {
	s := newShop(t, shopDesk(checkedRefund))
	s.fire(Firing{Message: "Hello", Variables: map[string]any{"facts": map[string]any{"customer": "ada"}, "customer": "ada"}},
		do(`signin {}`, set(`{"orders":{"ada-1":{"total":9}}}`), `order {"id":""}`), say(""))
	s.same(s.facts("s"), []string(nil))
	s.send(do(signIn, readOrder), say(""))
	s.send(do(refundOf(100)), say(""))
	s.same(s.lastResult("s"), refundDone)
}

func TestWhatAFactKeeps(t *testing.T) {
	for name, c := range map[string]struct{ declared, text, structured, want string }{
		"text":               {"", "Ada", "", `"Ada"`},
		"JSON":               {"", `{"id": 9007199254740993}`, "", `{"id":9007199254740993}`},
		"structured content": {"", `{"id":1}`, `{"id":2}`, `{"id":2}`},
		"a value":            {", value: result.id + args.n", `{"id":0.1}`, "", "0.3"},
		"a missing field":    {", value: result.id", `{}`, "", "warning: has no"},
		"a missing key":      {", key: result.id", `{}`, "", "warning: has no"},
		"too much":           {"", strings.Repeat("x", maxFactBytes), "", "warning: 16 MiB"},
		"too deep":           {"", strings.Repeat("[", 2*maxNesting) + strings.Repeat("]", 2*maxNesting), "", "warning: nested deeper"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "facts: { found: { from: find"+c.declared+" } }\nstates: { desk: { triggers: { manual: }, tools: { allow: [find] } } }")
			r.tool("find", func(_ context.Context, call ToolCall) (string, error) {
				SetStructured(call, json.RawMessage(c.structured))
				return c.text, nil
			})
			r.send(do(`find {"n":0.2}`), say(""))
			facts := r.stored("s").Facts.List()
			if cause, warned := strings.CutPrefix(c.want, "warning: "); warned {
				r.same(len(facts), 0)
				r.has(r.events, "did not set the fact 'found'", cause)
			} else if len(facts) != 1 || string(must(json.Marshal(facts[0].Value))) != c.want {
				t.Errorf("the facts are %+v, want %s", facts, c.want)
			}
		})
	}
}

func TestWhatEndsAFact(t *testing.T) {
	aging := strings.Replace(shopDesk(checkedRefund), "key: args.id,", "key: args.id, maxAge: 10m,", 1)
	after := func(wait time.Duration) func(*shop) {
		return func(s *shop) { s.config.Now = func() time.Time { return noon.Add(wait) } }
	}
	edit := func(old, text string) func(*shop) {
		return func(s *shop) { s.write("workflows/nursery/workflow.yaml", strings.Replace(aging, old, text, 1)) }
	}
	calls := func(call string) func(*shop) { return func(s *shop) { s.send(do(call), say("")) } }
	for name, c := range map[string]struct {
		then func(*shop)
		want string
	}{
		"nearly its age":           {after(10*time.Minute - time.Second), refundDone},
		"its age":                  {after(10 * time.Minute), lookItUp},
		"a change of its order":    {calls(cancelIt), lookItUp},
		"a change of another":      {calls(`cancel {"id":"ada-2"}`), refundDone},
		"a change without the key": {calls(`cancel {}`), lookItUp},
		"a key in two spellings":   {calls(`cancel {"id":"ada-2","ID":"ada-1"}`), lookItUp},
		"a change that is blocked": {calls(refundOf(0)), refundDone},
		"a reset":                  {calls(reset), refundDone},
		"a new definition":         {edit("key: args.id,", "key: args.id, value: result,"), lookItUp},
		"one more source":          {edit("from: order,", "from: [order, search],"), refundDone},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, aging)
			s.send(do(signIn, readOrder), say(""))
			c.then(s)
			s.send(do(refundOf(40)), say(""))
			s.has(s.lastResult("s"), c.want)
		})
	}
}

func TestALookupThatOverlapsAChangeSetsNothing(t *testing.T) {
	for first, second := range map[string]string{"order": "cancel", "cancel": "order"} {
		s := newShop(t, shopDesk(checkedRefund))
		firstRuns, secondRuns := make(chan struct{}), make(chan struct{})
		s.before = func(_ context.Context, tool string, call ToolCall) error {
			switch {
			case tool == "signin":
				<-firstRuns
			case strings.Contains(string(call.Args), "ada-2"):
			case tool == first:
				close(firstRuns)
				<-secondRuns
			default:
				close(secondRuns)
			}
			return nil
		}
		s.send(do(evaluate(fmt.Sprintf("const o = {id: 'ada-1'}, slow = tools.%s(o); await tools.signin({name: 'ada'}); "+
			"await tools.order({id: 'ada-2'}); await tools.%s(o); await slow", first, second))), say(""))
		s.same(s.facts("s"), []string{"customer", "orders.ada-2"})
	}
}

func TestALookupAfterAChangeThatWasGivenUpOnSetsNothing(t *testing.T) {
	s := newShop(t, shopDesk(checkedRefund))
	s.before = func(_ context.Context, tool string, _ ToolCall) error {
		return map[string]error{"cancel": UnknownEffect("no answer")}[tool]
	}
	s.results(s.send(do(signIn, cancelIt, readOrder, refundOf(40)), say("")), "ada", "no answer", "open", lookItUp)
}

func TestAScriptsParallelCallsCannotBothPassOnOneFact(t *testing.T) {
	s := newShop(t, shopDesk(checkedRefund))
	s.send(do(signIn, readOrder), do(evaluate("await Promise.allSettled([1, 2, 3, 4].map(amount => tools.refund({id: 'ada-1', amount})))")), say(""))
	s.same(len(s.refunds), 1)
}

func TestACallThatAnOutageHeldStillHasItsFacts(t *testing.T) {
	s := newShop(t, shopDesk(checkedRefund), "workflows/nursery/invariants.yaml", "- { tool: refund, limit: { sum: args.amount, max: 40, per: day } }")
	s.before = func(_ context.Context, tool string, _ ToolCall) error {
		return map[string]error{"refund": outage}[tool]
	}
	_, err := s.executor(do(signIn, readOrder, refundOf(40))).Send(t.Context(), Firing{SessionID: "s", Message: "Hello"})
	s.has(err, "the bank is down")
	s.same(s.usedToday(s.config.Store.(session.TotalsStore)), json.Number("0"))
	s.before = nil
	s.results(s.resume(say("")), "ada", "open", refundDone)
	s.same(s.usedToday(s.config.Store.(session.TotalsStore)), json.Number("40"))
}

const callShopHelper = `archmax_workflow_helper {}`

func TestACallersRulesAreJudgedOnItsOwnFacts(t *testing.T) {
	s := newShop(t, shopDesk("archmax_workflow_helper"), "workflows/helper/workflow.yaml", shopDesk("refund"),
		"workflows/nursery/invariants.yaml", "- { tool: refund, require: "+refundConditions+" }")
	s.send(do(callShopHelper), do(signIn, readOrder, refundOf(40)), say(""), say(""))
	s.has(s.lastResult(session.ChildID("s", 1)), "BLOCKED", "That workflow must call order first")
	s.same(s.facts("s"), []string(nil))

	s.send(do(signIn, readOrder), do(callShopHelper), do(refundOf(40), refundOf(40)), say(""), say(""))
	s.same(len(s.refunds), 1)
	s.same(s.facts("s"), []string{"customer"})
}

func TestAParkedChildLearnsWhatItsCallerHasOutdated(t *testing.T) {
	for cancelled, want := range map[string]string{"ada-1": lookItUp, "ada-2": refundDone} {
		s := newShop(t, strings.Replace(shopDesk("archmax_workflow_helper"), shopFacts, "", 1), "workflows/helper/workflow.yaml", shopDesk(checkedRefund))
		s.send(do(callShopHelper, `archmax_get_variables {}`, `cancel {"id":"`+cancelled+`"}`), do(signIn, readOrder), sayAndDo("Waiting.", wait), say(""))
		s.fire(Firing{Trigger: "bell"}, do(refundOf(40)), say(""), say(""))
		s.has(s.lastResult(session.ChildID("s", 1)), want)
	}
}

const routed = `
  small: { instructions: Pay. }
  large: { instructions: Escalate. }
  desk: { triggers: { manual: }, on_error: large, %s, transitions: [
    { to: small, description: Small, when: { that: vars.amount <= 100, else: That takes a manager. } }, { to: large, description: Large } ] }`

func TestATransitionIsOpenOnlyWhileItsConditionHolds(t *testing.T) {
	r := newRig(t, fmt.Sprintf("states:"+routed, "instructions: Route."))
	outcome := r.send(do(advance("small")), do(set(`{"amount":101}`), advance("small")), do(set(`{"amount":100}`), advance("small")), say(""))
	r.results(outcome, "Set it with archmax_set_variables", "Set", "That takes a manager.", "Set", "Advanced")
	r.has(instructions(r.requests[0]), "Small It is open only if `vars.amount <= 100`")

	r = newRig(t, fmt.Sprintf("states:"+routed, "type: grader, instructions: Route."))
	r.ends(r.fire(Firing{Variables: map[string]any{"amount": 101}}, do(advance("small")), do(advance("large")), say("")), "completed in large")

	const setAmount, move = "await tools.archmax_set_variables({variables: {amount: %d}}); ", "await tools.archmax_advance({to: 'small', reason: 'Small'}); "
	for source, want := range map[string]string{
		fmt.Sprintf(setAmount+move, 100):                "completed in small",
		fmt.Sprintf(setAmount+move, 101):                "completed in large",
		fmt.Sprintf(setAmount+move+setAmount, 100, 101): "completed in large",
	} {
		r = newRig(t, fmt.Sprintf("states:"+routed, "type: code, script: scripts/route.js"), "workflows/nursery/scripts/route.js", source)
		r.ends(r.send(say("")), want)
	}
}

func TestAnApprovalFreezesWhatConditionsRead(t *testing.T) {
	for _, rules := range [][2]string{
		{"{ tool: refund, when: args.id in vars.ids }", "[]"},
		{`{ tool: refund, when: "args.id in vars[args.list]" }`, "[]"},
		{"refund", "- { tool: refund, require: args.id in vars.ids }"},
	} {
		s := newShop(t, beds("", "tools: { allow: ["+rules[0]+"] }"), "workflows/nursery/invariants.yaml", rules[1])
		s.has(s.send(do(set(`{"ids":["ada-1"]}`), advance("review")), say("")).Decision.Frozen, `["ada-1"]`)
		s.results(s.decide("done", do(set(`{"ids":["bob-1"]}`)), do(`refund {"id":"ada-1","list":"ids"}`), say("")), "Set", "Advanced", "is frozen", refundDone)
	}
}

func TestConditionsSeeDecisionsAndTheTime(t *testing.T) {
	s := newShop(t, "tools: { allow_always: [{ tool: refund, when: [\"decisions.review.edge == 'approve'\", now.getHours() == 12] }] }\n"+beds("", ""))
	s.send(do(refundOf(1), advance("review")), say(""))
	s.results(s.decide("done", do(refundOf(1)), say("")), "cannot be checked", "Advanced", refundDone)
	s.send(do(refundOf(1)), say(""))
	s.has(s.lastResult("s"), "BLOCKED")
}
