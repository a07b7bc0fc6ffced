package toolschema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func withProperty(schema string) string { return `{"type":"object","properties":{"p":` + schema + `}}` }

var rewrites = []struct {
	name, schema, want string
	dialect            Dialect
	// admits are arguments that the original admits, and so the result must too.
	admits []string
}{
	{name: "no schema", want: `{"type":"object","properties":{}}`},
	{name: "no properties", schema: `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"}`, want: `{"type":"object","properties":{}}`},
	{name: "an array without items", schema: withProperty(`{"type":["array","null"]}`), want: withProperty(`{"type":["array","null"],"items":{}}`),
		admits: []string{`{"p":[1,"a"]}`, `{"p":null}`}},
	{name: "a choice of required arguments",
		schema: `{"type":"object","properties":{"id":{},"email":{}},"oneOf":[{"required":["id"]},{"required":["email"]}]}`,
		want:   `{"type":"object","properties":{"id":{},"email":{}},"description":"The arguments must fit one of these forms. (1) Required: id. (2) Required: email."}`,
		admits: []string{`{"id":1}`, `{"email":"a"}`}},
	{name: "a tagged union of references",
		schema: `{"anyOf":[{"$ref":"#/$defs/Card"},{"properties":{"by":{"const":"cash"},"note":{}},"required":["by"]},{"type":"null"}],` +
			`"$defs":{"Card":{"properties":{"by":{"const":"card"},"number":{}},"required":["by","number"],"additionalProperties":false}}}`,
		want: `{"type":"object","properties":{"by":{"anyOf":[{"const":"card"},{"const":"cash"}]},"number":{},"note":{}},"required":["by"],` +
			`"description":"The arguments must fit one of these forms. (1) Required: by = \"card\", number. (2) Required: by = \"cash\". Optional: note."}`,
		admits: []string{`{"by":"card","number":4}`, `{"by":"cash","note":"x"}`}},
	{name: "allOf", schema: `{"allOf":[{"properties":{"a":{"minimum":1}},"required":["a"]},{"properties":{"a":{"minimum":2},"b":{}},"required":["b"]}]}`,
		want:   `{"properties":{"a":{"minimum":1,"description":"Further rules, as JSON Schema: {\"minimum\":2}"},"b":{}},"required":["a","b"],"type":"object"}`,
		admits: []string{`{"a":2,"b":0}`}},
	{name: "not and enum at the top", schema: `{"type":"object","not":{"required":["a"]},"enum":[{}]}`,
		want: `{"type":"object","description":"Further rules, as JSON Schema: {\"not\":{\"required\":[\"a\"]}} Further rules, as JSON Schema: {\"enum\":[{}]}","properties":{}}`},
	{name: "a reference beside a description", schema: `{"type":"object","properties":{"p":{"description":"From.","$ref":"#/definitions/a~1b%20c"}},"definitions":{"a/b c":{"type":"string","description":"A day."}}}`,
		want: withProperty(`{"description":"From. A day.","type":"string"}`)},
	{name: "a recursive reference", schema: `{"type":"object","properties":{"p":{"$ref":"#/$defs/Node"}},"$defs":{"Node":{"type":"array","items":{"$ref":"#/$defs/Node"}}}}`,
		want:   withProperty(`{"type":"array","items":{"type":"array","items":{},"description":"It has the same form as the Node that holds it."}}`),
		admits: []string{`{"p":[[[[]]]]}`}},
	{name: "a reference to the whole", schema: withProperty(`{"$ref":"#"}`),
		want: withProperty(`{"type":"object","description":"It has the same form as the arguments as a whole."}`), admits: []string{`{"p":{"p":{}}}`}},
	{name: "a reference to elsewhere", schema: withProperty(`{"$ref":"day.json"}`), want: withProperty(`{"description":"Its form is defined at day.json."}`)},
	{name: "a closed tuple", schema: withProperty(`{"type":"array","items":[{"type":"number"},{"type":"string"}],"maxItems":2}`),
		want: withProperty(`{"type":"array","maxItems":2,"items":{"anyOf":[{"type":"number"},{"type":"string"}]},` +
			`"description":"Its first items are, in this order: [{\"type\":\"number\"},{\"type\":\"string\"}]"}`), admits: []string{`{"p":[1,"a"]}`}},
	{name: "an open tuple", schema: withProperty(`{"type":"array","prefixItems":[{"type":"number"}]}`),
		want: withProperty(`{"type":"array","items":{},"description":"Its first items are, in this order: [{\"type\":\"number\"}]"}`), admits: []string{`{"p":[1,"a"]}`}},
	{name: "older drafts", schema: withProperty(`{"type":"Integer","required":true,"minimum":0,"exclusiveMinimum":true,"description":null}`),
		want: `{"type":"object","properties":{"p":{"type":"integer","exclusiveMinimum":0}},"required":["p"]}`},
	{name: "schemas that are flags", schema: `{"type":"object","properties":{"a":true,"b":false},"required":null}`, want: `{"type":"object","properties":{"a":{}}}`},
	{name: "an unknown type and a lookahead", schema: withProperty(`{"type":"file","pattern":"^(?!x)"}`),
		want: withProperty(`{"description":"Further rules, as JSON Schema: {\"type\":\"file\",\"pattern\":\"^(?!x)\"}"}`)},
	{name: "odd names", dialect: PlainNames, schema: `{"type":"object","properties":{"top":{},"a[b]c":{"type":"string"}},"additionalProperties":false}`,
		want: `{"type":"object","properties":{"top":{}},"additionalProperties":true,` +
			`"description":"The tool also takes these arguments, under exactly these names: {\"a[b]c\":{\"type\":\"string\"}}"}`, admits: []string{`{"a[b]c":"x"}`}},
	{name: "basic limits", dialect: Basic, schema: `{"type":"object","properties":{"p":{"type":"integer","enum":[1,2],"description":"Size."}},"required":["p","q"],"additionalProperties":false}`,
		want: `{"type":"object","properties":{"p":{"type":"integer","description":"Size. Further rules, as JSON Schema: {\"enum\":[1,2]}"}},"required":["p"]}`},
	{name: "basic choices", dialect: Basic, schema: withProperty(`{"description":"Who.","oneOf":[{"const":"me"},{"type":["integer","null"]}]}`),
		want: withProperty(`{"anyOf":[{"type":"string","enum":["me"],"description":"Who."},{"type":"integer"},{"type":"null"}]}`), admits: []string{`{"p":"me"}`, `{"p":null}`}},
}

