package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/local"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

const (
	exitFailure = 1
	exitUsage   = 2
	// exitSignal plus a signal's number is how shells report it.
	exitSignal = 128
)

// exitCode prints a command's error, and returns the exit code for it.
func (d *dispatcher) exitCode(ctx context.Context, cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[command.ExitError](err); ok {
		return int(status)
	}
	if _, isUsage := errors.AsType[command.UsageError](err); isUsage || errors.Is(err, archmax.ErrInvalid) {
		d.Err.Line(term.Red("✖ "), term.Plain(term.OneLine(err.Error())))
		d.Err.Line(term.Dim("try " + cmd.CommandPath() + " --help"))
		return exitUsage
	}
	if load, ok := errors.AsType[*archmax.LoadError](err); ok {
		view.Diagnostics(d.Err, d.Dir(), load.Diagnostics)
		err = fmt.Errorf("the workflow '%s' does not load", load.Workflow)
	}
	if !errors.Is(err, command.ErrReported) {
		d.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(err.Error()))
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		view.Findings(d.Err, refusal.Errors)
	}
	if abort, ok := errors.AsType[*archmax.AbortError](err); ok && abort.Resumable {
		local.SuggestResume(d.Env, abort.SessionID)
	}
	if signal, ok := errors.AsType[signalled](context.Cause(ctx)); ok {
		return exitSignal + int(signal.Signal)
	}
	return exitFailure
}
