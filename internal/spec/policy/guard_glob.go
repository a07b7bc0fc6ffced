package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A globGuard requires an argument to match one of its patterns. The tool decides
// how the argument is matched: as a shell line, as a path or as plain text.
type globGuard struct {
	// arg is nil for an entry's "paths", which looks at every path argument.
	arg      value.Path
	patterns []pattern
}

func newGlobGuard(arg value.Path, written []workflow.Pattern) globGuard {
	g := globGuard{arg: arg, patterns: make([]pattern, len(written))}
	for i := range written {
		g.patterns[i] = newPattern(written[i])
	}
	return g
}

// resolve leaves a pattern as it is written if one of its variables is unusable.
func (g globGuard) resolve(tool Tool, variables map[string]any) (_ matcher, unresolved error) {
	forPath := g.forPath(tool)
	text := textMatcher{arg: g.arg, globs: make(globList, len(g.patterns))}
	for i, p := range g.patterns {
		var err error
		if text.globs[i], err = p.resolve(variables, forPath); err != nil {
			text.globs[i] = p.Source
		}
		if unresolved == nil {
			unresolved = err
		}
	}
	switch {
	case g.forCommand(tool.Name):
		return newCommandMatcher(text, g.patterns, variables), unresolved
	case forPath:
		return pathMatcher{text}, unresolved
	}
	return text, unresolved
}

func (g globGuard) references() (read []dependency) {
	for _, p := range g.patterns {
		for _, r := range p.references {
			read = append(read, dependency{r.path, p.Source})
		}
	}
	return read
}

func (g globGuard) key() string {
	if g.arg == nil {
		return ""
	}
	return "." + g.arg.String()
}

func (g globGuard) within(other guard, in entryKind) bool {
	outer, ok := other.(globGuard)
	if !ok {
		return false
	}
	var alike set
	for _, wide := range outer.patterns {
		alike.add(wide.Source)
	}
	onShell := (in.tool == shellTool || in.tool == everyTool) && g.forCommand(shellTool)
	return all(g.patterns, func(narrow pattern) bool {
		return alike[narrow.Source] || len(g.patterns)*len(outer.patterns) <= MaxPairs && slices.ContainsFunc(outer.patterns, func(wide pattern) bool {
			// The host decides whether a named argument is a path, so both readings must hold.
			return narrow.within(wide, true) && (g.arg == nil || narrow.within(wide, false)) && (!onShell || narrow.commandWithin(wide, in.denial))
		})
	})
}

func (g globGuard) source() string {
	sources := make([]string, len(g.patterns))
	for i, p := range g.patterns {
		sources[i] = p.Source
	}
	return string(value.JSON(sources))
}

func (g globGuard) String() string {
	subject := "the path"
	if g.arg != nil {
		subject = g.arg.String()
	}
	quoted := make([]string, len(g.patterns))
	for i, p := range g.patterns {
		quoted[i] = yamldoc.Quote(p.Source)
	}
	return subject + " is " + strings.Join(quoted, " or ")
}

// A globList matches a text if one of its globs does.
type globList []string

func (l globList) match(text string) bool {
	return slices.ContainsFunc(l, func(pattern string) bool { return glob.Match(pattern, text) })
}

// A textMatcher matches an argument as plain text.
type textMatcher struct {
	arg   value.Path
	globs globList
}

// allTexts reports whether the argument is complete, and all of its texts pass a test.
func (m textMatcher) allTexts(call *Call, test func(string) bool) bool {
	found := readArgument(call, m.arg)
	return !found.incomplete && all(found.texts, test)
}

func (m textMatcher) anyText(call *Call, test func(string) bool) bool {
	return slices.ContainsFunc(readArgument(call, m.arg).texts, test)
}

func (m textMatcher) admits(call *Call) bool { return m.allTexts(call, m.globs.match) }

// denies also tries the text as a path, since the tool may use it as one without saying so.
func (m textMatcher) denies(call *Call) bool {
	return m.anyText(call, func(text string) bool {
		rooted := path.Clean("/" + text)
		return m.globs.match(text) || rooted != "/" && (m.globs.match(rooted[1:]) || text[0] == '/' && m.globs.match(rooted))
	})
}

func (m textMatcher) concerns(call *Call) bool { return len(readArgument(call, m.arg).texts) > 0 }

func (m textMatcher) describe(tool Tool, several string) string {
	subject := several
	if m.arg != nil {
		subject = m.arg.String()
	} else if len(tool.Paths) == 1 {
		subject = tool.Paths[0].Name
	}
	return subject + " matches " + join(m.globs, " or ", quote)
}
