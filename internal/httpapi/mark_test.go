package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// hangsUpOnCalls passes each request on and loses its answer, as a connection that breaks does.
func (s *service) hangsUpOnCalls() {
	s.failure.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.proxy.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})))
}

// stampsWhenTold pays after the decision, and again whenever the last thing it heard is a person's message or mark.
func stampsWhenTold(call modelCall) modelAnswer {
	last := fmt.Sprint(call.Messages[len(call.Messages)-1].Content)
	if strings.Contains(call.Text("system"), "Pay now.") && (strings.Contains(last, "[decision]") || strings.Contains(last, "[mark]") || last == "Go") {
		return modelAnswer{Tool: "office__stamp", Args: `{"amount": 40}`}
	}
	return modelAnswer{Say: "Said."}
}

func TestOnlyAnOperatorMarksACallAndOnlyOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const mark = "POST " + sessionsOf + "/s/mark?wait=true"
		office, stamps := owner.hasOffice()
		owner.runs(stampAfterReview, stampsWhenTold)
		tenant := owner.tenant("t")
		tenant.want(200, start, message("production", "s"))
		owner.want(200, start, message("production", "calm"))
		office.hangsUpOnCalls()
		owner.want(200, "POST "+sessionsOf+"/s/decide?wait=true", `{"to": "pay"}`)
		office.mend()

		owner.get(sessionsOf+"?flagged=true").is("items.*.sessionId", "s", "items.0.unknownEffects.*.tool+state+sessionId", "office__stamp:pay:s")
		id := owner.get(sessionsOf+"/s").is("unknownEffects.0.args.amount", "40").text("unknownEffects.0.callId")
		notDone := object("callId", id, "done", false, "comment", "Nothing is booked.")
		tenant.get(sessionsOf + "/s").has("!unknownEffects")
		tenant.refused(403, "access.forbidden", "GET "+sessionsOf+"?flagged=true")
		tenant.refused(403, "access.forbidden", mark, notDone)
		owner.colleague("viewer", "viewer").refused(403, "access.forbidden", mark, notDone)
		owner.refused(422, "input.invalid", mark, object("callId", id))
		owner.refused(409, "session.refused", mark, object("callId", "other", "done", true)).has(id)

		owner.want(200, mark, notDone).is("status", "completed")
		owner.refused(409, "session.refused", mark, notDone)
		owner.get(sessionsOf+"?flagged=true").is("items", "")
		owner.get("/audit?action=session.mark").is("items.*.actor", "owner@example.com").has("office__stamp was not done")
		// The approval has not been used up by a call that did nothing.
		if tenant.want(200, start, message("production", "s")); stamps.Load() != 2 {
			t.Errorf("%d stamps", stamps.Load())
		}
		owner.get(sessionsOf + "/s").has("Nothing is booked.")
	})
}

func TestACallIsMarkedWhileItsSessionWaitsForAService(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		office, _ := owner.hasOffice()
		var refuses atomic.Bool
		owner.runs(stampAfterReview, func(call modelCall) modelAnswer {
			if strings.Contains(call.Text("tool"), "unknown") && refuses.Load() {
				return modelAnswer{Status: 401}
			}
			return stampsWhenTold(call)
		})
		owner.want(200, start, message("production", "s"))
		office.hangsUpOnCalls()
		refuses.Store(true)
		owner.want(202, "POST "+sessionsOf+"/s/decide?wait=true", `{"to": "pay"}`)
		office.die()
		owner.world.restart()

		id := owner.get(sessionsOf+"?flagged=true").is("items.*.status", "running").text("items.0.unknownEffects.0.callId")
		owner.want(202, "POST "+sessionsOf+"/s/mark?wait=true", object("callId", id, "done", true)).has("postponed")
		owner.get(sessionsOf+"?flagged=true").is("items", "")
		owner.get(sessionsOf+"/s").is("unknownEffects", "", "queued", "2")

		refuses.Store(false)
		office.mend()
		office.listen()
		owner.world.pass(time.Minute)
		owner.ended("s").is("status", "completed", "queued", "0").has("it was done")
	})
}
