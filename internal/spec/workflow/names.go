package workflow

import (
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// SlugRule says what ValidSlug accepts, for messages.
const SlugRule = "lower-case letters and digits, in words joined by single hyphens"

// ValidSlug reports whether slug can name a workflow, a state or a skill.
func ValidSlug(slug string) bool {
	return strings.Trim(slug, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" && !strings.Contains("-"+slug+"-", "--")
}

// plainSegments reports whether no segment of a path is empty, . or ..
func plainSegments(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return false
		}
	}
	return true
}

// readValid returns a string that valid accepts, and reports any other value.
func readValid(field *yamldoc.Field, valid func(string) bool, want string) (string, bool) {
	text := field.Str()
	if !field.Is(yamldoc.String) {
		return "", false
	}
	if !valid(text) {
		field.Expected(want)
		return "", false
	}
	return text, true
}

func readVariable(field *yamldoc.Field) (string, bool) {
	return readValid(field, value.ValidName, "a variable name ("+value.NameRule+")")
}

func readSkill(field *yamldoc.Field) (string, bool) {
	return readValid(field, ValidSlug, "a skill's slug ("+SlugRule+")")
}

func readMount(field *yamldoc.Field) (string, bool) {
	return readValid(field, func(name string) bool {
		return plainSegments(name) && !strings.ContainsAny(name, "*?[]{}") && name == strings.TrimSpace(name)
	}, "a mount's name (no wildcard, no space or / at either end, no . or .. segment)")
}

func readScript(field *yamldoc.Field, folder string) string {
	script, ok := readValid(field, func(script string) bool {
		name, inside := strings.CutPrefix(script, folder+"/")
		stem, isScript := strings.CutSuffix(name, ".js")
		if !isScript {
			stem, isScript = strings.CutSuffix(name, ".mjs")
		}
		segments := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '\\' })
		return inside && isScript && stem != "" && stem[0] != '/' && !slices.Contains(segments, "..")
	}, "a .js or .mjs file under "+folder+"/, such as "+folder+"/check.js")
	if !ok {
		return ""
	}
	return path.Clean(script) // an fs.FS opens no name with an empty or "." segment
}

func readPath(field *yamldoc.Field, parse func(string) (value.Path, error)) value.Path {
	dotted := field.Text()
	if dotted == "" {
		return nil
	}
	path, err := parse(dotted)
	if err != nil {
		field.Invalidf("is not a dotted path: %v", err)
	}
	return path
}
