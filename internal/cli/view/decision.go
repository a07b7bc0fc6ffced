// Package view prints the results that both local and remote commands show: diagnostics, permission diffs,
// decisions and calls with an unknown effect.
package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Terms prints what a decision is about: the call or the fields, the values that the agent
// cannot change afterwards, who must decide, and until when.
func Terms(s *term.Screen, decision *archmax.Decision) {
	if call := decision.Call; call != nil {
		Detail(s, "tool", call.Tool)
		names := slices.Sorted(maps.Keys(call.Args))
		values(s, "arguments", names, func(name string) []term.Span { return []term.Span{term.Plain(Exact(call.Args[name]))} })
	}
	var names []string
	fields := map[string]archmax.DecisionField{}
	for _, field := range decision.Fields {
		names, fields[field.Name] = append(names, field.Name), field
	}
	values(s, "fields", names, func(name string) []term.Span {
		about := strings.TrimLeft(strings.TrimPrefix(session.ParamOf(fields[name]).String(), name), ": ")
		return []term.Span{term.Plain(FieldValue(fields[name])), term.Note(about)}
	})
	frozen := slices.DeleteFunc(slices.Sorted(maps.Keys(decision.Frozen)), func(name string) bool { return slices.Contains(names, name) })
	values(s, "frozen", frozen, func(name string) []term.Span { return []term.Span{term.Plain(decision.FrozenText(name))} })
	if decision.Lasts != "" {
		Detail(s, "lasts", "for the whole session")
	}
	if decision.Quorum > 1 {
		Detail(s, "quorum", fmt.Sprintf("%d different people", decision.Quorum))
	}
	if len(decision.NotBy) > 0 {
		people := make([]string, len(decision.NotBy))
		for i, name := range decision.NotBy {
			if people[i] = "whoever decided at " + name; name == workflow.Requester {
				people[i] = "the requester"
			}
		}
		Detail(s, "not by", strings.Join(people, ", "))
	}
	switch {
	case decision.DueAt.IsZero():
	case decision.Call != nil:
		Detail(s, "due", decision.DueAt.String()+", then the call is rejected")
	default:
		Detail(s, "due", decision.DueAt.String()+", then the session goes to "+decision.TimeoutTo)
	}
}

func labelled(label string) term.Span { return term.Dim(fmt.Sprintf("  %-11s", label)) }

// Detail prints one labelled line of a decision.
func Detail(s *term.Screen, label, text string) {
	s.Paragraph(term.Row{labelled(label)}, term.Plain(text))
}

// values prints a column of names under one label, each with its value.
func values(s *term.Screen, label string, names []string, show func(name string) []term.Span) {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = visible(name)
	}
	for i, name := range term.Pad(shown) {
		s.Paragraph(term.Row{labelled(label), term.Cyan(name + "  ")}, show(names[i])...)
		label = ""
	}
}

// FieldValue formats the value that a field starts with.
func FieldValue(field archmax.DecisionField) string {
	if field.Value == nil {
		return "(not set)"
	}
	return Exact(field.Value)
}

// Exact formats a value as JSON, in such a way that no invisible character can disguise it.
func Exact(v any) string { return visible(string(value.JSON(v))) }

func visible(text string) string {
	var shown strings.Builder
	for _, char := range text {
		if unicode.IsPrint(char) {
			shown.WriteRune(char)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(char), "'"))
		}
	}
	return shown.String()
}

// Allowed prints what must hold for a choice, and the tools with side effects that it allows.
func Allowed(s *term.Screen, decision *archmax.Decision, to string) {
	if condition := decision.Conditions[to]; condition != "" {
		s.Paragraph(term.Row{term.Dim("    only if ")}, term.Plain(condition))
	}
	for _, phrase := range decision.AllowedBy(to) {
		s.Paragraph(term.Row{term.Dim("    allows ")}, term.Plain(phrase))
	}
}

// Choice prints a choice, what it allows, and the command that takes it.
func Choice(s *term.Screen, decision *archmax.Decision, edge archmax.Transition, command string) {
	s.Paragraph(term.Indent, term.Plain(cmp.Or(term.OneLine(edge.Description), edge.To)))
	Allowed(s, decision, edge.To)
	s.Line(term.Plain("    "), term.Cyan(command))
}
