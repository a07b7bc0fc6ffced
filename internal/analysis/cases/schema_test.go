package cases

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

func editorSchema() *jsonschema.Schema {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		panic(err)
	}
	return &schema
}

// asJSON fails for a number that a float64 cannot hold.
func asJSON(text string) (document any, fits bool) {
	err := json.Unmarshal(must(yamldoc.Parse(text)).AppendJSON(nil), &document)
	return document, err == nil
}

// The loader lists a mapping's keys when it meets an unknown one, so the test
// puts one into each mapping of a case that has them all.
func TestSchemaAndLoaderAgreeOnKeys(t *testing.T) {
	s, resolved := readingStudio(t), must(editorSchema().Resolve(nil))
	inLoader, root := map[string]bool{}, must(yamldoc.Parse(everything))
	var probe func(node *yamldoc.Node)
	probe = func(node *yamldoc.Node) {
		for _, item := range node.Items {
			probe(item)
		}
		for _, entry := range node.Entries {
			probe(entry.Value)
		}
		written := node.Entries
		node.Entries = append(slices.Clone(written), yamldoc.Entry{Key: "zzzzzzzz", Value: &yamldoc.Node{}})
		text := string(root.AppendJSON(nil))
		node.Entries = written
		for _, finding := range s.check(text) {
			if _, keys, found := strings.Cut(strings.TrimSuffix(finding, "."), "Known keys: "); found {
				inLoader[strings.Join(slices.Sorted(strings.SplitSeq(keys, ", ")), ", ")] = true
				if document, _ := asJSON(text); resolved.Validate(document) == nil {
					t.Errorf("the schema takes an unknown key beside %s", keys)
				}
			}
		}
	}
	probe(root)

	inSchema := map[string]bool{}
	var walk func(*jsonschema.Schema)
	walk = func(schema *jsonschema.Schema) {
		if schema == nil {
			return
		}
		if len(schema.Properties) > 0 {
			inSchema[strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")] = true
		}
		for _, child := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), slices.Collect(maps.Values(schema.Defs)), schema.AnyOf) {
			walk(child)
		}
		walk(schema.Items)
	}
	walk(editorSchema())
	same(t, "keys", inSchema, inLoader)
}
