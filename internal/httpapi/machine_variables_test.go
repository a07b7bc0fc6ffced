package httpapi

import (
	"net/http"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func TestAMachineGetsAHeadersVariableOnlyIfTheKitSaysSo(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := withSandbox(t, newWorld(t, database, withRunc), "echo baked ${#TOKEN} > /seen")
		server := testenv.Tools(t, func(header http.Header, _ string) string {
			return map[bool]string{true: "signed in"}[header.Get("X-Token") == "kit-s3cr3t/link"]
		})
		servers := map[string]any{"office": map[string]any{"url": server, "headers": map[string]string{"X-Token": "${TOKEN}/${WHO}"}}}
		owner.want(200, "PATCH "+tools+confirmed, object("tools", map[string]any{"servers": servers})).is("inMachines.TOKEN+WHO", "false:false")
		owner.runs(granting("sandbox_exec, office__stamp"), runsTheMessage)
		byHand := owner.machine(tools, `{"link": "billing/main"}`)
		// The length of a value gets past the masking, as its encoding would.
		sees := func(want string) {
			t.Helper()
			const look = "cat /seen; echo ${#TOKEN} $WHO"
			owner.turn("s", look).is("stdout", want)
			owner.exec(byHand, look).is("stdout", want)
		}
		sees("baked 0\n0 box\n")
		owner.turn("s", "office__stamp {}").has("signed in")

		owner.want(200, "PATCH "+tools+confirmed, `{"inMachines": {"TOKEN": true}}`).is("inMachines.TOKEN+WHO", "true:false")
		sees("baked 0\n10 box\n")
		owner.get("/audit").has("$TOKEN in machines: true")
		owner.refused(422, "variable.invalid", "PATCH "+tools, `{"inMachines": {"no name": true}}`)

		// Removing the server hands nothing over.
		owner.want(200, "PATCH "+tools+confirmed, `{"inMachines": {"TOKEN": false}}`)
		owner.world.sql("UPDATE kits SET in_machines = '{}'") // as the upgrade leaves a kit
		owner.want(200, "PATCH "+tools+confirmed, `{"tools": {}}`)
		sees("baked 0\n0 box\n")

		// The same holds in the environment's own terminal.
		owner.want(200, "PATCH "+tools+confirmed, `{"sandbox": null}`)
		owner.want(200, "PUT "+mainEnv+"/terminal"+confirmed, object("image", testenv.SandboxImage(t), "initScript", "echo own ${#TOKEN} > /seen"))
		byHand = owner.machine(mainEnv + "/terminal")
		sees("own 0\n0\n")
	})
}

func TestAGuardedCommandCannotBringASecondOne(t *testing.T) {
	t.Parallel()
	owner := withSandbox(t, newWorld(t, "", withRunc), "echo kept > /workspace/b")
	owner.runs(granting("{ tool: sandbox_exec, args: { command: ['echo *', cat b] } }"), runsTheMessage)
	owner.turn("s", "echo a; echo gone > b").has("BLOCKED", "stands only for plain words")
	owner.turn("s", "echo 'a; echo gone > b'").is("stdout", "a; echo gone > b\n")
	owner.turn("s", `sandbox_exec {"command": "echo a", "cwd": "$(echo gone > /workspace/b)"}`).has("!BLOCKED")
	owner.turn("s", "cat b").is("stdout", "kept\n")
}
