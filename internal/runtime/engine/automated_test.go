package engine

import (
	"testing"
)

const sorting = `states:
  sort: { type: code, script: scripts/sort.js, triggers: { manual: }, transitions: [{ to: done }] }
  done: { type: code, script: scripts/done.js }`

func TestHowACodeStateEnds(t *testing.T) {
	const move, quit = `await tools.archmaxAdvance({ to: "done", reason: "r" });`, `await tools.archmaxRaise({ code: "c", reason: "r" });`
	for script, want := range map[string][2]string{
		move:                         {"completed in done", "First.\n\nLast."},
		move[len("await "):] + " 0":  {"completed in done", "First.\n\nLast."},
		move + "null.x":              {"rejected in sort", ""},
		move + quit:                  {"rejected in sort", ""},
		quit + "null.x":              {"failed in sort", "First."},
		``:                           {"rejected in sort", ""},
		`await tools.archmaxWait();`: {"rejected in sort", ""},
		`await tools.archmaxAdvance({ to: "up", reason: "r" }).catch(() => {});` + move: {"completed in done", "First.\n\nLast."},
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t, sorting, "workflows/nursery/scripts/sort.js", `await tools.archmaxAddMessage({ text: "First." });`+script,
				"workflows/nursery/scripts/done.js", `tools.archmaxAddMessage({ text: "Last." })`)
			for range 2 { // a terminal code state reopens the workflow
				outcome := r.send()
				r.ends(outcome, want[0])
				r.same(outcome.Reply, want[1])
			}
		})
	}
}

func TestAGraderReadsTheHistoryAndLeavesOnlyItsDecision(t *testing.T) {
	r := newRig(t, `states:
  sow: { triggers: { manual: }, instructions: Sow., transitions: [{ to: judge, description: Sown }] }
  judge: { type: grader, instructions: Was it kale?, budget: { maxTurns: 2 }, transitions: [{ to: done, description: It was }, { to: sow, description: It was not }] }
  done: { instructions: Report. }`)
	outcome := r.send(sayAndDo("Sowed leeks.", advance("judge")), sayAndDo("Thinking.", "archmax_get_history {}"), do(advance("sow")),
		do(advance("judge")), do(list), do(list))
	r.same(r.purposes(), "AGGAGG")
	r.has(texts(r.requests[1]), "It was not", "!leeks")
	r.has(texts(r.requests[2]), "Sowed leeks.")
	r.has(texts(r.requests[3]), "[grader]", "!Thinking")
	r.has(outcome.Rejected, "maxTurns: 2")
	r.same(outcome.Reply, "Sowed leeks.")
}

func TestTheAgentsScriptsAreGovernedAndShareNamesUntilTheTurnEnds(t *testing.T) {
	r := newRig(t, beds(`skills: { allow: [soil] }, tools: { allow: [{ tool: water, args: { bed: [north] } }] }`, ""),
		"skills/soil/SKILL.md", "---\nname: soil\ndescription: Soil.\n---\n", "skills/soil/scripts/ph.js", "ph + args.more")
	r.tool("water", echo)
	r.tool("prune", echo)
	r.send(do(
		`archmax_eval {"code":"const ph = 6; [typeof tools.prune, typeof tools.archmaxAdvance].join()"}`,
		`archmax_run {"file_path":"skills/soil/scripts/ph.js","args":{"more":1}}`,
		`archmax_eval {"code":"await tools.water({ bed: 'south' })"}`,
		`archmax_run {"file_path":"workflows/nursery/workflow.yaml"}`,
	), say(""))
	r.results(r.send(do(`archmax_eval {"code":"typeof ph"}`), say("")), "→ undefined,undefined", "→ 7", "Tool 'water' failed", "BLOCKED", "→ undefined")
}
