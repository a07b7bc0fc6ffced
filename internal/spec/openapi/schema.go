package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	yaml "github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi/datamodel/high/base"

	"github.com/archmax/archmax/internal/base/value"
)

const (
	// A schema with more parts than maxSchemaParts loses its deepest levels until it fits.
	maxSchemaParts = 1000
	maxSchemaDepth = 8
	// maxDocumentSchemas bounds the work on a document whose operations share large schemas.
	maxDocumentSchemas = 500_000
)

var errTooManyParts = errors.New("has too many parts")

// A converter turns the schemas of OpenAPI into JSON Schemas that model providers accept. It writes each reference
// out, and stops where a schema would contain itself. What it leaves out only makes a schema admit more.
type converter struct {
	total, parts int
	// open has the references that are being written out.
	open []string
}

// convert gives an empty schema for a missing one. The description, if any, replaces the schema's own.
func (c *converter) convert(proxy *base.SchemaProxy, description string) (schema object, err error) {
	for depth := maxSchemaDepth; depth >= 0; depth-- {
		c.parts = 0
		if schema, err = c.schema(proxy, depth); !errors.Is(err, errTooManyParts) {
			break
		}
	}
	if err == nil {
		setText(schema, "description", clip(description, maxDescriptionChars))
	}
	return schema, err
}

func (c *converter) schema(proxy *base.SchemaProxy, depth int) (object, error) {
	if proxy == nil {
		return object{}, nil
	}
	c.total++
	if c.parts++; c.parts > maxSchemaParts {
		return nil, errTooManyParts
	}
	written, err := proxy.BuildSchema()
	if written == nil {
		return nil, fmt.Errorf("is malformed: %s", clip(fmt.Sprint(err), 300))
	}
	if ref := proxy.GetReference(); ref != "" {
		if slices.Contains(c.open, ref) {
			depth = 0
		}
		c.open = append(c.open, ref)
		defer func() { c.open = c.open[:len(c.open)-1] }()
	}
	schema := keywordsOf(written)
	if depth > 0 {
		if err := errors.Join(c.addChildren(schema, written, depth-1), c.addVariants(schema, written, depth)); err != nil {
			return nil, err
		}
	}
	if isSet(written.Nullable) {
		admitNull(schema)
	}
	if schema["items"] == nil && slices.Contains(typesOf(schema), "array") {
		schema["items"] = object{}
	}
	return schema, nil
}

func (c *converter) addChildren(schema object, written *base.Schema, depth int) (err error) {
	required := slices.Clone(written.Required)
	for name, proxy := range written.Properties.FromOldest() {
		property, err := c.schema(proxy, depth)
		if err != nil {
			return err
		}
		if property["readOnly"] == true { // the server sets it
			required = slices.DeleteFunc(required, func(other string) bool { return other == name })
		} else {
			put(schema, "properties", name, property)
		}
	}
	for _, name := range required {
		addRequired(schema, name)
	}
	if items := written.Items; items != nil && items.IsA() && len(written.PrefixItems) == 0 {
		if schema["items"], err = c.schema(items.A, depth); err != nil {
			return err
		}
	}
	switch more := written.AdditionalProperties; {
	case more == nil || written.PatternProperties != nil:
	case more.IsA():
		schema["additionalProperties"], err = c.schema(more.A, depth)
	case !more.B:
		schema["additionalProperties"] = false
	}
	return err
}

// addVariants merges allOf into the schema. It reads oneOf as anyOf, since the choices of real documents often overlap.
func (c *converter) addVariants(schema object, written *base.Schema, depth int) error {
	var choices []any
	for _, proxy := range slices.Concat(written.OneOf, written.AnyOf) {
		choice, err := c.schema(proxy, depth)
		if err != nil {
			return err
		}
		choices = append(choices, choice)
	}
	if choices != nil {
		schema["anyOf"] = choices
	}
	for _, proxy := range written.AllOf {
		part, err := c.schema(proxy, depth)
		if err != nil {
			return err
		}
		merge(schema, part)
	}
	return nil
}

