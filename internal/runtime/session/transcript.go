package session

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
)

// lastBatch returns the newest response's calls, and the index from which the
// transcript holds only their results.
func (s *Session) lastBatch() (calls []model.ToolCall, firstResult int) {
	firstResult = len(s.Messages)
	for firstResult > 0 && s.Messages[firstResult-1].Role == model.ToolResult {
		firstResult--
	}
	if firstResult > 0 {
		calls = s.Messages[firstResult-1].ToolCalls
	}
	return calls, firstResult
}

// placeOfResult keeps results in the order of their calls, although concurrent
// calls are stored in the order they finish.
func (s *Session) placeOfResult(callID string) int {
	calls, at := s.lastBatch()
	for _, call := range calls {
		if call.ID == callID {
			break
		}
		if at < len(s.Messages) && s.Messages[at].ID == call.ID {
			at++
		}
	}
	return at
}

// OpenCalls lists the calls that have no result.
func (s *Session) OpenCalls() []model.ToolCall {
	calls, at := s.lastBatch()
	var open []model.ToolCall
	for _, call := range calls {
		if at < len(s.Messages) && s.Messages[at].ID == call.ID {
			at++
		} else {
			open = append(open, call)
		}
	}
	return open
}

// Said lists what the agent told the person in messages. An answer that an
// after hook sent back is left out.
func Said(messages []Message) []string {
	var parts []string
	for i, message := range messages {
		text := message.Said
		if message.Role == model.Assistant && (i+1 == len(messages) || messages[i+1].Note != NoteAfter) {
			text = message.Text
		}
		if strings.TrimSpace(text) != "" {
			parts = append(parts, text)
		}
	}
	return parts
}

// HasSpoken reports whether the agent has said anything since the person or
// the runtime last did.
func (s *Session) HasSpoken() bool {
	for i, message := range slices.Backward(s.Messages) {
		if message.Role == model.User || message.Role == model.Runtime {
			return len(Said(s.Messages[i:])) > 0
		}
	}
	return false
}

// OwesAnswer reports whether the session awaits a decision, and the last message to it was never answered.
func (s *Session) OwesAnswer() bool {
	return s.Status == AwaitingDecision && s.Messages[len(s.Messages)-1].Role == model.User && s.Messages[len(s.Messages)-1].Visit == s.Visit.Number
}

// ResultOf returns the id of the call whose result the message is, or "". An asked call has two, of which the later counts.
func (m Message) ResultOf() string {
	if m.Role == model.ToolResult {
		return m.ID
	}
	return m.Answers
}

// A Call is one of the agent's tool calls, with how it ended.
type Call struct {
	model.ToolCall
	Result string
	// Status is CallPending for a call without a result.
	Status string
	State  string
	Visit  int
}

// Calls lists the agent's tool calls in messages, oldest first.
func Calls(messages []Message) []Call {
	var calls []Call
	index := map[string]int{}
	for _, message := range messages {
		for _, call := range message.ToolCalls {
			index[call.ID] = len(calls)
			calls = append(calls, Call{ToolCall: call, Status: CallPending, State: message.State, Visit: message.Visit})
		}
		if at, ok := index[message.ResultOf()]; ok {
			// The result has the tool's full name, which the model may have shortened.
			calls[at].Name, calls[at].Result, calls[at].Status = message.Tool, message.Text, message.Status
			if message.Args != nil {
				calls[at].Args = message.Args
			}
		}
	}
	return calls
}
