package httpapi

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/testenv"
)

// The fixtures stand for users' data: every later release must open them, so they are never regenerated.

func unpackedFrom(file string) func(*world) {
	return func(w *world) {
		archive, err := zip.OpenReader(file)
		check(w.t, err)
		defer archive.Close()
		check(w.t, os.CopyFS(w.config.Data, archive))
	}
}

func TestTheDataOfEveryFormatOpensAndRestores(t *testing.T) {
	t.Parallel()
	for version, read := range map[string]func(*world){"v1": readFormat1, "v2": readFormat2, "v3": readFormat3, "v4": readFormat4, "v7": readFormat7} {
		t.Run("data-"+version, func(t *testing.T) {
			t.Parallel()
			read(newWorld(t, "", withMasterKey, unpackedFrom("testdata/data-"+version+".zip")))
		})
		t.Run("backup-"+version, func(t *testing.T) {
			testenv.OnBothDatabases(t, func(t *testing.T, database string) {
				read(newWorld(t, database, withMasterKey, restoredFrom("testdata/backup-"+version+".zip")))
			})
		})
	}
}

func readFormat1(w *world) {
	owner := w.user("")
	owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
	owner.get("/api-keys").is("items.*.name", "fixture")
	owner.get(billing+"/groups").is("items.*.group+role", "auditors:viewer billing:administrator")
	owner.get("/audit?action=environment.promote").is("items.*.target", "billing/staging")
	history := owner.get(mainEnv+"/versions").is("items.*.kind+source", "promote:staging publish: publish:")
	owner.get(mainEnv + "/files/a.md?commit=" + history.text("items.1.commit")).equals("published")
	owner.pending(staging, "a.md:deleted b.md:added")
	owner.get(staging + "/storage/ledger/2026/a.csv").equals("stored")
	// The credential is no pair of keys, which shows only once it is decrypted. So nothing is dialled.
	owner.refused(409, "credential.invalid", "GET "+staging+"/mounts/archive/files")

	owner.publish(staging)
	owner.want(201, promote)
	owner.key = owner.want(201, "POST /api-keys", `{"name": "git"}`).text("key")
	c := owner.clone()
	c.fsck()
	c.prints("pending", "show", "HEAD:b.md")
}

func readFormat2(w *world) {
	const env = "/agents/invoices/environments/main"
	owner := w.user("")
	owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
	owner.get(env+"/spend-caps").is("items.*.workflow+usd+period", "invoices:20:day")
	sessions := owner.get(env+"/sessions").is("items.*.status", "awaiting_decision completed")
	for _, id := range []string{"parked", sessions.text("items.1.sessionId")} {
		owner.get(env + "/sessions/" + id + "/files/memo.md").has("NF-2207")
		owner.get(env + "/sessions/" + id + "/events?follow=false").has("PO-311")
	}
	owner.until("/inbox", "items.*.sessionId+mode", "parked:production")
	owner.get(env + "/sessions/parked/evidence/1/memo.md").has("NF-2207")
	owner.want(200, "POST "+env+"/sessions/parked/decide?wait=true", `{"to": "pay"}`).is("kind", "completed").has("The payment is ordered")
}

// The fixture's snapshot lacks its lowest layer, which is not ours to ship. No machine starts from it.
func readFormat3(w *world) {
	const env = "/agents/invoices/environments/main"
	owner := w.user("")
	owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
	owner.get(tools).is("variables.TOKEN", "********", "tools.servers.crm.url", "https://crm.example/mcp", "sandbox.variables.REGION", "********",
		"sandbox.snapshot.status+current+stale", "ready:true:true", "links.*.agent", "invoices")
	owner.get(tools + "/snapshots").has(`baked\n`)
	owner.get(tools + "/knowledge/hours.md").equals("The shop opens at nine.")
	owner.search("opening").is("items.*.path", "hours.md")
	owner.get(env+"/kit").is("variables.WHO", "********")

	owner.get(env+"/sessions?q=NF-2207+parked").is("items.*.sessionId", "parked")
	owner.get(env+"/sessions?q=NF-2208").is("items", "")
	owner.get(env+"/stats").is("total.sessions+completed+blockedCalls", "2:2:2")
	owner.get(env+"/receipts").is("items.*.to+comment", "pay:It matches.")
	owner.get(env + "/sessions/parked/evidence/1/memo.md").has("NF-2207")
	owner.get(env+"/decision-webhook").is("url", "https://hooks.example/archmax")

	owner.get(env+"/versions").is("items.0.override", "It is urgent.")
	owner.get(env+"/publish").is("gate.mode", "enforce", "override.reason", "The memo is broken.", "rehearsal.*.workflow", "invoices invoices")
	owner.want(201, "POST "+env+"/publish").is("override", "The memo is broken.")
}

