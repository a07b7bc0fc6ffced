package httpapi

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
)

// tinyRows is a list of n objects, which counts for much memory and is quick to decode.
func tinyRows(n int) string { return "[" + strings.Repeat("{},", n-1) + "{}]" }

func withRows(id, variable, rows string) string {
	return fmt.Sprintf(`{"workflow": "work", "mode": "production", "sessionId": %q, "message": "Go", "variables": {%q: %s}}`, id, variable, rows)
}

func TestEveryWayInRefusesTooManyObjects(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs("instructions: Work.\nstates:\n  only: { triggers: { manual: , hook: { type: webhook } }, instructions: Work. }\n", say("Done."))
		rows := tinyRows(value.MaxObjects + 1)
		form, formType := withFile(map[string]string{"workflow": "work", "mode": "production", "variables": `{"rows": ` + rows + `}`}, "bill", "bill.txt", "")
		for _, refusal := range []answer{
			owner.do(start, withRows("s", "rows", rows)),
			owner.do(start, form, "Content-Type", formType),
			owner.do("POST "+mainEnv+"/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": {"rows": `+rows+`}}}`),
			owner.do("POST "+mainEnv+"/ag-ui/work", `{"threadId": "t", "runId": "r", "messages": `+rows+`}`),
			owner.do(owner.hook(mainEnv), rows),
		} {
			refusal.is("status", "413").has("200,000 objects")
		}
		owner.get(sessionsOf).is("items", "")
	})
}

// The budgets are the process's, so the tests that fill them do not run in parallel.
func TestBodiesPastTheServersBudgetAreToldToComeAgain(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	owner.runs(simple, say("Done."))
	large := withRows("large", "text", `"`+strings.Repeat("x", 2*smallBytes)+`"`)
	check(t, bodyMemory.Acquire(t.Context(), bodyBudget))
	owner.refused(503, "server.busy", start, large)
	owner.want(200, start, message("production", "small"))
	bodyMemory.Release(bodyBudget)
	owner.want(200, start, large)
}

func TestARequestGivesItsMemoryBackBeforeItWaitsForItsSession(t *testing.T) {
	owner, g := newWorld(t, "").withAgent(), newBarrier()
	owner.runs(simple, func(call modelCall) modelAnswer { g.hold(call); return modelAnswer{Say: "Done."} })
	var waiting sync.WaitGroup
	waiting.Go(func() { owner.want(200, start, withRows("s", "rows", tinyRows(50_000))) })
	<-g.reached
	check(t, decodeMemory.Acquire(t.Context(), decodeBudget))
	check(t, bodyMemory.Acquire(t.Context(), bodyBudget))
	decodeMemory.Release(decodeBudget)
	bodyMemory.Release(bodyBudget)
	close(g.opened)
	waiting.Wait()
}

func TestSessionsWithLargeVariablesTakeTurnsAndCannotPileThemUp(t *testing.T) {
	owner, g := newWorld(t, "").withAgent(), newBarrier()
	owner.runs(simple, func(call modelCall) modelAnswer { g.hold(call); return modelAnswer{Say: "Done."} })
	rows := tinyRows(value.MaxObjects - 10)
	for _, id := range []string{"a", "b"} {
		owner.want(202, "POST "+sessionsOf, withRows(id, "rows", rows))
		<-g.reached
	}
	owner.want(202, "POST "+sessionsOf, withRows("waits", "rows", rows))
	owner.follow("waits").readUntil("waits until others")
	owner.want(202, "POST "+sessionsOf, message("production", "small"))
	<-g.reached
	owner.want(200, "POST "+sessionsOf+"/b/cancel?wait=true")
	<-g.reached
	close(g.opened)
	owner.ended("waits").is("status", "completed")

	owner.want(202, "POST "+sessionsOf, withRows("a", "more", rows))
	owner.refused(422, "input.invalid", start, withRows("a", "yet_more", tinyRows(1000))).has("400,000 objects")
}
