package httpapi

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/testenv"
)

const (
	tools = "/kits/tools"
	link  = "PUT " + mainEnv + "/kit"
)

func granting(tools string) string {
	return "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [" + tools + "] } }\n"
}

func TestAKitsVariablesChangeByNameAndAreNeverTold(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.want(201, "POST /projects", `{"name": "Ops"}`)
		made := owner.want(201, "POST /kits", `{"name": "Tools", "project": "ops", "variables": {"A": "a-s3cr3t", "B": "b-s3cr3t"}, "sandbox": {"variables": {"C": "c-s3cr3t"}}}`).
			is("slug", "tools", "project", "ops", "variables.A+B", "********:********", "sandbox.runtime+network", "debian:none")
		owner.want(201, "POST /kits", `{"name": "tools"}`).is("slug", "tools-2")
		owner.get("/kits?project=ops").is("items.*.slug", "tools")
		owner.refused(409, "project.not_empty", "DELETE /projects/ops")

		owner.want(200, "PATCH "+tools, `{"variables": {"A": null, "B": "********", "D": "d-s3cr3t"}, "sandbox": {"initScript": "\ufeffone\r\ntwo"}}`, "If-Match", made.header.Get("ETag")).
			is("variables.A+B+D", ":********:********", "sandbox.initScript", "one\ntwo", "sandbox.variables.C", "********")
		owner.refused(412, "file.changed", "PATCH "+tools, `{"name": "Late"}`, "If-Match", made.header.Get("ETag"))
		for body, code := range map[string]string{
			`{"variables": {"1 s3cr3t": "x"}}`: "variable.invalid", `{"variables": {"NEW": "********"}}`: "variable.invalid", `{"variables": {"A": "\u0000"}}`: "variable.invalid",
			`{"sandbox": {"runtime": "cobol"}}`: "sandbox.invalid", `{"sandbox": {"image": "a", "runtime": "debian"}}`: "sandbox.invalid", `{"sandbox": {"clis": ["jq; reboot"]}}`: "sandbox.invalid",
			`{"tools": {"servers": {"crm": {"url": "https://crm.example", "headers": {"Authorization": "Bearer s3cr3t"}}}}}`: "tools.invalid",
			`{"tools": {"servers": {"crm": {"url": "https://me:s3cr3t@crm.example"}}}}`:                                      "tools.invalid",
			`{"tools": {"groups": {"readers": ["crm__find"]}}}`:                                                              "tools.invalid", `{"project": "none"}`: "project.not_found",
		} {
			owner.refused(422, code, "PATCH "+tools, body)
		}
		owner.refused(413, "limit.exceeded", "PATCH "+tools, object("variables", map[string]string{"BIG": strings.Repeat("x", 32<<10+1)}))

		owner.want(200, link, `{"kit": "tools", "variables": {"E": "e-s3cr3t"}}`).is("kit+name", "tools:Tools", "variables.E", "********")
		owner.fork("staging", "main")
		owner.refused(404, "link.not_found", "GET "+staging+"/kit")
		owner.refused(409, "kit.linked", "DELETE "+tools).has("billing/main")
		owner.want(200, "PATCH "+tools+confirmed, `{"variables": {"B": "new-s3cr3t"}, "sandbox": null}`).is("links.*.agent+environment", "billing:main", "sandbox", "")
		owner.get("/audit?action=kit.update").is("items.0.detail", "sandbox, $B; reaches billing/main")
		if strings.Contains(owner.world.tables(), secretMark) {
			t.Error("the database holds a variable unencrypted")
		}
		owner.want(200, link+confirmed, `{"kit": "tools-2"}`).is("variables", "map[]")
		owner.want(204, "DELETE "+tools)
	})
}

