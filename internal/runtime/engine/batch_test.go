package engine

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/archmax/archmax/internal/spec/policy"
)

func echo(_ context.Context, call ToolCall) (string, error) { return string(call.Args), nil }

func TestControlsSeeEarlierCallsAndTheFirstMoveWins(t *testing.T) {
	r := newRig(t, beds("requires: [seed], tools: { allow: [water] }", "tools: { allow: [prune] }"))
	r.tool("water", echo)
	r.tool("prune", echo)
	outcome := r.send(do(advance("done"), set(`{"seed":"kale"}`), advance("nowhere"), advance("done"), wait, `water {}`, `prune {}`, raise), say("Sown."))
	r.results(outcome, "'seed'", "Set seed.", "'done', 'review'", "Advanced to state 'done'.", "archmax_wait rejected", "{}", "BLOCKED", "archmax_raise rejected")
}

func TestToolsRunTogetherAndAnswerInOrder(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [slow, fast] }", ""))
	fastStored := make(chan struct{})
	r.config.OnEvent = func(event Event) {
		if event.Type == EventToolResult && event.Tool == "fast" {
			close(fastStored)
		}
	}
	r.tool("slow", func(context.Context, ToolCall) (string, error) { <-fastStored; return "slow", nil })
	r.tool("fast", func(context.Context, ToolCall) (string, error) { return "fast", nil })
	r.send(do("slow {}", "fast {}"), say(""))
	messages := r.stored("s").Messages
	r.same([]string{messages[2].Text, messages[3].Text}, []string{"slow", "fast"})
}

func TestReferencesAreFilledOnceAndKeepEveryDigit(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [water] }", ""))
	r.tool("water", echo)
	seeds := map[string]any{"bed": map[string]any{"ids": []any{1, uint64(9007199254740993)}}, "trick": "${{bed}}"}
	outcome := r.fire(Firing{Variables: seeds}, do(`water {"a":["${{ bed.ids.-1 }}","${{trick}}","$${{x}}"],"n":9007199254740993}`, `water {"a":"${{bed}}"}`), say(""))
	r.results(outcome, `{"a":["9007199254740993","${{bed}}","${{x}}"],"n":9007199254740993}`, "BLOCKED")
	r.has(string(outcome.Messages[1].ToolCalls[0].Args), "${{trick}}")
}

func TestLocks(t *testing.T) {
	r := newRig(t, beds("", "locks: [yield]"))
	outcome := r.fire(Firing{Variables: map[string]any{"bed": "north"}},
		do(set(`{"free":1,"bed":"south"}`), set(`{"yield":1}`), set(`{"trigger":"x"}`), `archmax_set_variables {"variables":{"mine":1},"lock":true}`, set(`{"mine":2}`)),
		do(reset, set(`{"mine":3}`), set(`{"bed":"south"}`), `archmax_get_variables {"name":"free"}`), say(""))
	r.results(outcome, `"north"`, "another state", "rejected", "Set mine (locked).", "rejected", "Reset to state 'sow'.", "Set mine.", "rejected", "bed")
}

func TestAGuardOnAnUnsetVariableFailsTheStateUnlessItMovesOn(t *testing.T) {
	spec := beds(`tools: { allow: [{ tool: water, args: { bed: ["${{bed}}"] } }] }`, "")
	for ends, replies := range map[string][]reply{
		"rejected in sow":   {do(`water {"bed":"x"}`), say("")},
		"completed in done": {do(`water {"bed":"x"}`), do(advance("done")), say("")},
	} {
		r := newRig(t, spec)
		r.tool("water", echo)
		r.ends(r.send(replies...), ends)
	}
}

func TestAHostToolCannotStopTheSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, beds("tools: { allow: [breaks, panics, hangs, farm__water] }", ""))
		var release sync.WaitGroup
		release.Add(1)
		defer release.Done()
		r.tool("breaks", func(context.Context, ToolCall) (string, error) { return "", errors.New("no pressure") })
		r.tool("panics", func(context.Context, ToolCall) (string, error) { panic("burst") })
		r.tool("hangs", func(context.Context, ToolCall) (string, error) { release.Wait(); return "", nil })
		r.tool("farm__water", echo)
		r.results(r.send(do("breaks {}", "panics {}", "hangs {}", "water {}"), say("")), "Error: no pressure", "burst", "after 5m0s, so its effect is unknown", "{}")
	})
}

func TestAHostToolOpensOnlyTheFilesItWasCalledWith(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [scan] }", ""))
	r.config.Tools = []Tool{{Name: "scan", Paths: []policy.PathArg{{Name: "page", Access: policy.Read}}, Run: func(_ context.Context, call ToolCall) (string, error) {
		named, _ := fs.ReadFile(call.Files, "scratchpad/a")
		_, err := fs.ReadFile(call.Files, "scratchpad/b")
		return string(named) + " " + err.Error(), nil
	}}}
	outcome := r.send(do(`write_file {"file_path":"scratchpad/a","content":"A"}`, `write_file {"file_path":"scratchpad/b","content":"B"}`),
		do(`scan {"page":"/scratchpad/a"}`, `scan {"page":"checkpoints/journal"}`), say(""))
	r.results(outcome, "scratchpad/a", "scratchpad/b", "A open scratchpad/b: permission denied", "BLOCKED")
}

func TestGarbledArgumentsNeverRunAndAbortWhenTheyPersist(t *testing.T) {
	r := newRig(t, beds("", ""))
	garbled := do(`write_file {"file_path":"scratchpad/a","content":"cut`)
	_, err := r.executor(garbled, garbled, do(list), garbled, garbled, garbled).Send(t.Context(), Firing{SessionID: "s"})
	r.has(err, "3 times in a row")
	r.same([]string{r.file("s", "scratchpad/a"), string(r.stored("s").Messages[1].ToolCalls[0].Args)}, []string{"(missing)", "{}"})
}

func TestALongResultIsSavedAsAFile(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [survey] }", ""))
	long := strings.Repeat("é\n", maxInlineResult/2) + "end"
	r.tool("survey", func(context.Context, ToolCall) (string, error) { return long, nil })
	result := r.send(do("survey {}"), say("")).Messages[2]
	path := "large_tool_results/" + result.ID + ".txt"
	r.has(result.Text, path, "end")
	r.same([]bool{r.file("s", path) == long, len(result.Text) < 10_000}, []bool{true, true})
}
