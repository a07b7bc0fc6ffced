package httpapi

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/testenv"
)

// untilCount waits for a number of rows.
func (w *world) untilCount(rows string, want int) {
	for tick := time.Tick(20 * time.Millisecond); w.count(rows) != want; {
		<-tick
	}
}

const waitingForASlot = "session_slots JOIN sessions ON id = session_id WHERE held = 0 AND node_id = ''"

func TestAWorkflowsLimitHoldsOnAllNodesAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		began, proceed := make(chan string, 10), make(chan struct{})
		owner.runs("budget: { maxConcurrentSessions: 1 }\n"+simple, func(call modelCall) modelAnswer {
			began <- call.Text("user")
			select {
			case <-proceed:
			case <-call.Context().Done():
			}
			return modelAnswer{Say: "Done."}
		})
		nodes := []*user{owner, owner.secondNode()}
		next := func(want string) {
			t.Helper()
			if got := <-began; !strings.HasSuffix(got, want) || len(began) > 0 {
				t.Fatalf("%s began with %d others, and not %s", got, len(began), want)
			}
		}
		for i := range 6 {
			id := fmt.Sprint("s", i)
			nodes[i%2].want(202, "POST "+sessionsOf, message("production", id, "message", id))
			if owner.world.untilCount(waitingForASlot, i); i == 0 {
				next(id)
			}
		}
		// A slot passes on however its holder goes, and one who leaves the line takes none along.
		owner.want(200, "POST "+sessionsOf+"/s1/cancel?wait=true")
		proceed <- struct{}{}
		next("s2")
		nodes[1].want(200, "POST "+sessionsOf+"/s2/cancel?wait=true")
		next("s3")
		owner.want(204, "DELETE "+sessionsOf+"/s3")
		next("s4")
		close(proceed)
		owner.get(sessionsOf + "/s5/events").has("because the workflow work has maxConcurrentSessions: 1")
		owner.ended("s5").is("status", "completed")
		owner.world.untilCount("session_slots", 0)
	})
}

func TestWaitingSessionsFollowALimitThatIsChanged(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		proceed := make(chan struct{})
		limited := func(most int) string { return fmt.Sprintf("budget: { maxConcurrentSessions: %d }\n%s", most, simple) }
		owner.runs(limited(1), func(call modelCall) modelAnswer {
			select {
			case <-proceed:
			case <-call.Context().Done():
			}
			return modelAnswer{Say: "Done."}
		})
		settles := func(completed, running, waiting int) {
			t.Helper()
			owner.world.untilCount("sessions WHERE status = 'completed'", completed)
			owner.world.untilCount("sessions WHERE status = 'running' AND state <> ''", running)
			owner.world.untilCount(waitingForASlot, waiting)
		}
		for i := range 6 {
			owner.want(202, "POST "+sessionsOf, message("production", fmt.Sprint("s", i)))
			settles(0, 1, i)
		}
		owner.publish(mainEnv, workFile, limited(3))
		proceed <- struct{}{}
		settles(1, 3, 2)

		// The number of a version that does not load counts too.
		owner.save(mainEnv, workFile, limited(1)+"\nunknown: key")
		owner.want(201, "POST "+mainEnv+"/publish", `{"force": true}`)
		proceed <- struct{}{}
		settles(2, 2, 2)

		owner.publish(mainEnv, workFile, simple)
		proceed <- struct{}{}
		settles(3, 3, 0)
		close(proceed)
		settles(6, 0, 0)
		owner.world.untilCount("session_slots", 0)
	})
}

func TestAConnectionsLimitCoversAllWhoUseIt(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var running, most atomic.Int64
		held := newBarrier()
		endpoint := testenv.Model(t, func(call modelCall) modelAnswer {
			if now := running.Add(1); now > 2 {
				most.Store(now)
			}
			held.hold(call)
			running.Add(-1)
			return modelAnswer{Say: "Done."}
		})
		owner.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", endpoint, "maxConcurrentSessions", 2))
		owner.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
		owner.publish(mainEnv, workFile, "budget: { maxConcurrentSessions: 3 }\n"+simple)
		owner.fork("staging", "main")
		for i := range 10 {
			owner.want(202, "POST "+[]string{mainEnv, staging}[i%2]+"/sessions", message("production", fmt.Sprint("s", i)))
		}
		owner.world.untilCount(waitingForASlot, 8)
		close(held.opened)
		if owner.world.untilCount("sessions WHERE status = 'completed'", 10); most.Load() > 0 {
			t.Errorf("%d sessions ran at once", most.Load())
		}
	})
}

func TestAFullBacklogRefusesOnlyNewWorkOfItsOwner(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(reviewed, say("Ready."))
		owner.want(200, start, message("production", "parked"))
		// These rows stand for sessions that wait for a place.
		queue := func(tenant string, count int) {
			owner.world.sql(`WITH RECURSIVE k (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < $2)
				INSERT INTO sessions (id, organization_id, agent_id, environment_id, name, workflow, mode, commit_id, status, state, summary, created_at, updated_at,
				deferred, node_id, fence, recoveries, firings, settled, cancel_before, events, tenant)
				SELECT $1 || i, organization_id, agent_id, environment_id, $1 || i, workflow, mode, commit_id, 'running', '', summary, 0, 0, 0, '', 0, 0, 1, 0, 0, 0, $1
				FROM k, sessions WHERE name = 'parked'`, tenant, count)
			owner.world.restart()
		}
		queue("noisy", intake.MaxTenantBacklog)
		owner.tenant("noisy").refused(429, "server.backlog", start, message("production", ""))
		owner.tenant("quiet").want(200, start, message("production", ""))

		queue("others", intake.MaxBacklog-intake.MaxTenantBacklog)
		owner.refused(429, "server.backlog", start, message("production", "late")).has("The environment has 10000 sessions")
		owner.refused(404, "session.not_found", "GET "+sessionsOf+"/late")
		owner.want(200, start, message("production", "parked"))
		owner.want(200, "POST "+sessionsOf+"/parked/decide?wait=true", `{"to": "pay"}`)

		owner.world.sql("UPDATE sessions SET outage = 'the model' WHERE tenant = 'others'")
		owner.world.pass(time.Second)
		owner.want(200, start, message("production", "late"))
	})
}
