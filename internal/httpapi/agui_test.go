package httpapi

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
)

const (
	endpointDeskFile = "workflows/desk/workflow.yaml"
	endpointDesk     = `
states:
  help:
    triggers: { chat: }
    instructions: Help the customer.
    tools: { allow: [archmax_workflow_stock] }
    transitions: [{ to: sign-off, description: A refund. }]
  sign-off:
    type: human
    instructions: Refund it?
    transitions: [{ to: help, description: Go on }]
`
	endpointDeskPath = mainEnv + "/ag-ui/desk"
)

func endpointDeskFor(t *testing.T, owner *user) *endpointModel {
	owner.save(mainEnv, endpointDeskFile, endpointDesk, "workflows/stock/workflow.yaml", "states: { count: { triggers: { manual: }, instructions: Count. } }")
	return endpointModelFor(t, owner)
}

func endpointInput(thread, run string, content any) string {
	return object("threadId", thread, "runId", run, "messages", []any{map[string]any{"id": "m", "role": "user", "content": content}})
}

// endpointEvents makes a JSON list of a stream.
func endpointEvents(stream answer) answer {
	var events []string
	for line := range strings.Lines(stream.body) {
		if data, isData := strings.CutPrefix(line, "data: "); isData {
			events = append(events, data)
		}
	}
	stream.body = "[" + strings.Join(events, ",") + "]"
	return stream
}

func TestAGUIClientHoldsAStreamedChat(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		model := endpointDeskFor(t, owner)
		client := endpointClientFor(t, owner, "ag-ui.js", endpointDeskPath)

		// The model goes on only once the client has seen the piece before.
		client.send("Note that my wheel is bent.")
		model.calls("write_file", `{"file_path": "scratchpad/note.md", "content": "bent wheel"}`)
		client.until("TOOL_CALL_RESULT")
		model.begins("It is ")
		client.until("TEXT_MESSAGE_CONTENT").is("delta", "It is ")
		model.says("noted.")
		first := client.until("held").is("messages.*.role", "user assistant tool assistant", "messages.3.content", "It is noted.",
			"messages.1.toolCalls.0.function.name", "write_file", "result.status", "completed").has(`\"content\":\"bent wheel\"`)

		owner.save(mainEnv, endpointDeskFile, strings.Replace(endpointDesk, "Help the customer.", "Be brief.", 1))
		client.send("What did I say?")
		model.calls("read_file", `{"file_path": "scratchpad/note.md"}`)
		client.until("TOOL_CALL_RESULT").has("bent wheel")
		model.says("A bent wheel.")
		second := client.until("held").is("messages.*.role", "user assistant tool assistant user assistant tool assistant",
			"messages.7.content", "A bent wheel.", "result.sessionId", first.text("result.sessionId"))
		second.is("messages.6.toolCallId", second.text("messages.5.toolCalls.0.id"))

		<-model.requests
		<-model.requests
		answer{t: t, body: <-model.requests}.has("my wheel is bent", "What did I say?", "Be brief.")
		owner.get(mainEnv+"/sessions").is("items.*.mode", "testing")
	})
}

func TestAGUIClientLosesTheTextOfARetriedCall(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointDeskFor(t, owner)
	client := endpointClientFor(t, owner, "ag-ui.js", endpointDeskPath)
	client.send("Hello")
	model.calls("write_file", `{"file_path": "scratchpad/note.md", "content": "x"}`)
	client.until("TOOL_CALL_RESULT")
	model.begins("A false start")
	client.until("TEXT_MESSAGE_CONTENT")
	model.breaksOff()
	model.says("Good day.")
	client.until("held").is("messages.*.role", "user assistant tool assistant", "messages.0.content", "Hello",
		"messages.1.toolCalls.0.function.name", "write_file", "messages.3.content", "Good day.")
}

func TestAGUIClientSeesBlocksAndErrorsButNoChild(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointDeskFor(t, owner)
	client := endpointClientFor(t, owner, "ag-ui.js", endpointDeskPath)

	model.calls("archmax_workflow_stock", `{}`)
	model.calls("write_file", `{"file_path": "scratchpad/count.md", "content": "by the child"}`)
	model.says("Three left.")
	model.calls("write_file", `{"file_path": "AGENTS.md", "content": "x"}`)
	model.calls("archmax_raise", `{"code": "stuck", "reason": "I cannot write."}`)
	client.send("Any wheels?")
	client.until("RUN_ERROR").is("code", "stuck", "message", "I cannot write.")
	client.until("held").is("messages.*.role", "user assistant tool assistant tool assistant tool", "messages.2.content", "Three left.").has("Blocked: ", "!by the child")
}

