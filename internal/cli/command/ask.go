package command

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/term"
)

const maxAnswerBytes = 1 << 20

// Interactive reports whether stdin is a terminal, so that a person can be asked.
func Interactive() bool { return xterm.IsTerminal(int(os.Stdin.Fd())) }

// Ask reads a line from stdin. It prints the question only if stdin is a terminal.
func (e *Env) Ask(ctx context.Context, question string) (string, error) {
	if e.in == nil {
		e.in = bufio.NewReader(io.LimitReader(os.Stdin, maxAnswerBytes))
	}
	return e.await(ctx, question, func() ([]byte, error) { return e.in.ReadBytes('\n') })
}

// AskSecret is like Ask, but does not show what is typed.
func (e *Env) AskSecret(ctx context.Context, question string) (string, error) {
	if !Interactive() {
		return e.Ask(ctx, question)
	}
	stdin := int(os.Stdin.Fd())
	if before, err := xterm.GetState(stdin); err == nil {
		defer xterm.Restore(stdin, before) //nolint:errcheck // after Ctrl-C, there is nothing more to try
	}
	defer e.Err.Line()
	return e.await(ctx, question, func() ([]byte, error) { return xterm.ReadPassword(stdin) })
}

func (e *Env) await(ctx context.Context, question string, read func() ([]byte, error)) (string, error) {
	if Interactive() {
		e.Err.Write(e.Err.Render(term.Row{term.Bold(question + ": ")}))
	}
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return "", Usagef("nothing was given on standard input for: %s", question)
		} else if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		return strings.TrimRight(textfile.Text(line), "\n"), nil
	}
}

// AskNewPassword is like AskSecret, but a person at a terminal must type the password twice.
func (e *Env) AskNewPassword(ctx context.Context, question string) (string, error) {
	password, err := e.AskSecret(ctx, question)
	if err != nil || !Interactive() {
		return password, err
	}
	again, err := e.AskSecret(ctx, "Again")
	if err == nil && again != password {
		err = errors.New("the two passwords differ")
	}
	return password, err
}

// Confirm asks a yes-or-no question, and fails unless the answer is yes. Without a terminal it always fails.
func (e *Env) Confirm(ctx context.Context, question string) error {
	if !Interactive() {
		return Usagef("%s Add --yes to go ahead.", question)
	}
	answer, err := e.Ask(ctx, question+" [y/N]")
	if answer = strings.ToLower(strings.TrimSpace(answer)); err == nil && answer != "y" && answer != "yes" {
		err = errors.New("nothing was changed")
	}
	return err
}
