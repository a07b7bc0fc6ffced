package workflow

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// A Signature lists what a trigger requires or returns.
type Signature []Param

// The types of a Param.
const (
	TypeString   = "string"
	TypeInteger  = "integer"
	TypeNumber   = "number"
	TypeBoolean  = "boolean"
	TypeDate     = "date"
	TypeDateTime = "date-time"
	TypeArray    = "array"
	TypeObject   = "object"
	TypeFile     = "file"
)

// A Param is one entry of a signature. Type is empty for an untyped one.
type Param struct {
	Name        string
	Type        string
	Description string
	Rules       Rules
}

// Rules narrow the values of a type. A zero field is a rule that is not declared.
type Rules struct {
	Format               string
	Pattern              string
	Enum                 []string
	MinLength, MaxLength *int
	// Minimum and Maximum are as written: a number, a date, a date-time, today or now.
	Minimum, Maximum   string
	MinItems, MaxItems *int
	Accept             []string
	MaxSize            *int // in bytes
	Content            string
}

// Param finds an entry by its name.
func (s Signature) Param(name string) (Param, bool) {
	for _, param := range s {
		if param.Name == name {
			return param, true
		}
	}
	return Param{}, false
}

// String returns the entry on one line, for a prompt:
// "seats (integer, at least 1): How many travel."
func (p Param) String() string {
	line := p.Name
	if p.Type != "" {
		line += " (" + strings.Join(append([]string{p.Type}, p.Rules.phrases()...), ", ") + ")"
	}
	if p.Description != "" {
		line += ": " + strings.Join(strings.Fields(p.Description), " ")
	}
	return line
}

func (r Rules) phrases() []string {
	var phrases []string
	add := func(declared bool, format string, argument any) {
		if declared {
			phrases = append(phrases, fmt.Sprintf(format, argument))
		}
	}
	count := func(bound *int, format string) {
		if bound != nil {
			add(true, format, *bound)
		}
	}
	add(r.Format != "", "%s", formats[r.Format].name)
	add(r.Pattern != "", "matching %s", shown(r.Pattern))
	add(r.Enum != nil, "one of %s", value.JSON(r.Enum))
	count(r.MinLength, "at least %d characters")
	count(r.MaxLength, "at most %d characters")
	add(r.Minimum != "", "at least %s", r.Minimum)
	add(r.Maximum != "", "at most %s", r.Maximum)
	count(r.MinItems, "at least %d items")
	count(r.MaxItems, "at most %d items")
	add(r.Accept != nil, "ending in %s", value.JSON(r.Accept))
	count(r.MaxSize, "at most %d bytes")
	add(r.Content != "", "written as %s", r.Content)
	return phrases
}

// shown writes a pattern between slashes, with its line breaks as the escapes that mean the same.
func shown(pattern string) string {
	return "/" + strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(pattern) + "/"
}

type property struct {
	Type             string      `json:"type,omitempty"`
	Description      string      `json:"description,omitempty"`
	Format           string      `json:"format,omitempty"`
	Pattern          string      `json:"pattern,omitempty"`
	Enum             []string    `json:"enum,omitempty"`
	MinLength        *int        `json:"minLength,omitempty"`
	MaxLength        *int        `json:"maxLength,omitempty"`
	Minimum          json.Number `json:"minimum,omitempty"`
	Maximum          json.Number `json:"maximum,omitempty"`
	Items            *struct{}   `json:"items,omitempty"`
	MinItems         *int        `json:"minItems,omitempty"`
	MaxItems         *int        `json:"maxItems,omitempty"`
	ContentMediaType string      `json:"contentMediaType,omitempty"`
}

var mediaTypes = map[string]string{"text": "text/plain", "markdown": "text/markdown", "html": "text/html"}

// Schema returns the signature as the JSON Schema of an object, with its
// properties in order. Rules that JSON Schema cannot state are left out.
func (s Signature) Schema() json.RawMessage {
	names, properties := make([]string, len(s)), make([]string, len(s))
	for i, param := range s {
		names[i], properties[i] = param.Name, fmt.Sprintf("%s:%s", value.JSON(param.Name), value.JSON(param.property()))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), value.JSON(names))
}

func (p Param) property() property {
	r := p.Rules
	schema := property{
		Type: p.Type, Description: p.Description, Format: r.Format, Pattern: r.Pattern, Enum: r.Enum,
		MinLength: r.MinLength, MaxLength: r.MaxLength, MinItems: r.MinItems, MaxItems: r.MaxItems, ContentMediaType: mediaTypes[r.Content],
	}
	switch {
	case p.Type == TypeDate || p.Type == TypeDateTime || p.Type == TypeFile:
		schema.Type, schema.Format = TypeString, p.Type
	case p.Type == TypeInteger || p.Type == TypeNumber:
		schema.Minimum, schema.Maximum = json.Number(r.Minimum), json.Number(r.Maximum)
	case p.Type == TypeArray:
		schema.Items = &struct{}{} // any item will do, but providers refuse an array that does not say so
	case r.Format == "url":
		schema.Format, schema.Pattern = "uri", "^https?://"
	case r.Format == "phone":
		schema.Format, schema.Pattern = "", phonePattern
	}
	return schema
}
