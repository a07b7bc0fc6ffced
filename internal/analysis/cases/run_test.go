package cases

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const hello = heading + "steps: [{ send: Hello }, { trail: { kind: trigger, count: 1 } }]"

func TestTheReportAsJSON(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	s.setup.Now = func() time.Time { return time.UnixMilli(5000) }
	s.write(testsDir+"a/greet.test.yml", afterSend("reply: { excludes: studio, includes: to }\n- reachedState: review\n- send: More\n- grade: { closedQA: kind, atLeast: 0.5 }"))
	s.write(testsDir+"b.test.yaml", "title: T\nskip: Broken anyway")
	s.write(testsDir+"c.test.yaml", heading+"skip: No clay\ntrigger: { id: unknown }")
	s.write(testsDir+"notes.yaml", "not a case")
	same(t, "report", string(value.JSON(s.suite())), `{"workflow":"pottery","results":[`+
		`{"id":"a/greet","title":"T","description":"D","sessionId":"test-default-test-run-5000-workflows-pottery-tests-a-greet.test.yml",`+
		`"verdict":{"status":"failed","failures":["reply.excludes: studio","reachedState: review"]},"records":[`+
		`{"kind":"reply.includes","threshold":null,"status":"passed","step":1,"detail":"to"},`+
		`{"kind":"reply.excludes","threshold":null,"status":"failed","step":1,"detail":"studio"},`+
		`{"kind":"reachedState","threshold":null,"status":"failed","step":2,"detail":"review"},`+
		`{"kind":"grade","threshold":0.5,"status":"not-executed","step":4}]},`+
		`{"id":"workflows/pottery/tests/b.test.yaml","verdict":{"status":"failed","failures":["workflows/pottery/tests/b.test.yaml:1:1: description is required."]},`+
		`"records":[],"error":"workflows/pottery/tests/b.test.yaml:1:1: description is required."},`+
		`{"id":"c","title":"T","description":"D","verdict":{"status":"skipped","failures":[]},"records":[],"skipReason":"No clay"}`+
		`],"exitCode":1,"discovered":3}`)
}

func TestEveryCaseHasASessionOfItsOwn(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	s.setup.Now = func() time.Time { return time.UnixMilli(5000) }
	names := []string{"a-b", "a/b", "a~b", strings.Repeat("é", 120) + "/1", strings.Repeat("é", 120) + "/2"}
	for _, name := range names {
		s.write(testsDir+name+".test.yaml", hello)
	}
	for range 2 {
		for i, result := range s.suite().Results {
			same(t, "case", []string{result.ID, result.Verdict.Status, result.Error}, []string{names[i], Passed, ""})
		}
	}
	same(t, "stored sessions", len(must(s.setup.Store.List(t.Context()))), 2*len(names))
}

func TestNoModelIsNeededUnlessACaseRuns(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	unset := errors.New("no key")
	s.setup.Models.Make = func(assemble.Choice) (model.Model, error) { return nil, unset }
	same(t, "no cases", s.suite(), &Report{Workflow: "pottery", Results: []Result{}})

	s.write(testsDir+"hello.test.yaml", hello)
	s.write(testsDir+"later.test.yaml", heading+"skip: Later")
	s.options.Filter = "nothing"
	same(t, "no match", s.suite(), &Report{Workflow: "pottery", Results: []Result{}, ExitCode: 1, Discovered: 2})
	s.options.Filter = "tests/lat"
	same(t, "skipped", s.suite().Count(Skipped), 1)
	s.options.Filter = ""
	if _, err := Run(t.Context(), s.setup, s.options); !errors.Is(err, unset) {
		t.Errorf("got %v", err)
	}
	s.write("workflows/pottery/workflow.yaml", "disabled: true"+pottery)
	same(t, "disabled", s.suite(), &Report{Workflow: "pottery", Results: []Result{}, Skipped: "disabled"})
}

