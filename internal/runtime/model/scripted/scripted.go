// Package scripted is a model that answers from a file of replies. It holds no
// state: a reply is chosen from the request alone, so any process gives any
// session the same one.
package scripted

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// ID is the id that the model reports.
const ID = "scripted"

const useAnEndpoint = "use a real model by setting ARCHMAX_API_BASE_URL, ARCHMAX_API_KEY and ARCHMAX_MODEL"

type script struct {
	name    string
	replies []reply
}

type reply struct {
	workflows, states, purposes, after choices
	matching, conversation             *regexp.Regexp

	text  string
	calls []model.ToolCall
	usage *model.Usage
}

// choices allow anything if there are none.
type choices []string

func (c choices) allow(name string) bool { return c == nil || slices.Contains(c, name) }

func (*script) Info() model.Info { return model.Info{ID: ID} }

// Complete leaves the ids of its calls for the engine to mint.
func (s *script) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	messages := model.WithoutAdditions(request.Messages)
	newest, after := sinceLastReply(messages), lastSpeaker(messages)
	for _, r := range s.replies {
		if r.workflows.allow(request.Workflow) && r.states.allow(request.State) && r.purposes.allow(string(request.Purpose)) &&
			r.after.allow(after) && found(r.matching, newest) && found(r.conversation, messages) {
			return r.give(request.Progress), nil
		}
	}
	return nil, s.uncovered(request, messages, after)
}

func (r *reply) give(progress model.Progress) *model.Response {
	for word := range strings.SplitAfterSeq(r.text, " ") {
		if word != "" {
			progress.Text(word)
		}
	}
	response := &model.Response{Text: r.text, ToolCalls: slices.Clone(r.calls), Model: ID}
	if r.usage != nil {
		response.Usage = new(*r.usage)
	}
	return response
}

func found(pattern *regexp.Regexp, messages []*model.Message) bool {
	return pattern == nil || slices.ContainsFunc(messages, func(m *model.Message) bool { return pattern.MatchString(m.Text) })
}

func isNote(message *model.Message) bool {
	return len(message.ToolCalls) == 1 && message.ToolCalls[0].Name == model.NoteTool
}

func sinceLastReply(messages []*model.Message) []*model.Message {
	for i, message := range slices.Backward(messages) {
		if message.Role == model.Assistant && !isNote(message) {
			return messages[i+1:]
		}
	}
	return messages
}

// lastSpeaker names what the last message came from: the user, a tool, or a
// kind of runtime note.
func lastSpeaker(messages []*model.Message) string {
	if len(messages) == 0 {
		return ""
	}
	last := messages[len(messages)-1]
	if last.Role != model.ToolResult {
		return string(last.Role)
	}
	for _, message := range slices.Backward(messages) {
		for _, call := range message.ToolCalls {
			if call.ID == last.CallID {
				return speakerOf(call)
			}
		}
	}
	return ""
}

func speakerOf(call model.ToolCall) string {
	var args struct{ Note, Tool string }
	if call.Name == model.NoteTool && value.Unmarshal(call.Args, &args) == nil {
		return cmp.Or(args.Tool, args.Note) // a note with a tool is the result of an asked call
	}
	return call.Name
}

// uncovered describes the request by the conditions that would cover it.
func (s *script) uncovered(request *model.Request, messages []*model.Message, after string) error {
	var conditions []string
	for _, c := range [][2]string{{"workflow", request.Workflow}, {"state", request.State}, {"purpose", string(request.Purpose)}, {"after", after}} {
		if c[1] != "" {
			conditions = append(conditions, c[0]+": "+c[1])
		}
	}
	last := ""
	if len(messages) > 0 {
		last = messages[len(messages)-1].Text
	}
	return fmt.Errorf("the scripted model has no reply for { %s } with the last message %.200q: add one to %s, or %s",
		strings.Join(conditions, ", "), last, s.name, useAnEndpoint)
}
