package policy

import (
	"fmt"
	"slices"
	"strings"
)

const (
	shellTool  = "sandbox_exec"
	commandArg = "command"

	commandRule = "a wildcard or a variable in the pattern stands only for plain words and quoted text, not for ; && | > $NAME $(…), a comment or another line"
)

func (g globGuard) forCommand(tool string) bool {
	return tool == shellTool && len(g.arg) == 1 && strings.EqualFold(g.arg[0], commandArg)
}

// A commandMatcher matches an argument as a shell line, by the rules in command.go.
type commandMatcher struct {
	textMatcher
	// marked has the same globs, with each variable's value between two valueMarks.
	marked []string
}

var _ explainer = commandMatcher{}

func newCommandMatcher(text textMatcher, patterns []pattern, variables map[string]any) commandMatcher {
	m := commandMatcher{textMatcher: text}
	for _, p := range patterns {
		m.marked = append(m.marked, p.resolveCommand(variables))
	}
	return m
}

func (m commandMatcher) admitsLine(line string) bool {
	return slices.ContainsFunc(m.marked, func(pattern string) bool { return admitsCommand(pattern, line) })
}

func (m commandMatcher) admits(call *Call) bool { return m.allTexts(call, m.admitsLine) }

func (m commandMatcher) denies(call *Call) bool {
	return m.anyText(call, func(line string) bool {
		return slices.ContainsFunc(m.marked, func(pattern string) bool { return deniesCommand(pattern, line) })
	})
}

func (m commandMatcher) rule() string {
	if slices.ContainsFunc(m.globs, wholeWildcard) {
		return ""
	}
	return commandRule
}

// whyNotAdmitted explains the refusal of a line that looks as if it matches the grant.
func (m commandMatcher) whyNotAdmitted(call *Call) string {
	for _, line := range readArgument(call, m.arg).texts {
		if m.admitsLine(line) {
			continue
		}
		if slices.ContainsFunc(m.marked, func(pattern string) bool { return refusedForSlash(pattern, line) }) {
			return " The command has a / where the pattern has none, and " + slashRule + "."
		}
		if !m.globs.match(line) && !m.globs.match(strings.ReplaceAll(line, "/", "_")) {
			continue
		}
		if _, err := parseShell(line); err != nil {
			return fmt.Sprintf(" The command is not a valid shell line: %v.", err)
		}
		return " The command has other shell syntax than the pattern, and " + commandRule + ". Make one call for each command, and put special characters in single quotes."
	}
	return ""
}

// whyDenied explains the denial of a line that could not be understood.
func (m commandMatcher) whyDenied(call *Call) string {
	for _, line := range readArgument(call, m.arg).texts {
		if _, err := commandsIn(line); err != nil {
			return fmt.Sprintf(" The line cannot be checked against that: %v.", err)
		}
	}
	return ""
}
