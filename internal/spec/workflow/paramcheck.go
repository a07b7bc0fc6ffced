package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// CheckEnv is what some checks of a value need to know.
type CheckEnv struct {
	// Now returns the bounds today and now their meaning.
	Now time.Time
	// FileSize takes a path without a leading slash, and fails if the session
	// may not read that file. If it is nil, no file is known to be readable.
	FileSize func(path string) (int64, error)
}

var typeNames = map[string]string{
	TypeString: "a string", TypeInteger: "an integer", TypeNumber: "a number", TypeBoolean: "a boolean",
	TypeDate: "a date (YYYY-MM-DD)", TypeDateTime: "a date-time with a zone (YYYY-MM-DDThh:mm:ssZ)",
	TypeArray: "an array", TypeObject: "an object", TypeFile: "the path of a workspace file",
}

// Check tests a value of package value for its type and then against each rule,
// and returns the first problem. The error's text goes on from the entry's name:
// `must be an integer, got the string "6"`.
func (p Param) Check(v any, env CheckEnv) error {
	if p.Type == "" {
		return nil
	}
	if !fits(p.Type, v) {
		return mustBe(typeNames[p.Type], v)
	}
	switch r := p.Rules; p.Type {
	case TypeString:
		return r.checkString(v.(string))
	case TypeArray:
		return checkCount(len(v.([]any)), r.MinItems, r.MaxItems, "items")
	case TypeFile:
		return r.checkFile(v.(string), env)
	case TypeInteger, TypeNumber, TypeDate, TypeDateTime:
		return p.checkBounds(v, env.Now)
	}
	return nil
}

func mustBe(want string, v any) error {
	return fmt.Errorf("must be %s, got %s", want, yamldoc.Describe(v))
}

func fits(kind string, v any) bool {
	switch v := v.(type) {
	case string:
		if kind == TypeDate || kind == TypeDateTime {
			_, ok := instant(kind, v)
			return ok
		}
		return kind == TypeString || kind == TypeFile && validFilePath(v)
	case json.Number:
		exact := value.Exact(v)
		return exact != nil && (kind == TypeNumber || kind == TypeInteger && exact.IsInt())
	case bool:
		return kind == TypeBoolean
	case []any:
		return kind == TypeArray
	case map[string]any:
		return kind == TypeObject
	}
	return false
}

func (r Rules) checkString(text string) error {
	if format, declared := formats[r.Format]; declared && !format.valid(text) {
		return mustBe(format.name, text)
	}
	if r.Pattern != "" {
		if found, _ := regexp.MatchString(r.Pattern, text); !found {
			return fmt.Errorf("must match %s, got %s", shown(r.Pattern), yamldoc.Describe(text))
		}
	}
	if r.Enum != nil && !slices.Contains(r.Enum, text) {
		return mustBe("one of "+yamldoc.Join(r.Enum), text)
	}
	return checkCount(utf8.RuneCountInString(text), r.MinLength, r.MaxLength, "characters")
}

func checkCount(count int, least, most *int, unit string) error {
	switch {
	case least != nil && count < *least:
		return fmt.Errorf("must have at least %d %s, got %d", *least, unit, count)
	case most != nil && count > *most:
		return fmt.Errorf("must have at most %d %s, got %d", *most, unit, count)
	}
	return nil
}

func (p Param) checkBounds(v any, now time.Time) error {
	text, _ := value.Text(v)
	if bound, name := resolveBound(p.Rules.Minimum, now); bound != "" && compare(p.Type, text, bound) < 0 {
		return fmt.Errorf("must be at least %s, got %s", name, yamldoc.Describe(v))
	}
	if bound, name := resolveBound(p.Rules.Maximum, now); bound != "" && compare(p.Type, text, bound) > 0 {
		return fmt.Errorf("must be at most %s, got %s", name, yamldoc.Describe(v))
	}
	return nil
}

// resolveBound returns a bound's value, and its name for a message.
func resolveBound(written string, now time.Time) (bound, name string) {
	switch written {
	case "today":
		bound = now.UTC().Format(time.DateOnly)
	case "now":
		bound = now.UTC().Format(time.RFC3339Nano)
	default:
		return written, written
	}
	return bound, written + " (" + bound + ")"
}

// compare orders two well-formed values of a type that has bounds.
func compare(kind, a, b string) int {
	switch kind {
	case TypeDate:
		return cmp.Compare(a, b)
	case TypeDateTime:
		x, _ := instant(kind, a)
		y, _ := instant(kind, b)
		return x.Compare(y)
	}
	return value.Exact(json.Number(a)).Cmp(value.Exact(json.Number(b)))
}

func (r Rules) checkFile(file string, env CheckEnv) error {
	size, err := int64(0), errors.New("there are no files here")
	if env.FileSize != nil {
		size, err = env.FileSize(strings.TrimPrefix(file, "/"))
	}
	switch {
	case err != nil:
		return fmt.Errorf("must name a file that the session can read, got %s: %w", yamldoc.Quote(file), err)
	case r.Accept != nil && !slices.ContainsFunc(r.Accept, func(extension string) bool { return strings.EqualFold(extension, path.Ext(file)) }):
		return fmt.Errorf("must be a file ending in one of %s, got %s", yamldoc.Join(r.Accept), yamldoc.Quote(file))
	case r.MaxSize != nil && size > int64(*r.MaxSize):
		return fmt.Errorf("must be a file of at most %d bytes, but %s has %d", *r.MaxSize, yamldoc.Quote(file), size)
	}
	return nil
}
