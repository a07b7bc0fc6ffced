package openai

import (
	"encoding/json"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

type responsesEvent struct {
	Type        string          `json:"type"`
	Delta       json.RawMessage `json:"delta"`
	OutputIndex int             `json:"output_index"`
	Response    json.RawMessage `json:"response"`
	Error       json.RawMessage `json:"error"`
}

type responsesResult struct {
	Model      string            `json:"model"`
	Status     string            `json:"status"`
	Output     []json.RawMessage `json:"output"`
	Usage      usage             `json:"usage"`
	Error      json.RawMessage   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

type outputItem struct {
	functionCall
	Content   content `json:"content"`
	Encrypted string  `json:"encrypted_content"`
}

// A responsesReader shows the text deltas, and takes the answer from the last event.
type responsesReader struct {
	watch *transport.Watcher
	// shownIndex is the output item whose text was shown last.
	shownIndex int
	result     *answer
}

func (r *responsesReader) event(data []byte) (bool, error) {
	var event responsesEvent
	if err := transport.Decode(data, &event); err != nil {
		return false, err
	}
	if event.Type == "error" || present(event.Error) {
		return false, transport.ParseFailure(0, data)
	}
	if strings.HasPrefix(event.Type, "response.") && event.Type != "response.in_progress" {
		r.watch.Alive()
	}
	if present(event.Delta) {
		r.watch.Output(len(event.Delta))
	}
	switch event.Type {
	case "response.output_text.delta":
		if r.watch.HasText() && event.OutputIndex != r.shownIndex {
			r.watch.Text("\n\n")
		}
		r.shownIndex = event.OutputIndex
		r.watch.Text(textOf(event.Delta))
	case "response.completed", "response.incomplete", "response.failed":
		return true, r.whole(event.Response)
	}
	return false, nil
}

func (r *responsesReader) whole(data []byte) error {
	var result responsesResult
	if err := transport.Decode(data, &result); err != nil {
		return err
	}
	read := &answer{Response: model.Response{Model: result.Model, Usage: result.Usage.counts()}, finish: "stop"}
	switch {
	case present(result.Error):
		return transport.ParseFailure(0, result.Error)
	case result.Status == "failed":
		read.finish = "error"
	case result.Status == "cancelled", result.Status == "queued", result.Status == "in_progress":
		return transport.CutShort()
	case result.Output == nil:
		return transport.NotAnAnswer(data)
	case result.Status == "incomplete", result.Incomplete.Reason != "":
		if read.finish = result.Incomplete.Reason; endingOf(read.finish) == unexplained {
			read.finish = "length"
		}
	}
	r.result = read
	return read.addOutput(result.Output)
}

func (a *answer) addOutput(output []json.RawMessage) error {
	var texts []string
	var items []json.RawMessage
	followed, replayable := 0, true
	for _, raw := range output {
		var item outputItem
		if err := transport.Decode(raw, &item); err != nil {
			return err
		}
		switch item.Type {
		case "reasoning":
			// The server stored nothing, so it knows an item only by its encrypted content.
			replayable = replayable && item.Encrypted != ""
			items = append(items, raw)
			continue
		case "message":
			if item.Content.text != "" {
				texts = append(texts, item.Content.text)
			}
			a.refusal += item.Content.refusal
			items = append(items, raw)
		case "function_call":
			a.ToolCalls = append(a.ToolCalls, model.ToolCall{ID: item.CallID, Name: item.Name, Args: json.RawMessage(item.Arguments)})
			items = append(items, value.JSON(functionCall{Type: item.Type, ID: item.ID}))
		default:
			continue
		}
		followed = len(items)
	}
	if len(a.ToolCalls) > maxCalls {
		return tooManyCalls()
	}
	a.Text = strings.Join(texts, "\n\n")
	if replayable {
		a.reasoning.Items = items[:followed] // reasoning that nothing follows is refused
	}
	return nil
}

func (r *responsesReader) answer(bool) (*answer, error) {
	if r.result == nil {
		return nil, transport.CutShort()
	}
	return r.result, nil
}
