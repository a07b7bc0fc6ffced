package cases

import (
	"context"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
)

const delegating = `
states:
  intake: { triggers: { manual: }, tools: { allow: [archmax_workflow_glaze] } }
`

const glaze = `
states:
  mix:
    triggers: { manual: { requires: [piece] } }
    tools: { allow: [studio__shelf] }
    transitions: [{ to: colour, description: Mixed }]
  colour: { type: human, instructions: Check it., transitions: [{ to: dip, description: Right }] }
  dip: { instructions: Dip it. }
`

const delegatingReplies = `
replies:
  - { state: intake, after: user, call: { archmax_workflow_glaze: { piece: bowl } } }
  - { state: intake, say: All done., usage: { input: 1, output: 1 } }
  - { state: mix, after: user, say: Mixing ash., call: studio__shelf, usage: { input: 10, output: 10 } }
  - { state: mix, matching: mocked, call: { archmax_advance: { to: colour, reason: Mixed, message: Look. } } }
  - { state: dip, say: Dipped. }
  - { purpose: reply, say: A potter is choosing. }
`

func TestTheFirstMockThatFitsAnswers(t *testing.T) {
	for mocks, want := range map[string]string{
		`{ tool: studio__shelf, result: { z: 1, a: [9007199254740993] } }`:                                  `{"z":1,"a":[9007199254740993]}`,
		`{ tool: studio__shelf, result: "Error: full" }, { tool: studio__shelf, result: second }`:           "Error: full",
		`{ tool: studio__shelf, whenInput: { owner: manual, size: { cm: 20 } } }`:                           "null",
		`{ tool: studio__shelf, whenInput: { clay: /porc/ }, result: no }, { tool: shelf_2, result: nope }`: "a real shelf",
	} {
		s := newStudio(t, pottery, potteryReplies)
		result := s.play("mocks: [" + mocks + "]\nsteps: [{ send: A bowl }, { blockedTool: { name: studio__shelf, input: { clay: earthenware } } }]")
		same(t, "failures", result.Verdict.Failures, []string{})
		same(t, mocks, s.toolResults()[0], want)
	}
}

func TestAMockEndsWithItsCase(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	s.write(testsDir+"a.test.yaml", heading+"mocks: [{ tool: studio__shelf }]\nsteps: [{ send: A bowl }]")
	s.write(testsDir+"b.test.yaml", heading+"steps: [{ send: A bowl }]")
	s.suite()
	same(t, "result", s.toolResults()[0], "a real shelf")
}

func TestAMockThatCannotTellStopsTheCaseAndNoRealToolRuns(t *testing.T) {
	t.Parallel()
	s := newStudio(t, pottery, "replies: [{ call: { studio__shelf: { clay: porcelain, note: "+runawayText+" } } }]")
	s.setup.Tools[0].Run = func(context.Context, engine.ToolCall) (string, error) {
		t.Error("the real tool ran")
		return "", nil
	}
	result := s.play("mocks: [{ tool: studio__shelf, whenInput: { note: '" + runaway + "' } }]\nsteps: [{ send: Hello }]")
	contains(t, result.Error, "the mock on line 3", "was given up")
}

func TestAMockedSubWorkflowCanFail(t *testing.T) {
	s := newStudio(t, delegating, delegatingReplies)
	s.write("workflows/glaze/workflow.yaml", glaze)
	result := s.play(`mocks: [{ tool: archmax_workflow_glaze, result: { error: Out of ash } }]
steps:
- send: Glaze it
- ranWorkflow: { workflow: glaze, status: error, count: 1 }
- ranWorkflow: { workflow: glaze }
- succeeded: true`)
	same(t, "records", statuses(result), "1 ranWorkflow passed, 2 ranWorkflow failed, 3 succeeded failed")
	contains(t, result.Records[2].Seen, "Out of ash")
}

func TestASubWorkflowIsMockedAndPaidForButNotAssertedOn(t *testing.T) {
	s := newStudio(t, delegating, delegatingReplies)
	s.write("workflows/glaze/workflow.yaml", glaze)
	result := s.play(`mocks: [{ tool: studio__shelf, result: mocked }]
steps:
- send: Glaze it
- parked: { channel: decision, state: colour }
- parked: { state: intake }
- decide: { to: dip }
- succeeded: true
- ranWorkflow: { workflow: glaze }
- notCalledTool: { name: studio__shelf }
- trail: { kind: human, count: 0 }
- reply: { includes: All done, excludes: Mixing }`)
	same(t, "failures", result.Verdict.Failures, []string{})
	same(t, "input tokens", result.Usage.InputTokens, 11)
}
