package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// noteState is the kind of note that carries a briefing.
const noteState = "state"

// These user messages stand ahead of an assistant message that is the first, or follows another.
// Gemini refuses a call, such as a note's, in either place.
const (
	beforeAnswers  = "(The session begins.)"
	betweenAnswers = "(The session goes on.)"
)

// A conversation is the transcript as a model reads it, with the briefings in their places. It only grows, so that
// each message is converted and encoded once, and a provider finds the request before it in its cache.
type conversation struct {
	// system is the static prompt, followed by the first briefing if the workflow has one state.
	system   string
	messages []*model.Message
	pictures []picture
	told     situation
	// bytes is the size of the messages, and chars the length of the first counted of them.
	bytes, chars, counted int
	// read is how many of the transcript's messages have been converted, and
	// digested how many of those a summary replaces.
	read, digested int
	// briefed is how many of the session's briefings it has.
	briefed int
}

// updateConversation brings the conversation up to date for a request. It returns the new briefing in it, if any. That
// is stored with the response, and if there is none, the conversation has to be dropped.
func (r *run) updateConversation(state *workflow.State, directive string) *session.Briefing {
	c, s := &r.conversation, r.session
	if digest := s.Digest; c.system == "" || digest.Messages != c.digested {
		*c = conversation{system: r.staticPrompt().text, read: digest.Messages, digested: digest.Messages}
		if digest.Messages > 0 {
			c.push(&model.Message{Role: model.User, Text: digestText(digest)})
		}
	}
	for c.briefed < len(s.Briefings) {
		r.place(&s.Briefings[c.briefed])
	}
	next := r.nextBriefing(state, directive)
	if next != nil {
		r.place(next)
	}
	c.readTo(s, len(s.Messages))
	return next
}

// place puts a briefing where it needs the fewest messages, and where only the runtime can write: in the result of a control
// tool, or else in a note of its own. New input stays behind it. The system text cannot be taken back, so it
// tells only a state that the session cannot leave.
func (r *run) place(b *session.Briefing) {
	c, s := &r.conversation, r.session
	before, first := c.told, c.briefed == 0
	c.told, c.briefed = before.after(b), c.briefed+1
	if first && b.State != "" && len(r.Workflow.States) == 1 {
		c.system += "\n\n" + r.stateBlock(b, c.told, "")
		return
	}
	input, noted := b.Messages, false
	for ; input > c.read && isInput(s.Messages[input-1]); input-- {
		noted = noted || s.Messages[input-1].Role == model.Runtime
	}
	carrier := -1
	for at := input - 1; !noted && at >= c.read && s.Messages[at].Role == model.ToolResult; at-- {
		if result := s.Messages[at]; result.Status == session.CallCompleted && slices.Contains(briefingTools, result.Tool) {
			carrier = max(carrier, at)
			before.variables = slices.Concat(before.variables, namesSet(result))
		}
	}
	text := r.briefingText(b, before, c.told)
	switch {
	case text == "":
	case carrier >= 0:
		c.readTo(s, carrier)
		c.push(model.Extended(asRead(s.Messages[carrier])[0], text))
		c.read++
	default:
		c.readTo(s, input)
		for _, message := range asRead(session.Message{Role: model.Runtime, Note: noteState, ID: fmt.Sprintf("n%08x", b.Messages), Text: text}) {
			c.push(model.Added(message))
		}
	}
	c.readTo(s, b.Messages)
}

// briefingTools are those whose results hold nothing that a tool or a person wrote.
var briefingTools = []string{workflow.ToolAdvance, workflow.ToolReset, workflow.ToolWait, workflow.ToolSetVariables}

func isInput(m session.Message) bool { return m.Role == model.User || m.Role == model.Runtime }

// namesSet returns the words of a result that says which variables the agent has set, so that it is not told twice.
func namesSet(result session.Message) []string {
	if result.Tool != workflow.ToolSetVariables {
		return nil
	}
	return strings.FieldsFunc(result.Text, func(char rune) bool { return char == ' ' || char == ',' || char == '.' })
}

func (c *conversation) readTo(s *session.Session, end int) {
	for ; c.read < end; c.read++ {
		c.push(asRead(s.Messages[c.read])...)
		for _, path := range s.Messages[c.read].Pictures() {
			c.pictures = append(c.pictures, picture{len(c.messages) - 1, path})
		}
	}
}

func (c *conversation) push(messages ...*model.Message) {
	for _, message := range messages {
		switch n := len(c.messages); {
		case message.Role != model.Assistant:
		case n == 0:
			c.push(model.Added(&model.Message{Role: model.User, Text: beforeAnswers}))
		case c.messages[n-1].Role == model.Assistant:
			c.push(model.Added(&model.Message{Role: model.User, Text: betweenAnswers}))
		}
		c.messages = append(c.messages, message)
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
