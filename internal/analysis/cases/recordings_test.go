package cases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const recorded = testsDir + "recordings/one.json"

// kiln has all that could differ between two runs: parallel calls and children,
// the engine's clock and a script's, and ids that end up in a file's name or the history.
const kiln = `
tests: { judge: {} }
states:
  load:
    triggers: { manual: { requires: [{ name: day, type: date, minimum: today }] } }
    instructions: Load the kiln.
    tools: { allow: [studio__shelf, kiln__log, archmax_workflow_glaze] }
    after: { script: hooks/stamp.js }
    transitions: [{ to: inspect, description: Loaded }]
  inspect: { type: grader, instructions: It is even., transitions: [{ to: fire, description: Even }] }
  fire: { instructions: Fire it. }
`

const kilnReplies = `
replies:
  - { purpose: judge, say: { score: 1 } }
  - { workflow: glaze, after: user, call: { studio__shelf: { glaze: "${{colour}}" } } }
  - { workflow: glaze, say: Glazed. }
  - state: load
    after: user
    call:
      - studio__shelf: {}
      - studio__shelf: {}
      - kiln__log: {}
      - kiln__vent: {}
      - archmax_workflow_glaze: { colour: ash }
      - archmax_workflow_glaze: { colour: iron }
      - archmax_eval: { code: "[Date.now(), new Date().toISOString(), new Date().toISOString().slice(0, 10)]" }
  - { state: load, call: { archmax_advance: { to: inspect, reason: Loaded } } }
  - { purpose: grader, after: user, call: archmax_get_history }
  - { purpose: grader, call: { archmax_advance: { to: fire, reason: Even } } }
  - { after: grader, call: { archmax_wait: { reason: Firing, until: 9h, message: It is firing. } } }
  - say: Fired.
`

const kilnCase = `variables: { day: 2031-05-04 }
steps:
  - send: Fire the bowls.
  - deliver: { trigger: cool }
  - grade: { closedQA: says that it is fired, atLeast: 1 }
`

// recordedStudio has recorded its case, and stands a year later with no model, connection or tool.
func recordedStudio(t *testing.T) *studio {
	s := newStudio(t, kiln, kilnReplies)
	s.write("workflows/pottery/hooks/stamp.js", "export default async () => { await tools.studio__shelf({ at: Date.now(), note: 'loaded' }); return ok() }")
	s.write("workflows/glaze/workflow.yaml", "states: { dip: { triggers: { manual: }, tools: { allow: [studio__shelf] } } }")
	var shelves atomic.Int64
	s.setup.Tools[0].Run = func(context.Context, engine.ToolCall) (string, error) {
		return fmt.Sprint("shelf ", shelves.Add(1)), nil
	}
	s.setup.ToolsFor = func(context.Context, *workflow.Workflow) ([]engine.Tool, error) {
		log := func(context.Context, engine.ToolCall) (string, error) {
			return strings.Repeat("hot\r\n\xff", 15_000), nil
		}
		return []engine.Tool{{Name: "kiln__log", Description: "The log.", Parameters: []byte(`{"type": "object"}`), Run: log}, {Name: "kiln__vent", Run: log}}, nil
	}
	s.travel(2031, time.FixedZone("", 7200))
	s.options.Record = func(file string, data []byte) error {
		s.write(file, string(data))
		return nil
	}
	if failures := s.play(kilnCase).Verdict.Failures; len(failures) > 0 {
		t.Fatal(failures)
	}

	s.travel(2032, time.UTC)
	s.options.Record, s.options.Replay, s.setup.Models.Make, s.events = nil, true, nil, nil
	s.setup.ToolsFor = func(context.Context, *workflow.Workflow) ([]engine.Tool, error) {
		t.Error("a connection was opened")
		return nil, nil
	}
	s.setup.Tools[0].Run = func(context.Context, engine.ToolCall) (string, error) {
		t.Error("a tool was run")
		return "", nil
	}
	return s
}

func (s *studio) travel(year int, zone *time.Location) {
	began := time.Now()
	s.setup.Now = func() time.Time { return time.Date(year, time.May, 1, 9, 0, 0, 0, zone).Add(time.Since(began)) }
}

func (s *studio) edit(name, from, to string) {
	s.t.Helper()
	contains(s.t, string(s.files[name].Data), from)
	s.write(name, strings.ReplaceAll(string(s.files[name].Data), from, to))
}

func TestAReplayIsNotDisturbedByTheClockIdsOrParallelWork(t *testing.T) {
	s := recordedStudio(t)
	contains(t, string(s.files[recorded].Data), `"models": [`+"\n"+`    "scripted"`, "large_tool_results/call00003.txt", "Due at <time>", `"subWorkflow": "2"`)
	// The script's Date is real, so its day has to be moved in the file.
	s.edit(recorded, time.Now().UTC().Format(time.DateOnly), "2031-05-01")
	s.write(recorded, "\uFEFF"+strings.ReplaceAll(string(s.files[recorded].Data), "\n", "\r\n"))
	for range 3 {
		same(t, "failures", s.suite().Results[0].Verdict.Failures, []string{})
	}
	for _, e := range s.events {
		if e.Type == engine.EventWarning {
			t.Error(e.Message)
		}
	}
}

