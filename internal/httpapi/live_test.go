package httpapi

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/examples"
)

const (
	breaksProduction = "release.breaks"
	withForce        = `{"force": true}`
	liveWebhook      = `a: { type: webhook }`
)

func TestATypoIsRefusedOnEveryWayInUnlessItIsForced(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		typo := triggered(liveWebhook) + "    transitionz: []\n"
		good := owner.runs(triggered(liveWebhook), echo)
		anyone, hook := owner.world.user(""), owner.hook(mainEnv)
		refused := func(call, body string) {
			owner.t.Helper()
			before := owner.get(mainEnv).text("commit")
			owner.refused(409, breaksProduction, call, body).is("errors.*.file+line", workFile+":6").has("work in main")
			owner.get(mainEnv).is("commit", before)
			anyone.want(202, hook)
		}
		forced := func(call, body string, status int) {
			owner.t.Helper()
			owner.want(status, call, body)
			anyone.want(404, hook)
			owner.want(201, "POST "+mainEnv+"/restore", object("commit", good))
			anyone.want(202, hook)
		}

		owner.fork("staging", "main")
		owner.save(mainEnv, workFile, typo)
		refused("POST "+mainEnv+"/publish", "")
		owner.pending(mainEnv, workFile+":modified")
		forced("POST "+mainEnv+"/publish", withForce, 201)
		owner.get("/audit?action=environment.force").is("items.*.detail", "breaks work in main")

		broken := owner.get(mainEnv + "/versions").text("items.1.commit")
		refused("POST "+mainEnv+"/restore", object("commit", broken))
		forced("POST "+mainEnv+"/restore", object("commit", broken, "force", true), 201)

		owner.save(staging, workFile, typo)
		owner.want(201, "POST "+staging+"/publish", withForce)
		owner.get(staging+"/promote").is("breaks.*.file+line", workFile+":6")
		refused(promote, "")
		owner.want(201, promote, withForce)
		owner.publish(staging, workFile, triggered(liveWebhook))
		owner.want(201, promote)
		refused(promote+"/undo", "")
		forced(promote+"/undo", withForce, 201)

		c := owner.clone()
		c.commit("A typo", workFile, typo)
		c.fails(workFile+":6:5: error:", "push")
		c.fails("push with -o force", "push", "--force")
		c.fails("no push option", "push", "-o", "froce")
		anyone.want(202, hook)
		c.git("push", "-o", "force")
		anyone.want(404, hook)

		// The branch main keeps the typo while the environment moves to another.
		owner.want(200, "PATCH "+mainEnv, `{"branch": "other"}`)
		owner.want(201, "POST "+mainEnv+"/restore", object("commit", good))
		refused("PATCH "+mainEnv, `{"branch": "main"}`)
		forced("PATCH "+mainEnv, `{"branch": "main", "force": true}`, 200)
	})
}

