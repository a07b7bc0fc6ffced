package httpapi

import (
	"strings"
	"testing"
)

func design(id, text string) string {
	return object("workflow", "archmax-design", "mode", "testing", "sessionId", id, "message", text)
}

func use(tool string, args ...any) modelAnswer { return modelAnswer{Tool: tool, Args: object(args...)} }

// designing follows the answers as the design agent, and as any other agent says hello.
func designing(answers ...modelAnswer) func(modelCall) modelAnswer {
	return func(call modelCall) modelAnswer {
		if strings.Contains(call.Text("system"), "The design agent") {
			return inOrder(answers...)(call)
		}
		return modelAnswer{Say: "Hello"}
	}
}

func TestTheDesignAgentWorksOnTheDraftAsTheMember(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const aCase = "workflows/work/tests/hello.test.yaml"
		owner.runs("\uFEFF# Ours\r\n"+strings.ReplaceAll(simple, "\n", "\r\n"), designing(
			use("grep", "pattern", "maxParks", "path", "reference"),
			use("list_draft", "folder", "workflows/work"),
			use("edit_draft", "path", workFile, "old", "Work.\nstates:", "new", "Use ${{card}}.\n# Mine\nstates:"),
			use("write_draft", "path", aCase, "content", "title: A\ndescription: B\nsteps: [{ send: Hi }, { reply: { includes: Hello } }]\n"),
			use("delete_draft", "path", "workflows/announce/tests/approved.test.yaml"),
			use("list_names"), use("validate"), use("run_cases", "workflow", "work"),
		))
		member := owner.invite("maintainer@example.com", "maintainer")
		member.want(200, start, design("d", "Improve it")).is("kind", "completed").
			has("reference/workflows.md", `1 file(s)\n`+workFile, "archmax_workflow_work", `\"valid\":true`, `\"passed\":1`, "!Error")

		owner.get(mainEnv + "/files/" + workFile).equals("\uFEFF# Ours\r\ninstructions: Use ${{card}}.\r\n# Mine\r\nstates:\r\n  only: { triggers: { manual: }, instructions: Work. }\r\n")
		owner.pending(mainEnv, "workflows/announce/tests/approved.test.yaml:deleted "+aCase+":added "+workFile+":modified")
		owner.get("/audit?limit=3").is("items.*.action+actor", "file.delete:maintainer@example.com file.save:maintainer@example.com file.save:maintainer@example.com")
		owner.get(mainEnv+"/evaluations").is("items.*.actor+status", "maintainer@example.com:passed")
		owner.get(mainEnv+"/spend").is("items.*.key+calls", "archmax-design:9 work:1")
		owner.get(sessionsOf+"/d/events").has(`"tool":"edit_draft"`, "firing-settled")

		owner.world.restart()
		member.want(200, start, design("d", "Thanks")).is("kind", "completed")
		owner.get(sessionsOf+"/d").has("Improve it", "Thanks")
	})
}

func TestTheDesignAgentIsRefusedWhatTheFilesRoutesRefuse(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	answers := designing(
		use("write_draft", "path", ".archmax/settings.yml", "content", ""),
		use("write_draft", "path", "workflows/archmax-design/workflow.yaml", "content", simple),
		use("write_draft", "path", workFile, "content", "unread"),
		use("edit_draft", "path", workFile, "old", "Work.", "new", "twice"),
		use("write_draft", "path", "notes.md"),
		use("write_file", "file_path", "reference/workflows.md", "content", ""),
		use("read_draft", "path", ".archmax/connections/model.yml"),
		use("read_draft", "path", "AGENTS.md"),
		use("write_draft", "path", "AGENTS.md", "content", "The agent's"),
	)
	owner.runs(simple, func(call modelCall) modelAnswer {
		if call.Answers() == 8 { // between its read and its write
			owner.save(mainEnv, "AGENTS.md", "A person's")
		}
		return answers(call)
	})
	owner.want(200, start, design("d", "Go")).has("starts with a dot", "the design agent's slug", "Someone has changed "+workFile, "old occurs 2 times",
		"give content as a string", "BLOCKED", "credential: key", "Someone has changed AGENTS.md")
	owner.pending(mainEnv, "AGENTS.md:modified")
	owner.get(mainEnv + "/files/AGENTS.md").equals("A person's")
}

func TestOnlyWhoMayEditDrivesTheDesignAgent(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	member, operator := owner.invite("maintainer@example.com", "maintainer", "viewer"), owner.invite("operator@example.com", "operator")
	thinking, demoted := make(chan struct{}), make(chan struct{})
	owner.runs(simple, func(call modelCall) modelAnswer {
		if call.Answers() == 0 {
			close(thinking)
			<-demoted
		}
		return inOrder(use("write_draft", "path", "notes.md", "content", "a"))(call)
	})
	member.want(202, "POST "+sessionsOf, design("d", "First"))
	member.want(202, "POST "+sessionsOf, design("d", "Second"))
	<-thinking
	operator.want(403, start, design("d", "Mine"))
	operator.want(403, start, design("new", "Mine"))
	operator.refused(409, "session.mismatch", start, message("testing", "d"))
	operator.refused(409, "session.refused", "POST "+sessionsOf+"/d/reply", `{"message": "Mine"}`)
	operator.refused(409, "session.refused", "POST "+sessionsOf+"/d/deliver", `{"trigger": "manual", "message": "Mine"}`)
	operator.want(404, "POST "+sessionsOf+"/d/replay")
	owner.want(422, start, object("workflow", "archmax-design", "mode", "production", "message", "Go"))

	owner.want(204, "DELETE /groups/maintainer/members/maintainer@example.com")
	close(demoted)
	owner.settled("d").has("no longer has agent:write", "!Second", "!Mine")
	owner.pending(mainEnv, "")
}

func TestAnAuthoredWorkflowNeverGetsTheDesignTools(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	owner.runs("instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [write_draft, archmax_workflow_archmax-design] } }\n",
		inOrder(use("write_draft", "path", "notes.md", "content", "a"), use("archmax_workflow_archmax-design")))
	owner.want(200, start, design("d", "Go"))
	owner.want(204, "POST "+mainEnv+"/discard")
	owner.want(200, start, message("testing", "s")).has("'write_draft' is not a tool", "!Saved")
	owner.pending(mainEnv, "")
}

func TestTheDesignAgentGoesOnAsTheMemberAfterASpendCap(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	owner.runs(simple, designing(use("write_draft", "path", "notes.md", "content", "a")))
	owner.want(200, "PUT "+mainEnv+"/spend-caps/archmax-design", `{"period": "day", "usd": 0}`)
	owner.want(200, start, design("d", "Go")).is("parkedChannel", "input")
	owner.want(204, "DELETE "+mainEnv+"/spend-caps/archmax-design")
	owner.get(sessionsOf + "/d/events")
	owner.get("/audit?limit=1").is("items.*.action+actor", "file.save:owner@example.com")
}

func TestTheDesignAgentsExampleIsValid(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	owner.runs(simple, func(call modelCall) modelAnswer {
		_, example, _ := strings.Cut(call.Text("system"), "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		return inOrder(use("write_draft", "path", "workflows/example/workflow.yaml", "content", example))(call)
	})
	owner.want(200, start, design("d", "Go"))
	owner.get(workflowsOf+"/example").is("diagnostics", "", "graph.states.*.slug", "propose approve answer hand-over")
}
