package recording

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A request is a model's, without what differs from run to run: call ids, the
// clock, and the reasoning that a provider hands back to itself.
type request struct {
	place
	system, stateBlock text
	// tools has each name, with a hash of its description and schema.
	tools    []string
	messages []message
}

type message struct {
	Role model.Role `json:"role"`
	Text text       `json:"text,omitempty"`
	// Also has each tool call with its arguments, and each picture's hash.
	Also []string `json:"also,omitempty"`
}

func (m message) String() string {
	return strings.Join(append([]string{string(m.Role) + ": " + string(m.Text)}, m.Also...), "\n")
}

func (m message) equal(other message) bool {
	return m.Role == other.Role && m.Text == other.Text && slices.Equal(m.Also, other.Also)
}

const timeMark = "<time>"

// instants are times as the engine and JavaScript write them: with milliseconds
// in UTC, or as Unix milliseconds between 2023 and 2049.
var instants = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b(?:1[7-9]|2[0-4])\d{11}\b`)
})

// A masker takes the times out of what one session sends.
type masker struct {
	// clock is the prompt's line about the time, unless the case pins that.
	clock string
	// known saves masking the history again on each request.
	known map[*model.Message]message
}

func (m *masker) text(raw string) text {
	if m.clock != "" {
		raw = strings.ReplaceAll(raw, m.clock, timeMark)
	}
	return text(instants().ReplaceAllLiteralString(storable(raw), timeMark))
}

// storable replaces each byte that is not UTF-8, as JSON would.
func storable(raw string) string { return string([]rune(raw)) }

func (m *masker) value(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key := range v {
			v[key] = m.value(v[key])
		}
	case []any:
		for i := range v {
			v[i] = m.value(v[i])
		}
	case string:
		return string(m.text(v))
	case json.Number:
		if m.text(v.String()) == timeMark {
			return timeMark
		}
	}
	return v
}

func (m *masker) args(raw json.RawMessage) any {
	args, _ := value.Object(raw) // the engine wrote them
	return m.value(args)
}

func (m *masker) message(raw *model.Message) message {
	masked := message{Role: raw.Role, Text: m.text(raw.Text)}
	for _, call := range raw.ToolCalls {
		masked.Also = append(masked.Also, string(m.text(call.Name+" "+compact(call.Args))))
	}
	for _, image := range raw.Images {
		masked.Also = append(masked.Also, image.MediaType+" "+shortHash(image.Data))
	}
	return masked
}

func (m *masker) request(raw *model.Request, requested string) request {
	system, stateBlock := raw.SystemParts()
	masked := request{place: place{raw.Purpose, raw.Workflow, raw.State, requested}, system: m.text(system), stateBlock: m.text(strings.TrimSpace(stateBlock)), tools: []string{}}
	for _, tool := range raw.Tools {
		masked.tools = append(masked.tools, tool.Name+" "+shortHash([]byte(storable(tool.Description)+"\x00"+compact(tool.Parameters))))
	}
	if m.known == nil {
		m.known = map[*model.Message]message{}
	}
	for _, raw := range raw.Messages {
		known, found := m.known[raw]
		if !found {
			if known = m.message(raw); raw.Images == nil { // pictures are loaded anew each time, and would pile up
				m.known[raw] = known
			}
		}
		masked.messages = append(masked.messages, known)
	}
	return masked
}

// compact gives {} for what is not JSON, as the engine's history does.
func compact(raw json.RawMessage) string {
	var out bytes.Buffer
	if json.Compact(&out, raw) != nil {
		return "{}"
	}
	return out.String()
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("#%x", sum[:4])
}

// conversations holds the latest request of each, with its answer as the last message.
type conversations map[model.Purpose]request

func conversationOf(purpose model.Purpose) model.Purpose {
	if purpose == model.ForReply {
		return model.ForAgent
	}
	return purpose
}

func (c conversations) remember(r request, given answer, m *masker) {
	response := given.response()
	r.messages = append(r.messages, m.message(&model.Message{Role: model.Assistant, Text: response.Text, ToolCalls: response.ToolCalls}))
	c[conversationOf(r.Purpose)] = r
}

// shorten gives what is new in a request.
func (c conversations) shorten(r request) exchange {
	last, e := c[conversationOf(r.Purpose)], exchange{place: r.place}
	if r.system != last.system {
		e.System = &r.system
	}
	if r.stateBlock != last.stateBlock {
		e.StateBlock = &r.stateBlock
	}
	if !slices.Equal(r.tools, last.tools) {
		e.Tools = &r.tools
	}
	kept := 0
	for kept < min(len(r.messages), len(last.messages)) && r.messages[kept].equal(last.messages[kept]) {
		kept++
	}
	e.Dropped, e.Messages = len(last.messages)-kept, slices.Clone(r.messages[kept:])
	return e
}

// expand undoes shorten.
func (c conversations) expand(e exchange) request {
	last := c[conversationOf(e.Purpose)]
	kept := min(max(len(last.messages)-e.Dropped, 0), len(last.messages))
	return request{
		place: e.place, system: *cmp.Or(e.System, &last.system), stateBlock: *cmp.Or(e.StateBlock, &last.stateBlock),
		tools: *cmp.Or(e.Tools, &last.tools), messages: append(last.messages[:kept], e.Messages...),
	}
}

func (a answer) response() *model.Response {
	response := &model.Response{Text: string(a.Text)}
	for _, call := range a.Calls {
		args := call.Args
		if call.Garbled != "" {
			args = json.RawMessage(call.Garbled)
		}
		response.ToolCalls = append(response.ToolCalls, model.ToolCall{ID: call.ID, Name: call.Name, Args: args})
	}
	return response
}