func TestACaseThatBreaksDownHasAnError(t *testing.T) {
	for body, want := range map[string]string{
		"trigger: { id: raku }\nsteps: [{ send: Hello }, ":            "trigger.id is 'raku'",
		"workspace: { a: { from: gone } }\nsteps: [{ send: Hello }, ": "which does not exist",
		"steps: [{ decide: { to: firing } }, ":                        "one.test.yaml:3: steps[0].decide: nothing is parked",
		"steps: [{ send: A bowl }, { decide: { to: intake } }, ":      "steps[1].decide: ",
		"steps: [{ send: A bowl }, { deliver: { trigger: hot } }, ":   "steps[1].deliver: ",
		"steps: [{ send: Unscripted }, ":                              "steps[0].send: the scripted model has no reply",
	} {
		result := newStudio(t, pottery, potteryReplies).play(body + "{ succeeded: true }]")
		contains(t, result.Error, want)
		same(t, "verdict", result.Verdict, Verdict{Failed, []string{result.Error}})
		same(t, "id and record", result.ID+" "+statuses(result)[2:], "one succeeded not-executed")
	}
}

func TestTheTimeLimitCoversActionsAndGrades(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStudio(t, "tests: { caseTimeoutMs: 5000, judge: {} }"+pottery, potteryReplies)
		s.model = modelFunc(func(ctx context.Context, _ *model.Request) (*model.Response, error) {
			select {
			case <-time.After(2 * time.Second):
				return &model.Response{Text: `{"score": 1}`}, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
		const grade = "{ grade: { closedQA: kind, atLeast: 0 } }, "
		s.write(testsDir+"a.test.yaml", heading+"steps: [{ send: a }, "+grade+"{ send: b }, { succeeded: true }]")
		s.write(testsDir+"b.test.yaml", heading+"steps: [{ send: a }, "+grade+grade+"{ succeeded: true }]")
		s.write(testsDir+"c.test.yaml", hello)
		results := s.suite().Results
		contains(t, results[0].Error, "steps[2].send", "tests.caseTimeoutMs is 5000")
		same(t, "records", statuses(results[0]), "1 grade.closedQA passed, 3 succeeded not-executed")
		contains(t, results[1].Error, "steps[2].grade", "tests.caseTimeoutMs is 5000")
		same(t, "records", statuses(results[1]), "1 grade.closedQA passed, 2 grade.closedQA failed, 3 succeeded not-executed")
		same(t, "the next case", results[2].Verdict.Status, Passed)
	})
}

func TestCancellingEndsTheSuiteWithWhatItHas(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	s.write(testsDir+"a.test.yaml", hello)
	s.write(testsDir+"b.test.yaml", hello)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.options.OnResult = func(Result) { cancel() }
	report, err := Run(ctx, s.setup, s.options)
	same(t, "error", err, context.Canceled)
	same(t, "results and exit code", []int{len(report.Results), report.ExitCode}, []int{1, 1})
}

func TestEverySendHasTheTriggerVariablesAndClock(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	result := s.play(`trigger: { id: kiln_cool }
variables: { owner: Guild }
clock: 2031-05-04
steps:
- send: Hello
- send: A bowl
- send: Well
- decide: { to: firing }
- send: Ready
- trail: { reason: kiln_cool, count: 3 }
- variables: { expect: { owner: Guild }, locked: { owner: true } }`)
	same(t, "failures", result.Verdict.Failures, []string{})
	for _, request := range s.requests {
		contains(t, request.Messages[2].Text, "2031-05-04")
	}
	for _, event := range s.events {
		same(t, "warning", event.Message, "")
	}
}

func TestCasesShareModelsToolsAndOneSeriesOfEvents(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	tools, asked := s.setup.Tools, map[string]int{}
	s.setup.Tools = nil
	s.setup.Models.Make = func(assemble.Choice) (model.Model, error) {
		asked["model"]++
		return s, nil
	}
	s.setup.ToolsFor = func(context.Context, *workflow.Workflow) ([]engine.Tool, error) {
		asked["tools"]++
		return tools, errors.New("the kiln's server is down")
	}
	s.write(testsDir+"a.test.yaml", hello)
	s.write(testsDir+"b.test.yaml", heading+"steps: [{ send: A bowl }, { parked: true }]")
	same(t, "passed", s.suite().Count(Passed), 2)
	same(t, "the tool that was there", s.toolResults()[0], "a real shelf")
	for i, event := range s.events {
		same(t, "seq", event.Seq, int64(i+1))
		if strings.Contains(event.Message, "server is down") {
			asked[event.Level]++
		}
	}
	same(t, "counts", asked, map[string]int{"model": 1, "tools": 1, "warn": 1})
}
