package workflow

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

func editorSchema(t *testing.T) *jsonschema.Schema {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func TestSchemaAcceptsWhatLoadsCleanly(t *testing.T) {
	resolved, err := editorSchema(t).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range append(slices.Clone(findingCases), [2]string{everything(t), ""}) {
		node, err := yamldoc.Parse(c[0])
		var document any
		if err != nil || json.Unmarshal(node.AppendJSON(nil), &document) != nil {
			continue
		}
		err = resolved.Validate(document)
		if c[1] == "" && err != nil || strings.Contains(c[1], "key.unknown") && err == nil {
			t.Errorf("%s\nthe parser finds %q and the schema %v", c[0], c[1], err)
		}
	}
}

// The parser lists a mapping's keys when it meets an unknown one, so the test
// puts one into each mapping of a workflow that has them all.
func TestSchemaAndParserAgreeOnKeys(t *testing.T) {
	inParser := map[string]bool{"max_iterations, script": true, "rubric": true} // a hook's other keys are custom kinds
	root, _ := yamldoc.Parse(everything(t))
	var probe func(node *yamldoc.Node)
	probe = func(node *yamldoc.Node) {
		for _, item := range node.Items {
			probe(item)
		}
		for _, entry := range node.Entries {
			probe(entry.Value)
		}
		if written := node.Entries; node.Kind == yamldoc.Mapping {
			node.Entries = append(slices.Clone(written), yamldoc.Entry{Key: "zzzzzzzz", Value: &yamldoc.Node{}})
			_, findings := Parse("harbour", string(root.AppendJSON(nil)), "")
			node.Entries = written
			for _, d := range findings {
				if _, keys, found := strings.Cut(strings.TrimSuffix(d.Message, "."), "Known keys: "); found {
					inParser[strings.Join(slices.Sorted(strings.SplitSeq(keys, ", ")), ", ")] = true
				}
			}
		}
	}
	probe(root)

	inSchema := map[string]bool{}
	var walk func(schema *jsonschema.Schema)
	walk = func(schema *jsonschema.Schema) {
		var keys []string
		for key, property := range schema.Properties {
			if forbidden := property.Not != nil; forbidden {
				continue
			}
			if keys = append(keys, key); property.Description == "" {
				t.Errorf("%s has no description", key)
			}
			walk(property)
		}
		if slices.Sort(keys); keys != nil {
			inSchema[strings.Join(keys, ", ")] = true
		}
		for _, child := range slices.AppendSeq(slices.Clone(schema.AnyOf), maps.Values(schema.Defs)) {
			walk(child)
		}
	}
	walk(editorSchema(t))
	same(t, "keys", slices.Sorted(maps.Keys(inSchema)), slices.Sorted(maps.Keys(inParser)))
}
