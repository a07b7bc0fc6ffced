package toolschema

import (
	"fmt"
	"slices"
	"strings"
)

// flattenTop makes the top level what OpenAI and Anthropic demand: an object with properties, and no choice.
func flattenTop(schema *object) {
	choices := schema.list("anyOf")
	rules := &object{}
	for _, key := range []string{"enum", "const"} {
		if schema.has(key) {
			rules.set(key, schema.get(key))
		}
	}
	schema.remove("anyOf", "enum", "const", "items")
	schema.set("type", "object")
	schema.set("properties", schema.child("properties"))
	if len(choices) > 0 {
		addChoices(schema, choices)
	}
	schema.quote(rules)
}

// addChoices offers the arguments of every choice, requires those that all of them require, and lists the choices in words.
func addChoices(schema *object, choices []any) {
	var sentences []string
	variants, demanded := &object{}, &object{}
	choices = slices.DeleteFunc(choices, func(choice any) bool {
		types := typesOf(asObject(choice))
		return len(types) > 0 && !slices.Contains(types, any("object"))
	})
	for i, each := range choices {
		choice := asObject(each)
		flattenTop(choice)
		for name, property := range choice.child("properties").all() {
			variants.set(name, append(variants.list(name), property))
		}
		for _, name := range choice.list("required") {
			demanded.set(name.(string), append(demanded.list(name.(string)), choice))
		}
		sentences = append(sentences, fmt.Sprintf("(%d) %s", i+1, choiceInWords(choice)))
	}
	properties := schema.child("properties")
	for name := range variants.all() {
		if !properties.has(name) {
			properties.set(name, anyOf(variants.list(name)))
		}
	}
	var required []any
	for name := range demanded.all() {
		if len(demanded.list(name)) == len(choices) {
			required = append(required, name)
		}
	}
	merge(schema, objectOf("required", required))
	if len(sentences) > 1 {
		schema.describe("The arguments must fit one of these forms. " + strings.Join(sentences, " "))
	}
}

// choiceInWords gives, for example: Required: kind = "card", number. Optional: note.
func choiceInWords(choice *object) string {
	properties, listed := choice.child("properties"), map[string]bool{}
	sentence := func(label string, names []string) string {
		var terms []string
		for _, name := range names {
			if !listed[name] {
				terms, listed[name] = append(terms, name+allowedValues(properties.child(name))), true
			}
		}
		if len(terms) == 0 {
			return ""
		}
		return " " + label + ": " + strings.Join(terms, ", ") + "."
	}
	var required []string
	for _, name := range choice.list("required") {
		required = append(required, name.(string))
	}
	words := strings.TrimSpace(choice.text("description") + sentence("Required", required) + sentence("Optional", properties.keys))
	if words == "" {
		return "Nothing is required."
	}
	return words
}

func allowedValues(property *object) string {
	switch values := property.list("enum"); {
	case property.has("const"):
		return " = " + quoted(property.get("const"))
	case len(values) == 1:
		return " = " + quoted(values[0])
	case len(values) > 1:
		return " in " + quoted(values)
	}
	return ""
}

// describeOddNames moves the arguments whose names Claude refuses into the description. The model can still pass them.
func describeOddNames(schema *object) {
	properties, odd := schema.child("properties"), &object{}
	for name, property := range properties.all() {
		if name == "" || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") != "" {
			odd.set(name, property)
		}
	}
	if len(odd.keys) > 0 {
		properties.remove(odd.keys...)
		schema.set("additionalProperties", true)
		schema.describe("The tool also takes these arguments, under exactly these names: " + string(encode(nil, odd)))
	}
}
