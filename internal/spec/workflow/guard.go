package workflow

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// A ToolEntry grants or denies a tool, perhaps only for some arguments.
type ToolEntry struct {
	Tool       string
	Args       []ArgGuard
	Paths      []Pattern
	Connection string
	// When narrows the entry. If it cannot be worked out, a grant does not match and a denial does.
	When Conditions
	// Ask is nil for a denial, and for a grant that needs no person.
	Ask *Ask
}

// Guarded reports whether the entry has globs for a call's arguments. It says nothing of When.
func (e ToolEntry) Guarded() bool { return len(e.Args) > 0 || len(e.Paths) > 0 }

// Patterns returns the globs of all its guards.
func (e ToolEntry) Patterns() []Pattern {
	patterns := slices.Clone(e.Paths)
	for _, arg := range e.Args {
		patterns = append(patterns, arg.Globs...)
	}
	return patterns
}

// An ArgGuard wants the argument at the dotted Name to match one of Globs.
type ArgGuard struct {
	Name  string
	Globs []Pattern
}

// A Pattern is a glob that may hold references.
type Pattern struct {
	Source   string
	Template value.Template
}

func (p *parser) readToolEntry(item *yamldoc.Field) (ToolEntry, bool) {
	if item.Is(yamldoc.String) {
		return ToolEntry{Tool: item.Text()}, true
	}
	if !item.Is(yamldoc.Mapping) {
		item.Expected("a tool's name or a mapping with the key tool")
		return ToolEntry{}, false
	}
	item.Mapping("tool", "args", "paths", "connection", "source", "when", "ask").Get("source").Str()
	paths, ok := readPatterns(item, item.Get("paths"))
	entry := ToolEntry{Tool: item.Get("tool").Required().Text(), Paths: paths, Connection: item.Get("connection").Str()}
	entry.When, entry.Ask = p.readConditions(item.Get("when"), callRoots), p.readAsk(item.Get("ask"))
	for _, arg := range item.Get("args").Mapping().Entries() {
		globs, wellFormed := readPatterns(item, arg)
		entry.Args, ok = append(entry.Args, ArgGuard{Name: arg.Key, Globs: globs}), ok && wellFormed
	}
	return entry, ok
}

func readPatterns(entry, globs *yamldoc.Field) (patterns []Pattern, ok bool) {
	ok = true
	for _, field := range someOf(globs, "glob") {
		source := field.Str()
		template, code, problem := parsePattern(source)
		if problem != "" {
			entry.At(field.Position()).Errorf(code, "The glob %s is malformed: %s.", yamldoc.Quote(source), problem)
			ok = false
		}
		patterns = append(patterns, Pattern{Source: source, Template: template})
	}
	return patterns, ok
}

func parsePattern(source string) (template value.Template, code, problem string) {
	template, err := value.ParseTemplate(source)
	if err != nil {
		return template, "guard.reference", "a reference must be a variable's name (" + value.NameRule + "), then any segments, as in ${{order.id}}"
	}
	validate := func(filling string) error {
		pattern, _ := template.Fill(func(value.Path) (string, error) { return glob.Escape(filling), nil })
		return glob.Validate(pattern)
	}
	switch err := validate("x"); {
	case err != nil && strings.Count(source, "${{") > len(template.References())+strings.Count(source, "$${{"):
		return template, "guard.reference", "a ${{ has no closing }}"
	case err != nil:
		return template, "guard.glob", err.Error()
	case len(template.References()) > 0 && validate("{") != nil:
		return template, "guard.glob", `a \ right before a reference would undo the escaping of its value`
	}
	return template, "", ""
}
