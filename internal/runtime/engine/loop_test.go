package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

func TestWhatATurnCostsInModelCalls(t *testing.T) {
	const rubric = `after: [{ rubric: { instructions: Is it safe?, max_iterations: 1 } }]`
	done, text := do(advance("done")), say("Sown.")
	for name, c := range map[string]struct {
		sow, done   string
		replies     []reply
		calls, ends string
	}{
		"text ends the turn anywhere":   {`requires: [seed]`, ``, []reply{text}, "A", "completed in sow"},
		"so does an empty answer":       {``, ``, []reply{say("")}, "A", "completed in sow"},
		"a terminal state is called":    {``, ``, []reply{do(list), done, text}, "AAA", "completed in done"},
		"a handover is announced":       {``, ``, []reply{sayAndDo("Hm.", advance("review")), text}, "AC", "awaiting_decision in review"},
		"unless it carries a message":   {``, ``, []reply{do(`archmax_advance {"to":"review","reason":"r","message":"Hold on."}`)}, "A", "awaiting_decision in review"},
		"a silent wait is announced":    {``, ``, []reply{do(wait), text}, "AC", "awaiting_input in sow"},
		"a spoken one is not":           {``, ``, []reply{sayAndDo("Soon.", wait)}, "A", "awaiting_input in sow"},
		"a raise is the end":            {`on_error: done`, ``, []reply{do(raise)}, "A", "failed in sow"},
		"one correction":                {rubric, ``, []reply{done, verdict("correct"), done, verdict("ok"), text}, "ARARA", "completed in done"},
		"one too many":                  {rubric, ``, []reply{done, verdict("correct"), done, verdict("correct"), text}, "ARARA", "rejected in sow"},
		"one too many, with a handler":  {rubric + `, on_error: done`, ``, []reply{done, verdict("correct"), done, verdict("correct"), text, text}, "ARARAA", "completed in done"},
		"vetoes cost no budget":         {rubric, ``, []reply{done, verdict("veto"), done, verdict("veto"), text}, "ARARA", "completed in sow"},
		"a terminal answer is judged":   {``, rubric, []reply{done, text, verdict("correct"), text, verdict("ok")}, "AARAR", "completed in done"},
		"maxTurns":                      {`budget: { maxTurns: 2 }`, ``, []reply{do(list), do(list)}, "AA", "rejected in sow"},
		"a handler that is human":       {`budget: { maxTurns: 1 }, on_error: review`, ``, []reply{do(list), text}, "AC", "awaiting_decision in review"},
		"a reset restarts maxTurns":     {`budget: { maxTurns: 1 }`, ``, []reply{do(reset), text}, "AA", "completed in sow"},
		"a failing tool fails no state": {``, ``, []reply{do(`read_file {"file_path":"scratchpad/none"}`, `mow {}`), text}, "AA", "completed in sow"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, beds(c.sow, c.done))
			r.ends(r.send(c.replies...), c.ends)
			r.same(r.purposes(), c.calls)
		})
	}
}

func TestEventsOfATurnComeInOrder(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.send(do(advance("done")), say("Sown."))
	r.same(r.told(), "workflow-reset advance state-enter tool-called advance tool-result state-leave state-enter agent-text state-leave")
	for i, event := range r.events {
		r.same([]any{event.Seq, event.SessionID, event.TS}, []any{int64(i + 1), "s", noon.UnixMilli()})
	}
}

func TestTheNextTurnOpensWhereTheLastEnded(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.send(do(advance("done")), say("Sown."))
	r.ends(r.send(say("Still sown.")), "completed in done")
	r.has(instructions(r.requests[0]), mustResetLine)

	r.write("workflows/nursery/workflow.yaml", "states: { sow: { triggers: { manual: }, instructions: Sow. } }")
	outcome := r.send(say("Anew."))
	r.ends(outcome, "completed in sow")
	r.same(outcome.Reply, "Anew.")
}

func TestTheWorkflowsBudgetLeavesItsHandlerAVoice(t *testing.T) {
	r := newRig(t, "budget: { maxModelCalls: 2 }\n"+beds("on_error: done", ""))
	outcome := r.send(do(list), do(list), say("Out of time."))
	r.ends(outcome, "completed in done")
	r.has(outcome.AuditTrail[1], "on_error", "maxModelCalls: 2")
}

func TestASlowModelFailsTheStateAndStoresNoResponse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, beds("budget: { timeoutMs: 60000 }", ""))
		outcome := r.send(hangs)
		r.has(outcome.Rejected, "timeoutMs: 60000")
		r.same(len(outcome.Messages), 1)
	})
}