func TestAReplayShowsTheFirstDifference(t *testing.T) {
	const spec, hook, child = "workflows/pottery/workflow.yaml", "workflows/pottery/hooks/stamp.js", "workflows/glaze/workflow.yaml"
	original := recordedStudio(t)
	for _, c := range [][]string{
		{spec, "Load the kiln.", "Stack the kiln.", "request 1 (agent, in 'load' of 'pottery') differs from the recording in message 3, line 6:\n  recorded: Load the kiln.\n  now:      Stack the kiln.\n"},
		{spec, "It is even.", "It is even. ", ""},
		{spec, "It is even.", "It is odd.", "request 3 (grader, in 'inspect' of 'pottery') differs from the recording in the system prompt"},
		{spec, "tests:", "settings: { model: large }\ntests:", "its model:\n  recorded: the default\n  now:      large"},
		{spec, "kiln__log, ", "", "in its tools"},
		{child, "dip:", "brush:", "of sub-workflow "},
		{hook, "return ok()", "return veto('Uneven')", "request 3 (agent, in 'load' of 'pottery') differs from the recording in its purpose"},
		{hook, "'loaded'", "'full'", "a call to studio__shelf differs from the recording in its arguments, line 3:"},
		{hook, "return ok()", "await tools.kiln__vent({ open: 1 }).catch(() => {}); return ok()", `a call to kiln__vent is not in the recording: {"open":1}`},
		{testsDir + "one.test.yaml", "bowls", "mugs", "message 4:\n  recorded: user: Fire the bowls.\n  now:      user: Fire the mugs."},
		{testsDir + "one.test.yaml", "steps:", "clock: 2031-05-01\nsteps:", "recorded: tool: <time>"},
		{testsDir + "one.test.yaml", "is fired", "is cold", "(judge, in 'fire' of 'pottery') differs"},
		{testsDir + "one.test.yaml", "atLeast: 1 }", "atLeast: 1 }\n  - send: More?", "request 8 (agent, in 'fire' of 'pottery') is not in the recording"},
		{recorded, `"recording": 2`, `"recording": 3`, "newer archmax"},
		{recorded, `"sessions": [`, "<<<<<<< HEAD\n", "is not JSON"},
	} {
		before := string(original.files[c[0]].Data)
		original.edit(c[0], c[1], c[2])
		if result := original.suite().Results[0]; c[3] == "" {
			same(t, "error", result.Error, "")
		} else {
			contains(t, result.Error, c[3], "--record", recorded)
		}
		original.write(c[0], before)
	}
	original.edit(testsDir+"one.test.yaml", "  - grade", "#")
	same(t, "failures", original.suite().Results[0].Verdict.Failures, []string{})
	contains(t, original.events[len(original.events)-1].Message, "1 request(s) and 0 tool call(s)")

	delete(original.files, recorded)
	contains(t, original.suite().Results[0].Error, "there is no recording "+recorded)
}

func TestWhatWentWrongInARecordingGoesWrongAgain(t *testing.T) {
	s := newStudio(t, `
states:
  slow: { triggers: { manual: }, budget: { timeoutMs: 100 }, on_error: garbled }
  garbled: { tools: { allow: [studio__shelf] }, after: { rubric: { instructions: Fine. } } }`, "replies: [{ say: Unused. }]")
	s.setup.Tools[0].Run = func(context.Context, engine.ToolCall) (string, error) { return "", errors.New("no room") }
	s.model = modelFunc(func(ctx context.Context, request *model.Request) (*model.Response, error) {
		switch last := request.Messages[len(request.Messages)-1].Text; {
		case request.State == "slow":
			<-ctx.Done()
			return nil, ctx.Err()
		case request.Purpose == model.ForRubric:
			return nil, errors.New("the endpoint is down")
		case strings.HasPrefix(last, "[error]"):
			return &model.Response{ToolCalls: []model.ToolCall{{ID: "a", Name: "ls", Args: json.RawMessage(`{"cut`)}, {ID: "a", Name: "studio__shelf"}}}, nil
		}
		return &model.Response{Text: "Done."}, nil
	})
	saves := 0
	s.options.Record = func(file string, data []byte) error {
		saves++
		s.write(file, string(data))
		return nil
	}
	const steps = "steps: [{ send: Go }, { reachedState: garbled }, { succeeded: true }]"
	first := s.play(steps)
	contains(t, first.Verdict.Failures[0], "the endpoint is down")
	s.travel(2031, time.UTC)
	s.play(steps)
	s.play("steps: [{ send: Stop }, { decide: { to: slow } }]")
	same(t, "saves, with none for a repeat or for a case that broke down", saves, 1)

	s.options.Record, s.options.Replay, s.setup.Models.Make = nil, true, nil
	same(t, "replay", s.play(steps).Verdict, first.Verdict)
}
