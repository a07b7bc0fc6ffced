package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

const maxCalls = 1000

func tooManyCalls() error {
	return &transport.Failure{Message: "the answer holds more than the limit of 1,000 tool calls"}
}

// A callPiece is part of a streamed tool call. Any field may be missing, blank
// or a repeat.
type callPiece struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// Arguments is a piece of text, or the whole object.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra extraContent `json:"extra_content"`
}

type call struct {
	model.ToolCall
	index     *int
	signature string
}

// calls puts tool calls together from their pieces.
type calls []*call

// add opens a new call for a piece that is whole.
func (c *calls) add(piece callPiece, whole bool) error {
	args := textOf(piece.Function.Arguments)
	target := c.continuedBy(piece)
	if target != nil && !whole && target.repeatedBy(piece, args) {
		args = ""
	} else if target == nil || whole || target.endedBy(piece, args) {
		if len(*c) == maxCalls {
			return tooManyCalls()
		}
		target = &call{index: piece.Index}
		*c = append(*c, target)
	}
	target.ID = cmp.Or(target.ID, piece.ID)
	target.Name = cmp.Or(target.Name, piece.Function.Name)
	target.Args = append(target.Args, args...)
	target.signature = cmp.Or(piece.Extra.Google.Signature, target.signature)
	return nil
}

// continuedBy finds the latest call whose index and id do not rule the piece out.
func (c calls) continuedBy(piece callPiece) *call {
	for _, open := range slices.Backward(c) {
		otherIndex := piece.Index != nil && open.index != nil && *piece.Index != *open.index
		otherID := piece.ID != "" && open.ID != "" && piece.ID != open.ID
		if !otherIndex && !otherID {
			return open
		}
	}
	return nil
}

// repeatedBy reports a piece that sends the finished call once more, which must
// not run twice.
func (c *call) repeatedBy(piece callPiece, args string) bool {
	return piece.ID != "" && piece.ID == c.ID && piece.Function.Name == c.Name && args == string(c.Args) && json.Valid(c.Args)
}

// endedBy reports a piece that starts the next call although neither its index
// nor its id says so.
func (c *call) endedBy(piece callPiece, args string) bool {
	name := piece.Function.Name
	switch {
	case name == "" || c.Name == "":
		return false
	case name != c.Name && c.ID == "":
		return true
	case name == c.Name && args == "" && c.ID != "": // the name once more, in a closing piece
		return false
	}
	// The cheap tests spare a scan of the arguments for each piece.
	return (args == "" || strings.HasPrefix(args, "{")) && bytes.HasSuffix(bytes.TrimSpace(c.Args), []byte("}")) && json.Valid(c.Args)
}

// finished gives the calls and, by position, their signatures.
func (c calls) finished() (list []model.ToolCall, signatures map[int]string) {
	for _, made := range c {
		if made.Name == "" && made.ID == "" && len(made.Args) == 0 {
			continue
		}
		if made.signature != "" {
			if signatures == nil {
				signatures = map[int]string{}
			}
			signatures[len(list)] = made.signature
		}
		list = append(list, made.ToolCall)
	}
	return list, signatures
}
