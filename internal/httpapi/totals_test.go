package httpapi

import (
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

func TestTotalsSpanVersionsAndOutlastSessionsAndBackups(t *testing.T) {
	const (
		rulesFile = "workflows/work/invariants.yaml"
		daily     = "- { tool: office__stamp, limit: { sum: args.amount, max: 100, per: day } }\n"
		others    = "- { tool: office__stamp, limit: { max: 5, per: month, by: args.to } }\n- { tool: office__stamp, limit: { max: 2, per: session } }\n"
		totals    = mainEnv + "/totals"
		used      = "limits.*.totals.0.used"
	)
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := newWorld(t, database, withMasterKey).withAgent()
		owner.get(totals).is("limits", "")
		_, stamps := owner.hasOffice()
		owner.save(mainEnv, rulesFile, daily+others)
		owner.runs(strings.Replace(simple, "Work. }", "Work., tools: { allow: [office__stamp] } }", 1), func(call modelCall) modelAnswer {
			if call.Answers() == 0 {
				return modelAnswer{Tool: "office__stamp", Args: `{"amount": 40.1, "to": "ann"}`}
			}
			return modelAnswer{Say: "Done."}
		})
		pay := func(mode, id string, want int32) {
			t.Helper()
			if owner.want(200, start, message(mode, id)).is("kind", "completed"); stamps.Load() != want {
				t.Errorf("after %s there are %d stamps, want %d", id, stamps.Load(), want)
			}
		}
		pay("production", "a", 1)
		pay("production", "b", 2)
		pay("production", "refused", 2)
		pay("testing", "trial", 3)
		owner.get(totals).is("limits.0.totals.*.used+left", "80.2:19.8", "limits.1.totals.*.by+used", "ann:2", "limits.2.totals", "")
		owner.get(totals+"?by=bob").is("limits.1.totals.*.by+used+left", "bob:0:5")
		owner.get(totals+"?session=a").is(used, "80.2 2 1")
		owner.get(totals+"?session=refused").is(used, "80.2 2 0")
		owner.refused(422, "input.invalid", "GET "+totals+"?mode=draft")
		owner.refused(404, "workflow.not_found", "GET "+totals+"?workflow=none")

		replay := owner.want(200, "POST "+sessionsOf+"/a/replay?wait=true", "{}").text("sessionId")
		owner.get(totals+"?session="+replay).is(used, "40.1 1 1")
		owner.get(totals+"?mode=testing").is("limits.0.totals.0.used", "40.1")

		owner.want(204, "DELETE "+sessionsOf+"/a")
		owner.publish(mainEnv, rulesFile, others+strings.Replace(daily, "100", "120.3", 1))
		pay("production", "c", 4)
		pay("production", "d", 4)
		owner.fork("staging", "main")
		owner.get(staging+"/totals").is("limits.2.totals.0.used", "0")
		owner.save(staging, rulesFile, "- { tool: office__stamp, limit: {} }")
		owner.get(staging+"/totals?mode=testing").is("warnings.*.code", "totals.incomplete")
		restored := newWorld(t, "", withMasterKey, restoredFrom(owner.world.backUp())).user(owner.key)
		restored.get(totals).is("limits.2.totals.*.used+left", "120.3:0")

		check(t, owner.world.app.CleanUp(t.Context()))
		owner.get(totals).is("limits.2.totals.0.used", "120.3")
		owner.world.pass(24 * time.Hour)
		pay("production", "tomorrow", 5)
		owner.world.pass(35 * 24 * time.Hour)
		check(t, owner.world.app.CleanUp(t.Context()))
		if left := owner.world.count("totals") + owner.world.count("reservations"); left > 0 {
			t.Errorf("%d rows outlast their periods", left)
		}
	})
}

const stampLimit = "- { tool: office__stamp, limit: { sum: args.amount, max: 50, per: day } }\n"

func (u *user) hasUsed(amount string) {
	u.t.Helper()
	u.get(mainEnv+"/totals").is("limits.0.totals.0.used", amount)
}

func TestAnAmountIsFreeOnceItsCallIsMarkedAsNotDone(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	office, _ := owner.hasOffice()
	owner.save(mainEnv, "workflows/work/invariants.yaml", stampLimit)
	owner.runs(stampAfterReview, stampsWhenTold)
	owner.want(200, start, message("production", "lost"))
	owner.want(200, start, message("production", "next"))
	office.hangsUpOnCalls()
	id := owner.want(200, decide("lost"), pay).text("unknownEffects.0.callId")
	office.mend()
	owner.hasUsed("40")
	owner.want(200, "POST "+sessionsOf+"/lost/mark?wait=true", object("callId", id, "done", false))
	owner.hasUsed("0")

	// The marked session gives its amount back only once, although its next run still finds it unclaimed.
	owner.want(200, decide("next"), pay).has("stamped")
	owner.want(200, start, message("production", "lost")).has("The total stands at 40")
	owner.hasUsed("40")
}

func TestAFullTotalAsksNobodyAndARehearsalHasItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const asking = "instructions: Work.\nstates: { desk: { triggers: { manual: }, instructions: Stamp it., tools: { allow: [{ tool: office__stamp, ask: true }] } } }"
		_, stamps := owner.hasOffice()
		owner.save(mainEnv, "workflows/work/invariants.yaml", stampLimit)
		owner.runs(asking, inOrder(modelAnswer{Tool: "office__stamp", Args: `{"amount": 40}`}))
		owner.want(200, start, message("production", "s")).is("status", "awaiting_decision")
		owner.hasUsed("0")
		owner.refused(409, "session.refused", decide("s"), `{"to": "approve", "variables": {"amount": 51}}`).has("would add 51")
		owner.want(200, decide("s"), `{"to": "approve"}`).is("kind", "completed")
		owner.want(200, start, message("production", "late")).is("kind", "completed").has("The total stands at 40")
		owner.want(204, "DELETE "+sessionsOf+"/late")

		owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["rehearsal"]}`)
		owner.save(mainEnv, workFile, strings.Replace(asking, "Work.", "Work well.", 1))
		owner.want(200, "POST "+owner.held(publish)+"/run?wait=true").is("rehearsal.0.new.calls.*.tool", "office__stamp", "rehearsal.0.differs", "")
		if owner.hasUsed("40"); stamps.Load() != 1 {
			t.Errorf("%d stamps", stamps.Load())
		}
	})
}
