package engine

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A conversation is the transcript as a model reads it. It grows with the
// transcript, so that each message is converted and encoded once.
type conversation struct {
	messages []*model.Message
	pictures []picture
	// bytes is the size of the messages, and chars the length of the first counted of them.
	bytes, chars, counted int
	// read is how many of the transcript's messages have been converted, and
	// digested how many of those a summary replaces.
	read, digested int
}

func (c *conversation) catchUp(s *session.Session) {
	if digest := s.Digest; digest.Messages != c.digested {
		*c = conversation{read: digest.Messages, digested: digest.Messages}
		c.push(&model.Message{Role: model.User, Text: digestText(digest)})
	}
	for ; c.read < len(s.Messages); c.read++ {
		c.push(asRead(s.Messages[c.read])...)
		for _, path := range s.Messages[c.read].Pictures() {
			c.pictures = append(c.pictures, picture{len(c.messages) - 1, path})
		}
	}
}

func (c *conversation) push(messages ...*model.Message) {
	c.messages = append(c.messages, messages...)
	for _, message := range messages {
		c.bytes += len(message.Text)
		for _, call := range message.ToolCalls {
			c.bytes += len(call.Name) + len(call.Args)
		}
	}
}

// length is in characters.
func (c *conversation) length() int {
	c.chars, c.counted = c.chars+charsOf(c.messages[c.counted:]), len(c.messages)
	return c.chars
}

// reaches reports whether it has so many characters. Counting them reads all text, so it waits until there are enough bytes.
func (c *conversation) reaches(chars int) bool { return c.bytes >= chars && c.length() >= chars }

func digestText(digest session.Digest) string {
	return fmt.Sprintf("The earlier part of this conversation was summarised; its full text is in %s.\n\n<summary>\n%s\n</summary>", digest.Path, digest.Text)
}

func asRead(m session.Message) []*model.Message {
	switch {
	case m.Role == model.User || m.Note == session.NoteOpening:
		text := cmp.Or(m.Preview, m.Text)
		if blank(text) {
			text = "(no message)" // endpoints refuse an empty one
		}
		return []*model.Message{{Role: model.User, Text: text}}
	case m.Role == model.Runtime:
		about := map[string]string{"note": m.Note}
		if m.Note == session.NoteCall {
			about["resultOf"], about["tool"] = m.Answers, m.Tool
		}
		call := model.ToolCall{ID: m.ID, Name: model.NoteTool, Args: value.JSON(about)}
		return []*model.Message{{Role: model.Assistant, ToolCalls: []model.ToolCall{call}}, {Role: model.ToolResult, CallID: m.ID, Text: m.Text}}
	case m.Role == model.ToolResult:
		return []*model.Message{{Role: model.ToolResult, CallID: m.ID, Text: m.Text}}
	case blank(m.Text) && len(m.ToolCalls) == 0:
		return nil
	}
	return []*model.Message{{Role: model.Assistant, Text: m.Text, ToolCalls: m.ToolCalls, Reasoning: m.Reasoning}}
}

func charsOf(messages []*model.Message) int {
	chars := 0
	for _, message := range messages {
		chars += utf8.RuneCountInString(message.Text)
		for _, call := range message.ToolCalls {
			chars += len(call.Name) + utf8.RuneCount(call.Args)
		}
	}
	return chars
}
