package anthropic

import (
	"encoding/json"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

const recordVersion = 1

// A record is what later requests must know of an answer. Sessions store it as the message's Reasoning.
type record struct {
	Version int    `json:"v"`
	Origin  string `json:"origin"`
	// Content has the answer's blocks in their order, if any is thinking. A call has only its type here, since the engine may replace its id.
	Content []block `json:"content,omitempty"`
	// Prefix is the checksum of the tools, the system text and the messages that the answer followed.
	Prefix uint32 `json:"prefix,omitempty"`
	// Fresh says that all thinking before this answer was refused, and so must stay out.
	Fresh bool `json:"fresh,omitempty"`
	// Tools names those that were offered, unless they were the same as for the answer before.
	Tools *[]string `json:"tools,omitempty"`
}

func (r record) stored(origin string, blocks []block) json.RawMessage {
	if slices.ContainsFunc(blocks, block.isThinking) {
		r.Content = blocks
	} else if !r.Fresh && r.Tools == nil {
		return nil
	}
	r.Version, r.Origin = recordVersion, origin
	return value.JSON(r)
}

// records has one for each message. It is zero unless this model at this endpoint wrote the message.
func (m *remote) records(messages []*model.Message) []record {
	records := make([]record, len(messages))
	for i, message := range messages {
		r := &records[i]
		if len(message.Reasoning) > 0 && (json.Unmarshal(message.Reasoning, r) != nil || r.Version != recordVersion || r.Origin != m.origin) {
			*r = record{}
		}
	}
	return records
}

// forgetThinking drops the thinking that an endpoint has refused before or, with all, has refused now.
func forgetThinking(records []record, all bool) {
	for i, r := range slices.Backward(records) {
		if all {
			records[i].Content = nil
		}
		all = all || r.Fresh
	}
}
