package openai

import (
	"encoding/json"
	"fmt"
	"strings"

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

	Content string            `json:"content,omitempty"`
	Details []json.RawMessage `json:"details,omitempty"`
	// Signatures go by a call's position, because the engine may replace its id.
	Signatures map[int]string `json:"signatures,omitempty"`
	// Items is the output of the Responses form. A call has only its item id here.
	Items []json.RawMessage `json:"items,omitempty"`
}

func (r reasoning) stored(origin string) json.RawMessage {
	if r.Content == "" && len(r.Details)+len(r.Signatures)+len(r.Items) == 0 {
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

func (e *encoder) returnReasoning(wire *chatMessage, own reasoning) {
	if (own.Content != "" || e.quirks.has(needsReasoningContent)) && !e.quirks.has(noReasoningContent) {
		wire.ReasoningContent = &own.Content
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

// details merges the pieces of reasoning_details, since a signature holds only
// for the whole text.
type details struct {
	entries []*detail
	byKey   map[string]*detail
}

type detail struct {
	fields map[string]any
	// texts are the fields that arrive in pieces.
	texts map[string]*strings.Builder
}

// add starts a new entry for a piece that is whole.
func (d *details) add(raw json.RawMessage, whole bool) {
	piece, err := value.Object(raw)
	if err != nil {
		return
	}
	key := fmt.Sprint(piece["type"], " ", piece["index"])
	entry := d.byKey[key]
	// Encrypted blocks come whole, and several may share an index.
	if entry == nil || whole || isSet(entry.fields["data"]) && isSet(piece["data"]) {
		entry = &detail{fields: map[string]any{}, texts: map[string]*strings.Builder{}}
		if d.byKey == nil {
			d.byKey = map[string]*detail{}
		}
		d.entries, d.byKey[key] = append(d.entries, entry), entry
	}
	for name, field := range piece {
		if text, ok := field.(string); ok && (name == "text" || name == "summary") {
			if entry.texts[name] == nil {
				entry.texts[name] = &strings.Builder{}
			}
			entry.texts[name].WriteString(text)
		} else if isSet(field) || entry.fields[name] == nil {
			entry.fields[name] = field
		}
	}
}

func isSet(field any) bool { return field != nil && field != "" }

func (d *details) merged() []json.RawMessage {
	var merged []json.RawMessage
	for _, entry := range d.entries {
		for name, text := range entry.texts {
			entry.fields[name] = text.String()
		}
		merged = append(merged, value.JSON(entry.fields))
	}
	return merged
}
