package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/problem"
)

const (
	exitFailure = 1
	exitUsage   = 2
	// exitSignal plus a signal's number is how shells report it.
	exitSignal = 128
)

// errReported is a failure that the command has already explained.
var errReported = errors.New("failed")

// An exitStatus is the code of a command that was run for the user, and has said why itself.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A usageError is a command line that could never work.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode explains how a command ended.
func (a *app) exitCode(ctx context.Context, cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if _, isUsage := errors.AsType[usageError](err); isUsage || errors.Is(err, archmax.ErrInvalid) {
		a.err.line(red("✖ "), plain(oneLine(err.Error())))
		a.err.line(dim("try " + cmd.CommandPath() + " --help"))
		return exitUsage
	}
	if load, ok := errors.AsType[*archmax.LoadError](err); ok {
		a.showDiagnostics(load.Diagnostics)
		err = fmt.Errorf("the workflow '%s' does not load", load.Workflow)
	}
	if !errors.Is(err, errReported) {
		a.err.hang(row{red("✖ ")}, plain(err.Error()))
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		a.showFindings(refusal.Errors)
	}
	if abort, ok := errors.AsType[*archmax.AbortError](err); ok && abort.Resumable {
		a.offerResume(a.err, abort.SessionID)
	}
	if signal, ok := errors.AsType[signalled](context.Cause(ctx)); ok {
		return exitSignal + int(signal.Signal)
	}
	return exitFailure
}
