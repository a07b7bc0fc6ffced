package resttools

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

const maxComplaintBytes = 1500

// A checker holds arguments to a schema, which it prepares on the first call.
type checker struct {
	schema   json.RawMessage
	prepare  sync.Once
	resolved *jsonschema.Resolved
	err      error
}

// check gives the arguments with every digit of their numbers. Models write null for an argument that they leave out.
func (c *checker) check(written json.RawMessage) (map[string]any, error) {
	c.prepare.Do(func() {
		schema := &jsonschema.Schema{}
		if c.err = json.Unmarshal(c.schema, schema); c.err == nil {
			c.resolved, c.err = schema.Resolve(nil)
		}
	})
	if c.err != nil {
		return nil, fmt.Errorf("the operation's schema is malformed: %w", c.err)
	}
	args, err := value.Object(written)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(args, func(_ string, v any) bool { return v == nil })
	var plain any // the validator takes a json.Number for a string
	if err := json.Unmarshal(value.JSON(args), &plain); err != nil {
		return nil, err
	}
	if err := c.resolved.Validate(plain); err != nil {
		return nil, fmt.Errorf("the arguments do not fit the tool's schema: %s", complaint(err))
	}
	return args, checkSpelling(args, c.resolved.Schema())
}

// complaint keeps the innermost place of those that the validator has passed through.
func complaint(err error) string {
	text, place := err.Error(), ""
	for strings.HasPrefix(text, "validating ") {
		place, text, _ = strings.Cut(strings.TrimPrefix(text, "validating "), ": ")
	}
	if place = strings.NewReplacer("/properties/", ".", "/items", "[]", "/additionalProperties", ".*").Replace(place); place != "root" && place != "" {
		text = "in " + strings.TrimPrefix(place, ".") + ", " + text
	}
	return strings.ToValidUTF8(text[:min(len(text), maxComplaintBytes)], "")
}

// checkSpelling refuses "Amount" where the schema has "amount". Many servers take one for the other, so it would pass by a guard.
func checkSpelling(v any, schema *jsonschema.Schema) error {
	if schema == nil {
		return nil
	}
	for _, choice := range schema.AnyOf {
		if err := checkSpelling(v, choice); err != nil {
			return err
		}
	}
	items, _ := v.([]any)
	for _, item := range items {
		if err := checkSpelling(item, schema.Items); err != nil {
			return err
		}
	}
	fields, _ := v.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		for name := range schema.Properties {
			if schema.Properties[key] == nil && strings.EqualFold(name, key) {
				return fmt.Errorf("the field %s must be spelled %s", yamldoc.Quote(key), yamldoc.Quote(name))
			}
		}
		if err := checkSpelling(fields[key], schema.Properties[key]); err != nil {
			return err
		}
	}
	return nil
}
