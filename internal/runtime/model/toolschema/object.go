package toolschema

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// An object is a JSON object that keeps the order of its keys, because models tend to write arguments in that order.
type object struct {
	keys   []string
	values map[string]any
}

// asObject gives an empty object for a value of another kind.
func asObject(v any) *object {
	if o, ok := v.(*object); ok {
		return o
	}
	return &object{}
}

func objectOf(key string, v any) *object {
	o := &object{}
	o.set(key, v)
	return o
}

func (o *object) has(key string) bool {
	_, found := o.values[key]
	return found
}

func (o *object) get(key string) any { return o.values[key] }

func (o *object) child(key string) *object { return asObject(o.values[key]) }

func (o *object) text(key string) string {
	text, _ := o.values[key].(string)
	return text
}

func (o *object) list(key string) []any {
	list, _ := o.values[key].([]any)
	return list
}

func (o *object) set(key string, v any) {
	if o.values == nil {
		o.values = map[string]any{}
	}
	if !o.has(key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = v
}

func (o *object) remove(keys ...string) {
	for _, key := range keys {
		delete(o.values, key)
	}
	o.keys = slices.DeleteFunc(o.keys, func(key string) bool { return !o.has(key) })
}

func (o *object) all() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range o.keys {
			if !yield(key, o.values[key]) {
				return
			}
		}
	}
}

// describe adds a sentence to a schema's description.
func (o *object) describe(sentence string) {
	if have := o.text("description"); sentence != "" && have != sentence {
		o.set("description", strings.TrimSpace(have+" "+sentence))
	}
}

// quote moves rules that the schema cannot hold into its description.
func (o *object) quote(rules *object) {
	if len(rules.keys) > 0 {
		o.describe("Further rules, as JSON Schema: " + quoted(rules))
	}
}

func quoted(v any) string {
	const longest = 2000
	text := encode(nil, v)
	if len(text) > longest {
		return strings.ToValidUTF8(string(text[:longest]), "") + "…"
	}
	return string(text)
}

// distinct leaves out the values that equal an earlier one.
func distinct(list []any) []any {
	kept, seen := []any{}, map[string]bool{}
	for _, item := range list {
		if text := string(encode(nil, item)); !seen[text] {
			kept, seen[text] = append(kept, item), true
		}
	}
	return kept
}

// parse needs valid JSON.
func parse(data []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return parseValue(decoder)
}

func parseValue(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('{'):
		o := &object{}
		for decoder.More() {
			key, _ := decoder.Token()
			o.set(key.(string), parseValue(decoder))
		}
		_, _ = decoder.Token()
		return o
	case json.Delim('['):
		list := []any{}
		for decoder.More() {
			list = append(list, parseValue(decoder))
		}
		_, _ = decoder.Token()
		return list
	}
	return token
}

func encode(encoded []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return value.AppendString(encoded, v)
	case *object:
		encoded = append(encoded, '{')
		for i, key := range v.keys {
			if i > 0 {
				encoded = append(encoded, ',')
			}
			encoded = encode(append(value.AppendString(encoded, key), ':'), v.values[key])
		}
		return append(encoded, '}')
	case []any:
		encoded = append(encoded, '[')
		for i, item := range v {
			if i > 0 {
				encoded = append(encoded, ',')
			}
			encoded = encode(encoded, item)
		}
		return append(encoded, ']')
	}
	return append(encoded, value.JSON(v)...)
}
