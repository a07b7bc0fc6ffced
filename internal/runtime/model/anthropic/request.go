package anthropic

import (
	"hash/crc32"
	"strconv"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

// A body is a request's JSON, and what follows from it.
type body struct {
	outgoing.Body
	// record is to be stored with the answer.
	record record
	// narrowed is set if it defers, adds or withdraws a tool.
	narrowed bool
	// excess is how many more bytes it has than it can have tokens, because of pictures and PDFs.
	excess int64
}

// An encoder writes one request for one model. The messages come last, so that, but
// for the cache markers and the closing brackets, each request is the start of the next.
type encoder struct {
	*remote
	*body
	quirks quirks
	// marker is the field that marks a block for the cache, or is empty.
	marker string
	// budgeted is set if the model thinks against a budget of tokens.
	budgeted bool
	// prefix is the checksum of what the model reads, as far as that is written.
	prefix uint32
}

func (m *remote) encode(request *model.Request, adapted quirks) *body {
	if adapted.has(noPictures) {
		request = outgoing.WithoutPictures(request)
	}
	request = withFittingPictures(request)
	e := &encoder{remote: m, body: &body{Body: outgoing.NewBody(request)}, quirks: adapted, marker: cacheMarker(request.CacheTTL, adapted)}
	if m.client.provider == vertex { // the address names the model
		e.Text(`{"anthropic_version":"` + vertexVersion + `"`)
	} else {
		e.Add(value.AppendString([]byte(`{"model":`), m.id))
	}
	e.Text(`,"max_tokens":` + strconv.Itoa(m.options.MaxTokens))
	if m.client.stream {
		e.Text(`,"stream":true`)
	}
	if m.options.Temperature != nil && !adapted.has(noTemperature) {
		e.Text(`,"temperature":` + strconv.FormatFloat(*m.options.Temperature, 'g', -1, 64))
	}
	e.addEffort()
	records := m.records(request.Messages)
	forgetThinking(records, adapted.has(freshThinking|noThinking))
	offer := e.addTools(request, records)
	e.addSystem(request)
	e.addMessages(request, records, offer)
	e.Text("}")
	e.record.Prefix, e.record.Fresh = e.prefix, adapted.has(freshThinking)
	return e.body
}

// summed counts a piece that the model reads towards the checksum, and returns it.
func (e *encoder) summed(piece []byte) []byte {
	e.prefix = crc32.Update(e.prefix, crc32.IEEETable, piece)
	return piece
}

func cacheMarker(ttl string, adapted quirks) string {
	switch {
	case ttl == "" || adapted.has(noCacheMarkers):
		return ""
	case ttl == "1h" && !adapted.has(noCacheTTL):
		return `,"cache_control":{"type":"ephemeral","ttl":"1h"}`
	}
	return `,"cache_control":{"type":"ephemeral"}`
}

// addSystem marks the text that sessions share. The tools come before it, and are cached with it.
func (e *encoder) addSystem(request *model.Request) {
	shared, own := request.SystemParts()
	if blank(shared) {
		shared, own = own, ""
	}
	if blank(shared) {
		return
	}
	e.Text(`,"system":[{"type":"text","text":`)
	e.Add(e.summed(e.client.prompts.Get(shared)))
	e.Text(e.marker + "}")
	e.Add(e.summed(textBlock(own)))
	e.Text("]")
}

const smallestBudget = 1024

// addEffort leaves the model to its own default if no effort is set.
func (e *encoder) addEffort() {
	switch effort := e.options.ReasoningEffort; {
	case effort == "" || e.quirks.has(noThinking):
	case e.generation.needsBudget() || e.quirks.has(needsBudget):
		// Thinking counts against the output limit, so half of that is kept for the answer.
		if budget := min(thinkingBudget(effort), e.options.MaxTokens/2); budget >= smallestBudget {
			e.budgeted = true
			e.Text(`,"thinking":{"type":"enabled","budget_tokens":` + strconv.Itoa(budget) + "}")
		}
	case effort == "none" && !e.quirks.has(alwaysThinks):
		e.Text(`,"thinking":{"type":"disabled"}`)
	case effort == "none" || effort == "minimal":
		e.Text(`,"thinking":{"type":"adaptive"},"output_config":{"effort":"low"}`)
	default:
		e.Text(`,"thinking":{"type":"adaptive"},"output_config":{"effort":` + string(value.JSON(effort)) + "}")
	}
}

func thinkingBudget(effort string) int {
	switch effort {
	case "none":
		return 0
	case "minimal":
		return smallestBudget
	case "low":
		return 2048
	case "medium":
		return 8192
	case "high":
		return 16_000
	}
	return 32_000
}
