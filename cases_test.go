package archmax_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax"
)

func ExampleRunCases() {
	files := fstest.MapFS{
		"workflows/desk/workflow.yaml": {Data: []byte(`
states:
  answer: { triggers: { manual: }, instructions: Give the opening hours. }`)},
		"workflows/desk/tests/hours.test.yaml": {Data: []byte(`
title: Opening hours
description: The desk names both ends of the day.
steps:
  - send: When are you open?
  - succeeded: true
  - reply: { includes: [nine, five] }`)},
	}
	model, err := archmax.ScriptedModel(`replies: [{ say: We open at nine. }]`)
	if err != nil {
		log.Fatal(err)
	}

	report, err := archmax.RunCases(context.Background(), archmax.Config{FS: files, Model: model}, archmax.CaseOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		fmt.Println(result.ID, result.Verdict.Status)
		for _, record := range result.Records {
			if record.Status == "failed" {
				fmt.Printf("line %d: expected %s, saw %s\n", record.Line, record.Expected, record.Seen)
			}
		}
	}
	// Output:
	// hours failed
	// line 7: expected text with "five", saw "We open at nine."
}

func TestRunCasesAsksTheFactoryForTheJudgeThatTheWorkflowDeclares(t *testing.T) {
	const graded = "{ title: T, description: D, steps: [{ send: Hello }, { grade: { closedQA: greets, atLeast: 1 } }] }"
	files := fstest.MapFS{
		"workflows/desk/workflow.yaml": {Data: []byte(`
settings: { model: clerk }
tests: { judge: { model: assessor, modelOptions: { temperature: 0 } } }
states: { answer: { triggers: { manual: } } }`)},
		"workflows/desk/tests/a.test.yaml": {Data: []byte(graded)},
		"workflows/desk/tests/b.test.yaml": {Data: []byte(graded)},
	}
	var heard []string
	hear := func(format string, args ...any) { heard = append(heard, fmt.Sprintf(format, args...)) }
	config := archmax.Config{
		FS: files, Env: []string{"ARCHMAX_MODEL=usual", "ARCHMAX_TEMPERATURE=0.9", "ARCHMAX_MAX_TOKENS=500"},
		ModelFactory: func(c archmax.ModelChoice) (archmax.Model, error) {
			hear("%s %q %s %v %d", c.Role, c.Requested, c.Default, *c.Temperature, c.MaxTokens)
			return archmax.ScriptedModel("replies: [{ say: Hello. }, { purpose: judge, say: { score: 1 } }]")
		},
	}
	_, err := archmax.RunCases(t.Context(), config, archmax.CaseOptions{
		OnStart:  func(info archmax.AgentInfo, cases int) { hear("%s has %d", info.Workflow, cases) },
		OnCase:   func(c archmax.CaseResult) { hear("%s starts", c.ID) },
		OnAction: func(o *archmax.Outcome) { hear("%s", o.Reply) },
		OnResult: func(c archmax.CaseResult) { hear("%s %s", c.ID, c.Verdict.Status) },
	})
	want := `[agent "clerk" usual 0.9 500 judge "" assessor 0 500 desk has 2 a starts Hello. a passed b starts Hello. b passed]`
	if got := fmt.Sprint(heard); got != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
