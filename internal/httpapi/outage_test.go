package httpapi

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

// A service stands in front of a scripted model or a tool server, and fails when a test says so.
type service struct {
	t       testing.TB
	proxy   http.Handler
	server  *httptest.Server
	url     string
	failure atomic.Pointer[http.HandlerFunc]
	// failed counts the requests that were not passed on.
	failed atomic.Int32
}

func inFrontOf(t testing.TB, address string) *service {
	target, err := url.Parse(address)
	check(t, err)
	s := &service{t: t, proxy: httputil.NewSingleHostReverseProxy(target), url: "http://127.0.0.1:0"}
	s.listen()
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fail := s.failure.Load(); fail != nil {
		s.failed.Add(1)
		w.Header().Set("Retry-After", "0")
		(*fail)(w, r)
		return
	}
	s.proxy.ServeHTTP(w, r)
}

// listen keeps the address, if the service has had one.
func (s *service) listen() {
	listener, err := net.Listen("tcp", strings.TrimPrefix(s.url, "http://"))
	check(s.t, err)
	s.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	s.server.Config.SetKeepAlivesEnabled(false) // a call that met a dying connection might have been sent
	s.server.Start()
	s.url = s.server.URL
	s.t.Cleanup(s.server.Close)
}

func (s *service) die() { s.server.Close() }

func (s *service) failWith(status int, body string) {
	s.failure.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})))
}

func (s *service) mend() { s.failure.Store(nil) }

// runsBehind is runs with a model that can fail.
func (u *user) runsBehind(spec string, script func(modelCall) modelAnswer) *service {
	s := inFrontOf(u.world.t, testenv.Model(u.world.t, script))
	u.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", s.url, "credential", "key", "maxOutputTokens", 50,
		"rates", map[string]any{"small": map[string]any{"input": 0, "output": 1000}}))
	u.want(200, "PUT "+mainEnv+"/credentials/key", secret(s.url))
	u.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
	u.publish(mainEnv, workFile, spec)
	return s
}

// hasOffice connects a tool server that can fail, and counts its stamps.
func (u *user) hasOffice() (*service, *atomic.Int32) {
	var stamps atomic.Int32
	s := inFrontOf(u.world.t, testenv.Tools(u.world.t, func(http.Header, string) string {
		stamps.Add(1)
		return "stamped"
	}))
	u.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", s.url))
	return s, &stamps
}

func resume(id string) string { return "POST " + sessionsOf + "/" + id + "/resume?wait=true" }

func echoUser(call modelCall) modelAnswer {
	return modelAnswer{Say: strings.ReplaceAll(call.Text("user"), "\n", " ")}
}

// stoppedClock leaves it to the test to say when a probe is due.
func stoppedClock(w *world) {
	began := time.Now().Truncate(time.Millisecond)
	w.config.Now = func() time.Time { return began.Add(time.Duration(w.ahead.Load())) }
}

func onBothStopped(t *testing.T, test func(t *testing.T, owner *user)) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) { test(t, newWorld(t, database, stoppedClock).withAgent()) })
}

// sweepAfter moves the clock on, and returns once every session that this made due has been tried.
func (u *user) sweepAfter(d time.Duration) {
	w := u.world
	w.pass(d)
	for tick := time.Tick(20 * time.Millisecond); w.count(fmt.Sprintf("(SELECT due_at FROM sessions UNION ALL SELECT probe_at FROM outages) AS due WHERE due_at <= %d", w.config.Now().UnixMicro())) > 0; {
		<-tick
	}
}

const stampAfterReview = `
instructions: Work.
states:
  review: { type: human, triggers: { manual: }, instructions: Pay it?, transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Pay now., tools: { allow: [office__stamp] } }
`

func stampsOnce(call modelCall) modelAnswer {
	if strings.Contains(call.Text("system"), "Pay now.") && !strings.Contains(call.Text("tool"), "stamped") {
		return modelAnswer{Tool: "office__stamp"}
	}
	return modelAnswer{Say: "Said. " + call.Text("tool")}
}

