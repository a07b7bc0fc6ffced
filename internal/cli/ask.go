package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/archmax/archmax/internal/base/textfile"
)

const maxAnswerBytes = 1 << 20

func attended() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// ask reads a line of stdin, and shows the question only to a person.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	if a.in == nil {
		a.in = bufio.NewReader(io.LimitReader(os.Stdin, maxAnswerBytes))
	}
	return a.await(ctx, question, func() ([]byte, error) { return a.in.ReadBytes('\n') })
}

// askSecret keeps a secret off the screen, and out of the shell's history.
func (a *app) askSecret(ctx context.Context, question string) (string, error) {
	if !attended() {
		return a.ask(ctx, question)
	}
	stdin := int(os.Stdin.Fd())
	if before, err := term.GetState(stdin); err == nil {
		defer term.Restore(stdin, before) //nolint:errcheck // after Ctrl-C, there is nothing more to try
	}
	defer a.err.line()
	return a.await(ctx, question, func() ([]byte, error) { return term.ReadPassword(stdin) })
}

func (a *app) await(ctx context.Context, question string, read func() ([]byte, error)) (string, error) {
	if attended() {
		a.err.write(a.err.render(row{bold(question + ": ")}))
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
			return "", usagef("nothing was given on standard input for: %s", question)
		} else if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		return strings.TrimRight(textfile.Text(line), "\n"), nil
	}
}

// askNewPassword has a person type it twice.
func (a *app) askNewPassword(ctx context.Context, question string) (string, error) {
	password, err := a.askSecret(ctx, question)
	if err != nil || !attended() {
		return password, err
	}
	again, err := a.askSecret(ctx, "Again")
	if err == nil && again != password {
		err = errors.New("the two passwords differ")
	}
	return password, err
}

func (a *app) confirm(ctx context.Context, question string) error {
	if !attended() {
		return usagef("%s Add --yes to go ahead.", question)
	}
	answer, err := a.ask(ctx, question+" [y/N]")
	if answer = strings.ToLower(strings.TrimSpace(answer)); err == nil && answer != "y" && answer != "yes" {
		err = errors.New("nothing was changed")
	}
	return err
}
