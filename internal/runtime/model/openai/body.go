package openai

import (
	"strconv"
	"unique"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

// A form is one of the two APIs: chat completions or Responses.
type form int

const (
	chatForm form = iota
	responsesForm
)

// A body is a request's JSON, and where it goes.
type body struct {
	outgoing.Body
	form form
	url  string
}

// An encoder writes one request for one model.
type encoder struct {
	*remote
	*body
	quirks quirks
	// plainKey and ownKey name the encoding of a message without and with reasoning.
	plainKey, ownKey string
}

func (m *remote) encode(request *model.Request, adapted quirks) *body {
	e := &encoder{remote: m, quirks: adapted}
	e.body = &body{Body: outgoing.NewBody(request)}
	// Interned, so that comparing it with each message's key compares a pointer.
	e.plainKey = unique.Make("openai " + strconv.Itoa(int(adapted&^(shortensPrompts|dropsReasoning)))).Value()
	e.ownKey = e.plainKey + " " + m.origin
	e.Add(append([]byte(`{"model":`), value.JSON(m.id)...))
	if m.options.Temperature != nil && !adapted.has(noTemperature) {
		e.Text(`,"temperature":` + strconv.FormatFloat(*m.options.Temperature, 'g', -1, 64))
	}
	if m.client.stream {
		e.Text(`,"stream":true`)
	}
	if adapted.has(responsesOnly) {
		e.responsesRequest(request)
	} else {
		e.chatRequest(request)
	}
	e.addTools(request)
	e.addCacheKey(request)
	e.Text("}")
	return e.body
}

func (e *encoder) outputLimit(field string) {
	if e.options.MaxTokens > 0 {
		e.Text(`,"` + field + `":` + strconv.Itoa(e.options.MaxTokens))
	}
}

func (e *encoder) reasoningEffort() (encoded string, send bool) {
	if e.options.ReasoningEffort == "" || e.quirks.has(noReasoningEffort) {
		return "", false
	}
	return string(value.JSON(e.options.ReasoningEffort)), true
}

// addMessage encodes a message only if its memo is not in this encoding. Replayed says whether its reasoning goes with it.
func (e *encoder) addMessage(message *model.Message, replayed bool, encode func(*model.Message, reasoning) []byte) {
	key := e.plainKey
	if replayed && len(message.Reasoning) > 0 {
		key = e.ownKey
	}
	memo := model.MemoOf(message)
	if memo.Key != key {
		*memo = model.Memo{Key: key, Bytes: encode(message, e.reasoningIf(replayed, message))}
	}
	e.AddElements(memo.Bytes)
}

func (e *encoder) callID(id string) string {
	if e.quirks.has(needsShortIDs) {
		return outgoing.ShortHash(id)
	}
	return id
}

// textMessage is the element for a message that has only text, in either form. A chat's whole history is
// encoded again at the start of each turn, so this does without reflection.
func textMessage(role model.Role, text string) []byte {
	const room = len(`,{"role":"assistant","content":""}`)
	encoded := append(make([]byte, 0, room+len(text)+len(text)/16), `,{"role":"`...)
	encoded = append(append(encoded, role...), `","content":`...)
	return append(value.AppendString(encoded, text), '}')
}