func TestSessionsWaitThroughAModelsOutageWhichIsProbedOnceForAll(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		const waiting = 12
		model := owner.runsBehind(simple, echoUser)
		nodes := []*user{owner, owner.secondNode()}
		model.failWith(503, "Overloaded")
		var all sync.WaitGroup
		for i := range waiting {
			all.Go(func() {
				nodes[i%2].want(202, start, message("production", fmt.Sprint(i))).has("postponed", "status 503: Overloaded")
			})
		}
		all.Wait()
		owner.get(sessionsOf+"?limit=1").is("items.0.status", "running").has("postponedAt", "status 503: Overloaded")
		owner.get(sessionsOf+"/0").is("status", "running", "exit", "", "resumable", "").has("postponedAt", "status 503: Overloaded")
		if log := owner.world.log.String() + nodes[1].world.log.String(); strings.Count(log, `"a session waits for a service"`) != waiting || !strings.Contains(log, "Overloaded") {
			t.Errorf("the log: %s", log)
		}

		before := model.failed.Load()
		for _, text := range []string{"second", "third"} {
			owner.want(202, start, message("production", "0", "message", text)).has("postponed")
		}
		owner.world.restart()
		owner.sweepAfter(0)
		if more := model.failed.Load() - before; more != 0 {
			t.Errorf("later firings and a restart made %d requests", more)
		}
		for minute := range int32(4) {
			owner.sweepAfter(map[bool]time.Duration{true: 50 * time.Minute, false: time.Minute}[minute == 1])
			if probes := model.failed.Load() - before; probes != minute+1 {
				t.Fatalf("%d probes in %d rounds", probes, minute+1)
			}
		}

		model.mend()
		owner.world.pass(time.Minute)
		for i := range waiting {
			owner.ended(fmt.Sprint(i)).is("status", "completed", "postponed", "")
		}
		owner.get(sessionsOf+"/0").is("messages.*.text", "Go Go second Go second third Go second third")
		owner.get(mainEnv+"/spend").is("items.*.calls+estimatedCalls", fmt.Sprint(waiting+2, ":0"))
	})
}

func TestASessionWhoseOwnRequestAlwaysFailsHoldsUpNoOther(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		model := owner.runsBehind(simple, func(call modelCall) modelAnswer {
			return map[string]modelAnswer{"poison": {Status: 403}, "Go": {Say: "Done."}}[call.Text("user")]
		})
		model.failWith(429, "Slow down")
		for _, id := range []string{"poison", "Go"} {
			owner.want(202, start, message("production", id, "message", id))
		}
		model.mend()
		owner.sweepAfter(time.Minute)
		owner.sweepAfter(time.Minute)
		owner.get(sessionsOf).is("items.*.sessionId+status", "Go:completed poison:running")
	})
}

func TestAWaitingSessionCanBeCancelledOrTriedNowWithANewKey(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		model := owner.runsBehind(simple, func(call modelCall) modelAnswer {
			if call.Header.Get("Authorization") != "Bearer new-"+secretMark {
				return modelAnswer{Status: 401}
			}
			return modelAnswer{Say: "Done."}
		})
		for _, id := range []string{"cancelled", "cancelled", "tried", "other"} {
			owner.want(202, start, message("production", id)).has("status 401")
		}
		owner.want(200, "POST "+sessionsOf+"/cancelled/cancel?wait=true").is("exit.code", "turn-cancelled")
		owner.get(sessionsOf+"/cancelled").is("postponed", "", "resumable", "", "queued", "0")
		owner.refused(409, "session.refused", resume("cancelled")).has("it is cancelled")

		owner.want(202, resume("tried")).is("firing", "1").has("status 401")
		owner.want(200, "PUT "+mainEnv+"/credentials/key"+confirmed, object("value", "new-"+secretMark, "origin", model.url))
		owner.want(200, resume("tried")).is("kind", "completed", "reply", "Done.")
		owner.ended("other").is("status", "completed")
		owner.refused(409, "session.refused", resume("tried")).has("it is completed")
		owner.get("/audit?action=session.resume").is("items.*.detail", "tried tried")
	})
}

func TestAfterADayASessionFailsAndCanBeResumed(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		model := owner.runsBehind(simple, echoUser)
		model.failWith(503, "Overloaded")
		owner.want(202, start, message("production", "p"))
		owner.want(200, start, message("testing", "t")).is("kind", "failed").has("Overloaded")
		owner.sweepAfter(24*time.Hour - time.Second)
		owner.get(sessionsOf).is("items.*.status+resumable", "failed:true running:")
		owner.sweepAfter(time.Second)
		owner.get(sessionsOf+"/p").is("status", "failed", "resumable", "true", "postponed", "").has("Overloaded")
		if !strings.Contains(owner.world.log.String(), "has stopped waiting") {
			t.Error("the log does not say so")
		}
		model.mend()
		for _, id := range []string{"p", "t"} {
			owner.want(200, resume(id)).is("kind", "completed", "invocation", "resume", "messages.*.text", "Go Go")
		}
	})
}

func TestAFiringThatCouldNotStartIsKeptForAResume(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		office, _ := owner.hasOffice()
		owner.runs(oneState, echoUser)
		office.die()
		owner.refused(409, "session.unavailable", start, message("testing", "t"))
		for i := range 15 {
			owner.want(202, start, message("production", "p", "message", fmt.Sprint(i))).has("connection 'office'")
		}
		owner.get(sessionsOf).is("items.*.status+queued+resumable", "running:15: failed:0:true")
		office.listen()
		owner.want(200, resume("t")).is("reply", "Go")
		owner.world.pass(time.Minute)
		owner.ended("p").is("messages.29.text", "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14")
	})
}

