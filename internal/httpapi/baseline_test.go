package httpapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/testenv"
)

// shapeOf gives a line for the schema, and one for each value that it allows.
func shapeOf(place string, s *huma.Schema) []string {
	if s == nil {
		return []string{place}
	}
	lines := []string{strings.TrimSpace(place + " " + strings.TrimPrefix(s.Ref, "#/components/schemas/") + s.Type + " " + s.Format)}
	if s.Items != nil {
		lines = shapeOf(place+"[]", s.Items)
	} else if values, ok := s.AdditionalProperties.(*huma.Schema); ok {
		lines = shapeOf(place+"{}", values)
	}
	for _, choice := range s.Enum {
		lines = append(lines, fmt.Sprint(place, " = ", choice))
	}
	for name, property := range s.Properties {
		lines = append(lines, shapeOf(place+"."+name+map[bool]string{false: "?"}[slices.Contains(s.Required, name)], property)...)
	}
	return lines
}

func TestTheOpenAPIDocumentKeepsItsBaseline(t *testing.T) {
	t.Parallel()
	spec := newWorld(t, "").server.spec
	var lines []string
	for name, schema := range spec.Components.Schemas.Map() {
		lines = append(lines, shapeOf(name, schema)...)
	}
	for path, item := range spec.Paths {
		for _, op := range slices.DeleteFunc([]*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete}, func(op *huma.Operation) bool { return op == nil }) {
			lines = append(lines, fmt.Sprint(op.OperationID, " ", op.Method, " ", path, " ", op.Extensions["x-permission"]))
			for _, parameter := range op.Parameters {
				if parameter.In != "path" {
					lines = append(lines, shapeOf(op.OperationID+" "+parameter.In+" "+parameter.Name, parameter.Schema)...)
				}
			}
			bodies := map[string]map[string]*huma.MediaType{}
			if op.RequestBody != nil {
				bodies["takes"] = op.RequestBody.Content
			}
			for status, response := range op.Responses {
				if bodies[status] = response.Content; len(response.Content) == 0 {
					lines = append(lines, op.OperationID+" "+status)
				}
			}
			delete(bodies, "default")
			for _, side := range slices.Sorted(maps.Keys(bodies)) {
				for contentType, media := range bodies[side] {
					lines = append(lines, shapeOf(op.OperationID+" "+side+" "+contentType, media.Schema)...)
				}
			}
		}
	}
	testenv.Baseline(t, "testdata/openapi.txt", lines)
}