func TestAKitAddsToolsAndTheMostSpecificVariableWins(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var sent atomic.Value
		lent := testenv.Tools(t, func(header http.Header, _ string) string {
			sent.Store(header.Get("X-Token"))
			return "the kit's stamp for " + header.Get("X-Token")
		})
		stamped := func(id, want string) answer {
			t.Helper()
			a := owner.want(200, start, message("production", id))
			if got := sent.Swap(""); got != want {
				t.Errorf("the server was sent %q, want %q", got, want)
			}
			return a
		}
		owner.runs(granting("office__stamp"), inOrder(modelAnswer{Tool: "office__stamp"}))
		servers := map[string]any{"office": map[string]any{"url": lent, "headers": map[string]string{"X-Token": "${A}/${B}/${C}"}}}
		owner.want(201, "POST /kits", object("name", "Tools", "tools", map[string]any{"servers": servers}, "variables", map[string]string{"A": "kit-s3cr3t", "B": "kit-s3cr3t"}))
		owner.get(tools + "/tools").has("needs the variable C")
		owner.want(200, link, `{"kit": "tools"}`).is("warnings.*.code", "kit.variable_missing").has("needs the variable C")
		owner.want(200, link, `{"kit": "tools", "variables": {"C": "link-s3cr3t"}}`).is("warnings", "")
		owner.want(200, "PATCH "+tools, `{"sandbox": {"variables": {"A": "box-s3cr3t", "B": "box-s3cr3t", "C": "box-s3cr3t"}}}`)
		owner.get(tools+"/tools").is("items.*.server+tools+error", "office:office__stamp:")
		owner.want(200, link+confirmed, `{"kit": "tools", "variables": {"A": "link-s3cr3t", "C": null}}`)
		stamped("a", "link-s3cr3t/kit-s3cr3t/box-s3cr3t").has("the kit's stamp for [hidden]/[hidden]/[hidden]")

		// The session is pinned to its version, and the kit is not.
		owner.want(200, "PATCH "+tools+confirmed, `{"variables": {"B": "new-s3cr3t"}}`)
		admin, err := app.Open(t.Context(), owner.world.config)
		check(t, err)
		_, err = admin.RotateKey(t.Context(), "")
		check(t, errors.Join(err, admin.Close()))
		owner.world.restart()
		stamped("b", "link-s3cr3t/new-s3cr3t/box-s3cr3t")

		owner.want(200, "PATCH "+tools+confirmed, object("tools", map[string]any{"servers": servers, "groups": map[string]any{"others": []string{"office__file"}}}))
		stamped("c", "").has("'office__stamp' is not a tool")
		owner.want(200, "PATCH "+tools, object("tools", map[string]any{"servers": servers}))
		owner.publish(mainEnv, workFile, simple)
		stamped("d", "").has("is not a tool")

		own := testenv.Tools(t, func(http.Header, string) string { return "the agent's own stamp" })
		owner.want(200, "PUT "+mainEnv+"/connections/ours", object("kind", "mcp", "url", own, "collection", "office"))
		owner.publish(mainEnv, workFile, granting("office__stamp"))
		stamped("e", "").has("the agent's own stamp")

		// A server of the kit that cannot be used does not hold up a workflow that has its tools anyway.
		owner.want(200, "PATCH "+tools+confirmed, `{"sandbox": null}`)
		owner.want(200, start, message("testing", "f")).has("the agent's own stamp")
	})
}

func TestAKitsSandboxLocksTheTerminal(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const terminal = mainEnv + "/terminal"
		owner.get(terminal).is("enabled+locked", "false:false")
		owner.want(200, "PUT "+terminal, `{"runtime": "Node24", "cpus": 2, "variables": {"A": "s3cr3t", "B": "s3cr3t"}}`)
		owner.want(200, "PUT "+terminal+confirmed, `{"runtime": "node22", "variables": {"A": "********"}}`).is("runtime+cpus+locked", "node22::false", "variables.A+B", "********:")
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, link, `{"kit": "tools"}`)
		owner.get(terminal).is("runtime+locked", "node22:false")

		owner.want(200, "PATCH "+tools+confirmed, `{"sandbox": {"runtime": "python3.13"}}`)
		owner.get(terminal).is("runtime+locked+kit+variables", "python3.13:true:Tools:")
		for _, call := range []string{"PUT " + terminal, "DELETE " + terminal, "POST " + terminal + "/machines"} {
			owner.refused(409, "terminal.locked", call, "{}").has("The kit Tools governs")
		}
		owner.want(204, "DELETE "+mainEnv+"/kit"+confirmed)
		owner.get(terminal).is("runtime+locked", "node22:false")
	})
}

func TestWithoutARuntimeSandboxCallsSayWhatToInstall(t *testing.T) {
	t.Parallel()
	const install = "apt-get install runc"
	owner := newWorld(t, "").withAgent()
	owner.want(201, "POST /kits", `{"name": "Tools", "sandbox": {}}`)
	owner.want(200, link, `{"kit": "tools"}`)
	owner.get("/sandbox").is("ready", "false").has(install)
	owner.refused(409, "sandbox.unavailable", "POST "+tools+"/snapshots").has(install)
	owner.refused(409, "sandbox.unavailable", "POST "+tools+"/machines").has(install)
	owner.runs(granting("sandbox_exec"), inOrder(modelAnswer{Tool: "sandbox_exec", Args: `{"command": "true"}`}))
	owner.want(200, start, message("production", "s")).is("kind", "completed").has(install)
}
