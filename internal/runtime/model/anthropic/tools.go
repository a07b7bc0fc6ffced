package anthropic

import (
	"encoding/json"
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/toolschema"
)

// toolChangesBeta lets a message add and withdraw tools. The list itself then stays the same, and with it the cache and the model's thinking.
const toolChangesBeta = "mid-conversation-tool-changes-2026-07-01"

// shownTools has the bytes of the tools that a conversation begins with, and deferredTools of those that it may get later.
var shownTools, deferredTools outgoing.ToolMemo

// An offer follows which of a request's tools the model may call, from message to message.
type offer struct {
	all     []*model.Tool
	current map[string]bool
}

// addTools returns nil unless messages are to narrow the list.
func (e *encoder) addTools(request *model.Request, records []record) *offer {
	if o := e.firstOffer(request, records); o != nil {
		e.addToolList(o.all, func(tool *model.Tool) bool { return !o.current[tool.Name] })
		return o
	}
	tools := request.Tools
	if len(tools) == 0 && slices.ContainsFunc(request.Messages, func(m *model.Message) bool { return len(m.ToolCalls) > 0 }) {
		// Some platforms refuse a history with calls unless a tool is defined.
		tools = []*model.Tool{placeholder}
		e.Text(`,"tool_choice":{"type":"none"}`)
	}
	if len(tools) > 0 {
		e.addToolList(tools, func(*model.Tool) bool { return false })
	}
	return nil
}

var placeholder = &model.Tool{Name: model.NoteTool, Description: "Carries the runtime's notes. It cannot be called."}

// firstOffer gives the tools of the earliest answer that has recorded them, or else those of this request.
func (e *encoder) firstOffer(request *model.Request, records []record) *offer {
	if !e.generation.changesTools() || e.quirks.has(noToolChanges) {
		return nil
	}
	names := namesOf(request.Tools)
	if first := slices.IndexFunc(records, func(r record) bool { return r.Tools != nil }); first >= 0 {
		names = *records[first].Tools
	} else {
		e.record.Tools = &names
	}
	o := &offer{all: request.AllTools, current: setOf(names)}
	// The API wants one tool that is not deferred.
	if !slices.ContainsFunc(o.all, func(tool *model.Tool) bool { return o.current[tool.Name] }) {
		e.record.Tools = nil
		return nil
	}
	return o
}

// change returns the blocks that make names the tools on offer, which are none if they are already.
func (o *offer) change(names []string) (blocks []byte) {
	type reference struct {
		Type string `json:"type"`
		Name string `json:"name"`
	}
	type toolChange struct {
		Type string    `json:"type"`
		Tool reference `json:"tool"`
	}
	next := setOf(names)
	for _, tool := range o.all {
		if next[tool.Name] == o.current[tool.Name] {
			continue
		}
		kind := "tool_removal"
		if next[tool.Name] {
			kind = "tool_addition"
		}
		blocks = append(blocks, outgoing.Elements(toolChange{kind, reference{"tool_reference", outgoing.ToolName(tool.Name)}})...)
	}
	o.current = next
	return blocks
}

func (e *encoder) addToolList(tools []*model.Tool, isDeferred func(*model.Tool) bool) {
	e.OpenList("tools")
	for _, tool := range tools {
		memo, deferred := &shownTools, isDeferred(tool)
		if deferred {
			memo, e.narrowed = &deferredTools, true
		}
		e.AddElements(e.summed(memo.Get(tool, func() []byte {
			return outgoing.Elements(struct {
				Name        string          `json:"name"`
				Description string          `json:"description,omitempty"`
				Schema      json.RawMessage `json:"input_schema"`
				Deferred    bool            `json:"defer_loading,omitempty"`
			}{outgoing.ToolName(tool.Name), tool.Description, toolschema.Rewrite(tool.Parameters, toolschema.PlainNames), deferred})
		})))
	}
	e.Text("]")
}

func namesOf(tools []*model.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
