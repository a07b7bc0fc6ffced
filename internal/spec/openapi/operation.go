package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pb33f/libopenapi/datamodel/high/base"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/connection"
)

// maxDescriptionChars is the most that Azure OpenAI takes for a tool.
const maxDescriptionChars = 1024

// Where a parameter goes.
const (
	InPath   = "path"
	InQuery  = "query"
	InHeader = "header"
)

// An Operation is one request that a tool makes. If it has a Problem, the rest is not to be used.
type Operation struct {
	OperationSummary
	Description string
	Parameters  []Parameter
	// Body is nil if the request has none.
	Body *Body
	// KeyHeader is in lower case. It is set if the operation takes the idempotency key under another name than the usual one.
	KeyHeader string
	// Accept is the header of that name, or empty.
	Accept     string
	Credential connection.Placement
}

// A Parameter is an argument that goes into the path, the query or a header.
type Parameter struct {
	// Argument is Name, unless that is taken or has characters that model providers refuse.
	Argument string
	Name, In string
	Style
	// AsJSON means that the value is sent as JSON text.
	AsJSON   bool
	Required bool
	Schema   object
}

// A Style says how a list or an object is written as text. OpenAPI defines the kinds.
type Style struct {
	Kind    string
	Explode bool
}

// OnlyReads reports whether HTTP promises that the request changes nothing.
func (o *Operation) OnlyReads() bool {
	return o.Method == "GET" || o.Method == "HEAD"
}

// ownHeaders are set by archmax or by HTTP itself, so they are never arguments.
var ownHeaders = []string{
	"accept", "accept-encoding", "authorization", "connection", "content-length", "content-type", "cookie", "expect", "host",
	"idempotency-key", "proxy-authorization", "te", "trailer", "transfer-encoding", "upgrade",
}

// For gives the operation as one connection calls it. The parameter that carries its credential is then no argument.
func (o *Operation) For(c *connection.Connection) *Operation {
	bound := *o
	if c.Credential == "" && c.OAuth == nil {
		return &bound
	}
	bound.Credential = c.PlacementOr(o.Credential)
	in := map[connection.PlacementKind]string{connection.AsHeader: InHeader, connection.AsQuery: InQuery}[bound.Credential.As]
	bound.Parameters = slices.DeleteFunc(slices.Clone(o.Parameters), func(p Parameter) bool {
		return p.In == in && strings.EqualFold(p.Name, bound.Credential.Name)
	})
	return &bound
}

