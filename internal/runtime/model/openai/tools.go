package openai

import (
	"encoding/json"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/toolschema"
)

// mostTools is how many tools OpenAI takes in one request.
const mostTools = 128

// addTools lists the tools. The list is the start of what a provider caches, so where
// the provider can narrow it, every request of a session lists the same tools.
func (e *encoder) addTools(request *model.Request) {
	listed := request.Tools
	narrows := request.CacheTTL != "" && e.quirks.has(takesCacheFields) && !e.quirks.has(noAllowedTools)
	if narrows && len(request.AllTools) > 0 && len(request.AllTools) <= mostTools {
		listed = request.AllTools
	}
	if len(listed) == 0 {
		return
	}
	dialect := e.dialect
	if e.quirks.has(needsBasicSchemas) {
		dialect |= toolschema.Basic
	}
	e.OpenList("tools")
	for _, tool := range listed {
		e.AddElements(encodedTools[e.form][dialect].Get(tool, func() []byte { return outgoing.Elements(wireTool(tool, e.form, dialect)) }))
	}
	e.Text("]")
	if len(listed) > len(request.Tools) {
		e.allowOnly(request.Tools)
	}
}

func (e *encoder) allowOnly(tools []*model.Tool) {
	if len(tools) == 0 {
		e.Text(`,"tool_choice":"none"`)
		return
	}
	start, entry, end := `"allowed_tools":{"mode":"auto"`, `,{"type":"function","function":{"name":"%s"}}`, "]}}"
	if e.form == responsesForm {
		start, entry, end = `"mode":"auto"`, `,{"type":"function","name":"%s"}`, "]}"
	}
	e.Text(`,"tool_choice":{"type":"allowed_tools",` + start)
	e.OpenList("tools")
	for _, tool := range tools {
		e.AddElements(fmt.Appendf(nil, entry, outgoing.ToolName(tool.Name))) // An alias needs no escaping.
	}
	e.Text(end)
}

// encodedTools has the tools' bytes in each form and dialect.
var encodedTools [responsesForm + 1][(toolschema.PlainNames | toolschema.Basic) + 1]outgoing.ToolMemo

func wireTool(tool *model.Tool, form form, dialect toolschema.Dialect) any {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	described := function{outgoing.ToolName(tool.Name), tool.Description, toolschema.Rewrite(tool.Parameters, dialect)}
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
