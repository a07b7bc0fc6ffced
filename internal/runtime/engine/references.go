package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
)

// fillReferences returns args with each ${{…}} in a string replaced by text. If
// typed, an argument that is one reference and nothing else keeps its value's type.
func fillReferences(args, variables map[string]any, typed bool) (map[string]any, error) {
	f := filler{variables: variables, room: maxFilledBytes}
	if !typed {
		return f.object(args)
	}
	whole, rest := map[string]any{}, maps.Clone(args)
	for _, name := range slices.Sorted(maps.Keys(args)) {
		text, _ := args[name].(string)
		template, _ := value.ParseTemplate(text) // a malformed one is reported with the rest
		if path, sole := template.Sole(); sole {
			var err error
			if whole[name], err = path.Resolve(variables); err == nil {
				err = f.spend(len(value.JSON(whole[name])))
			}
			if err != nil {
				return nil, err
			}
			delete(rest, name)
		}
	}
	filled, err := f.object(rest)
	maps.Copy(whole, filled)
	return whole, err
}

type filler struct {
	variables map[string]any
	room      int
}

func (f *filler) object(object map[string]any) (filled map[string]any, err error) {
	filled = make(map[string]any, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) { // so that the same fault is always the one named
		if filled[key], err = f.fill(object[key]); err != nil {
			return nil, err
		}
	}
	return filled, nil
}

func (f *filler) fill(v any) (any, error) {
	switch v := v.(type) {
	case map[string]any:
		return f.object(v)
	case []any:
		filled := make([]any, len(v))
		for i, item := range v {
			var err error
			if filled[i], err = f.fill(item); err != nil {
				return nil, err
			}
		}
		return filled, nil
	case string:
		template, err := value.ParseTemplate(v)
		if err != nil {
			return nil, err
		}
		return template.Fill(f.text)
	}
	return v, nil
}

func (f *filler) text(path value.Path) (string, error) {
	text, err := path.ResolveText(f.variables)
	if err != nil {
		return text, err
	}
	return text, f.spend(len(text))
}

func (f *filler) spend(bytes int) error {
	if f.room -= bytes; f.room < 0 {
		return errors.New("its references expand past the limit of 32 MiB")
	}
	return nil
}
