package openai

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// An ending is a kind of finish reason.
type ending int

const (
	unexplained ending = iota
	stopped
	cutShort
	filtered
	malformed
	brokenOff
	windowFull
)

// endings has the words that tell each kind, in the order in which they are looked for. Gateways pass on their providers'
// own reasons, and Gemini joins two, as in "function_call_filter: MALFORMED_FUNCTION_CALL".
var endings = []struct {
	kind  ending
	words []string
}{
	{malformed, []string{"malformed", "function_call_filter", "unexpected_tool_call", "too_many_tool_calls"}},
	{filtered, []string{"filter", "safety", "prohibited", "blocklist", "recitation", "spii", "refusal", "guardrail", "sensitive", "moderation"}},
	{brokenOff, []string{"error", "insufficient_system_resource", "abort", "cancel", "timeout", "deadline"}},
	{windowFull, []string{"context_window"}},
	{cutShort, []string{"length", "max_tokens", "max_output_tokens"}},
	{stopped, []string{"stop", "end_turn", "eos", "complete"}},
}

func endingOf(reason string) ending {
	if reason == "" { // as in all events of a stream but one
		return unexplained
	}
	reason = strings.ToLower(reason)
	for _, e := range endings {
		if slices.ContainsFunc(e.words, func(word string) bool { return strings.Contains(reason, word) }) {
			return e.kind
		}
	}
	return unexplained
}

func (a *answer) empty() bool { return len(a.ToolCalls) == 0 && strings.TrimSpace(a.Text) == "" }

// unusable tells why a complete answer cannot be passed on.
func (m *remote) unusable(a *answer, maySayNothing bool) (failed *transport.Failure) {
	switch kind := endingOf(a.finish); {
	case a.refusal != "" && len(a.ToolCalls) == 0:
		failed = &transport.Failure{Message: "the model refused to answer: " + a.refusal}
	case kind == filtered:
		failed = &transport.Failure{Message: "the provider's content filter stopped the answer (" + a.finish + ")"}
	case kind == malformed:
		failed = &transport.Failure{Message: "the model wrote a tool call that its provider could not read (" + a.finish + ")", Temporary: true, Botched: true}
	case kind == brokenOff:
		failed = &transport.Failure{Message: "the answer ended with the reason " + a.finish, Temporary: true}
	case kind == windowFull:
		failed = transport.ParseFailure(0, []byte("the answer exceeds the context window"))
	case !a.empty(), kind == stopped && maySayNothing:
		return nil
	case kind == cutShort:
		failed = &transport.Failure{Message: "the output limit was reached before any text or tool call: " + m.options.RaiseOutputLimit()}
	default:
		failed = &transport.Failure{Message: "the answer has neither text nor a tool call", Temporary: true, Botched: true}
	}
	if a.Usage != nil || !failed.Temporary || failed.Botched {
		failed.Finished, failed.Usage = true, a.Usage
	}
	return failed
}

// awaitsFirstAnswer reports whether the agent has said and done nothing since a person last wrote.
func awaitsFirstAnswer(request *model.Request) bool {
	for _, message := range slices.Backward(request.Messages) {
		isNote := len(message.ToolCalls) == 1 && message.ToolCalls[0].Name == model.NoteTool
		if message.Role != model.ToolResult && !isNote {
			return message.Role == model.User && request.Purpose == model.ForAgent
		}
	}
	return false
}
