package openai

import (
	"encoding/base64"
	"encoding/json"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

type chatMessage struct {
	Role   string `json:"role"`
	CallID string `json:"tool_call_id,omitempty"`
	// Content is nil, a string or a []chatPart.
	Content          any               `json:"content"`
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ThinkingBlocks   []thinkingBlock   `json:"thinking_blocks,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Marker *cacheMarker `json:"cache_control,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra extraContent `json:"extra_content,omitzero"`
}

type extraContent struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

func (e *encoder) chatRequest(request *model.Request) {
	e.form, e.url = chatForm, e.client.chatURL
	if e.client.stream && !e.quirks.has(noStreamOptions) {
		e.Text(`,"stream_options":{"include_usage":true}`)
	}
	if e.quirks.has(renamesMaxTokens) {
		e.outputLimit("max_completion_tokens")
	} else {
		e.outputLimit("max_tokens")
	}
	if effort, send := e.reasoningEffort(); send {
		e.Text(`,"reasoning_effort":` + effort)
	}
	messages := request.Messages
	if e.quirks.has(needsAlternation) {
		messages = alternating(messages)
	}
	marker := e.cacheMarker(request.CacheTTL)
	marked := -1
	if marker != nil {
		marked = lastWithText(messages)
	}
	e.OpenList("messages")
	e.addSystemMessage(request, marker)
	unmarked := func(message *model.Message, own reasoning) []byte { return e.chatMessage(message, own, nil) }
	first := e.firstReplayed(messages)
	for i, message := range messages {
		if i == marked {
			e.AddElements(e.chatMessage(message, e.reasoningIf(i >= first, message), marker)) // the marker moves on, so this is not kept
		} else {
			e.addMessage(message, i >= first, unmarked)
		}
	}
	e.Text("]")
}

func (e *encoder) addSystemMessage(request *model.Request, marker *cacheMarker) {
	if request.System == "" {
		return
	}
	e.AddElements([]byte(`,{"role":"system","content":`))
	switch {
	case marker != nil:
		e.addSystemParts(request, "text", `"cache_control":`+string(value.JSON(marker)))
	case e.setsBreakpoint(request):
		e.addSystemParts(request, "text", breakpoint)
	default:
		e.Add(e.client.prompts.Get(request.System))
	}
	e.Text("}")
}

// silent reports an assistant message with nothing in it. OpenAI refuses that
// as null and Claude as "", so it is not sent.
func silent(message *model.Message) bool {
	return message.Role == model.Assistant && message.Text == "" && len(message.ToolCalls) == 0
}

func (e *encoder) chatMessage(message *model.Message, own reasoning, marker *cacheMarker) []byte {
	if silent(message) {
		return nil
	}
	onlyText := message.Role != model.ToolResult && len(message.ToolCalls)+len(message.Images) == 0 && own.empty()
	if onlyText && marker == nil && !e.quirks.has(needsReasoningContent) {
		return textMessage(message.Role, message.Text)
	}
	wire := chatMessage{Role: string(message.Role), Content: e.chatContent(message, marker)}
	if message.Role == model.ToolResult {
		wire.CallID = e.callID(message.CallID)
	}
	for _, call := range message.ToolCalls {
		sent := chatCall{ID: e.callID(call.ID), Type: "function"}
		sent.Function.Name, sent.Function.Arguments = outgoing.ToolName(call.Name), string(call.Args)
		wire.ToolCalls = append(wire.ToolCalls, sent)
	}
	if message.Role == model.Assistant {
		e.returnReasoning(&wire, own)
	}
	return outgoing.Elements(wire)
}

func (e *encoder) chatContent(message *model.Message, marker *cacheMarker) any {
	if marker == nil && len(message.Images) == 0 {
		if message.Role == model.Assistant && message.Text == "" && !e.quirks.has(noNullContent) {
			return nil
		}
		return message.Text
	}
	var parts []chatPart
	if message.Text != "" {
		parts = append(parts, chatPart{Type: "text", Text: message.Text, Marker: marker})
	}
	for _, image := range message.Images {
		part := chatPart{Type: "image_url"}
		part.Image.URL = dataURL(image)
		parts = append(parts, part)
	}
	return parts
}

func dataURL(image model.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
