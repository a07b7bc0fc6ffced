package httpapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	// outcomeTool has no underscore, so no trigger's tool can take its name.
	outcomeTool = "get-outcome"
	// maxToolName is what model providers take, which is less than MCP does.
	maxToolName = 64
	// defaultToolWait stays under the minute after which common clients and proxies give up.
	defaultToolWait = 45 * time.Second
)

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// toolName depends on no other trigger. Only a name with a hash has two underscores in a row, so none clash.
func toolName(slug, triggerID string) string {
	name := slug + "_" + triggerID
	if len(name) <= maxToolName && !notInToolName.MatchString(name) && !strings.Contains(name, "__") && !strings.Contains(slug, "_") {
		return name
	}
	hash := sha256.Sum256([]byte(slug + "/" + triggerID))
	return fmt.Sprintf("%.50s__%x", notInToolName.ReplaceAllString(name, "-"), hash[:6])
}

// resultSchema describes an insights.Result. It cannot require the returns, since a call may park.
func resultSchema(returns workflow.Signature) json.RawMessage {
	return fmt.Appendf(nil, `{"type": "object", "required": ["sessionId", "status"], "properties": {
		"sessionId": {"type": "string"},
		"status": {"type": "string", "enum": ["completed", "parked", "running", "rejected", "failed"],
			"description": "If parked or running, call %s with the sessionId later."},
		"reply": {"type": "string"}, "returns": %s,
		"pending": {"type": "object", "description": "The decision or event that a parked session waits for."},
		"code": {"type": "string"}, "reason": {"type": "string"}}}`, outcomeTool, returns.Schema())
}

func (c *call) addTools(server *mcp.Server, offered []intake.OfferedTrigger) {
	for _, t := range offered {
		server.AddTool(&mcp.Tool{
			Name: toolName(t.Workflow, t.ID), Description: cmp.Or(t.Description, fmt.Sprintf("Runs the workflow %s.", t.Workflow)),
			InputSchema: t.Requires.Schema(), OutputSchema: resultSchema(t.Returns),
		}, c.toolHandler(func(arguments map[string]any) (sessions.Receipt, error) {
			return c.server.app.Intake.Fire(c, c.env, t.Workflow, t.ID, triggers.MCP, intake.Occurrence{Payload: arguments, Envelope: c.envelope()})
		}))
	}
	server.AddTool(&mcp.Tool{
		Name: outcomeTool, Description: "Reads what became of a call whose status was parked or running. It starts nothing.",
		InputSchema:  workflow.Signature{{Name: "sessionId", Type: workflow.TypeString, Description: "From the call's result."}}.Schema(),
		OutputSchema: resultSchema(nil), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, c.toolHandler(func(arguments map[string]any) (sessions.Receipt, error) {
		id, given := arguments["sessionId"].(string)
		if !given {
			return sessions.Receipt{}, problem.Invalid("input.invalid", "sessionId must be the text that the call's result had.")
		}
		return c.server.app.Insights.LatestFiring(c, c.env, id)
	}))
}

// A firingFinder gives the firing whose result answers a tool call.
type firingFinder func(arguments map[string]any) (sessions.Receipt, error)

func (c *call) toolHandler(find firingFinder) mcp.ToolHandler {
	return func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var result insights.Result
		// This is not the request's goroutine, so a panic here would end the process.
		err := c.guard(func(c *call) (err error) {
			result, err = c.callTool(find, request.Params.Arguments)
			return err
		})
		if refusal, ok := errors.AsType[*problem.Problem](err); ok {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: refusal.Detail}}}, nil
		}
		if err != nil {
			if c.Err() == nil {
				c.server.Log.Error("a call of an MCP tool failed", "agent", c.agent.View().Slug, "error", err)
			}
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "The server failed. Its log has the cause."}
		}
		text := value.JSON(result)
		return &mcp.CallToolResult{
			IsError: result.Unsuccessful(), StructuredContent: json.RawMessage(text), Content: []mcp.Content{&mcp.TextContent{Text: string(text)}},
		}, nil
	}
}

func (c *call) callTool(find firingFinder, written json.RawMessage) (insights.Result, error) {
	arguments := map[string]any{}
	if len(written) > 0 && string(written) != "null" && value.Unmarshal(written, &arguments) != nil {
		return insights.Result{}, problem.Invalid("input.invalid", "The arguments must be a JSON object.")
	}
	receipt, err := find(arguments)
	if err != nil {
		return insights.Result{}, err
	}
	c.releaseMemory()
	ctx, cancel := context.WithTimeout(c, c.server.toolWait)
	defer cancel()
	return c.server.app.Insights.AwaitResult(ctx, c.env, receipt)
}
