package httpapi

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/testenv"
)

const bake = "POST " + tools + "/snapshots?wait=true"

func withRunc(w *world) { w.config.SandboxRuntime = "" }

// withSandbox links main to the kit tools, on an image from a registry on loopback.
func withSandbox(t *testing.T, w *world, initScript string) *user {
	owner := w.withAgent()
	owner.want(201, "POST /kits", object("name", "Tools", "variables", map[string]string{"TOKEN": "kit-s3cr3t", "WHO": "kit"},
		"sandbox", map[string]any{"image": testenv.SandboxImage(t), "initScript": initScript, "variables": map[string]string{"REGISTRY": "box-s3cr3t", "WHO": "box"}}))
	owner.want(200, link, `{"kit": "tools", "variables": {"WHO": "link"}}`)
	return owner
}

// machine gives the path of a new one.
func (u *user) machine(of string, body ...string) string {
	u.t.Helper()
	return of + "/machines/" + u.want(201, "POST "+of+"/machines", body...).text("id")
}

func (u *user) exec(machine, command string) answer {
	u.t.Helper()
	return u.want(200, "POST "+machine+"/exec", object("command", command))
}

// runsTheMessage has the scripted model run each user's message as a command, or call the tool that it names.
func runsTheMessage(call modelCall) modelAnswer {
	last := len(call.Messages) - 1
	for call.Messages[last].Role == "system" {
		last--
	}
	text := strings.TrimSpace(fmt.Sprint(call.Messages[last].Content))
	if call.Messages[last].Role == "tool" {
		return modelAnswer{Say: text}
	}
	if tool, args, _ := strings.Cut(text, " "); strings.HasPrefix(args, "{") {
		return modelAnswer{Tool: tool, Args: args}
	}
	return modelAnswer{Tool: "sandbox_exec", Args: object("command", text)}
}

func (u *user) turn(session, text string) answer {
	u.t.Helper()
	reply := u.want(200, start, object("workflow", "work", "mode", "production", "sessionId", session, "message", text)).text("reply")
	return answer{t: u.t, body: reply}
}

func TestASessionGetsTheMachineThatAPersonTried(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := withSandbox(t, newWorld(t, database, withRunc), "echo baked > /made; echo \"with $REGISTRY and [$TOKEN]\" | tee /seen")
		owner.want(201, bake).is("status+current+stale", "ready:true:false").has("@sha256:", "and []")
		const look, sees = `cat /made; echo $WHO $TOKEN ${#REGISTRY}; exit 3`, "3:baked\nlink [hidden] 10\n"
		byHand := owner.machine(tools, `{"link": "billing/main"}`)
		owner.exec(byHand, look).is("exitCode+stdout", sees)
		owner.exec(owner.machine(tools), "echo $WHO").is("stdout", "kit\n")
		owner.want(204, "PUT "+byHand+"/files/tmp/by/hand", "mine")
		owner.get(byHand + "/files/tmp/by/hand").equals("mine")
		owner.refused(404, "file.not_found", "GET "+byHand+"/files/nothing")

		owner.runs(granting("sandbox_exec, sandbox_upload, { tool: sandbox_download, paths: 'scratchpad/**' }"), runsTheMessage)
		owner.turn("s", look).is("exitCode+stdout", sees)
		owner.turn("s", "cat /tmp/by/hand; echo kept > /work; rm /made").has("No such file")
		owner.turn("other", "cat /made /work").is("stdout", "baked\n")
		owner.want(200, "PATCH "+tools, `{"variables": {"NEW": "yes"}}`)
		owner.turn("s", "cat /made /work; echo $NEW").is("stdout", "kept\nyes\n")

		owner.turn("s", `sandbox_download {"machine_path": "/work", "file_path": "elsewhere.txt"}`).has("BLOCKED")
		owner.turn("s", `sandbox_download {"machine_path": "/work", "file_path": "scratchpad/work.txt"}`).has("5 bytes")
		owner.get(sessionsOf + "/s/files/scratchpad/work.txt").equals("kept\n")
		owner.turn("s", `sandbox_upload {"file_path": "`+workFile+`", "machine_path": "/rules"}`).has("does not exist")
		owner.turn("s", `sandbox_upload {"file_path": "scratchpad/work.txt", "machine_path": "/again"}`).has("Copied")
		owner.turn("s", "cat /again").is("stdout", "kept\n")
		owner.publish(mainEnv, workFile, simple)
		owner.turn("ungranted", "true").has("BLOCKED")

		owner.world.pass(10 * time.Minute)
		check(t, owner.world.app.Machines.SweepMachines(t.Context()))
		owner.refused(404, "machine.not_found", "POST "+byHand+"/exec", `{"command": "true"}`)
		owner.world.pass(7 * 24 * time.Hour)
		check(t, owner.world.app.CleanUp(t.Context()))
		owner.turn("s", "cat /made /work").is("stdout", "baked\n")
	})
}

