package mcptools

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

type toolResult struct {
	Type       string          `json:"resultType"`
	Content    json.RawMessage `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

// content has the fields of every kind of block, and of an embedded resource.
type content struct {
	Type        string   `json:"type"`
	Text        string   `json:"text"`
	MediaType   string   `json:"mimeType"`
	Data        string   `json:"data"`
	Blob        string   `json:"blob"`
	URI         string   `json:"uri"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Resource    *content `json:"resource"`
}

// resultText gives a tool's result as text, or as an error if the tool failed.
func resultText(raw json.RawMessage, hidden *toolhttp.Secrets) (string, error) {
	var result toolResult
	var blocks []content
	err := json.Unmarshal(raw, &result)
	if tooMany := value.CountText(result.Content).Check(); tooMany != nil {
		err = fmt.Errorf("its content %w", tooMany)
	}
	if err == nil && result.Content != nil {
		err = json.Unmarshal(result.Content, &blocks)
	}
	if err != nil {
		return "", fmt.Errorf("the server's result is malformed, so %w: %s", engine.ErrUnknownEffect, hidden.Shown(err.Error()))
	}
	if result.Type == "input_required" {
		return "", errors.New("the tool did not finish: it asks for more input, which archmax cannot give")
	}
	var parts []string
	for _, block := range blocks {
		parts = append(parts, block.text())
	}
	if result.Structured != nil && string(result.Structured) != "null" {
		// It stays text, however many values it has. A secret is found only if it is escaped as we would.
		structured, err := value.Compact(result.Structured)
		if err != nil {
			return "", err
		}
		if !repeats(structured, blocks) {
			parts = append(parts, withoutBinary(string(structured), blocks))
		}
	}
	text := hidden.Hide(strings.Join(parts, "\n"))
	if result.IsError {
		return "", errors.New(cmp.Or(text, "the tool failed and gave no reason"))
	}
	return text, nil
}

// keepStructured hands the engine a result's structured content, if a fact is kept from it.
func keepStructured(call engine.ToolCall, raw json.RawMessage, hidden *toolhttp.Secrets) {
	var result toolResult
	if !engine.SetsFact(call) || json.Unmarshal(raw, &result) != nil || string(result.Structured) == "null" {
		return
	}
	if structured, err := value.Compact(result.Structured); err == nil {
		engine.SetStructured(call, json.RawMessage(hidden.Hide(string(structured))))
	}
}

// repeats reports whether structured content says no more than the text does, as the protocol suggests.
// Servers wrap a value that is no object as {"result": …}, and may send a list as one block for each item.
func repeats(structured []byte, blocks []content) bool {
	var texts []string
	for _, block := range blocks {
		if block.Type != "text" {
			continue
		}
		if compact, err := value.Compact([]byte(block.Text)); err == nil && bytes.Equal(compact, structured) {
			return true
		}
		texts = append(texts, block.Text)
	}
	if len(texts) == 0 {
		return false
	}
	whole, err := value.Object(structured)
	if err != nil {
		return false
	}
	wrapped, isWrapped := whole["result"]
	items, _ := wrapped.([]any)
	return slices.ContainsFunc(texts, func(text string) bool { return spells(text, whole) }) ||
		isWrapped && len(whole) == 1 && (spells(texts[0], wrapped) || slices.EqualFunc(texts, items, spells))
}

// spells reports whether a text is a value, or is that value as JSON.
func spells(text string, given any) bool {
	var parsed any
	return given == text || value.Unmarshal([]byte(text), &parsed) == nil && reflect.DeepEqual(parsed, given)
}

// withoutBinary leaves out the base64 that structured content repeats from the blocks.
func withoutBinary(structured string, blocks []content) string {
	var replacements []string
	for _, block := range blocks {
		if data := block.binary(); data != "" {
			replacements = append(replacements, `"`+data+`"`, `"[base64, left out]"`)
		}
	}
	return strings.NewReplacer(replacements...).Replace(structured)
}

func (c content) binary() string {
	if c.Resource != nil {
		return c.Resource.Blob
	}
	return c.Data
}

// text gives a picture as a data URL. The engine takes that out of the text before a model reads it.
func (c content) text() string {
	if data, err := base64.StdEncoding.DecodeString(c.binary()); err == nil && workspace.IsPicture(data) {
		return "data:" + http.DetectContentType(data) + ";base64," + base64.StdEncoding.EncodeToString(data)
	}
	switch {
	case c.Type == "text":
		return c.Text
	case c.Type == "image", c.Type == "audio":
		return label(c.Type, c.MediaType, decodedSize(c.Data), "not shown")
	case c.Type == "resource_link":
		return strings.TrimSpace(label("link "+c.URI, c.Name, c.MediaType) + " " + c.Description)
	case c.Type == "resource" && c.Resource != nil:
		return c.Resource.resourceText()
	}
	return label(cmp.Or(c.Type, "content"), "not shown")
}

func (c content) resourceText() string {
	if c.Blob == "" {
		return label("resource "+c.URI, c.MediaType) + "\n" + c.Text
	}
	if data, err := base64.StdEncoding.DecodeString(c.Blob); err == nil && isText(c.MediaType) {
		return label("resource "+c.URI, c.MediaType) + "\n" + decoded(data)
	}
	return label("resource "+c.URI, c.MediaType, decodedSize(c.Blob), "not shown")
}

func decoded(data []byte) string {
	text := strings.ToValidUTF8(textfile.Decode(data), "\uFFFD")
	if err := textfile.Check(data); err != nil {
		text += "\n" + label("some letters are lost, because "+err.Error())
	}
	return text
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasPrefix(mediaType, "application/json")
}

func label(facts ...string) string {
	return "[" + strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ") + "]"
}

func decodedSize(encoded string) string {
	return humanize.Bytes(uint64(base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(encoded, "=")))))
}
