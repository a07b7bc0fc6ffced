// Package outgoing has the parts of a request that providers write alike: a body made
// of pieces, the memos that spare encoding them again, tools' aliases and pictures.
package outgoing

import (
	"bytes"
	"io"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A Body is a request's JSON, in pieces. Most were encoded for an earlier
// request, and none is ever changed, so they are sent from where they lie.
type Body struct {
	pieces [][]byte
	size   int64
	// first is set while the list being written has no element.
	first bool
}

// NewBody returns an empty body with room for the pieces of a request.
func NewBody(request *model.Request) Body {
	return Body{pieces: make([][]byte, 0, len(request.Messages)+len(request.Tools)+24)}
}

// Add appends a piece, which must not change afterwards.
func (b *Body) Add(piece []byte) {
	b.pieces = append(b.pieces, piece)
	b.size += int64(len(piece))
}

// Text appends JSON text as it is.
func (b *Body) Text(text string) { b.Add([]byte(text)) }

// OpenList starts a field that holds a list, after another field.
func (b *Body) OpenList(field string) {
	b.Text(`,"` + field + `":[`)
	b.first = true
}

// Elements encodes items for a list, each with a comma before it.
func Elements(items ...any) []byte {
	var encoded []byte
	for _, item := range items {
		encoded = append(append(encoded, ','), value.JSON(item)...)
	}
	return encoded
}

// AddElements appends what [Elements] made to the open list.
func (b *Body) AddElements(encoded []byte) {
	if b.first && len(encoded) > 0 {
		encoded, b.first = encoded[1:], false
	}
	b.Add(encoded)
}

// Size counts the bytes.
func (b *Body) Size() int64 { return b.size }

// Equal reports whether two bodies have the same pieces.
func (b *Body) Equal(other *Body) bool { return slices.EqualFunc(b.pieces, other.pieces, bytes.Equal) }

// Reader reads the body from its start.
func (b *Body) Reader() io.ReadCloser { return io.NopCloser(&pieceReader{rest: b.pieces}) }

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
