package openai

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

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

// A thinkingBlock is Claude's thinking as LiteLLM passes it on.
type thinkingBlock struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

// thinkingBlocks joins streamed pieces. A signature ends a block, and a block without one cannot be sent back.
type thinkingBlocks struct {
	finished []thinkingBlock
	open     strings.Builder
}

func (b *thinkingBlocks) add(piece thinkingBlock) {
	// The piece with the signature may repeat the whole text.
	if piece.Thinking != nil && (piece.Signature == "" || *piece.Thinking != b.open.String()) {
		b.open.WriteString(*piece.Thinking)
	}
	if piece.Signature != "" {
		piece.Thinking = new(b.open.String())
		b.open.Reset()
	}
	if piece.Signature != "" || piece.Data != "" {
		b.finished = append(b.finished, piece)
	}
}
