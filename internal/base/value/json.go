// Package value holds the JSON values that flow through a session: variables,
// tool arguments and the references that point into them.
//
// A value is nil, a bool, a string, a json.Number, a []any or a
// map[string]any. Numbers stay text, so a 64-bit id is never rounded.
package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strconv"
)

// Unmarshal is like json.Unmarshal, but numbers keep every digit. Large texts are decoded one at
// a time under a lock, so an UnmarshalJSON method must not call it.
func Unmarshal(data []byte, into any) error {
	if isHeavy(data) {
		heavyDecoding.Lock()
		defer heavyDecoding.Unlock()
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		if errors.Is(err, io.EOF) {
			return errors.New("there is no JSON value")
		}
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// Object parses a JSON object, within MaxValues and MaxObjects.
func Object(data []byte) (map[string]any, error) {
	if err := CountText(data).Check(); err != nil {
		return nil, fmt.Errorf("the JSON %w", err)
	}
	var parsed any
	if err := Unmarshal(data, &parsed); err != nil {
		return nil, err
	}
	object, ok := parsed.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("expected a JSON object, got %s", Kind(parsed))
	}
	return object, nil
}

// Owned holds a value that nobody will change, so that From need not copy it.
type Owned struct{ Value any }

// MarshalJSON implements json.Marshaler.
func (o Owned) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// From turns any Go value that encoding/json accepts into a value that shares
// no memory with it.
func From(goValue any) (any, error) {
	if owned, ok := goValue.(Owned); ok {
		return owned.Value, nil
	}
	data, err := json.Marshal(goValue)
	if err != nil {
		return nil, err
	}
	var parsed any
	return parsed, Unmarshal(data, &parsed)
}

// JSON encodes compactly, with sorted keys and without HTML escapes. It is for
// values and our own types, which always encode; anything else panics.
func JSON(v any) []byte { return encode(v, "") }

// Indented is JSON with two spaces of indentation.
func Indented(v any) []byte { return encode(v, "  ") }

func encode(v any, indent string) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// Text returns a string as it is, and a number or a boolean as its JSON. It
// reports false for every other value.
func Text(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// Kind names a value's type for a message, as in "got a list".
func Kind(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case json.Number:
		return "a number"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	}
	return "an object"
}

// Equal compares deeply, and numbers by magnitude: 3 equals 3.0.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		if !ok || a == b {
			return ok
		}
		x, y := Exact(a), Exact(b)
		return x != nil && y != nil && x.Cmp(y) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Exact returns a number's exact magnitude, or nil if it lies outside the range
// of a float64. The range check keeps 1e999999 from being multiplied out.
func Exact(number json.Number) *big.Rat {
	rounded, err := number.Float64()
	if err != nil {
		return nil
	}
	if rounded == 0 {
		return new(big.Rat)
	}
	exact, _ := new(big.Rat).SetString(number.String())
	return exact
}
