package cases

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/archmax/archmax/internal/base/textfile"
)

// everything has each key of the format.
const everything = `title: "  Every   key "
description: >
  A case with
  all of it.
skip: Only read
trigger: { id: kiln_cool }
variables: { owner: Guild }
clock: 2031-05-04T09:30+02:00
workspace: { scratchpad/a.txt: text, b.json: { from: fixtures/cones.csv }, c.json: { from: x, to: y } }
mocks: [{ tool: shelf, whenInput: { clay: /^stone/i }, result: { free: 2 } }]
steps:
  - send: Hello
  - decide: { to: firing, comment: "" }
  - deliver: { trigger: undeclared, variables: { cone: 6 } }
  - succeeded: true
  - parked: { channel: input, state: firing }
  - raised: { code: cracked, reason: /rim/ }
  - reachedState: review
  - noTraversal: true
  - triggerArrival: undeclared
  - trail: { to: firing, kind: human, reason: Fine, count: 0 }
  - facts: { expect: { shelf: /real/ }, missing: [shelves.stoneware] }
  - variables: { expect: { load: 6 }, path: { load: pieces.0.cone }, locked: { owner: true } }
  - reply: { includes: [a, /b/], excludes: /shelves/top.csv }
  - calledTool: { name: shelf, input: { clay: stoneware } }
  - notCalledTool: { name: shelf }
  - blockedTool: { name: shelf }
  - usedNoTools: true
  - ranWorkflow: { workflow: glaze, status: error, count: 0 }
  - grade: { closedQA: is kind, atLeast: 1 }
`

func afterSend(step string) string { return heading + "steps:\n- send: Hello\n- " + step }

// mistakes pairs a file with its one finding: code, field, line:column and the start of the message.
var mistakes = [][2]string{
	{"", "case.invalid  0:0 The document is empty"},
	{"title: [", "case.invalid  2:1 The YAML does not parse"},
	{"title: T", "case.invalid description 1:1 description is required"},
	{"title: " + strings.Repeat("é", 61) + "\ndescription: D", "case.invalid title 1:8 title has 61 characters"},
	{"title: \"a\\nb\"\ndescription: D", "case.invalid title 1:8 title must be one line"},
	{"title: T\ndescription: " + strings.Repeat("x", 201), "case.invalid description 2:14 description has 201"},
	{heading + "step: []", "case.invalid step 3:1 The document has the unknown key 'step'. Did you mean 'steps'? Known keys: title,"},
	{heading + "skip: true", "case.invalid skip 3:7 skip must be a string"},
	{heading + "trigger: manual", "case.invalid trigger 3:10 trigger must be a mapping"},
	{heading + "trigger: { id: kiln_col }", "case.trigger trigger 3:16 trigger.id is 'kiln_col', which no state of the workflow declares. Did you mean 'kiln_cool'?"},
	{heading + "variables: { Owner: Guild }", "case.invalid variables.Owner 3:14 variables.Owner is not a variable name"},
	{heading + "clock: 2031-02-29", "case.invalid clock 3:8 clock must be a day and time that the calendar has"},
	{heading + "clock: 2031-05-04T09:30", "case.invalid clock 3:8 clock must be a date"},
	{heading + "workspace: { a: { from: gone.csv } }", "case.fixture workspace 3:25 workspace takes 'a' from 'gone.csv', which does not exist"},
	{heading + "workspace: { a: { from: ../workflow.yaml } }", "case.fixture workspace 3:25 workspace takes 'a' from '../workflow.yaml', which is outside"},
	{heading + "workspace: { a: { from: /fixtures/cones.csv } }", "case.fixture workspace 3:25 workspace takes 'a' from '/fixtures/cones.csv', which is outside"},
	{heading + "workspace: { a: { from: fixtures } }", "case.fixture workspace 3:25 workspace takes 'a' from 'fixtures', which is not a file"},
	{heading + "workspace: { a: { from: up/workflow.yaml } }", "case.fixture workspace 3:25 workspace takes 'a' from 'up/workflow.yaml', which goes through a link"},
	{heading + "workspace: { ../a: x }", "case.invalid workspace.../a 3:14 workspace cannot seed '../a': that is no file"},
	{heading + "workspace: { Artifacts/a: x }", "case.invalid workspace.Artifacts/a 3:14 workspace cannot seed 'Artifacts/a': that folder is the runtime's"},
	{heading + "workspace: { a: x, a/b: y }", "case.invalid workspace.a/b 3:20 workspace cannot seed 'a/b': another entry makes 'a' a file"},
	{heading + "mocks: [{ result: 1 }]", "case.invalid mocks.0.tool 3:9 mocks[0].tool is required"},
	{heading + "mocks: [{ tool: t, whenInput: { a: [/(/] } }]", "case.invalid mocks.0.whenInput.a.0 3:37 mocks[0].whenInput.a[0] is '/(/', which reads as a regular expression, but it does not parse"},
	{heading + "steps: [{ succeeded: true }]", "case.invalid steps.0 3:9 steps[0] is an assertion"},
	{heading + "steps: [{ send: a, succeeded: true }]", "case.invalid steps.0 3:9 steps[0] must have exactly one key, got 2"},
	{afterSend("succeede: true"), "case.invalid steps.1.succeede 5:3 steps[1] has the unknown key 'succeede'. Did you mean 'succeeded'?"},
	{afterSend("succeeded"), "case.invalid steps.1 5:3 steps[1] must be a mapping"},
	{afterSend("succeeded: false"), "case.invalid steps.1.succeeded 5:14 steps[1].succeeded must be true"},
	{afterSend("send: ' '"), "case.invalid steps.1.send 5:9 steps[1].send must not be blank"},
	{afterSend("parked: human"), "case.invalid steps.1.parked 5:11 steps[1].parked cannot be 'human'"},
	{afterSend("parked: false"), "case.invalid steps.1.parked 5:11 steps[1].parked must be true, decision"},
	{afterSend("raised: {}"), "case.invalid steps.1.raised 5:3 steps[1].raised needs at least one of code, reason"},
	{afterSend("raised: 404"), "case.invalid steps.1.raised 5:11 steps[1].raised must be a string, got the number 404; put it in quotes"},
	{afterSend("reachedState: Review"), "case.invalid steps.1.reachedState 5:17 steps[1].reachedState must be a slug"},
	{afterSend("trail: { count: 1 }"), "case.invalid steps.1.trail 5:3 steps[1].trail needs at least one of to, kind, reason"},
	{afterSend("facts: { missing: shelfs }"), "case.invalid steps.1.facts.missing 5:21 steps[1].facts.missing names 'shelfs', which is no fact"},
	{afterSend("facts: { missing: shelf.top }"), "case.invalid steps.1.facts.missing 5:21 steps[1].facts.missing names an entry"},
	{afterSend("trail: { kind: human, count: -1 }"), "case.invalid steps.1.trail.count 5:32 steps[1].trail.count must be an integer of at least 0"},
	{afterSend("variables: { expect: {} }"), "case.invalid steps.1.variables 5:3 steps[1].variables names no variable"},
	{afterSend("variables: { expect: { a: 1 }, path: { b: x } }"), "case.invalid steps.1.variables.path.b 5:42 steps[1].variables.path.b selects in a variable that has no value"},
	{afterSend("reply: { includes: [] }"), "case.invalid steps.1.reply 5:3 steps[1].reply needs some text"},
	{afterSend("reply: { excludes: '' }"), "case.invalid steps.1.reply.excludes 5:22 steps[1].reply.excludes is empty"},
	{afterSend("reply: { includes: [/beds/north] }"), "case.invalid steps.1.reply.includes.0 5:23 steps[1].reply.includes[0] is '/beds/north', which reads as a regular expression, but 'n' is not among the flags"},
	{afterSend("reply: { includes: /a/ii }"), "case.invalid steps.1.reply.includes 5:22 steps[1].reply.includes is '/a/ii', which reads as a regular expression, but it has the flag 'i' twice"},
	{afterSend("grade: { closedQA: kind, atLeast: 70 }"), "case.invalid steps.1.grade.atLeast 5:37 steps[1].grade.atLeast must be a number from 0 to 1"},
	{afterSend("reachedState: reviev"), "case.state steps.1 5:17 steps[1].reachedState names the state 'reviev', which the workflow lacks. Did you mean 'review'?"},
	{afterSend("decide: { to: glazing }"), "case.state steps.1 5:17 steps[1].decide.to names the state 'glazing'"},
}