func merge(schema, part object) {
	for name, property := range objectAt(part, "properties") {
		if own := objectAt(objectAt(schema, "properties"), name); own != nil {
			merge(own, property.(object))
		} else {
			put(schema, "properties", name, property)
		}
	}
	for _, name := range listAt(part, "required") {
		addRequired(schema, name)
	}
	addMissing(schema, part)
}

func addRequired(schema object, name any) {
	if required := listAt(schema, "required"); !slices.Contains(required, name) {
		schema["required"] = append(required, name)
	}
}

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

// keywordsOf gives what a schema says without its other schemas.
func keywordsOf(written *base.Schema) object {
	schema := object{}
	var types []any
	for _, name := range jsonTypes {
		if slices.Contains(written.Type, name) {
			types = append(types, name)
		}
	}
	setTypes(schema, types)
	setText(schema, "description", clip(cmp.Or(written.Description, written.Title), maxDescriptionChars))
	if slices.Contains(written.Type, "string") {
		setText(schema, "format", written.Format)
	}
	if written.ContentMediaType != "" && written.ContentEncoding == "" && !IsText(written.ContentMediaType) {
		schema["format"] = "binary"
	}
	if _, err := regexp.Compile(written.Pattern); err == nil { // the service still checks one that Go cannot read
		setText(schema, "pattern", written.Pattern)
	}
	if isSet(written.ReadOnly) {
		schema["readOnly"] = true
	}
	allowed := written.Enum
	if written.Const != nil {
		allowed = []*yaml.Node{written.Const}
	}
	for _, node := range allowed {
		schema["enum"] = append(listAt(schema, "enum"), valueOf(node))
	}
	if written.Default != nil {
		schema["default"] = valueOf(written.Default)
	}
	for key, count := range map[string]*int64{"minLength": written.MinLength, "maxLength": written.MaxLength, "minItems": written.MinItems, "maxItems": written.MaxItems} {
		if count != nil && *count >= 0 && *count < 1<<31 {
			schema[key] = *count
		}
	}
	setBound(schema, "minimum", "exclusiveMinimum", written.Minimum, written.ExclusiveMinimum)
	setBound(schema, "maximum", "exclusiveMaximum", written.Maximum, written.ExclusiveMaximum)
	return schema
}

// setBound reads both ways to exclude a bound: a flag in OpenAPI 3.0, and a number in 3.1.
func setBound(schema object, key, exclusiveKey string, bound *float64, exclusive *base.DynamicValue[bool, float64]) {
	if exclusive != nil && exclusive.IsB() {
		schema[exclusiveKey] = exclusive.B
	} else if exclusive != nil && exclusive.A {
		key = exclusiveKey
	}
	if bound != nil {
		schema[key] = *bound
	}
}

// valueOf keeps every digit of a number.
func valueOf(node *yaml.Node) any {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && json.Valid([]byte(node.Value)) && node.Tag != "!!str" {
		return json.RawMessage(node.Value)
	}
	var decoded any
	_ = node.Decode(&decoded) // it was written as JSON, and is otherwise null
	plain, _ := value.From(decoded)
	return plain
}

func admitNull(schema object) {
	if types := typesOf(schema); len(types) > 0 && !slices.Contains(types, "null") {
		setTypes(schema, append(types, "null"))
	}
	for key, null := range map[string]any{"enum": json.RawMessage("null"), "anyOf": object{"type": "null"}} {
		list := listAt(schema, key)
		if list != nil && !slices.ContainsFunc(list, func(item any) bool { return string(value.JSON(item)) == string(value.JSON(null)) }) {
			schema[key] = append(list, null)
		}
	}
}

func typesOf(schema object) []any {
	if single, ok := schema["type"].(string); ok {
		return []any{single}
	}
	return listAt(schema, "type")
}

func setTypes(schema object, types []any) {
	if len(types) == 1 {
		schema["type"] = types[0]
	} else if len(types) > 1 {
		schema["type"] = types
	}
}

func setText(schema object, key, text string) {
	if text != "" {
		schema[key] = text
	}
}
