package openai

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

type chatMessage struct {
	Role   string `json:"role"`
	CallID string `json:"tool_call_id,omitempty"`
	// Content is nil, a string or a []chatPart.
	Content          any               `json:"content"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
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

type cacheMarker struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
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
	unmarked := func(message *model.Message) []byte { return e.chatMessage(message, nil) }
	for i, message := range messages {
		if i == marked {
			e.AddElements(e.chatMessage(message, marker)) // the marker moves on, so this is not kept
		} else {
			e.addMessage(message, unmarked)
		}
	}
	e.Text("]")
}

func (e *encoder) cacheMarker(ttl string) *cacheMarker {
	if ttl == "" || !model.NeedsCacheMarkers(e.id) || e.quirks.has(noCacheMarkers) {
		return nil
	}
	if ttl == "5m" {
		ttl = ""
	}
	return &cacheMarker{Type: "ephemeral", TTL: ttl}
}

// lastWithText skips empty text, on which Claude refuses a marker.
func lastWithText(messages []*model.Message) int {
	for i, message := range slices.Backward(messages) {
		if message.Text != "" {
			return i
		}
	}
	return -1
}

func (e *encoder) addSystemMessage(request *model.Request, marker *cacheMarker) {
	if request.System == "" {
		return
	}
	e.AddElements([]byte(`,{"role":"system","content":`))
	if marker == nil {
		e.Add(e.client.prompts.Get(request.System))
		e.Text("}")
		return
	}
	shared, own := request.SystemParts()
	e.Text(`[{"type":"text","text":`)
	e.Add(e.client.prompts.Get(shared))
	e.Text(`,"cache_control":`)
	e.Add(value.JSON(marker))
	e.Text("}")
	if own != "" {
		e.Add(outgoing.Elements(chatPart{Type: "text", Text: own}))
	}
	e.Text("]}")
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// silent reports an assistant message with nothing in it. OpenAI refuses that
// as null and Claude as "", so it is not sent.
func silent(message *model.Message) bool {
	return message.Role == model.Assistant && message.Text == "" && len(message.ToolCalls) == 0
}

func (e *encoder) chatMessage(message *model.Message, marker *cacheMarker) []byte {
	if silent(message) {
		return nil
	}
	onlyText := message.Role != model.ToolResult && len(message.ToolCalls)+len(message.Images)+len(message.Reasoning) == 0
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
		e.returnReasoning(&wire, e.ownReasoning(message))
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

// alternating reshapes a history for chat templates that want the user and the
// assistant to take turns. The given messages stay as they are.
func alternating(messages []*model.Message) []*model.Message {
	shaped := make([]*model.Message, 0, len(messages)+1)
	for _, message := range messages {
		last := &model.Message{}
		if len(shaped) > 0 {
			last = shaped[len(shaped)-1]
		}
		switch {
		case silent(message):
		case last.Role == model.ToolResult && message.Role == model.User:
			shaped = append(shaped, &model.Message{Role: model.Assistant, Text: "Noted."}, message)
		case last.Role == message.Role && message.Role != model.ToolResult:
			shaped[len(shaped)-1] = &model.Message{
				Role:      message.Role,
				Text:      paragraphs(last.Text, message.Text),
				Images:    slices.Concat(last.Images, message.Images),
				ToolCalls: message.ToolCalls, // results would lie between, had the first made calls
				Reasoning: message.Reasoning,
			}
		default:
			shaped = append(shaped, message)
		}
	}
	return shaped
}
