package script

import (
	"errors"
	"fmt"
	"strings"
)

// Result is how a script ended.
type Result struct {
	Err error

	outcome   outcome
	value     string
	console   []string
	stopped   bool // the worker was lost, and the script's globals with it
	restarted bool // which matters to a REPL
}

// Text is the answer of archmax_eval and archmax_run: the console's lines,
// then the value or the error.
func (r Result) Text() string {
	lines := r.console[:len(r.console):len(r.console)]
	var thrown *scriptError
	switch {
	case errors.As(r.Err, &thrown):
		lines = append(append(lines, thrown.summary()), thrown.Stack...)
	case r.outcome.HasValue:
		lines = append(lines, "→ "+r.value)
	}
	if r.restarted {
		lines = append(lines, "The REPL starts afresh: names declared earlier are gone.")
	}
	if len(lines) == 0 {
		return "(no output)"
	}
	return strings.Join(lines, "\n")
}

// Verdict is a hook's answer.
type Verdict struct {
	Kind   string // ok, veto or correct
	Reason string
	Given  bool // false if the hook returned nothing
}

// Verdict returns a hook's verdict, or the reason why the hook is broken.
func (r Result) Verdict() (Verdict, error) {
	switch {
	case r.Err != nil:
		return Verdict{}, r.Err
	case r.outcome.Verdict == "":
		return Verdict{}, errors.New("only a hook gives a verdict")
	}
	return Verdict{Kind: r.outcome.Verdict, Reason: r.value, Given: r.outcome.HasValue}, nil
}

// scriptError is what a script threw, or what the sandbox ended it with.
type scriptError struct {
	Name, Message string
	Stack         []string
	cause         error
}

func failure(name, format string, args ...any) *scriptError {
	return &scriptError{Name: name, Message: fmt.Sprintf(format, args...)}
}

func (e *scriptError) summary() string { return e.Name + ": " + e.Message }

// Error adds the innermost place to the message.
func (e *scriptError) Error() string {
	for _, line := range e.Stack {
		if !strings.HasSuffix(line, "(native)") {
			return e.summary() + ", " + strings.TrimSpace(line)
		}
	}
	return e.summary()
}

func (e *scriptError) Unwrap() error { return e.cause }
