package engine

import "encoding/json"

// SetStructured hands over a result's structured content, which facts read in place of its text. It does
// nothing for a tool that sets no fact. Call it before Run returns.
func SetStructured(call ToolCall, content json.RawMessage) {
	if call.structured != nil && content != nil {
		call.structured.Store(&content)
	}
}

// Structured returns what SetStructured has kept for the call, or nil.
func Structured(call ToolCall) json.RawMessage {
	if call.structured == nil || call.structured.Load() == nil {
		return nil
	}
	return *call.structured.Load()
}
