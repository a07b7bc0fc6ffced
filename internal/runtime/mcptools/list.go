package mcptools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools         = 2000
	maxToolNameBytes = 128
)

var errLongList = errors.New("the server's list of tools is past the limit of 2,000 tools, 2,000 pages or 16 MiB")

type listedTool struct {
	Name                 string          `json:"name"`
	Description          string          `json:"description"`
	InputSchema          json.RawMessage `json:"inputSchema"`
	readOnly, idempotent bool
}

// listTools leaves out a tool whose name is taken or unfit to be shown, and as MCP
// demands, one with an invalid x-mcp-header, which the SDK finds.
func (l *link) listTools(ctx context.Context) (*toolList, error) {
	var tools []listedTool
	lifetime := time.Duration(0)
	valid, seen, cursor, size := map[string]*mcp.Tool{}, map[string]bool{}, "", 0
	for range maxTools {
		var checked *mcp.ListToolsResult
		result, _, err := l.request(ctx, func(ctx context.Context) (err error) {
			checked, err = l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, tool := range checked.Tools {
			valid[tool.Name] = tool
		}
		var page struct {
			Tools []listedTool `json:"tools"`
			Next  string       `json:"nextCursor"`
			TTL   int64        `json:"ttlMs"`
		}
		if err := json.Unmarshal(result, &page); err != nil {
			return nil, fmt.Errorf("the server's list of tools is malformed: %w", err)
		}
		if size += len(result); size > maxMessageBytes || len(tools)+len(page.Tools) > maxTools {
			break
		}
		for _, tool := range page.Tools {
			if valid[tool.Name] != nil && !seen[tool.Name] && fitName(tool.Name) && l.secrets.Hide(tool.Name) == tool.Name {
				seen[tool.Name] = true
				hints := cmp.Or(valid[tool.Name].Annotations, &mcp.ToolAnnotations{})
				tools = append(tools, listedTool{tool.Name, l.secrets.Hide(tool.Description), parameters(l.secrets.Hide(string(tool.InputSchema))), hints.ReadOnlyHint, hints.IdempotentHint})
			}
		}
		if ofPage := listLifetime(page.TTL); cursor == "" || ofPage < lifetime {
			lifetime = ofPage
		}
		if page.Next == "" {
			return &toolList{tools, time.Now().Add(lifetime)}, nil
		}
		if page.Next == cursor {
			return nil, errors.New("the server's list of tools repeats a page")
		}
		cursor = page.Next
	}
	return nil, errLongList
}

func fitName(name string) bool {
	return name != "" && len(name) <= maxToolNameBytes && !strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) })
}

// parameters keeps a schema's order and digits. It is nil, which takes any
// arguments, for a schema that is empty or no object.
func parameters(schema string) json.RawMessage {
	var keys map[string]json.RawMessage
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(schema)) != nil || json.Unmarshal(compact.Bytes(), &keys) != nil || len(keys) == 0 {
		return nil
	}
	if keys["properties"] == nil { // MCP allows that, and OpenAI refuses it
		compact.Truncate(compact.Len() - 1)
		compact.WriteString(`,"properties":{}}`)
	}
	return compact.Bytes()
}
