package command

import (
	"errors"
	"fmt"
)

// ErrReported is a failure that the command has already explained.
var ErrReported = errors.New("failed")

// An ExitError is the exit code of a program that was run for the user. That program has printed its own error.
type ExitError int

func (s ExitError) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A UsageError is a command line that could never work.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

// Usagef formats a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
