package httpapi

import (
	"strings"
	"sync"
	"testing"
)

// A tripwire holds a model call that has a word, once for each word.
type tripwire struct {
	barrier
	words sync.Map
}

func (w *tripwire) check(call modelCall) {
	for word := range w.words.Range {
		if strings.Contains(call.Text("user")+call.Text("tool"), word.(string)) {
			w.words.Delete(word)
			w.hold(call)
		}
	}
}

// cutOffEvaluations takes the leases from this node as its death would, and starts another in its place.
func (w *world) cutOffEvaluations() {
	w.beginStop()
	w.sql("UPDATE sessions SET node_id = '', fence = fence + 1 WHERE mode = 'evaluation' AND node_id <> ''")
	w.restartWithoutJobs()
}

func TestAnEvaluationGoesOnFromItsResultsAndRepeatsNoRealCall(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const tests, acts = "workflows/work/tests/", "realTools: [bank__pay]"
		bank, wire := owner.withBank(), &tripwire{barrier: newBarrier()}
		owner.save(mainEnv, "workflows/payer/workflow.yaml", payer,
			tests+"a.test.yaml", aCase(acts, "pay #1", "bank__pay"),
			tests+"b.test.yaml", aCase("", "balance #2", "bank__balance"),
			tests+"c.test.yaml", aCase(acts, "pay #2", "bank__pay"),
			tests+"d.test.yaml", aCase("", "balance #3", "bank__balance"))
		owner.runs(teller, func(call modelCall) modelAnswer {
			wire.check(call)
			return obedient(call)
		})
		evaluate := func(cutAt ...string) string {
			for _, word := range cutAt {
				wire.words.Store(word, true)
			}
			return mainEnv + "/evaluations/" + owner.want(201, "POST "+mainEnv+"/evaluations", `{"workflow": "work"}`).text("id")
		}
		evaluation := evaluate("balance #1", "pay #2")
		for range 2 {
			<-wire.reached
			owner.world.cutOffEvaluations()
		}
		owner.until(evaluation, "status", "failed").is("passed+failed+reason", "3:1:", "results.*.id", "a b c d", "results.*.verdict.status", "passed passed failed passed").has("had begun a real call")
		bank.hasPaid(t, 2)

		evaluation = evaluate("balance #4")
		<-wire.reached
		owner.save(mainEnv, "notes.md", "Changed.")
		owner.world.cutOffEvaluations()
		owner.until(evaluation, "status", "failed").is("results.*.id", "a").has("the draft has changed")
	})
}

func TestARehearsalGoesOnFromItsResults(t *testing.T) {
	t.Parallel()
	owner, wire := newWorld(t, "").withAgent(), &tripwire{barrier: newBarrier()}
	owner.runs(simple, func(call modelCall) modelAnswer {
		wire.check(call)
		return modelAnswer{Say: "Done."}
	})
	owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["rehearsal"]}`)
	for _, id := range []string{"oldest", "middle", "newest"} {
		owner.want(200, start, message("production", id, "message", "The "+id))
	}
	owner.save(mainEnv, "notes.md", "Changed.")
	wire.words.Store("The middle", true)
	candidate := owner.held(publish)
	owner.want(200, "POST "+candidate+"/run")
	<-wire.reached
	owner.world.cutOffEvaluations()
	owner.until(candidate, "passes", "true").is("rehearsal.*.sessionId", "newest middle oldest")
}