func TestTheRecursionLimitAbortsForGood(t *testing.T) {
	r := newRig(t, beds("on_error: done", ""))
	r.config.RecursionLimit = 3
	_, err := r.executor(slices.Repeat([]reply{do(list)}, 3)...).Send(t.Context(), Firing{SessionID: "s"})
	r.has(err, "3 steps")
	r.same(r.stored("s").End.Code, session.CodeRecursionLimit)
	_, err = r.executor().Resume(t.Context(), "s")
	r.same(errors.Is(err, ErrRefused), true)
}

func TestARefusedTurnKeepsNothingOfItsFiring(t *testing.T) {
	r := newRig(t, `states: { sow: { instructions: Sow., triggers: { manual: { requires: [{ name: trays, type: integer }, seed] } } } }`)
	outcome := r.fire(Firing{Variables: map[string]any{"trays": "3"}, Files: []File{{"plan", "plan.txt", strings.NewReader("x")}}})
	r.has(outcome.Rejected, "'manual'", "'trays'", "'seed' is not set")
	r.same([]any{r.told(), len(outcome.Variables), r.file("s", "scratchpad/attachments/plan.txt")}, []any{"warning", 0, "(missing)"})
}

func TestReturnsAreCheckedOnceAndSkipTheHandler(t *testing.T) {
	r := newRig(t, `states:
  sow: { instructions: Sow., on_error: done, triggers: { manual: { returns: [{ name: trays, type: integer }] } } }
  done: { instructions: Report. }`)
	outcome := r.send(do(set(`{"trays":"many"}`)), say("Sown."))
	r.results(outcome, "archmax_set_variables rejected")
	r.ends(outcome, "rejected in sow")
	r.ends(r.send(do(set(`{"trays":3}`)), say("Sown.")), "completed in sow")
}

func TestAFiringThatNoSessionCouldTakeStoresNothing(t *testing.T) {
	var deep any
	for range maxNesting + 1 {
		deep = []any{deep}
	}
	r := newRig(t, beds("", ""))
	for want, f := range map[string]Firing{
		"not a variable name": {Variables: map[string]any{"Seed": 1}},
		"is not JSON":         {Variables: map[string]any{"seed": func() {}}},
		"100 levels":          {Variables: map[string]any{"seed": deep}},
		"8 MiB":               {Variables: map[string]any{"seed": strings.Repeat("x", maxVariableBytes)}},
		"16 MiB":              {Message: strings.Repeat("x", maxMessageBytes+1)},
		"'title'":             {Variables: map[string]any{"title": "a\nb"}},
		"given twice":         {Variables: map[string]any{"plan": 1}, Files: []File{{"plan", "p", strings.NewReader("")}}},
		`".."`:                {SessionID: "a/../b"},
		"folder":              {SessionID: "skills/a"},
		"through its root":    {SessionID: "s~1"},
		"path is malformed":   {SessionPath: "a..b"},
	} {
		_, err := r.executor().Send(t.Context(), f)
		r.has(err, want)
		r.same(errors.Is(err, ErrInvalid), true)
	}
	r.same(len(must(r.config.Store.List(t.Context()))), 0)
}

func TestTheSessionIDComesFromTheFirstSourcePresent(t *testing.T) {
	r := newRig(t, `states: { sow: { instructions: Sow., triggers: { manual: { session: tray.id } } } }`)
	variables := map[string]any{"tray": map[string]any{"id": uint64(9007199254740993), "bed": "north"}}
	idOf := func(f Firing) string { return r.ok(r.executor(say("")).Send(t.Context(), f)).SessionID }
	r.same(idOf(Firing{Variables: variables, SessionID: "/given", SessionPath: "tray.bed"}), "given")
	r.same(idOf(Firing{Variables: variables, SessionPath: "tray.bed"}), "north")
	r.same(idOf(Firing{Variables: variables}), "9007199254740993")
	r.has(idOf(Firing{}), "session-")
	r.has(r.events[0].Message, "tray.id")
}

func TestUsageAddsUpOverASession(t *testing.T) {
	r := newRig(t, beds("", ""))
	spends := func(context.Context, *model.Request) (*model.Response, error) {
		return &model.Response{Model: "acme/elm-2", Usage: &model.Usage{InputTokens: 12000, OutputTokens: 500, CacheReadTokens: 9000, CacheCreationTokens: 1000, CostUSD: new(0.0133)}}, nil
	}
	r.send(spends)
	usage := r.send(spends).Usage
	r.same(fmt.Sprintf("%d %.4f", usage.InputTokens, *usage.CostUSD), "24000 0.0266")
}
