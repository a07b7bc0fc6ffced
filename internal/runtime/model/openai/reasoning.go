package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

const reasoningVersion = 1

// skipSignature is what Gemini documents for a call that it did not write.
const skipSignature = "skip_thought_signature_validator"

// reasoning is what a server wants back with its message. Sessions store it.
type reasoning struct {
	Version int    `json:"v"`
	Origin  string `json:"origin"`
	// Fresh means that the server had refused the conversation's earlier reasoning, and wrote this message without it.
	Fresh bool `json:"fresh,omitempty"`

	// Content, Text, Details and Blocks came as reasoning_content, reasoning, reasoning_details and thinking_blocks.
	Text    string            `json:"text,omitempty"`
	Blocks  []thinkingBlock   `json:"blocks,omitempty"`
	Content string            `json:"content,omitempty"`
	Details []json.RawMessage `json:"details,omitempty"`
	// Signatures go by a call's position, because the engine may replace its id.
	Signatures map[int]string `json:"signatures,omitempty"`
	// Items is the output of the Responses form. A call has only its item id here.
	Items []json.RawMessage `json:"items,omitempty"`
}

func (r reasoning) empty() bool {
	return len(r.Content)+len(r.Text)+len(r.Details)+len(r.Blocks)+len(r.Signatures)+len(r.Items) == 0
}

func (r reasoning) stored(origin string) json.RawMessage {
	if r.empty() && !r.Fresh {
		return nil
	}
	r.Version, r.Origin = reasoningVersion, origin
	return value.JSON(r)
}

// ownReasoning is empty unless this model at this endpoint wrote the message.
func (m *remote) ownReasoning(message *model.Message) reasoning {
	var r reasoning
	if len(message.Reasoning) == 0 || json.Unmarshal(message.Reasoning, &r) != nil || r.Version != reasoningVersion || r.Origin != m.origin {
		return reasoning{}
	}
	return r
}

// firstReplayed gives the index from which messages are sent with their reasoning. Claude accepts its thinking only
// under the prompt, tools and history that it had then. Thinking that it has refused once must stay out for good,
// because what it wrote next is bound to a history without it.
func (e *encoder) firstReplayed(messages []*model.Message) int {
	if e.quirks.has(dropsReasoning) {
		return len(messages)
	}
	for i, message := range slices.Backward(messages) {
		if len(message.Reasoning) > 0 && bytes.Contains(message.Reasoning, []byte(`"fresh"`)) && e.ownReasoning(message).Fresh {
			return i
		}
	}
	return 0
}

// reasoningIf is a message's own reasoning if that is replayed.
func (e *encoder) reasoningIf(replayed bool, message *model.Message) reasoning {
	if !replayed {
		return reasoning{}
	}
	return e.ownReasoning(message)
}

func (e *encoder) returnReasoning(wire *chatMessage, own reasoning) {
	if (own.Content != "" || e.quirks.has(needsReasoningContent)) && !e.quirks.has(noReasoningContent) {
		wire.ReasoningContent = cmp.Or(own.Content, " ") // Kimi and some DeepSeek models take "" for missing.
	}
	if !e.quirks.has(noReasoningText) {
		wire.Reasoning = own.Text
	}
	if !e.quirks.has(noThinkingBlocks) {
		wire.ThinkingBlocks = own.Blocks
	}
	if !e.quirks.has(noReasoningDetails) {
		wire.ReasoningDetails = own.Details
	}
	if e.quirks.has(noSignatures) {
		return
	}
	if len(own.Signatures) == 0 && e.quirks.has(needsSignatures) {
		own.Signatures = map[int]string{0: skipSignature} // Gemini signs and checks only a message's first call
	}
	for i := range wire.ToolCalls {
		wire.ToolCalls[i].Extra.Google.Signature = own.Signatures[i]
	}
}