// neverPaysTwice is for a fixture with one session that has written its refund, and one that awaits the decision.
func neverPaysTwice(w *world) *user {
	owner := w.user("")
	owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
	owner.want(200, start, object("workflow", "refunds", "mode", "production", "sessionId", "paid", "message", "Again", "variables", map[string]string{"order": "A-2"})).has("BLOCKED")
	owner.get(mainEnv + "/storage/ledger/A-2.csv").equals("paid")
	owner.want(200, "POST "+sessionsOf+"/parked/decide?wait=true", `{"to": "pay"}`).is("kind", "completed")
	owner.get(mainEnv + "/storage/ledger/A-1.csv").equals("paid")
	return owner
}

// This fixture has what the migration to format 4 must fill in.
func TestFormat3KeepsItsSchedulesAuthorsAndApprovalsWhenItIsUpgraded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", withMasterKey, unpackedFrom("testdata/data-v3-approvals.zip"))
	neverPaysTwice(w).get(staging+"/triggers").is("items.*.id+status", "yearly:active")
	for rows, want := range map[string]int{
		"commit_authors c JOIN versions v ON v.commit_id = c.commit_id WHERE v.number > 1 AND c.email = 'owner@example.com'": w.count("versions WHERE number > 1"),
		"member_groups WHERE came_with_agent = 1":          1,
		"tenant_tokens WHERE tenant_view = 'conversation'": 1,
	} {
		if got := w.count(rows); got != want || want == 0 {
			t.Errorf("there are %d rows of %s, want %d", got, rows, want)
		}
	}
}

// The postponed session lacks its credential, so nothing is dialled.
func readFormat4(w *world) {
	owner := neverPaysTwice(w)
	owner.get(staging+"/triggers").is("items.*.id+status", "yearly:paused")
	owner.get(mainEnv+"/receipts?sessionId=paid").is("items.*.frozen.order", "A-2")
	owner.get(sessionsOf + "/postponed").has("needs the credential crm-token")
	replay := owner.get(sessionsOf + "?mode=testing").text("items.0.sessionId")
	owner.get(sessionsOf+"/"+replay).is("replay.of+live", "paid:false")

	call := owner.get(sessionsOf+"?flagged=true").is("items.*.sessionId", "flagged").text("items.0.unknownEffects.0.callId")
	owner.want(200, "POST "+sessionsOf+"/flagged/mark?wait=true", object("callId", call, "done", true))
	owner.get(sessionsOf+"?flagged=true").is("items.*.sessionId", "")
}

// onFixturesDay starts the clock a little after the fixtures with work under way were made.
func onFixturesDay(w *world) {
	w.ahead.Store(int64(time.Until(time.Date(2026, time.December, 31, 18, 0, 0, 0, time.UTC))))
}

func fixturesOwner(w *world) *user {
	password, err := w.app.Identity.ResetPassword(w.t.Context(), "owner@example.com")
	check(w.t, err)
	owner := w.user("")
	owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
	return owner
}

// goesOn is for a fixture whose server was killed in the middle of a turn, with another message waiting, a timer and a schedule.
func goesOn(w *world) *user {
	owner := fixturesOwner(w)
	owner.ended("running").is("status", "completed").has("And then", "maxTurns: 60")
	owner.get(sessionsOf+"/timer").is("status", "awaiting_input")
	w.pass(47 * time.Hour)
	owner.ended("timer").is("status", "completed", "auditTrail.*.reason", "manual timer")
	w.untilCount("firings WHERE actor = 'schedule'", 1)
	w.pass(24 * time.Hour)
	w.untilCount("firings WHERE actor = 'schedule'", 2)
	return owner
}

