package engine

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func fileTools() []*tool {
	var tools []*tool
	for _, spec := range workspace.Tools() {
		t := &tool{Tool: policy.Builtin(spec.Name), spec: spec, lane: orderedLane, bounded: true, files: true, run: runFileTool}
		t.changes = slices.ContainsFunc(t.Paths, func(p policy.PathArg) bool { return policy.Changes(p.Access) })
		tools = append(tools, t)
	}
	return tools
}

func runFileTool(ctx context.Context, r *run, c *call) result {
	request := workspace.Call{Tool: c.name, Args: c.args, Visible: r.policy.Visible(r.governed(c)), Raw: c.by.script}
	if c.name == workflow.ToolGrep {
		request.Readable = r.policy.Readable(r.governed(c))
	}
	if c.by.isAgent() {
		request.MaxImageBytes = r.engine.config.Images.maxBytes()
	}
	memory := r.memoryOf(c)
	res := fileResult(r.tree.Remembering(memory).Run(ctx, request))
	res.include(memory.change())
	return res
}

func fileResult(answer workspace.Result, err error) result {
	switch {
	case err != nil:
		return failed("Error: %v", err)
	case answer.Failed: // A conflict is thrown at a script, which might not look at the text and so lose its write.
		return result{text: answer.Text, status: session.CallFailed, expected: !answer.Conflict}
	}
	return result{text: answer.Text, status: session.CallCompleted, images: answer.Images}
}

var todosTool = &tool{
	Tool: policy.Builtin(workflow.ToolWriteTodos), lane: orderedLane, bounded: true, run: writeTodos,
	spec: &model.Tool{
		Name:        workflow.ToolWriteTodos,
		Description: "Replace your to-do list.",
		Parameters: []byte(`{"type":"object","properties":{"todos":{"type":"array","items":{"type":"object","properties":{` +
			`"content":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","completed"]}},` +
			`"required":["content","status"]}}},"required":["todos"]}`),
	},
}

func writeTodos(_ context.Context, _ *run, c *call) result {
	items, ok := c.args["todos"].([]any)
	if !ok {
		return failed("Error: 'todos' must be a list of { content, status }.")
	}
	todos := make([]map[string]any, len(items))
	for i, item := range items {
		todo, _ := item.(map[string]any)
		content, _ := todo["content"].(string)
		status, _ := todo["status"].(string)
		if blank(content) || !slices.Contains([]string{"pending", "in_progress", "completed"}, status) {
			return failed("Error: todos[%d] needs a 'content' and a 'status' of pending, in_progress or completed.", i)
		}
		todos[i] = map[string]any{"content": content, "status": status}
	}
	list := value.JSON(todos)
	res := succeeded("Updated todo list to " + string(list))
	res.store(session.Entry{Todos: list})
	return res
}