func TestRefusedSchemasAreRewritten(t *testing.T) {
	for _, c := range rewrites {
		t.Run(c.name, func(t *testing.T) {
			got := Rewrite([]byte(c.schema), c.dialect)
			if string(got) != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
			for _, arguments := range c.admits {
				if err := validate(got, arguments); err != nil {
					t.Errorf("%s is no longer admitted: %v", arguments, err)
				}
			}
		})
	}
}

func validate(text []byte, arguments string) error {
	var schema jsonschema.Schema
	var instance any
	_ = json.Unmarshal([]byte(arguments), &instance)
	if err := json.Unmarshal(text, &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(instance)
}

func TestACleanSchemaKeepsItsBytes(t *testing.T) {
	const clean = `{"type":"object","properties":{"z":{"type":"integer","maximum":18446744073709551615},"$ref":{"type":"object"},` +
		`"a":{"description":"<b>","anyOf":[{"type":"array","items":{"enum":["x",null]}},{"type":"string","pattern":"^(?:a|b)$"}],"default":null}},"required":["z"],"additionalProperties":false}`
	if got := Rewrite([]byte(clean), Common); string(got) != clean {
		t.Errorf("got %s", got)
	}
}

func TestReferencesThatMultiplyAreCutShort(t *testing.T) {
	var definitions []string
	for level := range 30 {
		var properties []string
		for i := range 10 {
			properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#/$defs/L%d"}`, i, level+1))
		}
		definitions = append(definitions, fmt.Sprintf(`"L%d":{"type":"object","properties":{%s}}`, level, strings.Join(properties, ",")))
	}
	got := Rewrite([]byte(`{"$ref":"#/$defs/L0","$defs":{`+strings.Join(definitions, ",")+`}}`), Common)
	if len(got) > 4*maxGrowth || !bytes.Contains(got, []byte(`"p9":{"type":"object","properties":{"p0"`)) || !bytes.Contains(got, []byte("details are left out")) {
		t.Errorf("got %d bytes: %.500s", len(got), got)
	}
}

func FuzzRewrite(f *testing.F) {
	for _, c := range rewrites {
		f.Add([]byte(c.schema), uint8(c.dialect))
	}
	f.Add([]byte(strings.Repeat(`{"allOf":[`, 200)+strings.Repeat(`]}`, 200)), uint8(Basic))
	f.Fuzz(func(t *testing.T, schema []byte, dialect uint8) {
		got := Rewrite(schema, Dialect(dialect))
		if !json.Valid(got) || !bytes.Equal(got, Rewrite(schema, Dialect(dialect))) {
			t.Fatalf("got %s", got)
		}
		top := asObject(parse(got))
		if top.text("type") != "object" || !top.has("properties") || top.has("anyOf") || top.has("enum") {
			t.Fatalf("got %s", got)
		}
		wantAccepted(t, top)
	})
}

func wantAccepted(t *testing.T, schema *object) {
	for _, key := range []string{"$ref", "$defs", "allOf", "oneOf", "not", "prefixItems"} {
		if schema.has(key) {
			t.Fatalf("%s is left in %s", key, encode(nil, schema))
		}
	}
	if schema.text("type") == "array" && !is[*object](schema.get("items")) {
		t.Fatalf("no items in %s", encode(nil, schema))
	}
	for _, property := range schema.child("properties").all() {
		wantAccepted(t, property.(*object))
	}
	for _, choice := range schema.list("anyOf") {
		wantAccepted(t, choice.(*object))
	}
	if schema.has("items") {
		wantAccepted(t, schema.child("items"))
	}
}
