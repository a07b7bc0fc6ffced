package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
)

var (
	// ErrInvalid marks input that no session could accept. Nothing was stored.
	ErrInvalid = errors.New("invalid input")
	// ErrRefused marks an invocation that does not fit the session or the
	// workflow as they stand. Nothing was stored.
	ErrRefused = errors.New("refused")
	// ErrUnknownEffect is for a tool to wrap when its call may or may not have taken
	// effect, as when a connection is lost before the answer. The engine repeats the call if the tool is ReadOnly or Idempotent.
	ErrUnknownEffect = errors.New("its effect is unknown")

	errAborted        = errors.New("the turn was aborted")
	errRecursionLimit = errors.New("the recursion limit was reached")
)

// kindError answers errors.Is for its kind without repeating it in the text.
type kindError struct {
	kind error
	error
}

func (e kindError) Unwrap() []error { return []error{e.kind, e.error} }

func invalid(format string, args ...any) error {
	return kindError{ErrInvalid, fmt.Errorf(format, args...)}
}

func refused(format string, args ...any) error {
	return kindError{ErrRefused, fmt.Errorf(format, args...)}
}

// UnknownEffect returns an ErrUnknownEffect with exactly this text, for answering a call from a record.
func UnknownEffect(text string) error { return kindError{ErrUnknownEffect, errors.New(text)} }

// An AbortError is an invocation that stopped abnormally after it had begun.
// What it had stored stays.
type AbortError struct {
	SessionID string
	// Code is turn-cancelled, turn-error or recursion-limit.
	Code string
	// Resumable means that Resume can continue the turn.
	Resumable bool
	Err       error
}

func (e *AbortError) Error() string { return fmt.Sprintf("session %s: %v", e.SessionID, e.Err) }

func (e *AbortError) Unwrap() error { return e.Err }

// A LoadError is a workflow that cannot run.
type LoadError struct {
	Workflow string
	// Diagnostics holds the errors, without warnings.
	Diagnostics []diag.Diagnostic
}

func (e *LoadError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "workflow '%s' does not load", e.Workflow)
	for _, d := range e.Diagnostics {
		fmt.Fprintf(&text, "\n%s: %s", d.Place(), d.Message)
	}
	return text.String()
}
