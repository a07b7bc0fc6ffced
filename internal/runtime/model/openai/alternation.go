package openai

import (
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
)

// alternating reshapes a history for models that want the user to speak first, and the user and
// the assistant to take turns. The given messages stay as they are.
func alternating(messages []*model.Message) []*model.Message {
	shaped := make([]*model.Message, 0, len(messages)+1)
	for _, message := range messages {
		var last model.Role
		if len(shaped) > 0 {
			last = shaped[len(shaped)-1].Role
		}
		switch {
		case silent(message):
		case last == "" && message.Role == model.Assistant:
			shaped = append(shaped, &model.Message{Role: model.User, Text: "(no message)"}, message)
		case last == model.ToolResult && message.Role == model.User:
			shaped = append(shaped, &model.Message{Role: model.Assistant, Text: "Noted."}, message)
		case last == message.Role && message.Role != model.ToolResult:
			shaped[len(shaped)-1] = joined(shaped[len(shaped)-1], message)
		default:
			shaped = append(shaped, message)
		}
	}
	return shaped
}

// joined takes the second message's calls: results would lie between the two, had the first made any.
func joined(first, second *model.Message) *model.Message {
	both := &model.Message{
		Role: first.Role, Text: first.Text + second.Text, Images: slices.Concat(first.Images, second.Images),
		ToolCalls: second.ToolCalls, Reasoning: second.Reasoning,
	}
	if first.Text != "" && second.Text != "" {
		both.Text = first.Text + "\n\n" + second.Text
	}
	if len(both.Reasoning) == 0 {
		both.Reasoning = first.Reasoning
	}
	return both
}