func readingStudio(t *testing.T) *studio {
	s := newStudio(t, "tests: { judge: {} }"+pottery, potteryReplies)
	s.write(testsDir+"fixtures/cones.csv", "6,1222")
	s.files[testsDir+"up"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("..")}
	return s
}

func (s *studio) check(text string) (findings []string) {
	s.write(testsDir+"one.test.yaml", text)
	for _, d := range Check(s.files, s.workflow()) {
		same(s.t, "file", d.File, testsDir+"one.test.yaml")
		same(s.t, "is a warning", d.Severity == "warning", d.Code == codeState || d.Code == codeNoJudge)
		findings = append(findings, fmt.Sprintf("%s %s %d:%d %s", d.Code, d.Field, d.Line, d.Column, d.Message))
	}
	return findings
}

func TestEachMistakeIsOneFindingAtItsPlace(t *testing.T) {
	s := readingStudio(t)
	for _, mistake := range mistakes {
		if found := s.check(mistake[0]); len(found) != 1 || !strings.HasPrefix(found[0], mistake[1]) {
			t.Errorf("%s\n got %q\nwant %s", mistake[0], found, mistake[1])
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	s := readingStudio(t)
	for _, text := range []string{everything, "\uFEFF" + strings.ReplaceAll(everything, "\n", "\r\n")} {
		same(t, "findings", s.check(text), nil)
		c := newSuite(s.files, s.workflow()).load(testsDir + "one.test.yaml")
		same(t, "heading", []string{c.id, c.title, c.description}, []string{"one", "Every key", "A case with all of it."})
		same(t, "clock", c.clock.UTC(), time.Date(2031, 5, 4, 7, 30, 0, 0, time.UTC))
		same(t, "steps", len(c.steps), len(stepKinds))
	}
}

func TestAFileOverTheLimitIsAFinding(t *testing.T) {
	contains(t, readingStudio(t).check(strings.Repeat("\n", textfile.MaxBytes+1))[0], "case.invalid", "2 MiB")
}

func TestAGradeWithoutAJudgeIsAWarning(t *testing.T) {
	found := newStudio(t, pottery, potteryReplies).check(afterSend("grade: { closedQA: kind, atLeast: 1 }"))
	same(t, "findings", found, []string{"case.no-judge steps.1 5:3 steps[1].grade will fail: there is no judge; add 'tests: { judge: {} }' to workflow.yaml."})
}

func TestOnlyParksAndDecisionsMayNameASubWorkflowsState(t *testing.T) {
	s := newStudio(t, delegating, potteryReplies)
	s.write("workflows/glaze/workflow.yaml", glaze)
	same(t, "findings", s.check(afterSend("parked: { state: colour }\n- decide: { to: dip }")), nil)
	same(t, "findings", len(s.check(afterSend("reachedState: colour"))), 1)
}