func TestWorkThatWasUnderWayBeforeThereWereJobsGoesOn(t *testing.T) {
	t.Parallel()
	t.Run("data", func(t *testing.T) {
		t.Parallel()
		goesOn(newWorld(t, "", withMasterKey, onFixturesDay, unpackedFrom("testdata/data-v3-running.zip")))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		old := &world{t: t, config: app.Config{Data: t.TempDir(), MasterKey: masterKey}}
		unpackedFrom("testdata/data-v3-running.zip")(old)
		backup := filepath.Join(t.TempDir(), "backup.zip")
		_, err := app.Backup(t.Context(), old.config, backup)
		check(t, err)
		goesOn(newWorld(t, testenv.Postgres(t), withMasterKey, onFixturesDay, restoredFrom(backup)))
	})
}

// These fixtures also have jobs, one of them taken by the node that was killed, and a session in line for a slot.
func TestWorkThatWasUnderWayInLaterFormatsGoesOn(t *testing.T) {
	t.Parallel()
	for version, read := range map[string]func(*world){"v5": readFormat5, "v6": readFormat6} {
		t.Run("data-"+version, func(t *testing.T) {
			t.Parallel()
			read(newWorld(t, "", withMasterKey, onFixturesDay, unpackedFrom("testdata/data-"+version+".zip")))
		})
		t.Run("backup-"+version, func(t *testing.T) {
			testenv.OnBothDatabases(t, func(t *testing.T, database string) {
				read(newWorld(t, database, withMasterKey, onFixturesDay, restoredFrom("testdata/backup-"+version+".zip")))
			})
		})
	}
}

func readFormat5(w *world) { goesOn(w).ended("next").is("status", "completed") }

// A batch has started a session, which has added to a total and has one of two votes. The channel has nothing to send.
func readFormat6(w *world) {
	owner := fixturesOwner(w)
	started := sessionsOf + "/" + owner.get(sessionsOf+"?startedBy=batch").text("items.0.sessionId")
	owner.get(started).is("voting.votes.*.member+to", "owner@example.com:paid")
	owner.get(mainEnv+"/channels").is("items.*.name", "releases")
	owner.want(200, start, object("workflow", "batch", "mode", "production", "message", "Again")).has(`\"started\":false`)
	owner.get(mainEnv+"/totals").is("limits.0.totals.*.used+left", "1:4")
	goesOn(w).until(started, "status", "completed").has("timeout")
}

// A tenant has rated a session and spent under a cap of their own, during a rollout. Another tenant has been erased, and an environment deleted.
func readFormat7(w *world) {
	owner := fixturesOwner(w)
	owner.get(sessionsOf+"?q=ORD-7").is("items.*.sessionId+tenantId", "kept:ann")
	owner.get(sessionsOf+"/kept").is("feedback.*.score+comment", "1:Quick.")
	owner.get(mainEnv+"/stats").is("total.sessions+completed+ratings", "2:2:1")
	owner.get(mainEnv+"/rollout").is("percent+rollback", "50:true")
	owner.get(mainEnv+"/retention").is("days", "36500")
	owner.get(mainEnv+"/spend-caps").is("items.*.usd+per", "5:tenant")
	owner.get(mainEnv+"/spend?by=tenant").is("items.*.key", "ann bob")
	owner.get("/spend?by=tenant").is("items.*.key", " ann bob")
	owner.get(mainEnv+"/actions").is("items.*.action+status+done", "erase:finished:1")
	owner.get(mainEnv+"/receipts?sessionId=erased").is("items.*.decidedBy+erased+comment", "owner@example.com:true:")
	owner.want(204, "DELETE "+sessionsOf+"/kept")
	owner.get(sessionsOf+"?q=ORD-7").is("items", "")
}
