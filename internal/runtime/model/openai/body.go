package openai

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"unique"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A form is one of the two APIs: chat completions or Responses.
type form int

const (
	chatForm form = iota
	responsesForm
)

// A body is a request's JSON, in pieces. Most were encoded for an earlier
// request, and none is ever changed, so they are sent from where they lie.
type body struct {
	form   form
	url    string
	pieces [][]byte
	size   int64
	// first is set while the list being written has no element.
	first bool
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
	e.body = &body{pieces: make([][]byte, 0, len(request.Messages)+len(request.Tools)+24)}
	// Interned, so that comparing it with each message's key compares a pointer.
	e.plainKey = unique.Make("openai " + strconv.Itoa(int(adapted&^shortensPrompts))).Value()
	e.ownKey = e.plainKey + " " + m.origin
	e.add(append([]byte(`{"model":`), value.JSON(m.id)...))
	if m.options.Temperature != nil && !adapted.has(noTemperature) {
		e.write(`,"temperature":` + strconv.FormatFloat(*m.options.Temperature, 'g', -1, 64))
	}
	if m.client.stream {
		e.write(`,"stream":true`)
	}
	if adapted.has(responsesOnly) {
		e.responsesRequest(request)
	} else {
		e.chatRequest(request)
	}
	if len(request.Tools) > 0 {
		e.openList("tools")
		for _, tool := range request.Tools {
			e.addElements(encodedTool(tool, e.form))
		}
		e.write("]")
	}
	e.write("}")
	return e.body
}

func (e *encoder) outputLimit(field string) {
	if e.options.MaxTokens > 0 {
		e.write(`,"` + field + `":` + strconv.Itoa(e.options.MaxTokens))
	}
}

// addMessage encodes a message only if its memo is not in this encoding.
func (e *encoder) addMessage(message *model.Message, encode func(*model.Message) []byte) {
	key := e.plainKey
	if len(message.Reasoning) > 0 {
		key = e.ownKey
	}
	memo := model.MemoOf(message)
	if memo.Key != key {
		*memo = model.Memo{Key: key, Bytes: encode(message)}
	}
	e.addElements(memo.Bytes)
}

func (e *encoder) callID(id string) string {
	if e.quirks.has(needsShortIDs) {
		return shortHash(id)
	}
	return id
}

func (b *body) add(piece []byte) {
	b.pieces = append(b.pieces, piece)
	b.size += int64(len(piece))
}

func (b *body) write(text string) { b.add([]byte(text)) }

func (b *body) openList(field string) {
	b.write(`,"` + field + `":[`)
	b.first = true
}

// elements encodes items for a list, each with a comma before it.
func elements(items ...any) []byte {
	var encoded []byte
	for _, item := range items {
		encoded = append(append(encoded, ','), value.JSON(item)...)
	}
	return encoded
}

// textMessage is the element for a message that has only text, in either form. A chat's whole history is
// encoded again at the start of each turn, so this does without reflection.
func textMessage(role model.Role, text string) []byte {
	const room = len(`,{"role":"assistant","content":""}`)
	encoded := append(make([]byte, 0, room+len(text)+len(text)/16), `,{"role":"`...)
	encoded = append(append(encoded, role...), `","content":`...)
	return append(value.AppendString(encoded, text), '}')
}

func (b *body) addElements(encoded []byte) {
	if b.first && len(encoded) > 0 {
		encoded, b.first = encoded[1:], false
	}
	b.add(encoded)
}

func (b *body) equal(other *body) bool { return slices.EqualFunc(b.pieces, other.pieces, bytes.Equal) }

func (b *body) reader() io.ReadCloser { return io.NopCloser(&pieceReader{rest: b.pieces}) }

// A pieceReader, unlike net.Buffers, leaves the pieces there for the next attempt.
type pieceReader struct {
	current []byte
	rest    [][]byte
}

func (r *pieceReader) Read(into []byte) (int, error) {
	filled := 0
	for filled < len(into) {
		if len(r.current) == 0 {
			if len(r.rest) == 0 {
				return filled, io.EOF
			}
			r.current, r.rest = r.rest[0], r.rest[1:]
		}
		n := copy(into[filled:], r.current)
		r.current, filled = r.current[n:], filled+n
	}
	return filled, nil
}
