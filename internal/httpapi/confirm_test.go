package httpapi

import "testing"

const (
	unconfirmed = "change.unconfirmed"
	confirmed   = "?confirm=true"
)

func TestACredentialThatProductionUsesChangesOnlyWhenConfirmed(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const key = mainEnv + "/credentials/key"
		works := func() { owner.want(200, start, message("production", "")).is("kind", "completed") }
		owner.runs(simple, echo)
		owner.fork("staging", "main")
		owner.want(200, "POST "+staging+"/sessions?wait=true", message("production", ""))
		origin := owner.get(mainEnv+"/credentials").is("items.0.usedIn", "main staging").text("items.0.origin")

		owner.refused(409, unconfirmed, "PUT "+key, secret(origin)).has("In main and staging, the connection model would use the new secret of key.")
		owner.refused(409, unconfirmed, "PUT "+key, secret("https://other.example")).has("the connection model would stop working")
		owner.refused(409, unconfirmed, "DELETE "+key).has("would lose the credential key")
		owner.refused(409, "credential.exists", "PUT "+key+confirmed, object("value", "x", "onlyNew", true))
		owner.refused(409, unconfirmed, "PUT "+staging+"/credentials/key", secret(origin)).has("In staging,")
		owner.get(staging+"/credentials").is("items.*.origin+inheritedFrom", origin+":main")
		works()

		owner.want(200, "PUT "+staging+"/credentials/key?confirm=true", secret(origin))
		owner.get("/audit?action=production.confirm").is("items.*.target+detail", "billing/staging:In staging, the connection model would use the new secret of key.")
		owner.refused(409, unconfirmed, "PUT "+key, secret(origin)).has("In main,")
		owner.refused(409, unconfirmed, "DELETE "+staging+"/credentials/key").has("would use the credential key of main instead")

		// What only the draft uses needs no confirmation, and production goes on meanwhile.
		owner.want(200, "PUT "+mainEnv+"/connections/model", llm("https://other.example/v1", "key-2"))
		owner.want(200, "PUT "+mainEnv+"/credentials/key-2", secret("https://typo.example"))
		owner.want(200, "PUT "+mainEnv+"/credentials/key-2", secret("https://other.example"))
		owner.want(204, "DELETE "+mainEnv+"/credentials/key-2")
		works()
		owner.want(204, "DELETE "+key+confirmed)
	})
}

func TestAnOpenSessionStillUsesItsVersionsCredential(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		g := newBarrier()
		owner.runs(simple, func(call modelCall) modelAnswer {
			g.hold(call)
			return modelAnswer{Say: "Done."}
		})
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		owner.want(200, "PUT "+mainEnv+"/connections/model", llm("https://other.example/v1", "key-2"))
		owner.want(200, "PUT "+mainEnv+"/credentials/key-2", secret("https://other.example"))
		owner.publish(mainEnv)
		owner.refused(409, unconfirmed, "DELETE "+mainEnv+"/credentials/key")
		close(g.opened)
		owner.settled("s").is("status", "completed")
		owner.want(204, "DELETE "+mainEnv+"/credentials/key")
	})
}

func TestAFolderThatProductionMountsIsDeletedOnlyWhenConfirmed(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const folders = mainEnv + "/storage/"
		owner.want(200, "PUT "+folders+"ledger/a.csv", "1")
		owner.want(200, "PUT "+folders+"unused")
		owner.publish(mainEnv, workFile, "mounts: { allow_always: [ledger] }\n"+simple)
		owner.want(204, "DELETE "+folders+"unused")
		owner.refused(409, unconfirmed, "DELETE "+folders+"ledger").has("In main, the workflow work would lose the Storage folder ledger.")
		owner.get(folders + "ledger/a.csv").equals("1")
		owner.want(204, "DELETE "+folders+"ledger"+confirmed)
	})
}

