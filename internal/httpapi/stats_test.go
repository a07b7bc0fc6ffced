package httpapi

import (
	"math"
	"strconv"
	"testing"
	"time"
)

func TestFiguresCountEachSessionOnceAsItChanges(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		const stats, outcomes = mainEnv + "/stats", "sessions+waiting+completed+failed+cancelled"
		first := owner.runs(orders, func(call modelCall) modelAnswer {
			owner.world.ahead.Add(int64(time.Second))
			return obedient(call)
		})
		owner.want(200, start, order("production", "asked", writing("scratchpad/a", "x"), toReview))
		owner.want(200, start, order("production", "failed", giveUp))
		owner.want(200, start, order("testing", "draft", giveUp))
		owner.get(stats).is("total."+outcomes, "2:1:0:1:0", "total.blockedCalls+waitingForPeopleMs", "1:")
		owner.get("!/metrics").has(`archmax_sessions_total{mode="production",outcome="failed"} 1`, "archmax_decision_age_seconds 2\n", "archmax_queue_depth 0",
			`gen_ai_client_token_usage_count{gen_ai_token_type="output",gen_ai_operation_name="chat"`, "gen_ai_client_operation_duration_seconds_bucket")

		owner.world.pass(time.Minute - 2*time.Second)
		owner.want(200, decide("asked"), `{"to": "done"}`)
		second := owner.publish(mainEnv, "notes.md", "Another version.")
		owner.want(200, start, order("production", "deleted", toReview))
		owner.want(200, "POST "+sessionsOf+"/deleted/reply?wait=true", `{"message": "Well?"}`)
		owner.get(stats).is("total."+outcomes, "3:1:1:1:0", "total.waitingForPeopleMs", "60000")
		owner.want(204, "DELETE "+sessionsOf+"/deleted")

		tenant := owner.tenant("ann")
		tenant.want(200, start, message("production", "anns"))
		tenant.want(200, "POST "+sessionsOf+"/anns/feedback", `{"score": 0}`)
		tenant.want(200, "POST "+sessionsOf+"/anns/feedback", `{"score": 0.5, "comment": "Slow."}`)
		owner.want(200, "POST "+sessionsOf+"/anns/feedback", `{"score": 1, "comment": "Between us."}`)
		tenant.refused(404, "session.not_found", "POST "+sessionsOf+"/asked/feedback", `{"score": 1}`)
		owner.refused(422, "input.invalid", "POST "+sessionsOf+"/asked/feedback", `{"score": 5}`)
		tenant.get(sessionsOf+"/anns").is("feedback.*.comment", "Slow.")

		total := owner.get(stats+"?by=version").is("items.*.key+version", first+":2 "+second+":3", "items.*."+outcomes, "2:0:1:1:0 2:0:1:0:1", "items.1.ratings+score", "2:0.75")
		// Three sessions worked for a second, and one for three. With the reply, that makes seven calls at a cent.
		near := func(key string, want float64) bool {
			got, _ := strconv.ParseFloat(total.text(key), 64)
			return math.Abs(got/want-1) < 0.022
		}
		if total.is("total.costPerSessionUsd", "0.0175"); !near("total.medianMs", 1000) || !near("total.p95Ms", 3000) {
			t.Errorf("the figures are %s", total.body)
		}
		owner.get(stats+"?by=state").is("items.*.key+sessions+failed+completed+cancelled", "done:1:0:1:0 review:2:0:0:1 work:4:1:1:0", "edges.*.from+to+sessions", "review:done:1 work:review:2")
		owner.get(stats+"?by=workflow&mode=testing").is("items.*.key+failed", "work:1")
		owner.get(stats+"?to=2001-01-01").is("items", "", "total.sessions", "0")
		owner.refused(422, "input.invalid", "GET "+stats+"?by=week")
	})
}