func TestWhatAWorkingWorkflowNeedsIsKept(t *testing.T) {
	const (
		child, check = "workflows/child/workflow.yaml", "workflows/work/hooks/check.js"
		invariants   = "workflows/work/invariants.yaml"
	)
	spec := func(triggers, tools string) string {
		return "states:\n  only:\n    instructions: Work.\n    triggers: { " + triggers + " }\n    tools: { allow: [" + tools + "] }\n" +
			"    mounts: { allow: [archive] }\n    before: [{ script: hooks/check.js }]\n"
	}
	const guarded, tools = `a: { type: webhook, connection: guard }, b: { type: schedule, cron: "0 3 1 1 *" }`, "crm__find, archmax_workflow_child"
	moved := func(to, content string) string {
		return object("files", []any{map[string]any{"path": workFile, "delete": true}, map[string]any{"path": to, "content": content}})
	}
	crm := func(url string) string { return object("kind", "mcp", "url", url, "credential", "crm") }
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/credentials/crm", secret("https://crm.example"))
		owner.want(200, "PUT "+mainEnv+"/connections/crm", crm("https://crm.example/mcp"))
		owner.want(200, "PUT "+mainEnv+"/connections/guard", `{"kind": "access", "scheme": "bearer", "credential": "crm"}`)
		owner.want(200, "PUT "+mainEnv+"/connections/bucket", `{"kind": "s3", "endpoint": "https://crm.example", "bucket": "b", "credential": "crm"}`)
		owner.want(200, "PUT "+mainEnv+"/mounts/archive", `{"connection": "bucket"}`)
		owner.save(mainEnv, child, triggered("manual: "), check, "export default () => true", "workflows/work/WORKFLOW.md", "Work.")
		owner.runs(spec(guarded, tools), echo)

		owner.get(mainEnv+"/validation").is("valid", "true")

		const files = "PUT " + mainEnv + "/files/"
		for _, c := range []struct {
			call, body string
			// want is each diagnostic's code, file and line. It is empty if the change is deliberate.
			want string
		}{
			{files + invariants, "invariants: [", "file.syntax:" + invariants + ":2"},
			{files + check, "export default (", "script.syntax:" + check + ":1"},
			{"DELETE " + mainEnv + "/files/" + check, "", "script.missing:" + check + ":"},
			{files + workFile, spec(`a: { type: webhok }`, tools), "trigger.not_served:" + workFile + ":4"},
			{files + workFile, spec(`a: { typ: webhook }`, tools), "trigger.not_served:" + workFile + ":4"},
			{files + workFile, spec(`b: { type: schedule, cron: "0 3 1 1" }`, tools), "trigger.not_served:" + workFile + ":4"},
			{files + workFile, spec(`a: { type: webhook, connection: guard-2 }`, tools), "trigger.guard:" + workFile + ":4"},
			{files + workFile, spec(guarded, "archmax_workflow_chlid"), "delegate.target:" + workFile + ":5"},
			{files + workFile, spec(guarded, "{ tool: crm__find, connection: cmr }"), "connection.missing:" + workFile + ":5"},
			{files + child, triggered("chat: "), "delegate.target:" + workFile + ":5"},
			{"DELETE " + mainEnv + "/files/" + child, "", "delegate.target:" + workFile + ":5"},
			{"DELETE " + mainEnv + "/connections/guard", "", "trigger.guard:" + workFile + ":4"},
			{"DELETE " + mainEnv + "/connections/crm", "", "connection.missing:" + workFile + ":5"},
			{"DELETE " + mainEnv + "/connections/bucket", "", "mount.connection:" + workFile + ":6"},
			{"DELETE " + mainEnv + "/mounts/archive", "", "mount.unknown:" + workFile + ":6"},
			{"PUT " + mainEnv + "/connections/crm", crm("https://other.example/mcp"), "credential.origin:.archmax/connections/crm.yml:"},
			{"DELETE " + mainEnv + "/connections/model", "", "model.connection:.archmax/settings.yml:"},
			{profile, `{"model": null}`, "model.connection:.archmax/settings.yml:"},
			{"POST " + mainEnv + "/files", object("files", []any{map[string]any{"path": workFile, "delete": true},
				map[string]any{"path": "workflows/work/workflow.yml", "content": simple}}), "file.missing:" + workFile + ":"},
			{files + workFile, spec(guarded, "cmr__find"), "connection.missing:" + workFile + ":5"},
			{files + workFile, spec(guarded, "crm_find"), "connection.missing:" + workFile + ":5"},
			{files + workFile, strings.Replace(spec(guarded, tools), "[archive]", "[archiv]", 1), "mount.unknown:" + workFile + ":6"},
			{"POST " + mainEnv + "/files", moved("workflows/Work/workflow.yaml", spec(guarded, tools)), "workflow.moved:workflows/Work/workflow.yaml:"},
			{"POST " + mainEnv + "/files", moved("workflow/work/workflow.yaml", simple), "workflow.moved:workflow/work/workflow.yaml:"},
			{"POST " + mainEnv + "/files", moved("workflows/work.yaml", simple), "workflow.moved:workflows/work.yaml:"},
			{"POST " + mainEnv + "/files", moved("old.txt", spec(guarded, tools)), "workflow.moved:old.txt:"},
			{"POST " + mainEnv + "/files", moved("workflows/job/workflow.yaml", simple+"typo: 1\n"), "workflow.moved:workflows/job/workflow.yaml: key.unknown:workflows/job/workflow.yaml:4"},

			{files + workFile, spec(guarded, tools+", later__find"), ""},
			{files + workFile, spec(guarded, "grep, search_knowledge, sandbox_exec, write_todos, archmax_eval"), ""},
			{files + "workflows/new/workflow.yaml", "states: 1", ""},
			{files + child, "disabled: true\n" + triggered("manual: "), ""},
			{files + workFile, spec("manual: ", "crm__find"), ""},
			{"POST " + mainEnv + "/files", moved("workflows/job/workflow.yaml", simple), ""},
			{"DELETE " + mainEnv + "/files/workflows/job/workflow.yaml", "", ""},
		} {
			if a := owner.do(c.call, c.body); a.status > 299 {
				owner.t.Fatalf("%s: %s", c.call, a.body)
			}
			if c.want == "" {
				owner.publish(mainEnv)
				continue
			}
			owner.refused(409, breaksProduction, "POST "+mainEnv+"/publish").is("errors.*.code+file+line", c.want)
			owner.want(204, "POST "+mainEnv+"/discard")
		}
	})
}

