package engine

import (
	"bytes"
	"encoding/json"

	"github.com/archmax/archmax/internal/base/value"
)

// SetsFact reports whether a fact is kept from the call's result.
func SetsFact(call ToolCall) bool { return call.structured != nil }

// SetStructured hands over a result's structured content, which facts read in place of
// its text. Call it before Run returns. It does nothing for a call that sets no fact.
func SetStructured(call ToolCall, content json.RawMessage) {
	if SetsFact(call) && json.Valid(content) {
		call.structured.Store(&content)
	}
}

// Structured returns what SetStructured has kept for the call, or nil if the result's text says the same.
func Structured(call ToolCall, text string) json.RawMessage {
	if !SetsFact(call) || call.structured.Load() == nil {
		return nil
	}
	content := *call.structured.Load()
	if compact, err := value.Compact([]byte(text)); err == nil && bytes.Equal(compact, content) {
		return nil
	}
	return content
}
