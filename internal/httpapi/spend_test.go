package httpapi

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const capWork = "PUT " + mainEnv + "/spend-caps/work"

// A call costs a cent, and reserves five.
func TestConcurrentSessionsNeverPassACap(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var calls atomic.Int32
		owner.runs(simple, func(modelCall) modelAnswer { calls.Add(1); return modelAnswer{Say: "Done."} })
		owner.want(200, capWork, `{"period": "month", "usd": 0.5}`).is("warnings", "")
		nodes := []*user{owner, owner.secondNode()}
		var all sync.WaitGroup
		for i := range 100 {
			all.Go(func() { nodes[i%2].want(200, start, message("production", fmt.Sprint(i))) })
		}
		all.Wait()
		owner.get(mainEnv+"/spend").is("totalUsd", "0.46")
		parked := owner.get(sessionsOf+"?status=awaiting_input").is("items.0.waitReason", "The spend cap of work, $0.5 a month, has no room for a call that could cost $0.0500.")
		if held := len(strings.Fields(parked.text("items.*.sessionId"))); calls.Load() != 46 || held != 54 {
			t.Errorf("%d calls, and %d sessions are held", calls.Load(), held)
		}
		owner.want(200, capWork, `{"period": "month", "usd": 2}`)
		for i := range 100 {
			owner.ended(fmt.Sprint(i)).is("status", "completed", "messages.*.role", "user assistant")
		}
		owner.get(mainEnv+"/spend?by=model").is("totalUsd", "1", "items.*.key+calls+outputTokens", "small:100:1000")
		owner.get("/spend?by=project").is("items.*.key+usd", "default:1")
		owner.fork("staging", "main")
		owner.get(staging+"/spend-caps").is("items", "")
		owner.want(201, promote)
		owner.get(mainEnv+"/spend-caps").is("items.*.workflow+usd", "work:2")
	})
}

func TestADaysCapEndsWithTheDayAndHoldsAChildToo(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.save(mainEnv, "workflows/child/workflow.yaml", strings.ReplaceAll(simple, "Work.", "Help out."))
		owner.runs(strings.Replace(simple, "Work. }", "Work., tools: { allow: [archmax_workflow_child] } }", 1), func(call modelCall) modelAnswer {
			if call.Answers() == 0 && !strings.Contains(call.Text("system"), "Help out.") {
				return modelAnswer{Tool: "archmax_workflow_child"}
			}
			return modelAnswer{Say: "Done."}
		})
		owner.want(200, capWork, `{"period": "day", "usd": 0.055}`)
		owner.want(200, start, message("production", "s")).is("status", "awaiting_input", "delegation.sessionId", "s~1")
		owner.get(sessionsOf + "/s~1").has("spend cap")
		owner.want(204, "DELETE "+mainEnv+"/spend-caps/work")
		owner.ended("s").is("status", "completed")
		owner.get(sessionsOf+"/s~1").is("status", "completed", "workflow", "child", "parentSessionId", "s")
		owner.get(mainEnv+"/spend").is("items.*.key+calls", "work:3")

		owner.publish(mainEnv, workFile, strings.ReplaceAll(simple, "Work.", "Help out."))
		owner.want(200, capWork, `{"period": "day", "usd": 0.055}`)
		owner.want(200, start, message("production", "next")).is("status", "awaiting_input")
		owner.world.pass(24 * time.Hour)
		owner.ended("next").is("status", "completed")
	})
}

func TestWhatIsNotMeasured(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(simple, func(call modelCall) modelAnswer {
			return map[string]modelAnswer{"refused": {Status: 400}, "silent": {Say: "Done.", Unmetered: true}, "Go": {Say: "Done."}}[call.Text("user")]
		})
		owner.want(200, capWork, `{"period": "session", "usd": 0.055}`)
		owner.want(200, start, message("testing", "", "message", "refused")).is("kind", "failed")
		owner.want(200, start, message("testing", "", "message", "silent")).is("kind", "completed")
		owner.want(200, start, message("testing", "s")).is("kind", "completed")
		owner.want(200, start, message("testing", "s")).is("kind", "parked").has("a session")

		owner.want(200, profile, `{"model": {"connection": "model", "model": "other"}}`)
		owner.want(200, "POST "+sessionsOf+"/s/cancel?wait=true")
		owner.want(200, capWork, `{"period": "session", "usd": 0}`).is("warnings.*.code", "model.unrated")
		owner.want(200, start, message("testing", "")).is("kind", "completed")
		owner.get(mainEnv+"/spend?by=model").is("items.*.key+calls+estimatedCalls+unratedCalls+usd", "other:1:0:1:0 small:2:1:0:0.06")
		owner.get(mainEnv+"/spend?to=2001-01-01").is("totalUsd", "0")
		owner.refused(422, "input.invalid", "GET /spend?from=yesterday")
	})
}

// A step is stored while the next call's cost is reserved, and the call must wait for both.
func TestAModelIsAskedOnlyOnceTheStepBeforeIsStored(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var calls atomic.Int32
		owner.runs(simple, func(call modelCall) modelAnswer {
			if stored := owner.world.count("session_files"); stored != call.Answers() {
				t.Errorf("the model was told of %d files while %d were stored", call.Answers(), stored)
			}
			if calls.Add(1) == 3 {
				owner.world.sql("UPDATE sessions SET fence = fence + 1")
			}
			if call.Answers() == 4 {
				return modelAnswer{Say: "Done."}
			}
			return modelAnswer{Tool: "write_file", Args: fmt.Sprintf(`{"file_path": "scratchpad/%d.txt", "content": "x"}`, call.Answers())}
		})
		owner.want(200, start, message("production", "s")).is("status", "completed")
		if calls.Load() != 6 {
			t.Errorf("%d calls, and not five and the one whose answer was lost", calls.Load())
		}
	})
}
