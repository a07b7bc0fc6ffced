package openai

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

// A cacheMarker ends a prefix that Claude should cache.
type cacheMarker struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

func (e *encoder) cacheMarker(ttl string) *cacheMarker {
	if ttl == "" || !model.NeedsCacheMarkers(e.id) || e.quirks.has(noCacheMarkers) {
		return nil
	}
	if ttl == "5m" {
		ttl = ""
	}
	return &cacheMarker{Type: "ephemeral", TTL: ttl}
}

// lastWithText skips empty text, on which Claude refuses a marker.
func lastWithText(messages []*model.Message) int {
	for i, message := range slices.Backward(messages) {
		if message.Text != "" {
			return i
		}
	}
	return -1
}

// breakpoint ends a prefix that GPT-5.6 and later should cache. By themselves they cache
// only up to the newest message, which no other session can use.
const breakpoint = `"prompt_cache_breakpoint":{"mode":"explicit"}`

func (e *encoder) setsBreakpoint(request *model.Request) bool {
	return request.CacheTTL != "" && e.quirks.has(takesBreakpoints) && !e.quirks.has(noBreakpoints)
}

// addSystemParts writes the system text as a list of parts, and adds a field to the part that sessions share.
func (e *encoder) addSystemParts(request *model.Request, partType, field string) {
	shared, own := request.SystemParts()
	e.Text(`[{"type":"` + partType + `","text":`)
	e.Add(e.client.prompts.Get(shared))
	e.Text("," + field + "}")
	if own != "" {
		e.Add(outgoing.Elements(chatPart{Type: partType, Text: own}))
	}
	e.Text("]")
}

// addCacheKey lets OpenAI send requests that begin alike to the machine that has their cache.
func (e *encoder) addCacheKey(request *model.Request) {
	const longestKey = 64
	key := request.CacheKey
	if key == "" || request.CacheTTL == "" || !e.quirks.has(takesCacheFields) || e.quirks.has(noCacheKey) {
		return
	}
	if len(key) > longestKey {
		key = outgoing.ShortHash(key)
	}
	e.Add(value.AppendString([]byte(`,"prompt_cache_key":`), key))
}
