package toolschema

import "slices"

// basic narrows a schema of the Common dialect to what Gemini's own schema type and llama.cpp's grammars can both
// hold. Each schema gets either one type, or a list of choices and nothing else.
func basic(source *object) *object {
	types := typesOf(source)
	if len(types) == 0 && source.has("anyOf") {
		return basicChoices(source, source.list("anyOf"))
	}
	if len(types) == 0 {
		types = impliedTypes(source)
	}
	var variants []any
	for _, kind := range types {
		variants = append(variants, basicOfType(source, kind))
	}
	schema := oneOrChoices(variants)
	described(schema).describe(source.text("description"))
	described(schema).quote(unkept(source, described(schema)))
	return schema
}

func basicChoices(source *object, choices []any) *object {
	var variants []any
	for _, choice := range choices {
		if variant := basic(asObject(choice)); variant.has("anyOf") {
			variants = append(variants, variant.list("anyOf")...)
		} else {
			variants = append(variants, variant)
		}
	}
	schema := oneOrChoices(variants)
	described(schema).describe(source.text("description"))
	described(schema).quote(unkept(source, objectOf("anyOf", nil)))
	return schema
}

func oneOrChoices(variants []any) *object {
	if len(variants) == 1 {
		return asObject(variants[0])
	}
	return objectOf("anyOf", variants)
}

// described is where a schema's description goes, since Gemini allows nothing beside a list of choices.
func described(schema *object) *object {
	if choices := schema.list("anyOf"); len(choices) > 0 {
		return asObject(choices[0])
	}
	return schema
}

func impliedTypes(source *object) []any {
	switch {
	case source.has("properties"):
		return []any{"object"}
	case source.has("items"):
		return []any{"array"}
	case allowedStrings(source) != nil:
		return []any{"string"}
	}
	return []any{"string", "number", "boolean", "object", "array"}
}

// allowedStrings is nil unless the schema lists its values, and all are strings.
func allowedStrings(source *object) []any {
	values := source.list("enum")
	if source.has("const") {
		values = []any{source.get("const")}
	}
	if slices.ContainsFunc(values, func(v any) bool { return !is[string](v) || v == "" }) {
		return nil
	}
	return values
}

func basicOfType(source *object, kind any) *object {
	schema := objectOf("type", kind)
	switch {
	case kind == "string" && allowedStrings(source) != nil:
		schema.set("enum", allowedStrings(source))
	case kind == "array" && len(source.child("items").keys) == 0:
		schema.set("items", basic(objectOf("type", []any{"string", "number", "boolean", "object"})))
	case kind == "array":
		schema.set("items", basic(source.child("items")))
	case kind == "object" && source.has("properties"):
		properties := &object{}
		for name, property := range source.child("properties").all() {
			properties.set(name, basic(asObject(property)))
		}
		schema.set("properties", properties)
		undefined := func(name any) bool { return !properties.has(name.(string)) }
		if required := slices.DeleteFunc(slices.Clone(source.list("required")), undefined); len(required) > 0 {
			schema.set("required", required)
		}
	}
	return schema
}

// unkept gives the rules of the source that the rewritten schema lacks.
func unkept(source, schema *object) *object {
	rules := &object{}
	for key, v := range source.all() {
		switch {
		case schema.has(key), slices.Contains([]string{"type", "title", "description", "properties", "items"}, key):
		case key == "const" && schema.has("enum"), key == "required" && len(source.list(key)) == 0, key == "additionalProperties" && v == false:
		default:
			rules.set(key, v)
		}
	}
	return rules
}
