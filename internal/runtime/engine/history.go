package engine

import (
	"context"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A historyMessage is a message as scripts and graders read it.
type historyMessage struct {
	Role      model.Role       `json:"role"`
	Text      string           `json:"text"`
	ToolCalls []model.ToolCall `json:"toolCalls,omitempty"`
	Tool      string           `json:"tool,omitempty"`
	ID        string           `json:"id,omitempty"`
	Note      string           `json:"note,omitempty"`
}

func historyOf(messages []session.Message) []historyMessage {
	history := make([]historyMessage, len(messages))
	for i, m := range messages {
		history[i] = historyMessage{Role: m.Role, Text: m.Text, ToolCalls: m.ToolCalls, Tool: m.Tool, ID: m.ResultOf(), Note: m.Note}
	}
	return history
}

func (r *run) getHistory(_ context.Context, c *call) (result, error) {
	return succeeded(string(value.JSON(map[string]any{"messages": historyOf(r.session.Messages), "trail": c.by.automated.trail}))), nil
}
