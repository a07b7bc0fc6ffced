package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const (
	// maxTypedLine is where x/term silently stops taking keys. A paste has no limit.
	maxTypedLine = 4096
	maxPipedLine = 1 << 20
)

// An input reads a person's messages: with line editing and history at a
// terminal, and otherwise one to a line.
type input struct {
	screen *screen
	editor *term.Terminal
	lines  *bufio.Scanner
}

func newInput(s *screen) *input {
	if s.terminal && term.IsTerminal(int(os.Stdin.Fd())) {
		return &input{screen: s, editor: term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, s.file}, "")}
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, maxPipedLine)
	return &input{screen: s, lines: lines}
}

// read returns a trimmed message, or io.EOF once the person has left.
func (in *input) read(ctx context.Context, prompt string) (string, error) {
	next := in.piped
	if in.editor != nil {
		restore, err := in.edit(prompt)
		if err != nil {
			return "", err
		}
		defer restore()
		next = in.typed
	}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = next()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), err
	case <-ctx.Done():
		return "", errReported
	}
}

// edit keeps the terminal raw only while a person types, so that Ctrl-C still
// cancels a turn.
func (in *input) edit(prompt string) (restore func(), err error) {
	stdin := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(stdin)
	if err != nil {
		return nil, err
	}
	if width, height, err := term.GetSize(stdin); err == nil && width > 0 {
		_ = in.editor.SetSize(width, height)
	}
	in.editor.SetPrompt(in.screen.render(row{green(prompt)}))
	in.editor.SetBracketedPasteMode(true)
	return func() {
		in.editor.SetBracketedPasteMode(false)
		_ = term.Restore(stdin, cooked)
	}, nil
}

// typed takes pasted lines as one message, which Enter then sends.
func (in *input) typed() (string, error) {
	var lines []string
	for {
		line, err := in.editor.ReadLine()
		if len([]rune(line)) == maxTypedLine {
			return "", fmt.Errorf("a typed line must be under %d characters; hand longer text over with --file", maxTypedLine)
		}
		lines = append(lines, line)
		if !errors.Is(err, term.ErrPasteIndicator) {
			return strings.Join(lines, "\n"), err
		}
	}
}

func (in *input) piped() (string, error) {
	if in.lines.Scan() {
		return in.lines.Text(), nil
	}
	if errors.Is(in.lines.Err(), bufio.ErrTooLong) {
		return "", errors.New("a line of input is longer than the limit of 1 MiB; hand longer text over with --file")
	}
	return "", cmp.Or(in.lines.Err(), io.EOF)
}
