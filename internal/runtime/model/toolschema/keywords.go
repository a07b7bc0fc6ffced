package toolschema

import (
	"encoding/json"
	"slices"
	"strings"
)

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// copyKeyword handles a keyword that holds no schema. It goes into the schema if it is valid in
// draft 2020-12, which Claude checks, and otherwise into the rules that will be quoted.
func copyKeyword(schema, rules, source *object, key string) {
	v := source.get(key)
	valid := false
	switch key {
	case "default", "const":
		valid = true
	case "description", "title", "format", "contentMediaType", "contentEncoding":
		valid = is[string](v)
	case "uniqueItems", "nullable", "deprecated", "readOnly", "writeOnly":
		valid = is[bool](v)
	case "examples":
		valid = is[[]any](v)
	case "enum":
		valid = len(source.list(key)) > 0
	case "pattern":
		valid = is[string](v) && portablePattern(source.text(key))
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		number, _ := v.(json.Number)
		count, err := number.Int64()
		valid = err == nil && count >= 0
	case "multipleOf":
		valid = is[json.Number](v)
	case "minimum", "maximum":
		// Draft 4 excludes a bound with a flag beside it.
		if exclusive := "exclusiveM" + key[1:]; source.get(exclusive) == true {
			key = exclusive
		}
		valid = is[json.Number](v)
	case "exclusiveMinimum", "exclusiveMaximum":
		if is[bool](v) {
			return
		}
		valid = is[json.Number](v)
	case "required":
		if is[[]any](v) {
			schema.set(key, distinct(slices.DeleteFunc(slices.Clone(source.list(key)), func(name any) bool { return !is[string](name) })))
		}
		return
	case "type":
		types := typesOf(source)
		valid = len(types) > 0 && !slices.Contains(types, nil)
		if v = types; len(types) == 1 {
			v = types[0]
		}
		if !valid {
			v = source.get(key)
		}
	}
	if valid {
		schema.set(key, v)
	} else if v != nil && !strings.HasPrefix(key, "$") && !strings.HasPrefix(key, "x-") {
		rules.set(key, v)
	}
}

// typesOf gives nil in the place of a name that is no JSON type.
func typesOf(schema *object) (types []any) {
	names := schema.list("type")
	if name := schema.text("type"); name != "" {
		names = []any{name}
	}
	for _, name := range names {
		text, _ := name.(string)
		if name = strings.ToLower(text); !slices.Contains(jsonTypes, strings.ToLower(text)) {
			name = nil
		}
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

// portablePattern is false for lookarounds, flags, named groups and Unicode classes, which providers' regular expressions disagree on.
func portablePattern(pattern string) bool {
	plain := strings.ReplaceAll(pattern, "(?:", "")
	return !slices.ContainsFunc([]string{"(?", `\p`, `\P`, `\z`, `\u{`}, func(syntax string) bool { return strings.Contains(plain, syntax) })
}

// addFlaggedRequired reads draft 3's way to require a property, which is a flag inside it.
func addFlaggedRequired(schema, source *object) {
	var names []any
	for name, property := range source.child("properties").all() {
		if asObject(property).get("required") == true {
			names = append(names, name)
		}
	}
	if names != nil {
		merge(schema, objectOf("required", names))
	}
}
