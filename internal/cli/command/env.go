// Package command has what all commands share: their output and input, arguments, flags and errors.
package command

import (
	"bufio"
	"cmp"
	"os"
	"runtime/debug"
	"time"

	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/runtime/config"
)

// DefaultAddress is where a server listens, and where the commands look for one, unless they are told otherwise.
const DefaultAddress = "127.0.0.1:8080"

// An Env is what the commands share during one run of the program.
type Env struct {
	// Root is the --root flag. It is empty if the flag was not given.
	Root string
	// Out receives a command's result, and Err its progress and hints.
	Out, Err *term.Screen
	// Banner is true if a run should start with the logo.
	Banner bool
	// MachineClock is the clock of a server's machine, or nil for the real one.
	MachineClock func() time.Time

	// in is created for the first question.
	in *bufio.Reader
}

// NewEnv returns an Env that prints to stdout and stderr.
func NewEnv() *Env { return &Env{Out: term.NewScreen(os.Stdout), Err: term.NewScreen(os.Stderr)} }

// Dir is the folder of the workspace.
func (e *Env) Dir() string { return cmp.Or(e.Root, ".") }

// Warn prints a warning on stderr.
func (e *Env) Warn(message string) { e.Err.Paragraph(term.Row{term.Yellow("! ")}, term.Plain(message)) }

// ReadTerminalSettings applies the colour and banner settings in .env. It ignores a malformed file, which the commands
// that need it will report.
func (e *Env) ReadTerminalSettings() {
	if !e.Out.Terminal && !e.Err.Terminal {
		return
	}
	env, err := config.Load(os.Environ(), os.DirFS("."), os.DirFS(e.Dir()))
	if env.Get("NO_COLOR") != "" {
		e.Out.Color, e.Err.Color = false, false
	}
	e.Banner = e.Err.Terminal && err == nil && env.Get("ARCHMAX_CLI_NO_BANNER") == ""
}

// Version is what the go command stamped: a tag, a commit or "(devel)".
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
