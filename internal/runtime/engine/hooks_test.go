package engine

import (
	"context"
	"errors"
	"slices"
	"testing"
)

const hookFile = "workflows/nursery/hooks/check.js"

func TestWhereAHookObjects(t *testing.T) {
	const before, after = "before: { script: hooks/check.js }", "after: { script: hooks/check.js }"
	done, text := do(advance("done")), say("Sown.")
	for name, c := range map[string]struct {
		sow, done, hook string
		replies         []reply
		ends, tells     string
	}{
		"a veto on the way out":      {after, ``, `veto("Too cold")`, []reply{done, text}, "completed in sow", "archmax_advance rejected: Too cold"},
		"a veto on the way in":       {``, before, `correct("Too cold")`, []reply{done, text}, "completed in sow", "archmax_advance rejected: Too cold"},
		"a veto at the start":        {before, ``, `false`, nil, "rejected in sow", "precondition not met"},
		"a hook that throws":         {after, ``, `null.x`, []reply{done, text}, "rejected in sow", "hooks/check.js:1"},
		"a hook without a verdict":   {``, before, `"fine"`, []reply{done, text}, "rejected in sow", "returned a string"},
		"a hook that does not parse": {``, after, `let = =`, []reply{done, text}, "rejected in done", "Sown."},
		"a missing hook":             {"before: { script: hooks/gone.js }", ``, ``, nil, "rejected in sow", "does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, beds(c.sow, c.done), hookFile, c.hook)
			outcome := r.send(c.replies...)
			r.ends(outcome, c.ends)
			r.has(outcome.Messages, c.tells)
			r.has(r.told(), "hook-rejected")
		})
	}
}

func TestAHookSeesItsVisitAndTheAgentsCalls(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [probe] }, after: { script: hooks/check.js }", ""), hookFile, `
export default async ({ from, to, messages, variables, toolCalls, tools }) => {
  const calls = await toolCalls({ status: "completed" });
  console.log(from, to, variables.bed, messages.map((m) => m.role + ":" + m.text), calls.map((c) => [c.name, c.result.c, c.visit]), await tools.probe({ c: 9 }));
}`)
	r.tool("probe", echo)
	outcome := r.send(do(`probe {"c":4}`, set(`{"bed":"north"}`)), do(advance("done")), say(""))
	printed := r.events[slices.IndexFunc(r.events, func(e Event) bool { return e.Type == EventHookOutput })]
	r.same(printed.Line, `sow done north ["user:Hello","assistant:","tool:","tool:","assistant:"] [["probe",4,1]] {"c":9}`)
	r.results(outcome, `{"c":4}`, "Set", "Advanced")
}

func TestBeforeHooksRunOnceAnEntry(t *testing.T) {
	r := newRig(t, "extensions: { hooks: [count] }\n"+beds("before: { count: trays }", ""))
	runs := 0
	r.config.HookKinds = map[string]HookKind{"count": func(_ context.Context, call HookCall) (HookVerdict, error) {
		runs++
		r.same(call.Value, "trays")
		return HookVerdict{}, nil
	}}
	r.send(do(list), sayAndDo("Soon.", wait))
	r.send(do(list), do(reset), say(""))
	r.same(runs, 2)

	r.config.HookKinds = nil
	r.has(r.send().Rejected, "no hooks of the kind 'count'")
}

func TestADraftThatWasSentBackIsNoPartOfTheReply(t *testing.T) {
	r := newRig(t, beds("", "after: { script: hooks/check.js, max_iterations: 1 }"), hookFile, `args.messages.at(-1).text.includes("°C") || correct("Give the temperature.")`)
	r.same(r.send(do(advance("done")), say("Warm."), say("It is 9 °C.")).Reply, "It is 9 °C.")
}

func TestWhatARubricAnswers(t *testing.T) {
	for want, replies := range map[string][]reply{
		"Advanced":            {do(`read_file {"file_path":"scratchpad/plan"}`, `write_file {"file_path":"scratchpad/plan","content":""}`), say("```json\n{\"verdict\":\"ok\"}\n```")},
		`It said: "Seems ok"`: {say("Seems ok")},
		"no readable verdict": {verdict("pass")},
		"in 10 calls":         slices.Repeat([]reply{do(list)}, 10),
		"is broken: outage":   {fails(errors.New("outage"))},
	} {
		r := newRig(t, beds("after: [{ rubric: { instructions: Is it safe? } }]", ""))
		outcome := r.send(slices.Concat([]reply{do(`write_file {"file_path":"scratchpad/plan","content":"Kale"}`, advance("done"))}, replies, []reply{say("")})...)
		r.results(outcome, "scratchpad/plan", want)
		r.same([]string{r.requests[1].System, r.file("s", "scratchpad/plan")}, []string{"Is it safe?", "Kale"})
	}
}
