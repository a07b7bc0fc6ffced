package toolschema

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A rewriter copies a schema in the Common dialect. The copy admits every value that the original does.
type rewriter struct {
	root *object
	// open has the root and the targets of the references that are being written out.
	open           []*object
	referenceDepth int
	// budget is about how many more bytes may be written. Below zero, no reference is followed.
	budget int
}

func (r *rewriter) rewrite(source *object, depth int) *object {
	if depth > maxDepth {
		return outline(source, "Its details are left out.")
	}
	schema, rules := &object{}, &object{}
	for key, v := range source.all() {
		r.budget -= len(key)
		switch key {
		case "properties", "patternProperties":
			schema.set(key, r.properties(asObject(v), depth+1))
		case "items", "prefixItems", "additionalItems":
			if !isTuple(source) && key == "items" {
				schema.set(key, r.rewrite(asObject(v), depth+1))
			}
		case "additionalProperties":
			if _, isFlag := v.(bool); !isFlag {
				v = r.rewrite(asObject(v), depth+1)
			}
			schema.set(key, v)
		case "anyOf", "oneOf":
			// Choices may overlap once they admit more, so oneOf becomes anyOf.
			if schema.has("anyOf") {
				rules.set(key, v)
			} else if choices := r.each(source.list(key), depth+1); len(choices) > 0 {
				schema.set("anyOf", choices)
			}
		case "$ref", "allOf", "$defs", "definitions":
		default:
			r.budget -= len(encode(nil, v))
			copyKeyword(schema, rules, source, key)
		}
	}
	if isTuple(source) {
		r.addTuple(schema, source, depth+1)
	}
	r.budget -= len(encode(nil, rules))
	schema.quote(rules)
	addFlaggedRequired(schema, source)
	if reference := source.text("$ref"); reference != "" {
		merge(schema, r.follow(reference, depth+1))
	}
	merge(schema, r.each(source.list("allOf"), depth+1)...)
	addItems(schema)
	return schema
}

func (r *rewriter) each(sources []any, depth int) (schemas []any) {
	for _, source := range sources {
		if r.budget -= len("{},"); source != false {
			schemas = append(schemas, r.rewrite(asObject(source), depth))
		}
	}
	return schemas
}

func (r *rewriter) properties(sources *object, depth int) *object {
	properties := &object{}
	for name, source := range sources.all() {
		if r.budget -= len(name) + len(`"":{},`); source != false {
			properties.set(name, r.rewrite(asObject(source), depth))
		}
	}
	return properties
}

// follow writes a reference out, unless it leads back into itself or past the limits.
func (r *rewriter) follow(reference string, depth int) *object {
	r.budget -= len(reference)
	target, found := r.resolve(reference)
	name := path.Base(reference)
	switch {
	case !found:
		return objectOf("description", "Its form is defined at "+reference+".")
	case target == r.root:
		return outline(target, "It has the same form as the arguments as a whole.")
	case slices.Contains(r.open, target):
		return outline(target, "It has the same form as the "+name+" that holds it.")
	case len(r.open) > r.referenceDepth, r.budget < 0:
		return outline(target, "Its form is "+name+", whose details are left out.")
	}
	r.open = append(r.open, target)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.rewrite(target, depth)
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// resolve reads a JSON Pointer into the same schema. Nothing is ever fetched.
func (r *rewriter) resolve(reference string) (*object, bool) {
	pointer, err := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil, false
	}
	var at any = r.root
	for _, step := range steps[1:] {
		list, _ := at.([]any)
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(list) {
			at = list[index]
		} else if at = asObject(at).get(unescapePointer.Replace(step)); at == nil {
			return nil, false
		}
	}
	return asObject(at), true
}

// outline stands in for a schema that is not written out.
func outline(source *object, sentence string) *object {
	schema := &object{}
	if kind := source.text("type"); slices.Contains(jsonTypes, kind) {
		schema.set("type", kind)
	}
	schema.describe(sentence)
	addItems(schema)
	return schema
}

func addItems(schema *object) {
	if slices.Contains(typesOf(schema), any("array")) && !schema.has("items") {
		schema.set("items", &object{})
	}
}

func isTuple(source *object) bool {
	return len(source.list("prefixItems"))+len(source.list("items")) > 0
}

// addTuple gives all the items one schema, since each provider refuses one of the two ways to write a tuple.
func (r *rewriter) addTuple(schema, source *object, depth int) {
	first, rest := source.list("prefixItems"), source.get("items")
	if len(first) == 0 {
		first, rest = source.list("items"), source.get("additionalItems")
	}
	choices := first
	if source.get("maxItems") != json.Number(strconv.Itoa(len(first))) {
		choices = append(slices.Clone(first), rest)
	}
	schema.set("items", anyOf(r.each(choices, depth)))
	order := quoted(first)
	r.budget -= len(order)
	schema.describe("Its first items are, in this order: " + order)
}

// anyOf gives the shortest schema that admits what any of these does.
func anyOf(schemas []any) *object {
	schemas = distinct(schemas)
	switch {
	case len(schemas) == 0, slices.ContainsFunc(schemas, func(schema any) bool { return len(asObject(schema).keys) == 0 }):
		return &object{}
	case len(schemas) == 1:
		return asObject(schemas[0])
	}
	return objectOf("anyOf", schemas)
}

// merge adds the rules of some parts to a schema. Where they disagree, the first stands and the others are quoted.
func merge(schema *object, parts ...any) {
	if len(parts) == 0 {
		return
	}
	rules, required := &object{}, slices.Clone(schema.list("required"))
	descriptions := []any{schema.text("description")}
	repeated := map[*object][]any{}
	for _, part := range parts {
		for key, v := range asObject(part).all() {
			switch {
			case key == "description":
				descriptions = append(descriptions, v)
			case key == "required":
				required = append(required, asObject(part).list(key)...)
			case !schema.has(key):
				schema.set(key, v)
			case key == "properties", key == "patternProperties":
				addProperties(schema.child(key), asObject(v), repeated)
			case key != "title" && len(distinct([]any{schema.get(key), v})) > 1:
				rules.set(key, v)
			}
		}
	}
	for property, more := range repeated {
		merge(property, more...)
	}
	if len(required) > 0 {
		schema.set("required", distinct(required))
	}
	var sentences []string
	for _, description := range distinct(descriptions)[1:] {
		sentences = append(sentences, description.(string))
	}
	schema.describe(strings.Join(sentences, " "))
	schema.quote(rules)
}

// addProperties adds the new ones, and notes the others under the property that they must be merged into.
func addProperties(properties, more *object, repeated map[*object][]any) {
	for name, property := range more.all() {
		if properties.has(name) {
			repeated[properties.child(name)] = append(repeated[properties.child(name)], property)
		} else {
			properties.set(name, property)
		}
	}
}
