package local

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

// firingFlags are what run and chat send along with a message.
type firingFlags struct {
	trigger, variables, session, sessionPath string
	files                                    []string
	verbose                                  bool
}

func (w *workspace) addFiringFlags(cmd *cobra.Command) *firingFlags {
	flags := &firingFlags{}
	command.TextFlag(cmd, &flags.trigger, "trigger", "The `id` of the trigger that starts the turn (default: manual)")
	command.TextFlag(cmd, &flags.variables, "variables", "Locked session variables, as a `JSON` object")
	cmd.Flags().StringArrayVar(&flags.files, "file", nil, "Hand over a file as `<variable>=<path>`; the variable then holds its place in the session. Repeatable")
	command.TextFlag(cmd, &flags.session, "session", "Continue the session with this `id`, or start one under it")
	command.TextFlag(cmd, &flags.sessionPath, "session-path", "The dotted `path` at which --variables holds the session id")
	verboseFlag(cmd, &flags.verbose)
	_ = cmd.RegisterFlagCompletionFunc("session", command.CompleteAny(w.sessionIDs(nil)))
	return flags
}

// firing builds a Firing from the flags. Its files stay open until the process ends.
func (f *firingFlags) firing() (archmax.Firing, error) {
	variables, err := parseVariables(f.variables)
	if err != nil {
		return archmax.Firing{}, err
	}
	firing := archmax.Firing{Trigger: f.trigger, Variables: variables, SessionID: f.session, SessionPath: f.sessionPath}
	for _, flag := range f.files {
		variable, path, found := strings.Cut(flag, "=")
		if !found {
			return firing, command.Usagef("--file takes <variable>=<path>, as in --file report=%s", term.ShellQuote(flag))
		}
		content, err := openFile(path)
		if err != nil {
			return firing, command.Usagef("--file %s cannot be read: %w", variable, err)
		}
		firing.Files = append(firing.Files, archmax.File{Variable: variable, Name: filepath.Base(path), Content: content})
	}
	return firing, nil
}

func openFile(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, errors.New(path + " is a directory")
	}
	return os.Open(path)
}

func parseVariables(text string) (map[string]any, error) {
	if text == "" {
		return nil, nil
	}
	variables, err := value.Object([]byte(text))
	if err != nil {
		return nil, command.Usagef(`--variables takes a JSON object, as in '{"order": 17}': %w`, err)
	}
	return variables, nil
}

func verboseFlag(cmd *cobra.Command, into *bool) {
	cmd.Flags().BoolVar(into, "verbose", false, "Print each event as a line of JSON on stderr")
}
