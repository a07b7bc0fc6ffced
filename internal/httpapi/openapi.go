package httpapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/service/wire"
)

const (
	jsonType   = "application/json"
	eventsType = "text/event-stream"
	yamlType   = "application/yaml"
)

func newSpec(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[db.Time](), reflect.TypeFor[time.Time]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.Clearable[string]](), reflect.TypeFor[string]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.Clearable[*float64]](), reflect.TypeFor[float64]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.Clearable[[]byte]](), reflect.TypeFor[[]byte]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.Clearable[authored.Model]](), reflect.TypeFor[authored.Model]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.Clearable[*kits.SandboxChange]](), reflect.TypeFor[kits.SandboxChange]())
	schemas.RegisterTypeAlias(reflect.TypeFor[json.Number](), reflect.TypeFor[float64]())
	schemas.RegisterTypeAlias(reflect.TypeFor[spend.Money](), reflect.TypeFor[float64]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "archmax", Version: version, Description: "Each operation's x-permission is what its caller needs. " +
			"With a sign-in cookie, the header " + OrganizationHeader + " names the organization that a request is for."},
		Servers: []*huma.Server{{URL: apiPrefix}},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"key":   {Type: "http", Scheme: "bearer", Description: "An API key."},
			"login": {Type: "apiKey", In: "cookie", Name: loginCookie},
		}},
	}
}

func schemaOf[T any](spec *huma.OpenAPI) *huma.Schema {
	return spec.Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func bytesAs(contentType string) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{contentType: {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
}

var pathParameter = regexp.MustCompile(`\{(\w+)(\.\.\.)?\}`)

// describe adds a route to the document, and gives the reader of its body.
func describe[In, Out any](spec *huma.OpenAPI, r route) (read func(*call) (In, error)) {
	method, path, _ := strings.Cut(r.on, " ")
	success := &huma.Response{Description: http.StatusText(r.status)}
	op := &huma.Operation{
		Method: method, Path: strings.ReplaceAll(path, "...", ""), OperationID: r.id, Summary: r.about,
		Extensions: map[string]any{"x-permission": r.needs},
		Responses: map[string]*huma.Response{strconv.Itoa(r.status): success, "default": {
			Description: "A refusal", Content: map[string]*huma.MediaType{"application/problem+json": {Schema: schemaOf[problem.Problem](spec)}},
		}},
	}
	if r.tenants {
		op.Extensions["x-tenants"] = true
	}
	if r.needs != access.Public {
		op.Security = []map[string][]string{{"key": {}}, {"login": {}}}
	}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		parameter := &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}
		if match[2] != "" {
			parameter.Description = "It may hold slashes."
		}
		op.Parameters = append(op.Parameters, parameter)
	}
	for _, o := range r.options {
		op.Parameters = append(op.Parameters, &huma.Param{Name: o.name, In: o.in, Description: o.about, Schema: &huma.Schema{Type: o.kind}})
	}
	switch out := any(*new(Out)).(type) {
	case none:
	case mcpExchange:
		out.describe(op.Responses)
	case download, piped:
		success.Content = bytesAs("application/octet-stream")
	case sessions.Stream, aguiStream:
		success.Content = map[string]*huma.MediaType{eventsType: {Schema: &huma.Schema{Type: "string"}}}
	case sessions.Receipt:
		op.Responses["200"] = &huma.Response{Description: "With wait", Content: map[string]*huma.MediaType{jsonType: {Schema: schemaOf[runner.Outcome](spec)}}}
		success.Content = map[string]*huma.MediaType{jsonType: {Schema: schemaOf[receipt](spec)}}
	default:
		success.Content = map[string]*huma.MediaType{jsonType: {Schema: schemaOf[Out](spec)}}
	}
	if op.RequestBody, read = describeBody[In](spec, r.limit); op.RequestBody != nil {
		op.RequestBody.Extensions = map[string]any{"x-max-bytes": r.limit}
	}
	spec.AddOperation(op)
	return read
}

func describeBody[In any](spec *huma.OpenAPI, limit int64) (*huma.RequestBody, func(*call) (In, error)) {
	switch body := any(*new(In)).(type) {
	case none:
		return nil, func(*call) (in In, err error) { return in, nil }
	case upload:
		return &huma.RequestBody{Required: true, Content: bytesAs("application/octet-stream")}, func(c *call) (In, error) {
			content, err := c.body(limit)
			return any(upload{Content: content, Size: c.r.ContentLength, Condition: c.condition()}).(In), err
		}
	case declarer:
		described, read := body.describe(spec, limit)
		return described, func(c *call) (In, error) {
			in, err := read(c)
			return in.(In), err
		}
	}
	registry, schema := spec.Components.Schemas, schemaOf[In](spec)
	required := len(registry.SchemaFromRef(schema.Ref).Required) > 0
	return &huma.RequestBody{Required: required, Content: map[string]*huma.MediaType{jsonType: {Schema: schema}}}, func(c *call) (in In, err error) {
		body, err := c.readBody(limit)
		if err != nil {
			return in, err
		}
		return decode[In](registry, schema, body)
	}
}

// A declaration is a YAML file of version 1, sent as it is or as JSON with the Keys.
type declaration[Keys any] []byte

// A declarer is a body that describes and reads itself.
type declarer interface {
	describe(spec *huma.OpenAPI, limit int64) (*huma.RequestBody, func(*call) (any, error))
}

func (declaration[Keys]) describe(spec *huma.OpenAPI, limit int64) (*huma.RequestBody, func(*call) (any, error)) {
	described, readKeys := describeBody[Keys](spec, limit)
	described.Content[yamlType] = &huma.MediaType{Schema: &huma.Schema{Type: "string"}}
	return described, func(c *call) (any, error) {
		if c.sendsYAML() {
			text, err := c.readBody(limit)
			return declaration[Keys](text), err
		}
		keys, err := readKeys(c)
		text := authored.YAML(keys)
		if !bytes.HasPrefix(text, []byte("version:")) {
			text = append([]byte("version: 1\n"), text...)
		}
		return declaration[Keys](text), err
	}
}

func (c *call) sendsYAML() bool { return strings.Contains(c.r.Header.Get("Content-Type"), "yaml") }

// replacing gives the text to save at a path of the draft. JSON has no comments, so it keeps those of the file.
func (d declaration[Keys]) replacing(c *call, path string) []byte {
	if c.sendsYAML() {
		return d
	}
	replaced, _ := c.server.app.Content.ReadFile(c, c.env, path, "") // the file may be new
	return authored.WithComments(d, replaced)
}