func TestAnApprovedCallWaitsForAToolServerThatDiedAfterItWasReached(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		office, stamps := owner.hasOffice()
		owner.runs(stampAfterReview, stampsOnce)
		owner.want(200, start, message("production", "s")).is("kind", "parked")
		office.die()
		owner.want(202, "POST "+sessionsOf+"/s/decide?wait=true", `{"to": "pay"}`).has("Connection 'office' cannot be used")
		owner.sweepAfter(time.Minute)
		office.listen()
		office.failWith(429, "Slow down")
		owner.sweepAfter(time.Minute)
		owner.get(sessionsOf+"/s").is("status", "running").has("Slow down")
		office.mend()
		owner.world.pass(time.Minute)
		if owner.ended("s").is("status", "completed", "receipts.*.status", "taken").has(`"text":"stamped"`); stamps.Load() != 1 {
			t.Errorf("%d stamps", stamps.Load())
		}
	})
}

func TestAnOutageNeitherKeepsPeopleFromDecidingNorVoidsTheirDecision(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		office, stamps := owner.hasOffice()
		owner.runs(stampAfterReview, stampsOnce)
		owner.want(200, start, message("production", "s"))
		office.die()
		owner.world.restart() // after which the workflow cannot even be loaded
		owner.want(202, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Why?"}`).has("postponed")
		owner.get(sessionsOf+"/s").is("status", "awaiting_decision", "mayDecide", "true", "decision.state", "review")
		owner.want(202, "POST "+sessionsOf+"/s/decide?wait=true", `{"to": "pay"}`).has("postponed")
		owner.refused(409, "session.refused", "POST "+sessionsOf+"/s/decide", `{"to": "pay"}`)
		for range 3 {
			owner.sweepAfter(25 * time.Hour)
		}
		owner.get(sessionsOf+"/s").is("status", "running", "receipts.*.status", "accepted")
		owner.get("/inbox").is("items", "")
		office.listen()
		owner.world.pass(2 * time.Minute)
		if owner.ended("s").is("status", "completed", "receipts.*.status", "taken"); stamps.Load() != 1 {
			t.Errorf("%d stamps", stamps.Load())
		}
	})
}

func TestAMessageToAParkedSessionIsAnsweredAfterAnOutage(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		model := owner.runsBehind(reviewed, echoUser)
		model.failWith(503, "Overloaded")
		for _, id := range []string{"patient", "decided"} {
			owner.want(200, start, message("production", id)).is("status", "awaiting_decision")
			owner.want(202, "POST "+sessionsOf+"/"+id+"/reply?wait=true", `{"message": "Why?"}`).has("Overloaded")
		}
		owner.get("/inbox").is("items.*.sessionId", "decided patient")
		owner.want(202, "POST "+sessionsOf+"/decided/decide?wait=true", `{"to": "pay"}`)
		owner.get(sessionsOf+"/decided").is("workflowState", "pay", "receipts.*.status", "taken")
		model.mend()
		owner.sweepAfter(time.Minute)
		owner.get(sessionsOf+"/decided").is("status", "completed")
		owner.get(sessionsOf+"/patient").is("status", "awaiting_decision", "postponed", "", "queued", "0").has("Go Why?")
	})
}

func TestAnErrorInsideA200IsNotCharged(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		const gone = `data: {"error": {"code": 502, "message": "Gone"}}` + "\n\n"
		model := owner.runsBehind(simple, say("Done."))
		model.failWith(200, gone)
		owner.want(202, start, message("production", "s")).has("Gone")
		owner.get(mainEnv+"/spend").is("totalUsd", "0", "items", "")

		// Two bytes had come, which are at most two tokens of the fifty that were reserved.
		model.failWith(200, `data: {"choices": [{"delta": {"content": "Do"}}]}`+"\n\n"+gone)
		owner.want(202, resume("s"))
		owner.get(mainEnv+"/spend").is("totalUsd", "0.002", "items.*.estimatedCalls", "1")
	})
}

func TestChatAndMCPCallersAreToldOfAnOutage(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		model := owner.runsBehind(strings.Replace(simple, "manual:", "chat: , ask: { type: mcp }", 1), say("Done."))
		model.failWith(503, "Overloaded")
		id := owner.want(202, "POST "+mainEnv+"/chat/work?wait=true", `{"threadId": "a", "text": "Hi"}`).has("Overloaded").text("sessionId")
		owner.settled(id).is("status", "running")
		endpointCall(owner, mainEnv, "work_ask", "{}").is("result.structuredContent.status", "running").has("Overloaded", "!isError")
		owner.want(200, "POST "+mainEnv+"/ag-ui/work", `{"threadId": "b", "runId": "1", "messages": [{"id": "1", "role": "user", "content": "Hi"}]}`).has("RUN_ERROR", "Overloaded")
	})
}
