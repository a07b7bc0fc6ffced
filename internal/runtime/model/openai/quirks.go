package openai

import (
	"fmt"
	"sync"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// quirks is a set of things that we know about one model at one endpoint.
type quirks uint32

const (
	responsesOnly quirks = 1 << iota
	renamesMaxTokens
	noTemperature
	noStreamOptions
	noCacheMarkers
	needsReasoningContent
	noReasoningContent
	noReasoningDetails
	needsSignatures
	noSignatures
	needsShortIDs
	needsAlternation
	noNullContent
	noReasoningText
	noThinkingBlocks
	noEncryptedReasoning
	noReasoningEffort
	needsBasicSchemas
	// takesCacheFields and takesBreakpoints are set for known hosts. The three after them withdraw what those allow.
	takesCacheFields
	takesBreakpoints
	noCacheKey
	noAllowedTools
	noBreakpoints
	shortensPrompts
	// dropsReasoning concerns one conversation, so it is never remembered for the model.
	dropsReasoning
)

func (q quirks) has(quirk quirks) bool { return q&quirk != 0 }

// An adaptation is a refusal that a differently shaped request avoids.
type adaptation struct {
	quirk quirks
	// mentions are the lower-case phrases of which the refusal holds one.
	mentions []string
	// demand, if set, must also be mentioned. It tells "send this" from "do not".
	demand []string
	change string
}

var demands = []string{"missing", "must be passed", "required"}

var adaptations = []adaptation{
	{responsesOnly, []string{"function tools with reasoning_effort", "only supported in v1/responses", "not a chat model",
		"chatcompletion operation does not work", "the requested operation is unsupported"}, nil, "requests go to /responses"},
	{dropsReasoning, []string{"invalid `signature`", "invalid signature", "bound to a different conversation", "blocks in the latest assistant message cannot be modified",
		"thought signature is not valid", "corrupted thought signature", "invalid_encrypted_content"}, nil, ""},
	{needsBasicSchemas, []string{"invalid schema for function", "invalid_function_parameters", "invalid json schema", "input_schema", "function_declarations",
		"functiondeclaration", "json schema conversion failed", "failed to parse grammar", "function.parameters"}, nil, "tool schemas give their finer rules in words"},
	{noCacheKey, []string{"prompt_cache_key"}, nil, "prompt_cache_key is left out"},
	{noBreakpoints, []string{"prompt_cache_breakpoint", "cache breakpoint"}, nil, "cache breakpoints are left out"},
	{noAllowedTools, []string{"allowed_tools", "tool_choice"}, nil, "each request lists only the tools that it allows"},
	{noReasoningEffort, []string{"reasoning_effort", "reasoning.effort", "reasoningeffort", "does not support thinking"}, nil, "the reasoning effort is left out"},
	{noEncryptedReasoning, []string{"encrypted content is not supported", "reasoning.encrypted_content"}, nil, "encrypted reasoning is not asked for"},
	{renamesMaxTokens, []string{"max_completion_tokens"}, nil, "max_tokens is sent as max_completion_tokens"},
	{noStreamOptions, []string{"stream_options"}, nil, "stream_options is left out, so usage may go unreported"},
	{noCacheMarkers, []string{"cache_control"}, nil, "cache markers are left out"},
	{needsReasoningContent, []string{"reasoning_content", "reasoning content in the thinking mode"}, demands, "messages that the model did not write get a blank reasoning_content"},
	{noReasoningContent, []string{"reasoning_content"}, nil, "reasoning_content is left out"},
	{noReasoningDetails, []string{"reasoning_details"}, nil, "reasoning_details is left out"},
	{noReasoningText, []string{"'reasoning'", `"reasoning"`, "`reasoning`", ".reasoning'", ".reasoning:"}, nil, "reasoning is left out"},
	{noThinkingBlocks, []string{"thinking_blocks"}, nil, "thinking_blocks is left out"},
	{needsSignatures, []string{"thought_signature", "thought signature"}, demands, "calls that the model did not write get a placeholder signature"},
	{noSignatures, []string{"extra_content"}, nil, "thought signatures are left out"},
	{needsShortIDs, []string{"length of 9", "maximum length 40", "maximum length 64"}, nil, "call ids are sent as 9 letters and digits"},
	{needsAlternation, []string{"unexpected role 'user' after role 'tool'", "roles must alternate", "function call turn comes immediately after",
		"does not support successive"}, nil, "messages are joined so that roles alternate"},
	{noNullContent, []string{"invalid message content type"}, nil, `"" is sent for a null content`},
	// Last, because a refusal that quotes the request may hold this word by chance.
	{noTemperature, []string{"temperature"}, nil, "temperature is left out"},
}

func (a adaptation) answers(failed *transport.Failure) bool {
	if a.quirk == noReasoningContent && failed.Mentions(demands...) {
		return false
	}
	return failed.Mentions(a.mentions...) && (a.demand == nil || failed.Mentions(a.demand...))
}

// adapt finds a change that the refusal asks for and that makes a difference to
// the body. It returns no quirk if there is none.
func (m *remote) adapt(request *model.Request, adapted quirks, refused *body, failed *transport.Failure) (quirks, *body) {
	for _, a := range adaptations {
		if adapted.has(a.quirk) || m.ruledOut().has(a.quirk) || !a.answers(failed) {
			continue
		}
		if changed := m.encode(request, adapted|a.quirk); !changed.Equal(&refused.Body) {
			return a.quirk, changed
		}
	}
	return 0, nil
}

// ruledOut gives the quirks that would overrule the endpoint's settings.
func (m *remote) ruledOut() quirks {
	if m.client.api == transport.Chat {
		return responsesOnly
	}
	return 0
}

// memory outlives clients, so that a host that makes many is refused only once.
var memory = struct {
	sync.Mutex
	byOrigin map[string]quirks
}{byOrigin: map[string]quirks{}}

// expected gives the quirks with which a request starts.
func (m *remote) expected() quirks {
	memory.Lock()
	defer memory.Unlock()
	return (m.known | memory.byOrigin[m.origin]) &^ m.ruledOut()
}

// remember returns those of the quirks that are news.
func (m *remote) remember(found quirks) quirks {
	memory.Lock()
	defer memory.Unlock()
	news := found &^ memory.byOrigin[m.origin]
	if news != 0 {
		memory.byOrigin[m.origin] |= news
	}
	return news
}

// learn is called once a request has succeeded, so that a change that did not
// help is not kept.
func (m *remote) learn(adapted quirks, progress model.Progress) {
	news := m.remember(adapted &^ m.known &^ dropsReasoning)
	for _, a := range adaptations {
		if news.has(a.quirk) {
			progress.Warn(fmt.Sprintf("model %s at %s refused a request; from now on %s", m.id, m.client.host, a.change))
		}
	}
}
