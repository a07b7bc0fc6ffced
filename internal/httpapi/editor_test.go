package httpapi

import (
	"net/http"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	workflowsOf = mainEnv + "/workflows"
	checkWork   = "POST " + workflowsOf + "/work/check"

	drawn = `title: Repairs
instructions: Work.
states:
  quote:
    triggers:
      manual: { requires: [{ name: size, type: string, enum: [s, l] }] }
      morning: { type: schedule, cron: "0 9 * * *" }
    instructions: Quote.
    tools: { allow: [archmax_workflow_announce, { tool: write_file, paths: a }, { tool: write_file, paths: b }] }
    on_error: done
    transitions: [{ to: review }]
  review: { type: human, instructions: Right?, transitions: [{ to: done, type: approve, description: Send it }] }
  done:
metadata:
  positions: { quote: [10, -20.5], review: here, gone: [1, 2] }
`
)

func unsaved(path, content string) string {
	return object("files", []any{map[string]string{"path": path, "content": content}})
}

func TestWorkflowsAreListedAndDrawn(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		commit := owner.publish(mainEnv, workFile, drawn)
		owner.get(workflowsOf+"/work").is("valid", "true", "graph.title", "Repairs",
			"graph.states.*.slug+type+onError+position", "quote:agent:done:10 -20.5 review:human:: done:agent::",
			"graph.states.0.tools+delegates", "write_file:announce", "graph.states.*.transitions.*.to+type+description", "review:: done:approve:Send it ",
			"graph.triggers.*.id+state+served+cron", "manual:quote:false: morning:quote:true:0 9 * * *", "graph.triggers.0.requires.*.name+enum", "size:s l")

		owner.save(mainEnv, workFile, "states: [")
		owner.get(workflowsOf).is("items.*.slug+states+errors+triggers", "announce:3:0:manual work:0:1:")
		owner.get(workflowsOf+"?limit=1&commit="+commit).is("items.*.slug", "announce")
		owner.get(workflowsOf+"/work").is("valid", "false", "graph", "", "diagnostics.*.code", "file.syntax")
		owner.get(workflowsOf+"/work?commit="+commit).is("graph.states.*.slug", "quote review done")
		owner.refused(404, "workflow.not_found", "GET "+workflowsOf+"/other")
		owner.refused(404, "workflow.not_found", "GET "+workflowsOf+"/work%2Ftests")

		owner.want(201, "POST /agents", `{"name": "Helper", "kind": "assistant"}`)
		owner.get("/agents/helper/environments/main/workflows").is("items.*.slug+states+errors", "chat:1:0")
	})
}

func TestUnsavedTextIsCheckedAgainstTheDraft(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	owner.publish(mainEnv, workFile, drawn)
	const hook, spec = "workflows/work/hooks/new.js", "instructions: Work.\nstates:\n  only:\n    triggers: { manual: }\n    on_error: lost\n"

	for _, text := range []string{spec, "\uFEFFinstructions: Work.\r\nstates:\r\n  only:\r\n    triggers: { manual: }\r\n    on_error: lost\r\n"} {
		owner.want(200, checkWork, unsaved(workFile, text)).is("valid", "false", "diagnostics.*.line+column", "5:15", "graph.states.*.slug", "only")
	}
	owner.want(200, checkWork, unsaved("workflows/work/tests/a.test.yaml", "title: A\ndescription: B\nsteps:\n  - send: Hi\n  - reachedState: lost\n")).
		is("valid", "true", "diagnostics.*.code+line", "case.state:5")
	owner.want(200, checkWork, unsaved(hook, "const a = 1;\nconst = 2;\n")).is("valid", "false", "diagnostics.*.file+line", hook+":2")
	owner.want(200, "POST "+workflowsOf+"/fresh/check", unsaved("workflows/fresh/workflow.yaml", simple)).is("valid", "true")
	owner.refused(422, "path.reserved", checkWork, unsaved(".archmax/settings.yml", ""))
	owner.refused(422, "path.invalid", checkWork, unsaved("../a", ""))
	owner.pending(mainEnv, "")
}

func TestTheGraphShowsTheToolsThatAStateInherits(t *testing.T) {
	const spec = `instructions: Work.
tools: { allow_always: [read_file, grep, write_file, erp__pay] }
states:
  all: { triggers: { manual: }, transitions: [{ to: blind }, { to: partly }] }
  blind: { instructions: Guess., tools: { forbid: [read_file, erp__pay] } }
  partly: { instructions: Pay., tools: { forbid: [{ tool: grep, paths: [secret/**] }, { tool: erp__pay, connection: old }] } }
`
	newWorld(t, "").withAgent().want(200, checkWork, unsaved(workFile, spec)).is(
		"graph.states.0.inherited", "read_file grep write_file erp__pay",
		"graph.states.1.inherited", "write_file",
		"graph.states.2.inherited", "read_file grep write_file erp__pay")
}

func TestCompletionsNameWhatTheDraftHas(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	owner.save(mainEnv, "skills/prices/SKILL.md", "---\nname: prices\ndescription: Prices.\n---\n")
	owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.md", "a")
	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", testenv.Tools(t, func(http.Header, string) string { return "" })))
	owner.get(mainEnv+"/completions").is("skills", "prices", "mounts", "ledger", "connections", "office", "warnings", "",
		"workflowSchema.required", "states", "caseSchema.type", "object").has(`"office__stamp"`, `"read_file"`, `"archmax_workflow_announce"`)
	owner.invite("viewer@example.com", "viewer").get(mainEnv + "/completions").has("!office__stamp")

	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", owner.world.url+"/api/v1/server"))
	owner.get(mainEnv+"/completions").is("warnings.*.code", "tools.unlisted", "skills", "prices")
}
