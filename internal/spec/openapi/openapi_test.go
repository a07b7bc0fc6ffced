package openapi

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/archmax/archmax/internal/base/value"
)

const orchard = `openapi: 3.0.3
info: { title: Orchard, version: "2" }
servers: [{ url: "https://{region}.orchard.example/v2", variables: { region: { default: eu } } }]
x-shared: &shared { summary: Plant a tree }
paths:
  /trees/{id}:
    parameters: [{ name: id, in: path, schema: { type: integer }, example: 7 }]
    put:
      <<: *shared
      operationId: trees/plant
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Tree" } } } }
      responses: { 200: { description: Planted, content: { application/json: { schema: { $ref: "answers.yaml#/Tree" } } } } }
    get: { operationId: twin, parameters: [{ $ref: "#/paths/~1trees~1%7Bid%7D/parameters/0" }] }
  /trees:
    get: { operationId: twin }
    post: { operationId: graft, requestBody: { $ref: "https://elsewhere.example/graft.yaml" } }
components:
  schemas:
    Unused: { type: string }
    Tree:
      type: object
      required: [id, kind]
      properties:
        id: { type: integer, readOnly: true }
        kind: { type: string, enum: ["007", "2030-01-01", "no"], nullable: true }
        example: { type: number, minimum: 0, exclusiveMinimum: true }
        grafts: { type: array, items: { $ref: "#/components/schemas/Tree" } }
`

func schemaOf(t *testing.T, version, schema, components string) string {
	t.Helper()
	document, err := Read(fmt.Sprintf("openapi: %s\npaths: { /: { post: { requestBody: { content: { application/json: { schema: %s } } } } } }\ncomponents: { schemas: { %s } }", version, schema, components))
	if err != nil {
		t.Fatal(err)
	}
	if o := document.Operations[0]; o.Problem == "" {
		return string(value.JSON(o.Body.Schema))
	}
	return document.Operations[0].Problem
}

func TestSchemasAreWrittenOut(t *testing.T) {
	const a, b = `{ $ref: "#/components/schemas/A" }`, `{ $ref: "#/components/schemas/B" }`
	for _, c := range []struct{ version, schema, components, want string }{
		{"3.0", "{ type: array }", "", `{"items":{},"type":"array"}`},
		{"3.1.0", "{ type: [integer, 'null'], exclusiveMaximum: 5, const: 9007199254740993 }", "", `{"enum":[9007199254740993],"exclusiveMaximum":5,"type":["integer","null"]}`},
		{"3.1.0", "{ type: string, pattern: '^(?!a)' }", "", `{"type":"string"}`},
		{"3.1.0", `{ $ref: "#/components/schemas/A", description: Mine }`, "A: { type: string, description: Its own }", `{"description":"Mine","type":"string"}`},
		{"3.0.3", "{ allOf: [" + a + ", { required: [b], properties: { b: { type: boolean } } }] }", "A: { type: object, required: [a], properties: { a: {} } }",
			`{"properties":{"a":{},"b":{"type":"boolean"}},"required":["a","b"],"type":"object"}`},
		{"3.0.3", a, "A: { type: object, oneOf: [" + b + "] }, B: { allOf: [" + a + "], required: [b] }", `{"anyOf":[{"required":["b"],"type":"object"}],"type":"object"}`},
		{"3.0.3", a, "A: " + b + ", B: " + a, "only leads to more references"},
		{"3.0.3", a, "", "which the document does not have"},
	} {
		if got := schemaOf(t, c.version, c.schema, c.components); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s, want %s", c.schema, got, c.want)
		}
	}
}

func TestASchemaThatMultipliesIsCutShort(t *testing.T) {
	var components []string
	for level := range 30 {
		next := fmt.Sprintf(`{ $ref: "#/components/schemas/S%d" }`, level+1)
		components = append(components, fmt.Sprintf("S%d: { type: object, properties: { a: %s, b: %[2]s, c: %[2]s, d: %[2]s } }", level, next))
	}
	got := schemaOf(t, "3.1.0", `{ $ref: "#/components/schemas/S0" }`, strings.Join(components, ", ")+", S30: {}")
	if parts := strings.Count(got, `"type"`); parts < 100 || parts > maxSchemaParts {
		t.Errorf("it has %d parts: %.300s", parts, got)
	}
}

func TestAnImportKeepsWhatTheChosenOperationsNeed(t *testing.T) {
	marked := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(orchard, "\n", "\r\n"))) {
		marked = append(marked, byte(unit), byte(unit>>8))
	}
	source, err := Open(marked)
	if err != nil {
		t.Fatal(err)
	}
	listing := fmt.Sprint(source.Listing)
	for _, phrase := range []string{"https://eu.orchard.example/v2", "{get_trees get_trees GET /trees ", "{get_trees_id ", "{trees_plant trees/plant PUT /trees/{id} Plant a tree }", "only references that start with #/"} {
		if !strings.Contains(listing, phrase) {
			t.Errorf("want %q in %s", phrase, listing)
		}
	}
	const arguments = `{"additionalProperties":false,"properties":{"body":{"properties":{"example":{"exclusiveMinimum":0,"type":"number"},"grafts":{"items":{"type":"object"},"type":"array"},` +
		`"kind":{"enum":["007","2030-01-01","no",null],"type":["string","null"]}},"required":["kind"],"type":"object"},"id":{"type":"integer"}},"required":["id","body"],"type":"object"}`
	for _, file := range []string{"a.yaml", "a.json"} {
		text, kept, err := source.Keep([]string{"trees/*", "get_trees_id"}, file)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(kept.Find("trees_plant").Arguments()); got != arguments || fmt.Sprint(kept.Names()) != "[get_trees_id trees_plant]" || strings.Contains(string(text), "Unused") {
			t.Errorf("got %s from\n%s", got, text)
		}
	}
	for choice, phrase := range map[string]string{"graft": "cannot be used", "trees_plnt": "did you mean trees_plant?"} {
		if _, _, err := source.Keep([]string{choice}, "a.yaml"); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%s gave %v", choice, err)
		}
	}
}

func TestWhatIsNoDocumentIsNamed(t *testing.T) {
	for text, phrase := range map[string]string{
		`{"swagger":"2.0"}`:                         "Swagger 2",
		"<!doctype html>":                           "not an OpenAPI document",
		"openapi: 4.0.0":                            "reads 3.0 and 3.1",
		"openapi: 3.1.0":                            "no operations",
		"{\n\"openapi\": [}":                        "line 2",
		"openapi: 3.1.0\npaths: { a: { get: {} } }": "must start with a slash",
	} {
		if _, err := Read(text); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(orchard)
	f.Add("openapi: 3.1.0\npaths: { /: { post: { parameters: [null, 1, { in: query, name: a, content: { a: null } }], security: [null, 1], requestBody: { content: { multipart/form-data: { encoding: { a: null } }, b: null } } } } }")
	f.Fuzz(func(t *testing.T, text string) {
		document, err := Read(text)
		if err != nil {
			return
		}
		for _, o := range document.Operations {
			if _, err := value.Object(o.Arguments()); err != nil {
				t.Error(err)
			}
		}
	})
}
