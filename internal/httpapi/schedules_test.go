package httpapi

import (
	"testing"
	"time"
)

const hourly = `a: { type: schedule, cron: "0 * * * *" }`

// passAndFire moves the clock on, and waits until the schedules that are then due have fired.
func (w *world) passAndFire(d time.Duration) {
	w.pass(d)
	w.untilNone("deployments WHERE next_at <= $1", w.config.Now().UnixMicro())
}

// stopBeforeTheModel is for a test that may end while a session runs. The cleanup would close the
// model's endpoint first, and the server would wait for the session's retries before it stops.
func (w *world) stopBeforeTheModel() { w.stop() }

func TestAForksSchedulesStartPaused(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const listed, schedule, copied = "items.*.id+status", "POST " + staging + "/triggers/work/a", billing + "/environments/copy"
		w := owner.world
		defer w.stopBeforeTheModel()
		owner.runs(triggered(hourly+`, b: { type: webhook }`), echo)
		forked := owner.fork("staging", "main").is("warnings.*.code", "schedule.paused").text("commit")
		owner.want(201, newEnvironment, `{"name": "copy", "fromEnvironmentId": "main"}`)
		owner.get(copied+"/triggers").is(listed, "a:paused b:active")
		owner.get(staging+"/triggers").is(listed, "a:paused b:active", "items.0.nextAt", "")

		// The pause outlasts a new time, a version without the schedule, a restore and a restart.
		owner.save(staging, workFile, triggered(`a: { type: schedule, cron: "30 * * * *" }, c: { type: schedule, cron: "0 * * * *" }`))
		owner.want(201, "POST "+staging+"/publish").is("warnings.*.code", "schedule.paused").has("The schedule c of work")
		owner.get(staging+"/triggers").is(listed, "a:paused c:paused")
		owner.publish(staging, workFile, triggered(`manual: `))
		owner.want(201, "POST "+staging+"/restore", object("commit", forked))
		w.restart()
		w.passAndFire(3 * time.Hour)
		owner.get(sessionsOf).is("items.*.mode", "production")
		owner.get(staging+"/sessions").is("items", "")
		owner.get(copied+"/sessions").is("items", "")

		owner.invite("operator@example.com", "operator").want(403, schedule+"/resume")
		owner.refused(409, "trigger.not_schedule", "POST "+staging+"/triggers/work/b/pause")
		next, err := time.Parse(time.RFC3339, owner.want(200, schedule+"/resume").is("status", "active").text("nextAt"))
		check(w.t, err)
		w.passAndFire(0)
		if w.config.Now().Before(next) {
			owner.get(staging+"/sessions").is("items", "")
		}
		owner.publish(staging, workFile, triggered(hourly))
		w.passAndFire(time.Hour)
		fired := owner.get(staging + "/sessions").text("items.*.sessionId")
		owner.get(staging+"/sessions").is("items.0.mode", "production")

		owner.want(200, schedule+"/pause").is("status", "paused", "nextAt", "")
		w.passAndFire(time.Hour)
		owner.get(staging+"/sessions").is("items.*.sessionId", fired)
		owner.get("/audit").has("trigger.resume", "trigger.pause")

		// A promote carries content, and not the pause.
		owner.want(201, promote)
		owner.get(mainEnv+"/triggers").is(listed, "a:active")
	})
}

func TestAPausedScheduleCanBeListenedTo(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const listen = "POST " + staging + "/triggers/work/a/listen"
		defer owner.world.stopBeforeTheModel()
		owner.runs(triggered(`a: { type: schedule, cron: "* * * * *" }`), echo)
		owner.fork("staging", "main")
		owner.want(200, listen)
		owner.world.passAndFire(2 * time.Minute)
		owner.world.passAndFire(2 * time.Minute)
		owner.want(200, listen)
		owner.world.passAndFire(time.Hour)
		owner.get(staging+"/sessions").is("items.*.mode", "testing")
	})
}

func TestAnotherParentPausesTheSchedules(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const listed, feature = "items.*.id+status", billing + "/environments/feature"
		owner.runs(triggered(hourly+`, b: { type: webhook }`), echo)
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		owner.want(200, "POST "+staging+"/triggers/work/a/resume")
		owner.want(200, "POST "+feature+"/triggers/work/a/resume")
		owner.want(200, "PATCH "+staging, `{"parent": "main"}`).is("warnings", "")
		owner.want(200, "PATCH "+staging, `{"parent": null, "force": true}`)
		owner.get(staging+"/triggers").is(listed, "a:active b:active")

		owner.want(200, "PATCH "+staging, `{"parent": "main"}`).has("The schedule a of work is paused in staging", "is paused in feature")
		owner.world.passAndFire(2 * time.Hour)
		for _, environment := range []string{staging, feature} {
			owner.get(environment+"/triggers").is(listed, "a:paused b:active", "items.0.nextAt", "")
			owner.get(environment+"/sessions").is("items", "")
		}
		owner.get(mainEnv+"/triggers").is(listed, "a:active b:active")
		owner.want(200, "POST "+staging+"/triggers/work/a/resume").is("status", "active")
	})
}

func TestAScheduleCanBeRunNow(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const run = "POST " + mainEnv + "/triggers/work/a/run?wait=true"
		owner.runs(triggered(`a: { type: schedule, cron: "@yearly" }, b: { type: webhook }`), echo)
		owner.want(200, "POST "+mainEnv+"/triggers/work/a/pause")
		id := owner.want(200, run, "", "Idempotency-Key", "once").is("kind", "completed").text("sessionId")
		owner.want(200, run, "", "Idempotency-Key", "once").is("sessionId", id)
		owner.get(sessionsOf).is("items.*.mode+trigger", "production:a")
		owner.get(sessionsOf + "/" + id).has("scheduledAt")
		owner.get("/audit?action=trigger.run").is("items.*.target+detail", "billing/main:work/a")
		owner.refused(409, "trigger.not_schedule", "POST "+mainEnv+"/triggers/work/b/run")
	})
}