func TestAFailedBakeShowsItsLogAndKeepsTheLastGoodSnapshot(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := withSandbox(t, newWorld(t, database, withRunc), "echo one > /made")
		made := func(want string) { t.Helper(); owner.exec(owner.machine(tools), "cat /made").is("stdout", want) }
		script := func(text string) answer {
			return owner.want(200, "PATCH "+tools, object("sandbox", map[string]string{"initScript": text}))
		}
		made("one\n") // which bakes, since nobody has
		first := script(`echo two > /made; printf 'é \377 %s\n' $REGISTRY; exit 7`).is("sandbox.snapshot.stale", "true").text("sandbox.snapshot.id")

		failed := owner.want(201, "POST "+tools+"/snapshots").text("id")
		owner.get(tools+"/snapshots/"+failed+"/events").has(`"status":"failed"`, "é \ufffd [hidden]")
		owner.want(200, "GET "+tools+"/snapshots/"+failed+"/events", "", "Last-Event-ID", "2").has(`"log":"Fetching the image`)
		owner.get(tools+"/snapshots").is("items.*.status+current", "failed:false ready:true").has("7", "[hidden]")
		made("one\n")
		owner.refused(409, "snapshot.not_ready", "POST "+tools+"/snapshots/"+failed+"/restore")

		script("echo started; sleep 600")
		hung := owner.want(201, "POST "+tools+"/snapshots").text("id")
		owner.refused(409, "snapshot.baking", bake)
		owner.want(204, "DELETE "+tools+"/snapshots/"+hung)
		cutOff := owner.want(201, "POST "+tools+"/snapshots").text("id")
		for try := range 3 {
			owner.world.untilNone("snapshots WHERE id = $1 AND tries <= $2", cutOff, try)
			owner.world.restart()
		}
		owner.until(tools+"/snapshots/"+cutOff, "reason", "The server stopped during the bake. Bake again.").has("starts again")

		script("yes | head -c 3000000; echo the end; echo three > /made")
		if log := owner.want(201, bake).has("left out", "the end").text("log"); len(log) > 1200<<10 {
			t.Errorf("the log has %d bytes", len(log))
		}
		made("three\n")
		owner.want(200, "POST "+tools+"/snapshots/"+first+"/restore").is("current+stale", "true:true")
		owner.refused(409, "snapshot.current", "DELETE "+tools+"/snapshots/"+first)
		made("one\n")
	})
}

func TestAnEnvironmentsOwnTerminalBakesItself(t *testing.T) {
	t.Parallel()
	const terminal = mainEnv + "/terminal"
	owner := newWorld(t, "", withRunc).withAgent()
	owner.want(200, "PUT "+terminal+"/image", string(testenv.SandboxArchive(t))).is("runtime", "")
	owner.want(200, "PUT "+terminal, `{"initScript": "echo one > /made", "variables": {"WHO": "own"}}`).has(`"archive"`)
	owner.runs(granting("sandbox_exec"), runsTheMessage)
	owner.turn("a", "cat /made; echo $WHO").is("stdout", "one\nown\n")

	owner.want(201, "POST /kits", `{"name": "Tools", "variables": {"WHO": "kit"}}`)
	owner.want(200, link+confirmed, `{"kit": "tools"}`)
	owner.want(200, "PUT "+terminal, `{"initScript": "echo two > /made"}`)
	owner.get(terminal + "/snapshots/" + owner.get(terminal+"/snapshots").text("items.0.id") + "/events")
	owner.turn("b", "cat /made; echo $WHO").is("stdout", "two\nkit\n")
	owner.exec(owner.machine(terminal), "cat /made; echo $WHO").is("stdout", "two\nkit\n")
}

func TestAnotherNodeReachesAMachineAndContinuesASession(t *testing.T) {
	t.Parallel()
	first := newWorld(t, testenv.Postgres(t), withRunc, withS3, withMasterKey)
	owner := withSandbox(t, first, "echo baked > /made")
	owner.runs(granting("sandbox_exec"), runsTheMessage)
	machine := owner.machine(tools)
	owner.turn("s", "echo kept > /work")

	elsewhere := newWorld(t, first.config.Database, withRunc, withMasterKey, func(w *world) { w.config.Blobs = first.config.Blobs }).user(owner.key)
	elsewhere.want(204, "PUT "+machine+"/files/sent", "through")
	owner.exec(machine, "cat /sent").is("stdout", "through")
	elsewhere.exec(machine, "cat /made").is("stdout", "baked\n")
	elsewhere.get(machine + "/files/sent").equals("through")

	first.stop()
	elsewhere.refused(404, "machine.not_found", "POST "+machine+"/exec", `{"command": "true"}`)
	elsewhere.turn("s", "cat /made /work").is("stdout", "baked\nkept\n")
}

func TestABakeIsTakenOverByANodeThatCanRunIt(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		first := newWorld(t, database, withRunc)
		owner := withSandbox(t, first, "sleep 600")
		id := owner.want(201, "POST "+tools+"/snapshots").text("id")
		first.untilNone("snapshots WHERE tries = 0")
		owner.want(200, "PATCH "+tools, `{"sandbox": {"initScript": "echo two > /made"}}`)
		owner = owner.secondNode() // which has no runc
		first.stop()
		first.untilNone("snapshots WHERE passes = 0")
		owner.world.stop()

		// A node takes the bake, and is paused until another has finished it.
		d := first.database()
		defer d.Close()
		paused, err := db.Writing(t.Context(), d, func(tx *db.Tx) (*sandboxes.Try, error) {
			try, _, err := sandboxes.BakeJob{SnapshotID: id}.Claim(tx, "paused", true)
			return try, err
		})
		check(t, err)
		first.start()
		owner = first.user(owner.key)
		first.untilNone("snapshots WHERE tries < 3")
		if err := d.Write(t.Context(), func(tx *db.Tx) error { return paused.Fail(tx, "Too late.") }); !errors.Is(err, sandboxes.ErrTryOver) {
			t.Errorf("the paused node's write gives %v", err)
		}
		owner.get(tools + "/snapshots/" + id + "/events")
		owner.get(tools+"/snapshots/"+id).is("status+current+stale", "ready:true:false")
	})
}