func TestADescendantKeepsWhatItInherits(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(triggered(liveWebhook), echo)
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		owner.want(204, "DELETE "+mainEnv+"/files/"+workFile)
		owner.publish(mainEnv)
		owner.want(204, "DELETE "+mainEnv+"/connections/model")
		owner.refused(409, breaksProduction, "POST "+mainEnv+"/publish").has("work in staging", "work in feature", "In feature: The model needs")
		owner.want(204, "POST "+mainEnv+"/discard")

		owner.refused(409, breaksProduction, "PATCH "+staging, `{"parent": null}`).has("work in staging", "work in feature")
		owner.get(staging).is("parent", "main")

		// The other parent's connection works, but with another secret.
		owner.fork("other", "main")
		origin := owner.get(mainEnv + "/credentials").text("items.0.origin")
		owner.want(200, "PUT "+billing+"/environments/other/credentials/key?confirm=true", secret(origin))
		owner.refused(409, breaksProduction, "PATCH "+staging, `{"parent": "other"}`).has("The credential key of other would be used in place of key of main")
		owner.want(200, "PATCH "+staging, `{"parent": "other", "force": true}`)
	})
}

func TestTheScriptedModelKeepsItsReplies(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/model", `{"kind": "llm", "baseUrl": "script:replies.yaml"}`)
		owner.want(200, profile, `{"model": {"connection": "model", "model": "any"}}`)
		replies, err := examples.FS.ReadFile("starter/replies.yaml")
		check(owner.t, err)
		owner.publish(mainEnv, "replies.yaml", string(replies))
		owner.want(204, "DELETE "+mainEnv+"/files/replies.yaml")
		owner.refused(409, breaksProduction, "POST "+mainEnv+"/publish").is("errors.*.code", "model.script")
	})
}

func TestMendingTheInvariantsBringsAWebhookBack(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const invariants = "workflows/work/invariants.yaml"
		owner.runs(triggered(liveWebhook), echo)
		hook := owner.hook(mainEnv)
		owner.save(mainEnv, invariants, "invariants: [", workFile, triggered(liveWebhook+", manual: "))
		owner.want(201, "POST "+mainEnv+"/publish", withForce)
		owner.want(404, hook)
		owner.want(204, "DELETE "+mainEnv+"/files/"+invariants)
		owner.publish(mainEnv)
		owner.want(202, hook)
	})
}
