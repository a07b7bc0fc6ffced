package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

const (
	// maxPDFs is how many PDFs a request holds. They are the first ones, since dropping one later would cost the cache.
	maxPDFs = 5
	// maxPDFTokens is above what Claude counts for a PDF of the size that the engine shows.
	maxPDFTokens = 60_000
)

// A block is a part of a message's content, of any type.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	// Thinking is there in a block of that type, even if it is empty.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

func (b block) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// textBlock is nothing for a blank text, which the API refuses.
func textBlock(text string) []byte {
	if blank(text) {
		return nil
	}
	return append(value.AppendString([]byte(`,{"type":"text","text":`), text), '}')
}

func fileBlock(kind, mediaType string, data []byte) []byte {
	type source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	}
	return outgoing.Elements(struct {
		Type   string `json:"type"`
		Source source `json:"source"`
	}{kind, source{"base64", mediaType, data}})
}

// remembered encodes a message only if its memo is not in that form.
func remembered(message *model.Message, form string, encode func() []byte) []byte {
	memo := model.MemoOf(message)
	if memo.Key != form {
		*memo = model.Memo{Key: form, Bytes: encode()}
	}
	return memo.Bytes
}

// userBlocks encodes a user's message or a tool's result.
func userBlocks(message *model.Message, withPDF bool) []byte {
	form := "anthropic"
	if withPDF {
		form = "anthropic with PDF"
	}
	return remembered(message, form, func() []byte {
		blocks := textBlock(message.Text)
		for _, image := range message.Images {
			blocks = append(blocks, fileBlock("image", image.MediaType, image.Data)...)
		}
		if message.Role != model.ToolResult {
			return blocks
		}
		if withPDF {
			if pdf := model.PDFOf(message)(); pdf != nil {
				blocks = append(blocks, fileBlock("document", "application/pdf", pdf)...)
			}
		}
		result := []byte(`,{"type":"tool_result","tool_use_id":"` + callID(message.CallID) + `"`)
		if len(blocks) > 0 {
			result = append(append(append(result, `,"content":[`...), blocks[len(","):]...), ']')
		}
		return append(result, '}')
	})
}

// assistantBlocks follows the order of the model's own content, if that is given, since thinking must go back in its place.
func assistantBlocks(message *model.Message, content []block) []byte {
	form := "anthropic"
	if content != nil {
		form = "anthropic with thinking"
	}
	return remembered(message, form, func() (blocks []byte) {
		calls := message.ToolCalls
		addCall := func() {
			blocks = append(blocks, outgoing.Elements(block{Type: "tool_use", ID: callID(calls[0].ID), Name: outgoing.ToolName(calls[0].Name), Input: calls[0].Args})...)
			calls = calls[1:]
		}
		if content == nil {
			blocks = textBlock(message.Text)
		}
		for _, own := range content {
			if own.Type != "tool_use" {
				blocks = append(blocks, outgoing.Elements(own)...)
			} else if len(calls) > 0 {
				addCall()
			}
		}
		for len(calls) > 0 {
			addCall()
		}
		return blocks
	})
}

// callID gives an alias to an id that another model made and that the API would refuse. Ids and names may have the same characters.
func callID(id string) string { return outgoing.ToolName(id) }
