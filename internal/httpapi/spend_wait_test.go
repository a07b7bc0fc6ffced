package httpapi

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// The agent's first call fits the cap, and leaves no room for the rubric's or the grader's.
func TestARubricOrAGraderThatMeetsACapWaits(t *testing.T) {
	for name, test := range map[string]struct {
		work   string
		checks modelAnswer
	}{
		"rubric": {
			"after: [{ rubric: { instructions: Check it. } }], transitions: [{ to: done, description: Done }] }",
			modelAnswer{Tool: "archmax_verdict", Args: `{"verdict": "ok", "reason": "Fine."}`},
		},
		"grader": {
			"transitions: [{ to: check, description: Done }] }\n  check: { type: grader, instructions: Check it., transitions: [{ to: done, description: Good }, { to: work, description: Bad }] }",
			modelAnswer{Tool: "archmax_advance", Args: `{"to": "done", "reason": "Fine."}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, owner *user) {
				var checks atomic.Int32
				spec := "states:\n  done: { instructions: Report. }\n  work: { triggers: { manual: }, instructions: Work., " + test.work + "\n"
				owner.runs(spec, func(call modelCall) modelAnswer {
					switch system := call.Text("system"); {
					case strings.Contains(system, "Report."):
						return modelAnswer{Say: "Reported."}
					case call.Answers() == 0 && call.Text("user") == "Go":
						return modelAnswer{Tool: "archmax_advance", Args: object("to", map[string]string{"rubric": "done", "grader": "check"}[name], "reason", "Done.")}
					}
					checks.Add(1)
					return test.checks
				})
				owner.want(200, capWork, `{"period": "day", "usd": 0.055}`)
				owner.want(200, start, message("production", "s")).is("status", "awaiting_input").has("The spend cap of work")
				owner.want(200, capWork, `{"period": "day", "usd": 1}`)
				if owner.ended("s").is("status", "completed", "workflowState", "done").has("Reported."); checks.Load() != 1 {
					t.Errorf("%d checks", checks.Load())
				}
			})
		})
	}
}

func TestMaxModelCallsCountsAcrossAnOutage(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		var requests, answers atomic.Int32
		owner.runs("budget: { maxModelCalls: 3 }\n"+strings.Replace(simple, "Work. }", "Work., tools: { allow: [ls] } }", 1), func(modelCall) modelAnswer {
			if requests.Add(1) == 3 {
				return modelAnswer{Status: 401}
			}
			answers.Add(1)
			return modelAnswer{Tool: "ls"}
		})
		owner.want(202, start, message("production", "s"))
		owner.world.pass(time.Minute)
		if owner.ended("s").is("status", "rejected").has("maxModelCalls: 3"); answers.Load() != 3 {
			t.Errorf("the model answered %d times", answers.Load())
		}
	})
}

func TestTheJudgeIsCalledWithItsModelOptions(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs("tests: { judge: { model: small-judge, modelOptions: { temperature: 0.25, maxTokens: 700 } } }\n"+simple, func(call modelCall) modelAnswer {
			if call.Model != "small-judge" {
				return modelAnswer{Say: "Hello."}
			}
			if call.MaxTokens != 700 || call.Temperature != 0.25 {
				t.Errorf("the judge has %d tokens and the temperature %g", call.MaxTokens, call.Temperature)
			}
			return modelAnswer{Say: `{"score": 1, "reason": "It greets."}`}
		})
		owner.save(mainEnv, "workflows/work/tests/a.test.yaml", "{ title: T, description: D, steps: [{ send: Hi }, { grade: { closedQA: greets, atLeast: 1 } }] }")
		owner.want(201, "POST "+mainEnv+"/evaluations?wait=true", `{"workflow": "work"}`).is("status", "passed")
	})
}
