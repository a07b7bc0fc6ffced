package openai

import (
	"fmt"
	"sync"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// quirks is a set of things that we have learned about one model at one endpoint.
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
	shortensPrompts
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
	{responsesOnly, []string{"function tools with reasoning_effort", "only supported in v1/responses", "not a chat model"}, nil, "requests go to /responses"},
	{renamesMaxTokens, []string{"max_completion_tokens"}, nil, "max_tokens is sent as max_completion_tokens"},
	{noStreamOptions, []string{"stream_options"}, nil, "stream_options is left out, so usage may go unreported"},
	{noCacheMarkers, []string{"cache_control"}, nil, "cache markers are left out"},
	{needsReasoningContent, []string{"reasoning_content"}, demands, "messages that the model did not write get an empty reasoning_content"},
	{noReasoningContent, []string{"reasoning_content"}, nil, "reasoning_content is left out"},
	{noReasoningDetails, []string{"reasoning_details"}, nil, "reasoning_details is left out"},
	{needsSignatures, []string{"thought_signature", "thought signature"}, demands, "calls that the model did not write get a placeholder signature"},
	{noSignatures, []string{"extra_content"}, nil, "thought signatures are left out"},
	{needsShortIDs, []string{"length of 9", "maximum length 40", "maximum length 64"}, nil, "call ids are sent as 9 letters and digits"},
	{needsAlternation, []string{"unexpected role 'user' after role 'tool'", "roles must alternate"}, nil, "messages are joined so that roles alternate"},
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
		if adapted.has(a.quirk) || !a.answers(failed) {
			continue
		}
		if changed := m.encode(request, adapted|a.quirk); !changed.Equal(&refused.Body) {
			return a.quirk, changed
		}
	}
	return 0, nil
}

// memory outlives clients, so that a host that makes many is refused only once.
var memory = struct {
	sync.Mutex
	byOrigin map[string]quirks
}{byOrigin: map[string]quirks{}}

func (m *remote) learned() quirks {
	memory.Lock()
	defer memory.Unlock()
	return memory.byOrigin[m.origin]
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
	news := m.remember(adapted)
	for _, a := range adaptations {
		if news.has(a.quirk) {
			progress.Warn(fmt.Sprintf("model %s at %s refused a request; from now on %s", m.id, m.client.host, a.change))
		}
	}
}
