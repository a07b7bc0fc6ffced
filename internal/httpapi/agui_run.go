package httpapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/sessions"
)

const aguiVersion = "1.0"

// An aguiObject is an event or a message of AG-UI.
type aguiObject = map[string]any

// An aguiRun turns one firing's events into AG-UI's.
type aguiRun struct {
	threadID, runID string
	// messages are those that the client holds. AG-UI can take text back only by sending them all again.
	messages []aguiObject
	// writing is the message whose text is being streamed, if any, and written is that text so far.
	writing aguiObject
	written strings.Builder
	unsent  []sessions.Event
}

func startRun(in runAgentInput) *aguiRun {
	r := &aguiRun{threadID: in.ThreadID, runID: in.RunID, messages: in.Messages}
	r.emit("RUN_STARTED", aguiObject{"threadId": r.threadID, "runId": r.runID, "protocolVersion": aguiVersion})
	return r
}

func (r *aguiRun) emit(kind string, event aguiObject) {
	event["type"] = kind
	r.unsent = append(r.unsent, sessions.Event{Data: value.JSON(event)})
}

func (r *aguiRun) drain() (events []sessions.Event) {
	events, r.unsent = r.unsent, nil
	return events
}

func (r *aguiRun) translate(e engine.Event) {
	if e.SubWorkflowDispatchID != "" || e.Origin != "" {
		return // what a child, a script or a hook does is no part of the conversation
	}
	switch e.Type {
	case engine.EventTextDelta:
		r.openText(e.MessageID)
		r.write(e.Text)
	case engine.EventText:
		r.completeText(e.MessageID, e.Text)
	case engine.EventTextDiscarded:
		r.dropText()
	case engine.EventToolCalled:
		r.callTool(e)
	case engine.EventToolResult:
		r.answerTool(e.CallID, e.Output)
	case engine.EventToolBlocked:
		r.callTool(e)
		r.answerTool(e.CallID, "Blocked: "+e.Reason)
	}
}

// openText may open a message again, since a tool can add to what the agent said.
func (r *aguiRun) openText(id string) {
	if r.writing["id"] == id {
		return
	}
	r.dropText()
	at := slices.IndexFunc(r.messages, func(m aguiObject) bool { return m["id"] == id })
	if at < 0 {
		at, r.messages = len(r.messages), append(r.messages, aguiObject{"id": id, "role": "assistant"})
	}
	r.writing = r.messages[at]
	earlier, _ := r.writing["content"].(string)
	r.written.WriteString(earlier)
	r.emit("TEXT_MESSAGE_START", aguiObject{"messageId": id, "role": "assistant"})
}

func (r *aguiRun) write(piece string) {
	if piece != "" {
		r.written.WriteString(piece)
		r.emit("TEXT_MESSAGE_CONTENT", aguiObject{"messageId": r.writing["id"], "delta": piece})
	}
}

func (r *aguiRun) closeText() {
	r.emit("TEXT_MESSAGE_END", aguiObject{"messageId": r.writing["id"]})
	r.writing = nil
	r.written.Reset()
}

// completeText sends what the deltas left out. If that is not just the end, it corrects the message.
func (r *aguiRun) completeText(id, whole string) {
	r.openText(id)
	rest, intact := strings.CutPrefix(whole, r.written.String())
	if intact {
		r.write(rest)
	}
	r.writing["content"] = whole
	if r.closeText(); !intact {
		r.sendMessages()
	}
}

// dropText takes back a message that will not be completed, if one is open.
func (r *aguiRun) dropText() {
	if r.writing == nil {
		return
	}
	r.messages = slices.DeleteFunc(r.messages, func(m aguiObject) bool { return m["id"] == r.writing["id"] })
	r.closeText()
	r.sendMessages()
}

func (r *aguiRun) sendMessages() { r.emit("MESSAGES_SNAPSHOT", aguiObject{"messages": r.messages}) }

func (r *aguiRun) callTool(e engine.Event) {
	r.dropText()
	arguments, holder := "{}", "call-"+e.CallID
	if e.Args != nil {
		arguments = string(value.JSON(e.Args))
	}
	r.messages = append(r.messages, aguiObject{"id": holder, "role": "assistant", "toolCalls": []aguiObject{
		{"id": e.CallID, "type": "function", "function": aguiObject{"name": e.Tool, "arguments": arguments}},
	}})
	r.emit("TOOL_CALL_START", aguiObject{"toolCallId": e.CallID, "toolCallName": e.Tool, "parentMessageId": holder})
	r.emit("TOOL_CALL_ARGS", aguiObject{"toolCallId": e.CallID, "delta": arguments})
	r.emit("TOOL_CALL_END", aguiObject{"toolCallId": e.CallID})
}

func (r *aguiRun) answerTool(callID, content string) {
	id := "result-" + callID
	r.messages = append(r.messages, aguiObject{"id": id, "role": "tool", "toolCallId": callID, "content": content})
	r.emit("TOOL_CALL_RESULT", aguiObject{"messageId": id, "role": "tool", "toolCallId": callID, "content": content})
}

func (r *aguiRun) finish(result insights.Result) {
	question, asks := result.Pending.(*session.Decision)
	switch r.dropText(); {
	case result.Running() && result.Reason != "":
		r.fail("session.postponed", result.Reason+" The turn goes on by itself. Send the same request again to follow it.")
	case result.Running():
		r.fail("server.stopping", "This server is stopping, and the turn goes on. Send the same request again to follow it.")
	case result.Code == session.CodeCancelled || result.Code == "session.cancelled":
		r.end(aguiObject{"outcome": aguiObject{"type": "cancelled"}})
	case result.Unsuccessful():
		r.fail(cmp.Or(result.Code, result.Status), result.Reason)
	case asks:
		r.end(aguiObject{"result": result, "outcome": aguiObject{"type": "interrupt", "interrupts": []aguiObject{interruptOf(result.SessionID, question)}}})
	default:
		r.end(aguiObject{"result": result})
	}
}

func (r *aguiRun) end(event aguiObject) {
	event["threadId"], event["runId"] = r.threadID, r.runID
	r.emit("RUN_FINISHED", event)
}

func (r *aguiRun) fail(code, message string) {
	r.emit("RUN_ERROR", aguiObject{"code": code, "message": message})
}
