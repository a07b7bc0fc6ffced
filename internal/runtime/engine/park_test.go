package engine

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/archmax/archmax/internal/runtime/session"
)

func TestOnlyADecisionLeavesAHumanState(t *testing.T) {
	r := newRig(t, beds("", ""))
	decision := r.send(do(`archmax_advance {"to":"review","reason":"r","evidence":["/scratchpad/a","scratchpad/./a"]}`), say("Asked.")).Decision
	r.same([]any{decision.Seq, decision.Evidence}, []any{1, []string{"scratchpad/a"}})

	outcome := r.fire(Firing{Message: "I approve."}, sayAndDo("Noted.", advance("done"), `write_file {"file_path":"scratchpad/a","content":""}`))
	r.ends(outcome, "awaiting_decision in review")
	r.results(outcome, "Advanced", "BLOCKED", "BLOCKED")
	r.has(instructions(r.requests[0]), "This run is parked", "!Check the trays")

	before := r.stored("s")
	for _, choice := range []Choice{{To: "review"}, {To: "elsewhere"}, {To: "done", Seq: 2}} {
		_, err := r.executor().Decide(t.Context(), "s", choice)
		r.same(errors.Is(err, ErrRefused), true)
	}
	_, err := r.executor().Deliver(t.Context(), "s", Delivery{Trigger: "rain"})
	r.has(err, "awaiting decision in 'review'")
	r.same(r.stored("s"), before)

	outcome = r.ok(r.executor(do(advance("review")), say("")).Decide(t.Context(), "s", Choice{To: "sow", Comment: "Deeper", Seq: 1}))
	r.has(outcome.Messages, "[decision]", "refine", "Deeper")
	r.same(outcome.Decision.Seq, 2)
	r.ends(r.decide("done", say("Good.")), "completed in done")
	r.same(r.told(), "decided state-leave state-enter agent-text state-leave")
}

func TestAWaitTakesAnyTriggerInTheSameState(t *testing.T) {
	r := newRig(t, beds("budget: { maxParks: 1 }", ""))
	r.same(r.send(sayAndDo("Soon.", `archmax_wait {"reason":"Rain","until":"36h"}`)).Wait.ResumeAt.String(), "2030-03-06T00:07:00.000Z")
	outcome := r.fire(Firing{Trigger: "rain", Message: "It rained", Variables: map[string]any{"mm": 4}}, do(wait), say("No more."))
	r.same([]any{outcome.Invocation, outcome.Variables["trigger"].Value, outcome.Variables["mm"].Locked}, []any{"deliver", "rain", true})
	r.has(outcome.Messages, "[event]", "mm=4", "It rained")
	r.has(outcome.Rejected, "maxParks: 1")
}

func TestUntil(t *testing.T) {
	for until, want := range map[string]string{
		" 90m ":                    "2030-03-04T13:37:00.000Z",
		"2030-04-01":               "2030-04-01T00:00:00.000Z",
		"2030-04-01 09:30":         "2030-04-01T09:30:00.000Z",
		"2030-04-01T09:30:01+0200": "2030-04-01T07:30:01.000Z",
		"2001-01-01T00:00:00.5Z":   "2001-01-01T00:00:00.500Z",
		"0s":                       "", "tomorrow": "", "2030-02-30": "", "1h30m": "", strings.Repeat("9", 18) + "d": "",
	} {
		r := newRig(t, beds("", ""))
		replies := []reply{sayAndDo("Soon.", `archmax_wait {"reason":"r","until":"`+until+`"}`)}
		if want == "" {
			r.results(r.send(append(replies, say(""))...), "archmax_wait rejected")
		} else {
			r.same(r.send(replies...).Wait.ResumeAt.String(), want)
		}
	}
}

func TestAParkOutlivesItsClosingCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, beds("budget: { timeoutMs: 1000 }", ""))
		r.ends(r.send(do(wait), hangs), "awaiting_input in sow")
	})
	r := newRig(t, beds("", ""))
	_, err := r.executor(do(advance("review")), fails(errors.New("outage"))).Send(t.Context(), Firing{SessionID: "s"})
	r.has(err, "outage")
	r.same(r.stored("s").Status, session.AwaitingDecision)
}

func TestADisabledWorkflowStillFinishesWhatIsParked(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.send(do(advance("review")), say(""))
	r.write("workflows/nursery/workflow.yaml", "disabled: true\n"+beds("", ""))
	r.ends(r.decide("done", say("")), "completed in done")
	r.has(r.send().Rejected, "disabled")
}
