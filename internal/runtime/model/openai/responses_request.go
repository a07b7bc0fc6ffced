package openai

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

type inputMessage struct {
	Role string `json:"role"`
	// Content is a string or a []inputPart.
	Content any `json:"content"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

type functionCall struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

type functionOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

func (e *encoder) responsesRequest(request *model.Request) {
	e.form, e.url = responsesForm, e.client.responsesURL
	e.Text(`,"store":false`)
	if !e.quirks.has(noEncryptedReasoning) {
		e.Text(`,"include":["reasoning.encrypted_content"]`)
	}
	if effort, send := e.reasoningEffort(); send {
		e.Text(`,"reasoning":{"effort":` + effort + `}`)
	}
	e.outputLimit("max_output_tokens")
	// Instructions cannot carry a breakpoint, so the system text is then the first message.
	asMessage := e.setsBreakpoint(request)
	if request.System != "" && !asMessage {
		e.Text(`,"instructions":`)
		e.Add(e.client.prompts.Get(request.System))
	}
	e.OpenList("input")
	if request.System != "" && asMessage {
		e.AddElements([]byte(`,{"role":"developer","content":`))
		e.addSystemParts(request, "input_text", breakpoint)
		e.Text("}")
	}
	first := e.firstReplayed(request.Messages)
	for i, message := range request.Messages {
		e.addMessage(message, i >= first, e.inputItems)
	}
	e.Text("]")
}

func (e *encoder) inputItems(message *model.Message, own reasoning) []byte {
	switch {
	case message.Role == model.ToolResult:
		return outgoing.Elements(functionOutput{"function_call_output", e.callID(message.CallID), message.Text})
	case message.Role == model.Assistant && message.Text != "" && len(message.ToolCalls)+len(own.Items) == 0:
		return textMessage(model.Assistant, message.Text)
	case message.Role == model.Assistant:
		return outgoing.Elements(e.assistantItems(message, own.Items)...)
	case len(message.Images) == 0:
		return textMessage(model.User, message.Text)
	}
	var parts []inputPart
	if message.Text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: message.Text})
	}
	for _, image := range message.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	return outgoing.Elements(inputMessage{"user", parts})
}

// assistantItems replays the model's own output in its order and under its item
// ids, since a reasoning item is refused without the item that followed it.
func (e *encoder) assistantItems(message *model.Message, own []json.RawMessage) []any {
	var items []any
	calls := message.ToolCalls
	addCall := func(itemID string) {
		call := calls[0]
		items = append(items, functionCall{"function_call", itemID, e.callID(call.ID), outgoing.ToolName(call.Name), string(call.Args)})
		calls = calls[1:]
	}
	if len(own) == 0 && message.Text != "" {
		items = append(items, inputMessage{"assistant", message.Text})
	}
	for _, raw := range own {
		var item functionCall
		if json.Unmarshal(raw, &item) != nil || item.Type != "function_call" {
			items = append(items, raw)
		} else if len(calls) > 0 {
			addCall(item.ID)
		}
	}
	for len(calls) > 0 {
		addCall("")
	}
	return items
}
