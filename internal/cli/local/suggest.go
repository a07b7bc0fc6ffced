package local

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) suggestDecision(s *term.Screen, id string, decision *archmax.Decision) {
	w.suggestChoices(s, id, decision)
	s.Suggest("Ask a question first", w.commandLine("reply", []string{id, "your question"}))
}

func (w *workspace) suggestChoices(s *term.Screen, id string, decision *archmax.Decision) {
	s.BlankLine()
	for _, edge := range decision.Choices() {
		flags := []string{"--to", edge.To}
		if decision.Call != nil || decision.AskedBy != "" { // otherwise a command from the shell's history would answer the next one too
			flags = append(flags, "--seq", strconv.Itoa(decision.Seq))
		}
		view.Choice(s, decision, edge, w.commandLine("decide", []string{id}, flags...))
	}
	if editable := decision.Editable(); len(editable) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(editable)))
		s.Paragraph(term.Indent, term.Dim("To change a value, add --variables "+term.ShellQuote("{"+view.Exact(name)+": …}")))
	}
}

func (w *workspace) suggestDelivery(s *term.Screen, id string) {
	s.BlankLine()
	s.Suggest("Wake it with any trigger id, and add --variables for what arrived", w.commandLine("deliver", []string{id}, "--trigger", "manual"))
}

func (w *workspace) suggestResume(s *term.Screen, id string) {
	s.BlankLine()
	s.Suggest("Go on from the last stored step", w.commandLine("resume", []string{id}))
}

// commandLine returns a command on this workspace, quoted so that it can be pasted into a shell in the current
// directory.
func (w *workspace) commandLine(name string, args []string, flags ...string) string {
	if filepath.Clean(w.Dir()) != "." {
		flags = slices.Concat(flags, []string{"--root", w.Root})
	}
	words := slices.Concat(args, flags)
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		words = slices.Concat(flags, []string{"--"}, args)
	}
	line := term.Program() + " " + name
	for _, word := range words {
		line += " " + term.ShellQuote(word)
	}
	return line
}

// onDisk gives a path of a session's tree as one that a person can open, if the
// file is in the session's folder or the workspace's.
func (w *workspace) onDisk(id, path string) string {
	for _, dir := range []string{filepath.Join("sessions", id), "."} {
		file := filepath.Join(w.Dir(), dir, path)
		if _, err := os.Stat(file); err == nil && !strings.ContainsAny(id, `/\`) {
			return file
		}
	}
	return path
}

// SuggestResume prints the command that continues a session whose turn was cut off.
func SuggestResume(env *command.Env, sessionID string) {
	(&workspace{env}).suggestResume(env.Err, sessionID)
}
