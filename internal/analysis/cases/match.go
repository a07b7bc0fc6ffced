package cases

import (
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// A matcher compares an observed value with the one that a case expects. Its
// error means that it could not tell.
type matcher func(ctx context.Context, observed any) (bool, error)

// readMatcher matches anything if the field is left out.
func readMatcher(field *yamldoc.Field) matcher {
	switch {
	case !field.Present():
		return func(context.Context, any) (bool, error) { return true, nil }
	case field.Is(yamldoc.Mapping):
		return readMappingMatcher(field.Entries())
	case field.Is(yamldoc.List):
		return readListMatcher(field.Items())
	case field.Is(yamldoc.String):
		if p := readPattern(field); p != nil {
			return func(ctx context.Context, observed any) (bool, error) {
				at, err := p.index(ctx, textOf(observed))
				return at >= 0, err
			}
		}
	}
	expected := field.Node.Value()
	return func(_ context.Context, observed any) (bool, error) { return value.Equal(expected, observed), nil }
}

func readMatchers(fields []*yamldoc.Field) []matcher {
	matchers := make([]matcher, len(fields))
	for i, field := range fields {
		matchers[i] = readMatcher(field)
	}
	return matchers
}

func readMappingMatcher(entries []*yamldoc.Field) matcher {
	matchers := readMatchers(entries)
	return func(ctx context.Context, observed any) (bool, error) {
		object, isObject := observed.(map[string]any)
		for i, entry := range entries {
			item, has := object[entry.Key]
			if !has {
				return false, nil
			}
			if ok, err := matchers[i](ctx, item); !ok {
				return false, err
			}
		}
		return isObject, nil
	}
}

func readListMatcher(items []*yamldoc.Field) matcher {
	matchers := readMatchers(items)
	return func(ctx context.Context, observed any) (bool, error) {
		list, isList := observed.([]any)
		if !isList || len(list) != len(matchers) {
			return false, nil
		}
		for i, item := range list {
			if ok, err := matchers[i](ctx, item); !ok {
				return false, err
			}
		}
		return true, nil
	}
}

// textOf is what a regular expression sees of a value.
func textOf(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			texts[i] = textOf(item)
		}
		return strings.Join(texts, ",")
	}
	return string(value.JSON(v))
}
