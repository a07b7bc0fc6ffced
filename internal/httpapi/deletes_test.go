package httpapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestADeleteFreesTheNameAtOnceAndOutlastsItsRequestAndItsNode(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		w := owner.world
		owner.runs(asking(""), say("Look."))
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "1")
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PUT "+tools+"/knowledge/hours.md", "The shop opens at nine.")
		objects := w.count("git_objects")
		owner.want(201, "POST /agents", `{"name": "Other"}`)
		owner.fork("staging", "main")
		owner.publish(staging, "only.md", "Only staging has this.")
		owner.want(200, "POST "+staging+"/sessions?wait=true", message("production", "s"))
		owner.want(200, start, message("production", "long"))
		w.sql(`WITH RECURSIVE k (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < 1500)
			INSERT INTO session_records SELECT id, '~1', i, '' FROM k, sessions WHERE name = 'long'`)
		owner.get("/inbox").is("items.*.sessionId", "long s")

		// The node takes no more jobs, and each client hangs up once its delete has begun.
		w.beginStop()
		w.untilNone("river_leader")
		for table, path := range map[string]string{"agents": "/agents/other", "kits": tools, "storage_folders": mainEnv + "/storage/ledger"} {
			owner.beginDelete(path, table+" WHERE deleted = 1")
		}
		owner.beginDelete(staging, "environments WHERE deleted = 1 AND is_default = 0")
		owner.beginDelete(sessionsOf+"/long", "sessions WHERE mode = 'erasing'")
		owner.get(sessionsOf).is("items", "")
		owner.get("/inbox").is("items", "")
		owner.want(201, "POST /kits", `{"name": "Tools"}`).is("slug", "tools")
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/new.csv", "2")

		w.restartWithoutJobs()
		for _, table := range []string{"agents", "environments", "kits", "storage_folders"} {
			w.untilNone(table + " WHERE deleted = 1")
		}
		w.untilNone("sessions")
		for table, want := range map[string]int{"session_records": 0, "knowledge_terms": 0, "storage_files": 1, "git_objects": objects} {
			if got := w.count(table); got != want {
				t.Errorf("%s has %d rows, want %d", table, got, want)
			}
		}
		owner.fork("staging", "main")
	})
}

// beginDelete hangs up as soon as there are such rows, and checks that the path is gone by then.
func (u *user) beginDelete(path, hidden string) {
	u.t.Helper()
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	request, answered := httptest.NewRequestWithContext(ctx, http.MethodDelete, "/api/v1"+path, nil), make(chan int, 1)
	request.Header.Set("Authorization", "Bearer "+u.key)
	go func() {
		response := httptest.NewRecorder()
		u.world.server.ServeHTTP(response, request)
		answered <- response.Code
	}()
	u.world.untilNone("(SELECT COUNT(*) AS n FROM " + hidden + ") hidden WHERE n = 0")
	u.want(404, "GET "+path)
	if hangUp(); <-answered != http.StatusRequestTimeout {
		u.t.Errorf("the delete of %s was answered before all was gone", path)
	}
}

func TestDeletingAnEnvironmentStopsItsSessionsAndHandsOnTheirSlots(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		g, left := newBarrier(), make(chan struct{})
		owner.runs(simple, func(call modelCall) modelAnswer {
			if call.Text("user") == "Hang" {
				g.hold(call)
				close(left)
			}
			return modelAnswer{Say: "Done."}
		})
		endpoint := owner.get(mainEnv + "/connections").text("items.0.baseUrl")
		owner.want(200, "PUT "+mainEnv+"/connections/model"+confirmed, object("kind", "llm", "baseUrl", endpoint, "credential", "key", "maxConcurrentSessions", 1))
		owner.publish(mainEnv)
		owner.fork("staging", "main")
		owner.want(202, "POST "+staging+"/sessions", message("production", "holder", "message", "Hang"))
		<-g.reached
		owner.want(202, "POST "+sessionsOf, message("production", "next"))
		owner.world.untilNone("(SELECT COUNT(*) AS n FROM session_slots WHERE held = 0) waiting WHERE n = 0")

		owner.want(204, "DELETE "+staging)
		<-left
		owner.until(sessionsOf+"/next", "status", "completed")
	})
}
