package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A chatChunk is one event of a stream, or a whole response.
type chatChunk struct {
	Model   string `json:"model"`
	Choices []struct {
		Delta   chatDelta  `json:"delta"`
		Message *chatDelta `json:"message"`
		Finish  string     `json:"finish_reason"`
		// NativeFinish is the provider's own reason, which OpenRouter may have turned into "stop".
		NativeFinish string          `json:"native_finish_reason"`
		Error        json.RawMessage `json:"error"`
		// Usage is here at Kimi.
		Usage *usage `json:"usage"`
	} `json:"choices"`
	Usage usage `json:"usage"`
	Groq  struct {
		Usage usage `json:"usage"`
	} `json:"x_groq"`
	// Timings is llama.cpp's. Its older builds count cached tokens only here.
	Timings struct {
		Cached float64 `json:"cache_n"`
	} `json:"timings"`
	Error json.RawMessage `json:"error"`
	// Object is "error" on the flat errors of Mistral and vLLM.
	Object string `json:"object"`
}

type chatDelta struct {
	Content          content           `json:"content"`
	Refusal          string            `json:"refusal"`
	ToolCalls        []callPiece       `json:"tool_calls"`
	ReasoningContent string            `json:"reasoning_content"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ThinkingBlocks   []thinkingBlock   `json:"thinking_blocks"`
	Reasoning        json.RawMessage   `json:"reasoning"`
}

// size counts the bytes that the model wrote. Reasoning may come in three forms at once.
func (d *chatDelta) size() int {
	var details, arguments int
	for _, piece := range d.ReasoningDetails {
		details += len(piece)
	}
	for _, piece := range d.ToolCalls {
		arguments += len(piece.Function.Name) + len(piece.Function.Arguments)
	}
	return len(d.Content.text) + len(d.Content.refusal) + len(d.Refusal) + arguments + max(len(d.ReasoningContent), len(d.Reasoning), details)
}

// content is null, a string or a list of parts.
type content struct {
	text, refusal string
	// other is set if there were parts, even if none was text.
	other bool
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type    string          `json:"type"`
		Text    json.RawMessage `json:"text"`
		Refusal json.RawMessage `json:"refusal"`
	}
	err := json.Unmarshal(data, &parts)
	var text, refusal strings.Builder
	for _, part := range parts {
		switch part.Type {
		case "text", "output_text":
			text.WriteString(textOf(part.Text))
		case "refusal":
			refusal.WriteString(textOf(part.Refusal))
		}
	}
	*c = content{text.String(), refusal.String(), len(parts) > 0}
	return err
}

// textOf gives a JSON string's text, nothing for null, and any other value as written.
func textOf(raw json.RawMessage) string {
	var text string
	if len(raw) > 0 && json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

// present reports whether a field holds more than a server's way to say nothing.
func present(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", `""`, "{}", "false":
		return false
	}
	return true
}

type chatReader struct {
	watch         *transport.Watcher
	result        answer
	text, refusal strings.Builder
	// thought is from reasoning_content, and plainThought from reasoning.
	thought, plainThought strings.Builder
	details               details
	blocks                thinkingBlocks
	calls                 calls
}

func (r *chatReader) event(data []byte) (bool, error) {
	chunk, err := r.readChunk(data)
	if err != nil || len(chunk.Choices) == 0 {
		return false, err
	}
	delta := &chunk.Choices[0].Delta
	if delta.Content != (content{}) || delta.Refusal != "" || delta.ReasoningContent != "" ||
		len(delta.ToolCalls)+len(delta.ReasoningDetails) > 0 || present(delta.Reasoning) {
		r.watch.Alive()
		r.watch.Output(delta.size())
	}
	r.watch.Text(delta.Content.text)
	return false, r.add(delta, false)
}

func (r *chatReader) whole(data []byte) error {
	chunk, err := r.readChunk(data)
	if err != nil {
		return err
	}
	if chunk.Choices == nil {
		return transport.NotAnAnswer(data)
	}
	if len(chunk.Choices) == 0 {
		return transport.CutShort()
	}
	return r.add(cmp.Or(chunk.Choices[0].Message, &chunk.Choices[0].Delta), true)
}

// readChunk takes in all but the message.
func (r *chatReader) readChunk(data []byte) (*chatChunk, error) {
	var chunk chatChunk
	if err := transport.Decode(data, &chunk); err != nil {
		return nil, err
	}
	if present(chunk.Error) || chunk.Object == "error" {
		return nil, transport.ParseFailure(0, data)
	}
	r.result.Model = cmp.Or(chunk.Model, r.result.Model)
	r.result.Usage = cmp.Or(chunk.Usage.counts(), chunk.Groq.Usage.counts(), r.result.Usage)
	if len(chunk.Choices) > 0 {
		choice := &chunk.Choices[0]
		if present(choice.Error) {
			return nil, transport.ParseFailure(0, choice.Error)
		}
		r.result.finish = cmp.Or(choice.Finish, r.result.finish)
		if kind := endingOf(choice.NativeFinish); kind == malformed || kind == filtered {
			r.result.finish = choice.NativeFinish
		}
		if choice.Usage != nil {
			r.result.Usage = cmp.Or(chunk.Usage.counts(), choice.Usage.counts(), r.result.Usage)
		}
	}
	if counted := r.result.Usage; counted != nil && counted.CacheReadTokens == 0 {
		counted.CacheReadTokens = min(tokens(chunk.Timings.Cached), counted.InputTokens)
	}
	return &chunk, nil
}

func (r *chatReader) add(delta *chatDelta, whole bool) error {
	r.text.WriteString(delta.Content.text)
	r.refusal.WriteString(delta.Content.refusal + delta.Refusal)
	if len(delta.Reasoning) > 0 && delta.Reasoning[0] == '"' {
		r.plainThought.WriteString(textOf(delta.Reasoning))
	}
	for _, piece := range delta.ThinkingBlocks {
		r.blocks.add(piece)
	}
	r.thought.WriteString(delta.ReasoningContent)
	for _, piece := range delta.ReasoningDetails {
		r.details.add(piece, whole)
	}
	for _, piece := range delta.ToolCalls {
		if err := r.calls.add(piece, whole); err != nil {
			return err
		}
	}
	return nil
}

func (r *chatReader) answer(done bool) (*answer, error) {
	if !done && r.result.finish == "" {
		return nil, transport.CutShort()
	}
	r.result.Text, r.result.refusal = r.text.String(), r.refusal.String()
	r.result.reasoning = reasoning{Content: r.thought.String(), Details: r.details.merged(), Blocks: r.blocks.finished}
	if r.result.reasoning.empty() { // Beside another form, it is only a copy for display.
		r.result.reasoning.Text = r.plainThought.String()
	}
	r.result.ToolCalls, r.result.reasoning.Signatures = r.calls.finished()
	return &r.result, nil
}
