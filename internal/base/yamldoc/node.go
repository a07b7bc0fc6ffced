// Package yamldoc reads the YAML that people write. Parse turns text into a
// tree with positions, by the YAML 1.2 core schema, and a Reader takes typed
// values out of the tree and reports what does not fit.
package yamldoc

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/base/value"
)

// Kind is the type of a node.
type Kind int

// The kinds, which are those of JSON.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Mapping
)

// A Position counts lines and characters from 1. Zero is unknown.
type Position struct{ Line, Column int }

// A Node is one value. Aliases share their target's children, so a tree must
// not be changed.
type Node struct {
	Kind Kind
	Position
	// Text is a String's content, and a Bool or a Number as JSON.
	Text    string
	Items   []*Node
	Entries []Entry // in written order
	// AfterBang means that the value follows a lone !, which YAML takes for a tag and leaves out of Text.
	AfterBang bool
}

// An Entry is a key of a mapping, where the key stands, and its value.
type Entry struct {
	Key string
	Position
	Value *Node
}

// Value returns the node as a value of package value that shares nothing with it.
// A nil node is null.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case Bool:
		return n.Text == "true"
	case Number:
		return json.Number(n.Text)
	case String:
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Mapping:
		object := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			object[entry.Key] = entry.Value.Value()
		}
		return object
	}
	return nil
}

// Describe names the node for a message, as in `got the string "6"`.
func (n *Node) Describe() string {
	switch n.Kind {
	case List:
		return "a list"
	case Mapping:
		return "a mapping"
	}
	return Describe(n.Value())
}

// AppendJSON adds the node to out as compact JSON with keys in written order.
func (n *Node) AppendJSON(out []byte) []byte {
	switch n.Kind {
	case List:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.AppendJSON(out)
		}
		return append(out, ']')
	case Mapping:
		out = append(out, '{')
		for i, entry := range n.Entries {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(append(out, value.JSON(entry.Key)...), ':')
			out = entry.Value.AppendJSON(out)
		}
		return append(out, '}')
	}
	return append(out, value.JSON(n.Value())...)
}
