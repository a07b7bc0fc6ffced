package anthropic

import (
	"bufio"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// maxBlocks leaves room for 1,000 calls, each with thinking and text before it.
const maxBlocks = 3000

// An answer is what an attempt read.
type answer struct {
	model.Response
	// blocks are as a record keeps them.
	blocks            []block
	stop, explanation string
}

// A message is a whole response, or the fields of it that an event sets.
type message struct {
	Type    string  `json:"type"`
	Model   string  `json:"model"`
	Content []block `json:"content"`
	Stop    string  `json:"stop_reason"`
	Details struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
	Usage usage           `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type event struct {
	message
	Start message `json:"message"`
	Index int     `json:"index"`
	Block block   `json:"content_block"`
	Delta struct {
		message
		Text      string `json:"text"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
		JSON      string `json:"partial_json"`
	} `json:"delta"`
}

// A part is a block that is still arriving.
type part struct {
	block
	// pieces has its text, its thinking or its call's arguments.
	pieces strings.Builder
}

// A reader builds an answer.
type reader struct {
	answer
	watch   *transport.Watcher
	parts   []*part
	byIndex map[int]*part
	usage   usage
}

func readAnswer(body *bufio.Reader, watch *transport.Watcher) (*answer, error) {
	r := &reader{watch: watch, byIndex: map[int]*part{}}
	done, err := transport.ReadBody(body, r.whole, r.event)
	if err != nil {
		return nil, err
	}
	if !done && r.stop == "" {
		return nil, transport.CutShort()
	}
	return r.finish(), nil
}

func (r *reader) whole(data []byte) error {
	var m message
	switch err := transport.Decode(data, &m); {
	case err != nil:
		return err
	case m.failed():
		return transport.ParseFailure(0, data)
	case m.Content == nil && m.Stop == "":
		return transport.NotAnAnswer(data)
	}
	return r.take(m)
}

func (m message) failed() bool {
	return m.Type == "error" || len(m.Error) > 0 && string(m.Error) != "null"
}

// event ignores the types that it does not know, as the API asks.
func (r *reader) event(data []byte) (last bool, err error) {
	var e event
	if err := transport.Decode(data, &e); err != nil {
		return false, err
	}
	if e.failed() {
		return false, transport.ParseFailure(0, data)
	}
	switch e.Type {
	case "message_start":
		err = r.take(e.Start)
	case "content_block_start":
		err = r.open(e.Index, e.Block)
	case "content_block_delta":
		p := r.byIndex[e.Index]
		if p == nil {
			return false, &transport.Failure{Message: "the response continues a block that it has not begun", Temporary: true}
		}
		p.Signature = cmp.Or(e.Delta.Signature, p.Signature)
		r.extend(p, e.Delta.Text+e.Delta.Thinking+e.Delta.JSON)
	case "message_delta":
		e.Delta.Usage = e.Usage
		err = r.take(e.Delta.message)
	case "message_stop":
		return true, nil
	case "": // such as a chunk of another API
		return false, transport.NotAnAnswer(data)
	default:
		return false, nil
	}
	r.watch.Alive()
	return false, err
}

func (r *reader) take(m message) error {
	r.Model, r.stop, r.explanation = cmp.Or(m.Model, r.Model), cmp.Or(m.Stop, r.stop), cmp.Or(m.Details.Explanation, r.explanation)
	r.usage.update(m.Usage)
	for i, b := range m.Content {
		if err := r.open(i, b); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) open(index int, b block) error {
	if len(r.parts) == maxBlocks {
		return &transport.Failure{Message: "the answer holds more than the limit of 3,000 blocks"}
	}
	p := &part{block: b}
	r.parts, r.byIndex[index] = append(r.parts, p), p
	if b.Thinking != nil {
		b.Text = *b.Thinking
	}
	r.extend(p, b.Text)
	return nil
}

func (r *reader) extend(p *part, piece string) {
	r.watch.Output(len(piece))
	if p.Type == "text" && piece != "" {
		if p.pieces.Len() == 0 && r.watch.HasText() {
			r.watch.Text(paragraphBreak)
		}
		r.watch.Text(piece)
	}
	p.pieces.WriteString(piece)
}

// paragraphBreak stands between two blocks of text, which a call or thinking has parted.
const paragraphBreak = "\n\n"

func (r *reader) finish() *answer {
	var texts []string
	for i, p := range r.parts {
		switch pieces := p.pieces.String(); {
		case p.Type == "text" && pieces != "":
			if texts = append(texts, pieces); !blank(pieces) {
				r.blocks = append(r.blocks, block{Type: p.Type, Text: pieces})
			}
		case p.Type == "thinking" && p.Signature != "": // it would be refused without one
			r.blocks = append(r.blocks, block{Type: p.Type, Thinking: &pieces, Signature: p.Signature})
		case p.Type == "redacted_thinking":
			r.blocks = append(r.blocks, block{Type: p.Type, Data: p.Data})
		case p.Type == "tool_use":
			args := json.RawMessage(cmp.Or(pieces, string(p.Input)))
			if r.stop == "max_tokens" && i == len(r.parts)-1 {
				// The API may close the arguments of a call that was cut. They must not parse, so that the call does not run.
				args = json.RawMessage(cmp.Or(strings.TrimRight(string(args), "} \t\r\n"), "{"))
			}
			r.ToolCalls = append(r.ToolCalls, model.ToolCall{ID: p.ID, Name: p.Name, Args: args})
			r.blocks = append(r.blocks, block{Type: p.Type})
		}
	}
	r.Text, r.Usage = strings.Join(texts, paragraphBreak), r.usage.counts()
	return &r.answer
}

// usage counts the tokens of the cache apart from the other input. A stream repeats running totals.
type usage struct {
	Input      float64 `json:"input_tokens"`
	Output     float64 `json:"output_tokens"`
	CacheRead  float64 `json:"cache_read_input_tokens"`
	CacheWrite float64 `json:"cache_creation_input_tokens"`
}

func (u *usage) update(newer usage) {
	*u = usage{cmp.Or(newer.Input, u.Input), cmp.Or(newer.Output, u.Output), cmp.Or(newer.CacheRead, u.CacheRead), cmp.Or(newer.CacheWrite, u.CacheWrite)}
}

// counts is nil if nothing was counted: no call is free, so zeros mean unknown.
func (u usage) counts() *model.Usage {
	if u == (usage{}) {
		return nil
	}
	// The bounds keep a count from lowering or overflowing a session's sum.
	tokens := func(count float64) int64 { return int64(min(max(count, 0), 1<<40)) }
	read, written := tokens(u.CacheRead), tokens(u.CacheWrite)
	return &model.Usage{InputTokens: tokens(u.Input) + read + written, OutputTokens: tokens(u.Output), CacheReadTokens: read, CacheCreationTokens: written}
}