func TestWhatAKitGivesProductionChangesOnlyWhenConfirmed(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const kit, link, terminal = "PATCH /kits/tools", mainEnv + "/kit", mainEnv + "/terminal"
		server := func(url, header string) string {
			return `{"tools": {"servers": {"crm": {"url": "` + url + `", "headers": {"Authorization": "` + header + `"}}}}}`
		}
		owner.want(201, "POST /kits", `{"name": "Other"}`)
		owner.want(201, "POST /kits", `{"name": "Tools", "variables": {"TOKEN": "first"}}`)
		owner.want(200, kit, `{"variables": {"TOKEN": "`+secretMark+`"}}`)
		owner.want(200, "PUT "+terminal, `{"variables": {"OWN": "1"}}`)
		owner.want(200, "PUT "+link, `{"kit": "tools", "variables": {"REGION": "eu"}}`)
		owner.want(200, kit+confirmed, server("https://crm.example/mcp", "${TOKEN}"))
		owner.want(200, kit, `{"name": "tools", "variables": {"TOKEN": "********", "MORE": "1"}}`)
		before := owner.get("/kits/tools").body

		for _, c := range [][3]string{
			{kit, `{"variables": {"TOKEN": ""}}`, "the variable TOKEN would be empty"},
			{kit, `{"variables": {"TOKEN": "x"}}`, "the variable TOKEN would get another value"},
			{kit, `{"variables": {"TOKEN": null}}`, "the variable TOKEN would be gone"},
			{kit, `{"variables": {"OWN": "2"}}`, "the variable OWN would get another value"},
			{kit, `{"inMachines": {"MORE": false}}`, "machines would no longer get the variable MORE"},
			{kit, `{"tools": {}}`, "sessions would lose the server crm"},
			{kit, server("https://other.example/mcp", "${TOKEN}"), "the server crm would be called at another URL"},
			{kit, server("https://crm.example/mcp", "${MORE}"), "the server crm would be called with other headers"},
			{kit, `{"tools": {"servers": {"crm": {"url": "https://crm.example/mcp", "headers": {"Authorization": "${TOKEN}"}}}, "groups": {"g": ["crm__find"]}}}`,
				"sessions would get fewer tools of the server crm"},
			{kit, `{"sandbox": {}}`, "sessions would get another sandbox"},
			{"PUT " + link, `{"kit": "tools", "variables": {"TOKEN": "x"}}`, "the variable TOKEN would get another value"},
			{"PUT " + link, `{"kit": "other"}`, "the variable REGION would be gone"},
			{"DELETE " + link, "", "sessions would lose the tools and knowledge of the kit tools"},
			{"PUT " + terminal, `{"memoryMib": 512}`, "the variable OWN would be gone"},
			{"DELETE " + terminal, "", "sessions would lose their sandbox"},
		} {
			owner.refused(409, unconfirmed, c[0], c[1]).has("In billing/main, " + c[2] + ".")
		}
		owner.get("/kits/tools").equals(before)
		owner.get(link).is("variables.REGION", "********")
		owner.get(terminal).is("variables.OWN", "********")

		owner.want(200, kit+confirmed, `{"variables": {"TOKEN": null}}`).is("variables.TOKEN", "")
		owner.get("/audit?action=production.confirm").is("items.0.target+detail", "kit tools:In billing/main, the variable TOKEN would be gone.")
		owner.want(204, "DELETE "+link+confirmed)
		owner.want(204, "DELETE "+terminal+confirmed)
	})
}

func TestAForkThatIsNotInUseTakesItsOwnCredentialAtOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const own, feature = "PUT " + staging + "/credentials/key", billing + "/environments/feature"
		owner.runs(triggered(hourly+", b: { type: webhook }, manual: "), echo)
		key := secret(owner.get(mainEnv + "/credentials").text("items.0.origin"))
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		owner.want(200, "POST "+staging+"/sessions?wait=true", message("testing", ""))
		for _, environment := range []string{staging, feature} {
			owner.want(200, "POST "+environment+"/triggers/work/a/resume")
			owner.refused(409, unconfirmed, own, key)
			owner.want(200, "POST "+environment+"/triggers/work/a/pause")
		}
		owner.want(200, own, key)
		owner.refused(409, unconfirmed, own, key) // this time a secret would be lost

		owner.want(200, "PUT "+mainEnv+"/connections/model", llm("https://other.example/v1", "key"))
		owner.refused(409, breaksProduction, "POST "+mainEnv+"/publish").has("under a new name")
	})
}

func TestAServerThatUngrantedSessionsWouldWaitForIsAddedOnlyWhenConfirmed(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const kit, link, waits = "PATCH /kits/tools", mainEnv + "/kit", "would wait whenever the server crm cannot be used"
		const crm = `{"tools": {"servers": {"crm": {"url": "https://crm.example/mcp"}}}}`
		owner.runs(simple, echo)
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PUT "+link, `{"kit": "tools"}`)
		owner.want(200, kit, crm)
		owner.want(200, kit+confirmed, `{"tools": {}}`)

		owner.publish(mainEnv, "workflows/hooked/workflow.yaml", triggered("manual: ")+"    before: [{ script: hooks/h.js }]\n", "workflows/hooked/hooks/h.js", "export default () => true")
		owner.refused(409, unconfirmed, kit, crm).has("In billing/main, sessions of hooked "+waits, "!work")
		owner.want(200, kit+confirmed, crm)
		owner.want(200, kit, `{"variables": {"MORE": "1"}}`)
		owner.want(204, "DELETE "+link+confirmed)
		owner.refused(409, unconfirmed, "PUT "+link, `{"kit": "tools"}`).has(waits)

		const assistant = "/agents/helper/environments/main"
		owner.want(201, "POST /agents", `{"name": "Helper", "kind": "assistant"}`)
		owner.publish(assistant, "AGENTS.md", "Help.")
		owner.refused(409, unconfirmed, "PUT "+assistant+"/kit", `{"kit": "tools"}`).has("In helper/main, sessions of chat " + waits)
	})
}
