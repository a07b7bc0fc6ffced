// Package toolschema rewrites the JSON Schema of a tool's arguments so that model providers accept it. One schema
// that a provider refuses fails the whole request, and most schemas come from servers that the user cannot change.
//
// Only the model reads the result. Calls are still checked against the original, and a rule that the result
// cannot hold is quoted in a description.
package toolschema

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/base/value"
)

// A Dialect is a set of limits that some providers have.
type Dialect uint8

const (
	// Common has the limits that apply to every provider, such as no references, no choice at
	// the top level, and items for every array.
	Common Dialect = 0
	// PlainNames is for Claude, which refuses an argument with a name such as $filter or ids[].
	PlainNames Dialect = 1
	// Basic keeps only types, properties, items and lists of strings. It is for a server that has refused more.
	Basic Dialect = 2
)

const (
	// A schema whose references would grow it by more than maxGrowth bytes follows fewer levels of them.
	maxGrowth         = 32 << 10
	maxReferenceDepth = 8
	// maxDepth is how deep schemas may lie in each other. Deeper ones keep only their type.
	maxDepth = 32
)

// Rewrite gives the same bytes for the same input, and keeps the order of the keys. It parses the
// schema, so a caller keeps the result for as long as the tool lives.
func Rewrite(schema json.RawMessage, dialect Dialect) json.RawMessage {
	source := &object{}
	if json.Valid(schema) && value.CountText(schema).Check() == nil {
		source = asObject(parse(schema))
	}
	var result *object
	for depth := maxReferenceDepth; result == nil; depth-- {
		r := rewriter{root: source, open: []*object{source}, referenceDepth: depth, budget: len(schema) + maxGrowth}
		if written := r.rewrite(source, 0); r.budget >= 0 || depth == 0 {
			result = written
		}
	}
	flattenTop(result)
	if dialect&PlainNames != 0 {
		describeOddNames(result)
	}
	if dialect&Basic != 0 {
		result = basic(result)
	}
	return encode(nil, result)
}
