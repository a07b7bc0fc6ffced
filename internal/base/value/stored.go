package value

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Lenient has the second version of Go's JSON decoder accept what encoding/json does. It reads a text once
// where that one reads it twice, so it stops at the first error.
var Lenient = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

var asStored = jsonv2.JoinOptions(Lenient, jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(func(from *jsontext.Decoder, into *any) error {
	text, err := from.ReadValue()
	if err != nil {
		return err
	}
	return Unmarshal(text, into)
})))

// UnmarshalStored is [Unmarshal] for a struct that archmax has written. It takes half the time, but words its errors for programmers.
func UnmarshalStored(data []byte, into any) error {
	if isHeavy(data) {
		return Unmarshal(data, into)
	}
	return jsonv2.Unmarshal(data, into, asStored)
}
