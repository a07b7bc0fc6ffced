package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/archmax/archmax"
)

// offer prints a command to paste, under what it does.
func offer(s *screen, label, command string) {
	s.hang(indent, plain(label))
	s.line(plain("    "), cyan(command))
}

func (a *app) offerDecision(s *screen, id string, decision *archmax.Decision) {
	s.gap()
	for _, edge := range choices(decision) {
		offerChoice(s, decision, edge, a.commandLine("decide", []string{id}, "--to", edge.To))
	}
	offer(s, "Ask a question first", a.commandLine("reply", []string{id, "your question"}))
}

// choices leaves out an edge back to the same state, which cannot be taken.
func choices(decision *archmax.Decision) []archmax.Transition {
	return slices.DeleteFunc(slices.Clone(decision.Transitions), func(edge archmax.Transition) bool { return edge.To == decision.State })
}

func (a *app) offerDelivery(s *screen, id string) {
	s.gap()
	offer(s, "Wake it with any trigger id, and add --variables for what arrived", a.commandLine("deliver", []string{id}, "--trigger", "manual"))
}

func (a *app) offerResume(s *screen, id string) {
	s.gap()
	offer(s, "Go on from the last stored step", a.commandLine("resume", []string{id}))
}

// commandLine is a command on this workspace, as a shell in this directory takes it.
func (a *app) commandLine(name string, args []string, flags ...string) string {
	if filepath.Clean(a.dir()) != "." {
		flags = slices.Concat(flags, []string{"--root", a.root})
	}
	words := slices.Concat(args, flags)
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		words = slices.Concat(flags, []string{"--"}, args)
	}
	line := program() + " " + name
	for _, word := range words {
		line += " " + shellQuote(word)
	}
	return line
}

func shellQuote(word string) string {
	const unquoted = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+="
	if word != "" && word[0] != '=' && strings.Trim(word, unquoted) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// program is what to type to run this program again.
func program() string {
	self := os.Args[0]
	if found, err := exec.LookPath("archmax"); err == nil && found == self {
		return "archmax"
	}
	// go run starts a binary from its work directory or from its cache.
	byGoRun := regexp.MustCompile(`/go-build\d+/b\d+/exe$|/[0-9a-f]{64}-d$`).MatchString(filepath.ToSlash(filepath.Dir(self)))
	build, known := debug.ReadBuildInfo()
	if !byGoRun || !known {
		return shellQuote(self)
	}
	if build.Main.Sum != "" {
		return "go run " + build.Path + "@" + build.Main.Version
	}
	local := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(local); err == nil {
		return "go run " + local
	}
	return "go run " + build.Path
}

// onDisk gives a path of a session's tree as one that a person can open, if the
// file is in the session's folder or the workspace's.
func (a *app) onDisk(id, path string) string {
	for _, dir := range []string{filepath.Join("sessions", id), "."} {
		file := filepath.Join(a.dir(), dir, path)
		if _, err := os.Stat(file); err == nil && !strings.ContainsAny(id, `/\`) {
			return file
		}
	}
	return path
}
