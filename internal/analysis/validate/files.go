package validate

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkScripts reports a script that several states share at the first of them.
func (c *checker) checkScripts() {
	kinds := slices.Concat([]string{workflow.ScriptHook, workflow.RubricHook}, c.w.HookKinds)
	known, seen := setOf(kinds), set{}
	checkHooks := func(s *scope, phase string, hooks []workflow.Hook) {
		written := s.list(phase)
		for i, hook := range hooks {
			if hook.Kind == workflow.ScriptHook && seen.add(hook.Value) {
				c.checkScript(s, written.Field, hook.Value)
			} else if !known[hook.Kind] && !c.doc.Gaps.HookKinds {
				written.item(i).Errorf("hook.kind", "%s has a hook of the kind %s, which extensions.hooks does not list. %s",
					s, quote(hook.Kind), yamldoc.Choices{Got: hook.Kind, Label: "Kinds", Valid: kinds})
			}
		}
	}
	for _, s := range c.scopes[1:] {
		checkHooks(s, "before", s.state.Before)
		checkHooks(s, "after", s.state.After)
		if name := s.state.Script; name != "" && seen.add(name) {
			c.checkScript(s, s.list("script").Field, name)
		}
	}
}

func (c *checker) checkScript(s *scope, field *yamldoc.Field, name string) {
	file := workflow.File(c.w.Slug, name)
	report := func(code, message string, line, column int) {
		c.elsewhere = append(c.elsewhere, diag.Diagnostic{
			Severity: diag.Error, Code: code, Message: message, File: file, Field: field.Path(), Line: line, Column: column,
		})
	}
	source, err := textfile.Read(c.authored, file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		report("script.missing", fmt.Sprintf("%s runs %s, which does not exist. The path starts at the workflow's directory.", s, quote(name)), 0, 0)
	case errors.Is(err, textfile.ErrTooLarge):
		report("script.syntax", fmt.Sprintf("%s runs %s, but %v.", s, quote(name), textfile.ErrTooLarge), 0, 0)
	case errors.As(err, new(*textfile.EncodingError)):
		report("script.syntax", fmt.Sprintf("%s runs %s, but %v.", s, quote(name), errors.Unwrap(err)), 0, 0)
	case err != nil:
		report("script.missing", fmt.Sprintf("%s runs %s, which is not a file that can be read.", s, quote(name)), 0, 0)
	default:
		for _, problem := range script.Check(name, source) {
			report(problem.Code, problem.Message, problem.Line, problem.Column)
		}
	}
}

func (c *checker) checkCases() {
	findings := cases.Check(c.authored, c.w)
	if c.doc.Gaps.Routes { // the state or trigger that a case names may be in what is malformed
		findings = slices.DeleteFunc(findings, func(d diag.Diagnostic) bool { return d.Code == "case.state" || d.Code == "case.trigger" })
	}
	c.elsewhere = append(c.elsewhere, findings...)
}
