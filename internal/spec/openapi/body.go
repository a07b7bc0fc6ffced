package openapi

import (
	"fmt"
	"maps"
	"mime"
	"slices"
	"strings"

	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"

	"github.com/archmax/archmax/internal/spec/policy"
)

// BodyArgument is the argument that holds a request's body.
const BodyArgument = "body"

// A Format is a way to write a body. Of several that an operation takes, the first of this list is used.
type Format int

// The formats.
const (
	JSON Format = iota
	Form
	Multipart
	// Text is a string that is sent as it is, such as XML.
	Text
	// Binary is the content of a file.
	Binary
)

// A Body describes what an operation is sent.
type Body struct {
	Format    Format
	MediaType string
	Required  bool
	// Schema is that of the argument body. It is nil if only files are sent.
	Schema object
	// Styles has the fields of a form for which the document gives one.
	Styles map[string]Style
	Files  []File
}

// A File is an argument that names files of the workspace. It is not inside body, since the rules about files look at a call's own arguments.
type File struct {
	Argument string
	// Field is its name in a multipart body.
	Field          string
	Required, Many bool
	Description    string
}

func (f File) schema() object {
	description := strings.TrimSpace("The path of a file in the workspace, whose content is sent. " + f.Description)
	if f.Many {
		return object{"type": "array", "items": object{"type": "string", "description": description}}
	}
	return object{"type": "string", "description": description}
}

// Paths lists the arguments that name files, for the policy.
func (o *Operation) Paths() (paths []policy.PathArg) {
	if o.Body != nil {
		for _, file := range o.Body.Files {
			paths = append(paths, policy.PathArg{Name: file.Argument, Access: policy.Read})
		}
	}
	return paths
}

// IsJSON reports whether a media type is JSON, such as application/vnd.api+json.
func IsJSON(mediaType string) bool {
	plain, _, _ := mime.ParseMediaType(mediaType)
	return strings.HasSuffix(plain, "/json") || strings.HasSuffix(plain, "+json")
}

// IsText reports whether a media type is one of text.
func IsText(mediaType string) bool {
	plain, _, _ := mime.ParseMediaType(mediaType)
	kind := plain[strings.LastIndexAny(plain, "/+")+1:]
	return strings.HasPrefix(plain, "text/") || slices.Contains([]string{"json", "xml", "yaml", "x-yaml", "x-ndjson", "x-www-form-urlencoded", "graphql"}, kind)
}

func formatOf(mediaType string) Format {
	switch plain, _, _ := mime.ParseMediaType(mediaType); {
	case IsJSON(plain), plain == "*/*":
		return JSON
	case plain == "application/x-www-form-urlencoded":
		return Form
	case plain == "multipart/form-data":
		return Multipart
	case IsText(plain):
		return Text
	}
	return Binary
}

// bodyOf gives nil for a body that has no media type.
func bodyOf(written *v3.RequestBody, schemas *converter) (chosen *Body, _ error) {
	for mediaType, content := range written.Content.FromOldest() {
		schema, err := schemas.convert(content.Schema, written.Description)
		if err != nil {
			return nil, fmt.Errorf("the schema of its body %w", err)
		}
		b := &Body{Format: formatOf(mediaType), MediaType: mediaType, Required: isSet(written.Required), Schema: schema, Styles: map[string]Style{}}
		for field, encoding := range content.Encoding.FromOldest() {
			if encoding.Style != "" || encoding.Explode != nil {
				b.Styles[field] = styleOf(orForm(encoding.Style), encoding.Explode)
			}
		}
		b.shape()
		// Only a multipart body can carry files beside other fields.
		if chosen == nil || b.rank() < chosen.rank() {
			chosen = b
		}
	}
	return chosen, nil
}

func orForm(style string) string {
	if slices.Contains(styles[InQuery], style) {
		return style
	}
	return "form"
}

func (b *Body) rank() Format {
	if b.Format == Multipart && b.Files != nil {
		return -1
	}
	return b.Format
}

// shape fits the schema to the format.
func (b *Body) shape() {
	description := textAt(b.Schema, "description")
	if isBinary(b.Schema) {
		b.Format = Binary
	}
	switch b.Format {
	case JSON:
		if strings.Contains(b.MediaType, "*") {
			b.MediaType = "application/json"
		}
	case Form:
		b.Schema["type"] = "object"
	case Multipart:
		b.Schema["type"] = "object"
		b.takeOutFiles()
	case Text:
		b.Schema = object{"type": "string", "description": strings.TrimSpace("The text to send, as " + b.MediaType + ". " + description)}
	case Binary:
		b.Schema, b.Files = nil, []File{{Argument: BodyArgument, Required: b.Required, Description: description}}
	}
}

func (b *Body) takeOutFiles() {
	properties, required := objectAt(b.Schema, "properties"), listAt(b.Schema, "required")
	for _, field := range slices.Sorted(maps.Keys(properties)) {
		schema := objectAt(properties, field)
		if many := isBinary(objectAt(schema, "items")); many || isBinary(schema) {
			b.Files = append(b.Files, File{Field: field, Many: many, Required: slices.Contains(required, any(field)), Description: textAt(schema, "description")})
			required = slices.DeleteFunc(required, func(name any) bool { return name == field })
			delete(properties, field)
		}
	}
	if b.Files == nil {
		return
	}
	if b.Schema["required"] = required; len(required) == 0 {
		b.Required = false
		delete(b.Schema, "required")
	}
	if len(properties) == 0 {
		b.Schema = nil
	}
}

func isBinary(schema object) bool { return schema["format"] == "binary" }
