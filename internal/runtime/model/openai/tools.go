package openai

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

// encodedTools has the tools' bytes in each form.
var encodedTools [responsesForm + 1]outgoing.ToolMemo

func encodedTool(tool *model.Tool, form form) []byte {
	return encodedTools[form].Get(tool, func() []byte { return outgoing.Elements(wireTool(tool, form)) })
}

func wireTool(tool *model.Tool, form form) any {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	described := function{outgoing.ToolName(tool.Name), tool.Description, tool.Parameters}
	if len(described.Parameters) == 0 {
		described.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if form == responsesForm {
		return struct {
			Type string `json:"type"`
			function
			Strict bool `json:"strict"`
		}{"function", described, false}
	}
	return struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}{"function", described}
}