func TestAGUIClientDecidesThroughAnInterrupt(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointDeskFor(t, owner)
	client := endpointClientFor(t, owner, "ag-ui.js", endpointDeskPath)
	asks := func() {
		model.calls("archmax_advance", `{"to": "sign-off", "reason": "A refund."}`)
		model.says("I must ask.")
	}
	resume := func(id, status string, payload any) []any {
		return []any{map[string]any{"interruptId": id, "status": status, "payload": payload}}
	}
	asks()
	client.send(`{"content": "A refund, please.", "context": [{"description": "Open page", "value": "Order 7"}]}`)
	first := client.until("held").is("interrupts.*.reason+message", "decision:Refund it?", "interrupts.0.responseSchema.properties.to.anyOf.*.const+title", "help:Go on").text("interrupts.0.id")
	answer{t: t, body: <-model.requests}.has("- Open page: Order 7")

	model.says("For the wheel.")
	client.send(object("content", "What for?", "resume", resume(first, "cancelled", "")))
	client.until("held").is("interrupts.*.id", first).has("For the wheel.")

	asks()
	client.send(object("resume", resume(first, "resolved", map[string]any{"to": "help", "comment": "Half of it."})))
	second := client.until("held").text("interrupts.0.id")
	owner.get(mainEnv+"/receipts").is("items.*.to+comment+member", "help:Half of it.:owner@example.com")

	answers := func(run, id string, to any) string {
		return object("threadId", "a", "runId", run, "messages", []any{map[string]any{"role": "assistant"}}, "resume", resume(id, "resolved", map[string]any{"to": to}))
	}
	owner.refused(409, "session.refused", "POST "+endpointDeskPath, answers("late", first, "help"))
	owner.refused(409, "session.refused", "POST "+endpointDeskPath, answers("astray", second, "nowhere")).has("help")
	owner.refused(422, "input.invalid", "POST "+endpointDeskPath, answers("malformed", second, 7))
	endpointEvents(owner.want(200, "POST "+endpointDeskPath, answers("foreign", "not ours", "help"))).is("*.type", "RUN_STARTED RUN_FINISHED")

	client.send(object("resume", resume(second, "cancelled", "")))
	client.until("held").is("interrupts", "")
	owner.get(sessionsOf).is("items.*.status", "awaiting_decision")
}

func TestAGUIRunHasOnlyItsOwnEventsAndHappensOnce(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointDeskFor(t, owner)
	run := func(thread, id string, content any) answer {
		return endpointEvents(owner.want(200, "POST "+endpointDeskPath, endpointInput(thread, id, content)))
	}
	const plainRun = "RUN_STARTED TEXT_MESSAGE_START TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END RUN_FINISHED"
	model.says("One.")
	first := run("a", "1", []any{map[string]any{"type": "text", "text": "In parts"}, map[string]any{"type": "image"}}).
		is("*.type", plainRun, "0.protocolVersion", "1.0", "2.delta", "One.")
	answer{t: t, body: <-model.requests}.has("In parts", "[image, not shown]")

	// This firing holds the session, so that the next run queues.
	id := first.text("4.result.sessionId")
	owner.want(202, "POST "+mainEnv+"/sessions", object("workflow", "desk", "mode", "testing", "trigger", "chat", "sessionId", id, "message", "Ahead"))
	queued := endpointOpen(owner, endpointInput("a", "2", "Behind"))
	model.says("Two.")
	model.says("Three.")
	queued().is("*.type", plainRun, "2.delta", "Three.")

	run("a", "1", "Again").equals(first.body)
	model.says("Four.")
	run("b", "1", "Elsewhere").is("2.delta", "Four.").has("!" + id)
}

// endpointOpen returns once a run is accepted. The function reads its events.
func endpointOpen(u *user, input string) func() answer {
	request, err := http.NewRequest(http.MethodPost, u.world.url+apiPrefix+endpointDeskPath, strings.NewReader(input))
	check(u.t, err)
	request.Header.Set("Authorization", "Bearer "+u.key)
	response, err := u.browser.Do(request) //nolint:bodyclose // the function does
	check(u.t, err)
	return func() answer {
		defer response.Body.Close()
		stream, err := io.ReadAll(response.Body)
		check(u.t, err)
		return endpointEvents(answer{t: u.t, body: string(stream)})
	}
}

