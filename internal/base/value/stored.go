package value

import (
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Lenient has the second version of Go's JSON decoder accept what encoding/json does. It reads a text once
// where that one reads it twice, so it stops at the first error.
var Lenient = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// asStored leaves to encoding/json the types that can hold its Number, which the second version does not know.
var asStored = jsonv2.JoinOptions(Lenient, jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
	jsonv2.UnmarshalFunc(unmarshalInto[any]), jsonv2.UnmarshalFunc(unmarshalInto[json.Number]))))

func unmarshalInto[T any](text []byte, into *T) error { return Unmarshal(text, into) }

// UnmarshalStored is [Unmarshal] for a struct that archmax has written. It takes half the time, but words its errors for programmers.
func UnmarshalStored(data []byte, into any) error {
	if isHeavy(data) {
		return Unmarshal(data, into)
	}
	return jsonv2.Unmarshal(data, into, asStored)
}
