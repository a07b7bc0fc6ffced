package httpapi

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const act = "POST " + mainEnv + "/actions?wait=true"

func TestAllThatAFilterFindsIsResumedCancelledOrDeleted(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		var broken atomic.Bool
		owner.runs(orders, func(call modelCall) modelAnswer {
			if broken.Load() {
				return modelAnswer{Status: 400}
			}
			return obedient(call)
		})
		owner.want(200, start, order("production", "asks", toReview))
		owner.want(200, start, order("production", "raised", giveUp))
		broken.Store(true)
		for _, id := range []string{"a", "b"} {
			owner.want(200, start, message("production", id, "message", "Refund")).is("status", "failed")
		}
		broken.Store(false)

		owner.want(202, act, `{"action": "resume", "filter": {"outcome": "failed"}}`).is("status+total+done+skipped", "finished:3:2:1")
		owner.settled("a").is("status", "completed")
		owner.settled("b").is("status", "completed")
		owner.refused(422, "input.invalid", act, `{"action": "delete", "filter": {"q": " "}}`)
		owner.refused(422, "input.invalid", act, `{"action": "delete", "filter": {"stauts": "failed"}}`)
		owner.want(202, act, `{"action": "cancel", "all": true}`).is("total+done", "4:1")
		owner.settled("asks").is("outcome", "cancelled")
		id := owner.want(202, act, `{"action": "delete", "filter": {"q": "refund"}}`).text("id")
		owner.finds("", "raised asks")
		owner.get(mainEnv+"/actions/"+id).is("action+done+actor", "delete:2:owner@example.com")

		// Another node goes on from what is left.
		owner.world.restartWithoutJobs("UPDATE bulk_actions SET status = 'running', total = 3 WHERE id = '"+id+"'", "INSERT INTO bulk_items SELECT '"+id+"', id FROM sessions WHERE name = 'asks'")
		owner.until(mainEnv+"/actions/"+id, "status+done", "finished:3")
		owner.finds("", "raised")
	})
}

func TestFinishedSessionsAreDeletedAfterTheirDays(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const retention = "PUT " + mainEnv + "/retention"
		owner.runs(orders, obedient)
		for _, id := range []string{"old", "continued"} {
			owner.want(200, start, message("production", id))
		}
		owner.want(200, start, order("production", "waits", toReview))
		owner.world.pass(20 * 24 * time.Hour)
		owner.want(200, start, message("production", "continued"))
		owner.world.pass(20 * 24 * time.Hour)
		check(t, owner.world.app.CleanUp(t.Context()))
		owner.get(mainEnv+"/retention").is("days", "0")
		owner.refused(409, "change.unconfirmed", retention, `{"days": 30}`)
		owner.finds("", "waits continued old")

		owner.want(200, retention+confirmed, `{"days": 30}`)
		owner.until(sessionsOf, "items.*.sessionId", "waits continued")
		owner.world.pass(11 * 24 * time.Hour)
		check(t, owner.world.app.CleanUp(t.Context()))
		owner.until(sessionsOf, "items.*.sessionId", "waits")
		owner.get(mainEnv+"/stats").is("total.sessions", "3")
	})
}

const privateReview = `
instructions: Work.
states:
  work:
    triggers: { manual: }
    instructions: Work.
    tools: { allow: [write_file, archmax_start_helper] }
    transitions: [{ to: review, description: Unsure }]
  review: { type: human, instructions: "Pay ${{who}}?", transitions: [{ to: done, type: approve, description: Yes }] }
  done: { instructions: Done., tools: { allow: [{ tool: bank__pay, args: { to: "${{who}}" } }] } }
`

func TestAfterAnErasureNothingHoldsTheText(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const marker, erase = "zebrafish", "POST " + mainEnv + "/erase"
		owner.withBank()
		nextMessage := owner.withSlack()
		owner.save(mainEnv, "workflows/helper/workflow.yaml", strings.Replace(simple, "manual:", "manual: { requires: [who] }", 1))
		owner.runs(privateReview, obedient)
		ann, file := owner.tenant("ann"), "scratchpad/"+marker+".md"
		talk := func(as *user, id string) {
			calls := []string{writing(file, strings.Repeat(marker+" ", 8000)), "archmax_start_helper " + object("key", id, "who", marker),
				"archmax_advance " + object("to", "review", "reason", marker, "message", marker, "evidence", []string{file})}
			as.want(200, start, message("production", id, "message", "do "+strings.Join(calls, "; ")+";", "variables", map[string]string{"who": marker})).is("status", "awaiting_decision")
			nextMessage()
			owner.want(200, decide(id), object("to", "done", "comment", "For "+marker))
			as.want(200, "POST "+sessionsOf+"/"+id+"/feedback", object("score", 1, "comment", marker))
			owner.settled(owner.startedBy(id)[0])
		}
		talk(ann, "anns")
		talk(ann, "deleted-before")
		talk(owner, "members")
		owner.want(204, "DELETE "+sessionsOf+"/deleted-before")
		owner.want(200, replayOf("members"))
		owner.want(202, act, object("action", "cancel", "filter", map[string]string{"q": marker}))
		owner.tenant("bob").want(200, start, message("production", "bobs"))
		spent, hashes := owner.get(mainEnv+"/spend").text("totalUsd"), owner.get(mainEnv+"/receipts").has(marker).text("items.*.evidence.0.sha256")
		if len(entriesWith(t, owner.world.backUp(), marker)) < 8 {
			t.Fatalf("the marker is only in %v", entriesWith(t, owner.world.backUp(), marker))
		}

		owner.refused(422, "input.invalid", erase, `{}`)
		owner.want(200, erase, `{"tenant": "ann"}`).is("status+done", "finished:3")
		owner.want(200, erase, `{"sessions": ["members", "mistyped"]}`).is("total+done+missing", "2:2:mistyped")
		owner.finds("", "bobs")
		owner.finds("q="+marker, "")
		owner.get(mainEnv+"/spend").is("totalUsd", spent)
		owner.get(mainEnv+"/receipts?sessionId=deleted-before").is("items.*.decidedBy+to+erased", "owner@example.com:done:true")
		owner.get(mainEnv+"/receipts").is("items.*.evidence.0.sha256", hashes)
		for _, path := range []string{"/audit", "/inbox", mainEnv + "/receipts", mainEnv + "/actions", mainEnv + "/stats?by=state", team + "/notifications"} {
			if answer := owner.get(path); strings.Contains(answer.body, marker) {
				t.Errorf("%s has it: %s", path, answer.body)
			}
		}
		// A backup has every row of every table.
		if left := entriesWith(t, owner.world.backUp(), marker); left != nil {
			t.Errorf("the marker is in %v", left)
		}
	})
}

func TestADeletedEnvironmentsSpendStaysInTheTotals(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(simple, say("Done."))
		owner.fork("staging", "main")
		owner.want(200, startIn(staging), message("production", "s"))
		owner.want(200, start, message("production", "s"))
		const sums = "items.*.key+calls+usd"
		before := owner.get("/spend?by=agent").is("items.*.key+calls", "billing:2").text(sums)
		owner.want(204, "DELETE "+staging)
		owner.get("/spend?by=agent").is(sums, before)
		owner.want(204, "DELETE "+billing)
		owner.get("/spend?by=agent").is(sums, before)
		owner.colleague("vera", "viewer").get("/spend").is("items", "")
	})
}