func TestAGUIRunIsFollowedAgainAfterAStop(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model, input := endpointDeskFor(t, owner), endpointInput("a", "1", "Hello")
	cutShort := endpointOpen(owner, input)
	<-model.requests
	var stopping sync.WaitGroup
	stopping.Go(owner.world.stop)
	cutShort().is("*.type", "RUN_STARTED RUN_ERROR", "1.code", "server.stopping")
	model.says("Good day.")
	stopping.Wait()
	owner.world.start()
	endpointOpen(owner, input)().is("2.delta", "Good day.", "4.result.status", "completed")
}

func TestAGUIClientSeesACancelledRunAsNeitherDoneNorFailed(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointDeskFor(t, owner)
	client := endpointClientFor(t, owner, "ag-ui.js", endpointDeskPath)
	client.send("Hello")
	<-model.requests
	owner.want(202, "POST "+sessionsOf+"/"+owner.get(sessionsOf).text("items.0.sessionId")+"/cancel")
	client.until("RUN_FINISHED").is("outcome.type", "cancelled", "result", "")
}

func TestAGUITellsAFaultInTheStream(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model, input := endpointDeskFor(t, owner), endpointInput("a", "1", "Hello")
	model.says("Good day.")
	endpointOpen(owner, input)()
	owner.world.expectFaults = true
	owner.world.sql("ALTER TABLE session_events RENAME TO gone")
	endpointOpen(owner, input)().is("*.type", "RUN_STARTED RUN_ERROR", "1.code", "server.fault").has("!session_events")
}

func TestAGUIMendsTextWhoseDeltasWereMissed(t *testing.T) {
	translated := func(events ...engine.Event) answer {
		run := startRun(runAgentInput{Messages: []aguiObject{{"id": "asked", "role": "user", "content": "Hello"}}})
		for _, event := range events {
			event.MessageID = "said"
			run.translate(event)
		}
		var stream string
		for _, event := range run.drain()[1:] {
			stream += "data: " + string(event.Data) + "\n"
		}
		return endpointEvents(answer{t: t, body: stream})
	}
	delta := func(text string) engine.Event { return engine.Event{Type: engine.EventTextDelta, Text: text} }
	whole := engine.Event{Type: engine.EventText, Text: "Good day."}
	translated(delta("Good "), whole).is("1.delta", "Good ", "2.delta", "day.", "3.type", "TEXT_MESSAGE_END").has("!SNAPSHOT")
	translated(delta("day."), whole).is("2.type", "TEXT_MESSAGE_END", "3.messages.*.id+content", "asked:Hello said:Good day.")
	translated(whole, engine.Event{Type: engine.EventText, Text: "Good day. Bye."}).is("3.type", "TEXT_MESSAGE_START", "4.delta", " Bye.").has("!SNAPSHOT")
}

func TestAGUIRefusals(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	endpointDeskFor(t, owner)
	const post = "POST " + endpointDeskPath
	good := endpointInput("a", "1", "Hello")
	for _, body := range []string{
		`{}`, `{"threadId": "a", "runId": "1", "messages": []}`, `{"threadId": "a", "runId": "1", "messages": null}`, `{"threadId": "a", "runId": "1", "messages": [null]}`,
		endpointInput(" ", "1", "Hello"), endpointInput("a", "", "Hello"), endpointInput(strings.Repeat("a", 1001), "1", "Hello"),
		endpointInput("a", "1", " "), endpointInput("a", "1", 7), strings.Replace(good, `"user"`, `"assistant"`, 1),
		endpointInput("a", "1", []any{map[string]any{"type": "text", "text": "Look"}, map[string]any{"type": "text"}}), endpointInput("a", "1", []any{7}),
	} {
		owner.refused(422, "input.invalid", post, body)
	}
	owner.refused(413, "limit.exceeded", post, endpointInput("a", "1", strings.Repeat("a", maxFieldsBytes)))
	owner.refused(405, "route.method", "GET "+endpointDeskPath, good)
	owner.refused(404, "trigger.not_found", "POST "+mainEnv+"/ag-ui/stock", good)
	owner.refused(404, "workflow.not_found", "POST "+mainEnv+"/ag-ui/nothing", good)
	owner.save(mainEnv, endpointDeskFile, "states: 7")
	owner.refused(409, "workflow.invalid", post, good)
	owner.get(mainEnv+"/sessions").is("items", "")
}
