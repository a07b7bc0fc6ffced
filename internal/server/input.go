package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/diag"
	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/textfile"
	"github.com/archmax/archmax/internal/value"
)

const (
	maxFindings = 20
	// maxJSONValues bounds the memory that a large body of tiny values would take.
	maxJSONValues = 1_000_000
)

// decode checks a body against its schema. No error repeats a value, which may be a secret.
func decode[T any](registry huma.Registry, schema *huma.Schema, body []byte) (in T, err error) {
	data := []byte(cmp.Or(strings.TrimSpace(textfile.Decode(body)), "{}"))
	if countValues(data) > maxJSONValues {
		return in, problem.TooLarge("The body has more than a million values.")
	}
	var loose any
	if err := json.Unmarshal(data, &loose); err != nil {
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

// countValues counts the commas and brackets outside strings.
func countValues(data []byte) (count int) {
	quoted := false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			quoted = !quoted
		case ',', '[', '{':
			if !quoted {
				count++
			}
		}
	}
	return count
}
