package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const withFallback = `{"fallbackModels": [{"connection": "backup", "model": "m2"}]}`

func sayModel(call modelCall) modelAnswer { return modelAnswer{Say: "I am " + call.Model + "."} }

func onModel(name string) string { return "settings: { model: " + name + " }\n" + simple }

// hasBackup adds a connection on which a call to m2 costs two cents, and reserves ten.
func (u *user) hasBackup(script func(modelCall) modelAnswer, more ...any) *service {
	s := inFrontOf(u.world.t, testenv.Model(u.world.t, script))
	u.want(200, "PUT "+mainEnv+"/connections/backup", object(append([]any{"kind", "llm", "baseUrl", s.url, "credential", "backup-key", "maxOutputTokens", 50,
		"rates", map[string]any{"m2": map[string]any{"input": 0, "output": 2000}}}, more...)...))
	u.want(200, "PUT "+mainEnv+"/credentials/backup-key", secret(s.url))
	return s
}

func TestAWorkflowChoosesAConnection(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.hasBackup(sayModel)
		owner.runs(onModel("backup/m2"), func(call modelCall) modelAnswer { return modelAnswer{Say: "The usual one has " + call.Model + "."} })
		owner.want(200, start, message("production", "")).is("reply", "I am m2.", "usage.costUsd", "0.02")
		owner.want(200, capWork, `{"period": "month", "usd": 0.11}`).is("warnings", "")
		owner.want(200, start, message("production", "")).is("kind", "parked").has("could cost $0.1000")

		owner.want(204, "DELETE "+mainEnv+"/connections/backup")
		if a := owner.do("POST " + mainEnv + "/publish"); a.status == 201 || !strings.Contains(a.body, "there would be no llm connection named") {
			owner.t.Errorf("the connection was given up: %s", a.body)
		}
		owner.want(204, "POST "+mainEnv+"/discard")
		owner.publish(mainEnv, workFile, onModel("anthropic/claude-x"))
		owner.want(200, start, message("production", "")).is("reply", "The usual one has anthropic/claude-x.")

		// The rate of m2 is not that of m2-pro, and the cap does not let it run for nothing.
		owner.publish(mainEnv, workFile, onModel("backup/m2-pro"))
		owner.want(200, capWork, `{"period": "month", "usd": 50}`).has("the rate of m2 is for another model")
		owner.want(200, start, message("production", "pro")).is("kind", "parked").has("cannot be enforced for m2-pro")
		owner.want(204, "DELETE "+mainEnv+"/spend-caps/work")
		owner.ended("pro").is("status", "completed")
	})
}

func TestFallbacksAnswerAndTheSessionWaitsOnlyForAll(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		backup := owner.hasBackup(sayModel)
		owner.refused(422, "model.connection", profile, `{"fallbackModels": [{"connection": "none", "model": "m2"}]}`)
		owner.want(200, profile, withFallback).is("fallbackModels.*.connection+model", "backup:m2", "warnings", "")
		usual := owner.runsBehind(simple, sayModel)
		usual.failWith(503, "Away.")
		for _, id := range []string{"a", "b"} {
			owner.want(200, start, message("production", id)).is("reply", "I am m2.", "usage.costUsd", "0.02")
			owner.get(sessionsOf + "/" + id + "/events").has("model model/small is down, so the fallback backup/m2 has answered")
		}
		if usual.failed.Load() != 2 {
			t.Errorf("the model that is down was asked %d times", usual.failed.Load())
		}
		owner.get(mainEnv+"/spend?by=model").is("items.*.key+calls+usd", "m2:2:0.04")

		backup.failWith(503, "Away too.")
		owner.want(202, "POST "+sessionsOf, message("production", "c"))
		owner.world.untilCount("sessions WHERE outage <> '' AND node_id = ''", 1)
		backup.mend()
		owner.sweepAfter(time.Minute)
		owner.ended("c").is("status", "completed").has("I am m2.")

		usual.mend()
		owner.world.pass(time.Minute)
		owner.want(200, start, message("production", "")).is("reply", "I am small.")
	})
}

func TestAFallbackKeepsItsConnectionsLimit(t *testing.T) {
	onBothStopped(t, func(_ *testing.T, owner *user) {
		held := newBarrier()
		owner.hasBackup(func(call modelCall) modelAnswer { held.hold(call); return sayModel(call) }, "maxConcurrentSessions", 1)
		owner.want(200, profile, withFallback)
		owner.runsBehind(simple, sayModel).failWith(503, "Away.")
		owner.want(202, "POST "+sessionsOf, message("production", "first"))
		<-held.reached
		owner.want(202, "POST "+sessionsOf, message("production", "second"))
		owner.world.untilCount("sessions WHERE outage_reason LIKE '%backup is full%' AND node_id = ''", 1)
		close(held.opened)
		owner.ended("first").is("status", "completed")
		owner.sweepAfter(time.Minute)
		owner.ended("second").is("status", "completed")
		owner.world.untilCount("session_slots", 0)
	})
}

func TestAReportedCostCountsTowardsACap(t *testing.T) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Done."},"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":1,"cost":0.4}}`)
	}))
	t.Cleanup(endpoint.Close)
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", endpoint.URL))
		owner.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
		owner.publish(mainEnv, workFile, simple)
		owner.want(200, capWork, `{"period": "month", "usd": 1}`)
		for range 2 {
			owner.want(200, start, message("production", "")).is("usage.costUsd", "0.4")
		}
		owner.want(200, start, message("production", "")).is("kind", "parked").has("could cost $0.4000")
		owner.get(mainEnv+"/spend?by=model").is("items.*.calls+unratedCalls+usd", "2:0:0.8")
	})
}

func TestAModelConnectionIsTestedAsItsAPIWantsIt(t *testing.T) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch header, isListing := r.URL.Query().Get("in"), r.Method+" "+r.URL.Path == "GET /v1/models"; {
		case !strings.HasSuffix(r.Header.Get(header), secretMark):
			http.Error(w, "Not this key: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		case isListing:
			fmt.Fprint(w, `{"data": [{}, {}]}`)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(endpoint.Close)
	owner := newWorld(t, "").withAgent()
	owner.want(200, "PUT "+mainEnv+"/credentials/key", object("value", "key-"+secretMark, "origin", endpoint.URL))
	for _, c := range []struct{ path, keys, want string }{
		{"/v1?in=Authorization", "api: chat", "Models that it lists: 2"},
		{"/v1?in=Api-Key", "api: Responses\nkeyHeader: api-key", "Models that it lists: 2"},
		{"?in=X-Api-Key", "api: messages", "Models that it lists: 2"},
		{"/v1/projects/p/locations/global/publishers/anthropic?in=Authorization", "", "did not refuse the key"},
		{"/v1?in=Api-Key", "", "status 401: Not this key: Bearer [hidden]"},
		{"/v2?in=Authorization", "", "no list of models"},
	} {
		file := "version: 1\nkind: llm\ncredential: key\nbaseUrl: " + endpoint.URL + c.path + "\n" + c.keys
		owner.want(200, "PUT "+mainEnv+"/connections/model", file, "Content-Type", yamlType)
		owner.want(200, "POST "+mainEnv+"/connections/model/test").has(c.want)
	}
	owner.want(200, "PUT "+mainEnv+"/credentials/account", object("value", "{\r\n  \"type\": \"service_account\"\r\n}\r\n", "origin", endpoint.URL))
}
