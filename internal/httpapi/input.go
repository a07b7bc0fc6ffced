package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
)

const maxFindings = 20

// jsonText gives a body as UTF-8 without space around it, and an empty one as {}. It copies only one that it must convert.
func jsonText(body []byte) []byte {
	if !utf8.Valid(body) || bytes.HasPrefix(body, []byte("\uFEFF")) {
		body = []byte(textfile.Decode(body))
	}
	if body = bytes.TrimSpace(body); len(body) == 0 {
		return []byte("{}")
	}
	return body
}

// decode checks a body against its schema. No error repeats a value, which may be a secret.
func decode[T any](registry huma.Registry, schema *huma.Schema, body []byte) (in T, err error) {
	data := jsonText(body)
	if err := checkCount(data); err != nil {
		return in, err
	}
	loose, err := outline(registry, schema, data)
	if err != nil {
		var at string
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at = fmt.Sprintf(": it goes wrong at byte %d", syntax.Offset)
		}
		return in, problem.Invalid("input.malformed", "The body is not JSON%s.", at)
	}
	var result huma.ValidateResult
	huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, loose, &result)
	var findings []diag.Diagnostic
	for _, failure := range result.Errors[:min(len(result.Errors), maxFindings)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](failure); ok {
			findings = append(findings, diag.Diagnostic{Severity: diag.Error, Field: fmt.Sprintf("%.100s", detail.Location), Message: detail.Message})
		}
	}
	if len(findings) > 0 {
		slices.SortStableFunc(findings, func(a, b diag.Diagnostic) int { return cmp.Compare(b.Field, a.Field) })
		return in, problem.Findings("input.invalid", cmp.Or(findings[0].Field, "The body"), findings)
	}
	if err := value.Unmarshal(data, &in); err != nil {
		field := "A field"
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			field = mismatch.Field
		}
		return in, problem.Invalid("input.invalid", "%s is not written as its type needs: a whole number without a point, padded base64, or an RFC 3339 time.", field)
	}
	return in, nil
}

// outline decodes as much as the schema has to see. An object that may hold
// anything, as a firing's variables do, is most of a large body and is left empty.
func outline(registry huma.Registry, schema *huma.Schema, data []byte) (loose any, err error) {
	if schema != nil && schema.Ref != "" {
		schema = registry.SchemaFromRef(schema.Ref)
	}
	if schema == nil || schema.Type != huma.TypeObject || data[0] != '{' {
		err = json.Unmarshal(data, &loose)
		return loose, err
	}
	if holdsAnything(schema) {
		return map[string]any{}, json.Unmarshal(data, &struct{}{})
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	object := make(map[string]any, len(fields))
	for name, field := range fields {
		if object[name], err = outline(registry, schema.Properties[name], field); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func holdsAnything(object *huma.Schema) bool {
	values, described := object.AdditionalProperties.(*huma.Schema)
	anyValues := object.AdditionalProperties == nil || described && values.Type == "" && values.Ref == ""
	return anyValues && len(object.Properties) == 0 && object.MinProperties == nil && object.MaxProperties == nil
}