// Arguments gives the JSON Schema of the tool's arguments. It has no references, and is an object.
func (o *Operation) Arguments() json.RawMessage {
	properties, required := object{}, []string(nil)
	add := func(name string, schema object, isRequired bool) {
		if properties[name] = schema; isRequired {
			required = append(required, name)
		}
	}
	for _, p := range o.Parameters {
		add(p.Argument, p.Schema, p.Required)
	}
	if o.Body != nil {
		for _, file := range o.Body.Files {
			add(file.Argument, file.schema(), file.Required)
		}
		if o.Body.Schema != nil {
			add(BodyArgument, o.Body.Schema, o.Body.Required)
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	return value.JSON(schema)
}

// ArgumentNames lists the tool's arguments.
func (o *Operation) ArgumentNames() []string {
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(o.Arguments(), &schema) // it has just been encoded
	return slices.Sorted(maps.Keys(schema.Properties))
}

func (o *Operation) describe(document *v3.Document, written *v3.Operation, schemas *converter) error {
	if written == nil {
		return fmt.Errorf("%s %s is malformed", o.Method, yamldoc.Quote(o.Path))
	}
	o.Description = clip(strings.TrimSpace(cmp.Or(written.Summary, o.Method+" "+o.Path)+"\n\n"+written.Description), maxDescriptionChars)
	o.Accept, o.Credential = acceptOf(written), credentialOf(document, written)
	for _, p := range written.Parameters {
		if err := o.addParameter(p, schemas); err != nil {
			return err
		}
	}
	o.addUndeclared()
	if written.RequestBody != nil && !o.OnlyReads() {
		var err error
		if o.Body, err = bodyOf(written.RequestBody, schemas); err != nil {
			return err
		}
	}
	o.nameArguments()
	return nil
}

var styles = map[string][]string{
	InPath: {"simple", "label", "matrix"}, InQuery: {"form", "spaceDelimited", "pipeDelimited", "deepObject"}, InHeader: {"simple"},
}

func styleOf(kind string, explode *bool) Style {
	return Style{kind, *cmp.Or(explode, new(kind == "form"))}
}

func (o *Operation) addParameter(written *v3.Parameter, schemas *converter) (err error) {
	p := Parameter{Name: written.Name, In: written.In, Required: written.In == InPath || isSet(written.Required)}
	known := styles[p.In]
	switch {
	case p.In == InHeader && strings.EqualFold(p.Name, "X-Idempotency-Key"):
		o.KeyHeader = strings.ToLower(p.Name)
		return nil
	case p.In == "cookie" && !p.Required, p.In == InHeader && slices.Contains(ownHeaders, strings.ToLower(p.Name)):
		return nil
	case p.In == InPath && !strings.Contains(o.Path, "{"+p.Name+"}"):
		return nil
	case known == nil || p.Name == "":
		return fmt.Errorf("its parameter %s must have a name, and be in the path, the query or a header", yamldoc.Quote(p.Name))
	case !slices.Contains(known, cmp.Or(written.Style, known[0])):
		return fmt.Errorf("its parameter %s has the style %s, and may have %s", yamldoc.Quote(p.Name), yamldoc.Quote(written.Style), yamldoc.Join(known))
	}
	p.Style = styleOf(cmp.Or(written.Style, known[0]), written.Explode)
	schema := written.Schema
	for mediaType, content := range written.Content.FromOldest() {
		schema, p.AsJSON = content.Schema, IsJSON(mediaType)
	}
	if p.Schema, err = schemas.convert(schema, written.Description); err != nil {
		return fmt.Errorf("the schema of its parameter %s %w", yamldoc.Quote(p.Name), err)
	}
	o.Parameters = append(slices.DeleteFunc(o.Parameters, func(other Parameter) bool { return other.Name == p.Name && other.In == p.In }), p)
	return nil
}

// addUndeclared lets a document that is written by hand leave the parameters of its path undescribed.
func (o *Operation) addUndeclared() {
	for _, rest := range strings.Split(o.Path, "{")[1:] {
		name, _, closed := strings.Cut(rest, "}")
		if closed && !slices.ContainsFunc(o.Parameters, func(p Parameter) bool { return p.In == InPath && p.Name == name }) {
			schema := object{"type": []any{"string", "number"}}
			o.Parameters = append(o.Parameters, Parameter{Name: name, In: InPath, Style: Style{Kind: "simple"}, Required: true, Schema: schema})
		}
	}
}

// nameArguments gives a contested name to the path first, and adds its place to the others, as in id_query.
func (o *Operation) nameArguments() {
	taken := map[string]bool{BodyArgument: o.Body != nil}
	name := func(written, place string) string {
		argument := cmp.Or(nameOf(written), place)
		for taken[strings.ToLower(argument)] {
			argument += "_" + place
		}
		taken[strings.ToLower(argument)] = true
		return argument
	}
	for _, in := range []string{InPath, InQuery, InHeader} {
		for i, p := range o.Parameters {
			if p.In == in {
				o.Parameters[i].Argument = name(p.Name, in)
			}
		}
	}
	if o.Body != nil && o.Body.Format == Multipart {
		for i, file := range o.Body.Files {
			o.Body.Files[i].Argument = name(file.Field, "file")
		}
	}
}

// acceptOf asks for JSON wherever the operation has it.
func acceptOf(written *v3.Operation) string {
	var offered []string
	if written.Responses != nil {
		for response := range written.Responses.Codes.ValuesFromOldest() {
			offered = slices.AppendSeq(offered, response.Content.KeysFromOldest())
		}
	}
	if at := slices.IndexFunc(offered, IsJSON); at >= 0 {
		return offered[at]
	}
	slices.Sort(offered)
	return strings.Join(slices.Compact(offered), ", ")
}

// credentialOf chooses among the security schemes that an operation allows. A bearer token is the default.
func credentialOf(document *v3.Document, written *v3.Operation) connection.Placement {
	requirements := written.Security
	if requirements == nil {
		requirements = document.Security
	} else if len(requirements) == 0 {
		return connection.Placement{As: connection.AsNothing}
	}
	if document.Components == nil {
		return connection.Placement{}
	}
	schemes := document.Components.SecuritySchemes
	var allowed []connection.Placement
	for _, name := range schemeNames(requirements, slices.Collect(schemes.KeysFromOldest())) {
		if scheme := schemes.GetOrZero(name); scheme != nil {
			allowed = append(allowed, placementOf(scheme))
		}
	}
	if len(allowed) == 0 || slices.Contains(allowed, connection.Placement{}) {
		return connection.Placement{}
	}
	return allowed[0]
}

// schemeNames lists first the schemes that are enough by themselves. A document that requires none allows all that it has.
func schemeNames(requirements []*base.SecurityRequirement, all []string) (names []string) {
	if len(requirements) == 0 {
		return all
	}
	bySize := func(a, b *base.SecurityRequirement) int { return len(keysOf(a)) - len(keysOf(b)) }
	for _, requirement := range slices.SortedStableFunc(slices.Values(requirements), bySize) {
		names = append(names, keysOf(requirement)...)
	}
	return names
}

func keysOf(r *base.SecurityRequirement) []string {
	return slices.Collect(r.Requirements.KeysFromOldest())
}

func placementOf(scheme *v3.SecurityScheme) connection.Placement {
	places := map[string]connection.PlacementKind{InHeader: connection.AsHeader, InQuery: connection.AsQuery, "cookie": connection.AsCookie}
	if as, known := places[scheme.In]; known && scheme.Type == "apiKey" && scheme.Name != "" {
		return connection.Placement{As: as, Name: scheme.Name}
	}
	if strings.EqualFold(scheme.Scheme, "basic") {
		return connection.Placement{As: connection.AsBasic}
	}
	return connection.Placement{}
}

func isSet(flag *bool) bool { return flag != nil && *flag }
