package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

const (
	// maxTypedLine is where x/term silently stops taking keys. A paste has no limit.
	maxTypedLine = 4096
	maxPipedLine = 1 << 20
)

// An input reads a person's messages: with line editing and history at a
// terminal, and otherwise one to a line.
type input struct {
	screen *term.Screen
	editor *xterm.Terminal
	lines  *bufio.Scanner
}

func newInput(s *term.Screen) *input {
	if s.Terminal && xterm.IsTerminal(int(os.Stdin.Fd())) {
		return &input{screen: s, editor: xterm.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, s.File}, "")}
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
		return "", command.ErrReported
	}
}

// edit puts the terminal in raw mode. It stays so only while a person types, so that Ctrl-C still cancels a turn.
func (in *input) edit(prompt string) (restore func(), err error) {
	stdin := int(os.Stdin.Fd())
	cooked, err := xterm.MakeRaw(stdin)
	if err != nil {
		return nil, err
	}
	if width, height, err := xterm.GetSize(stdin); err == nil && width > 0 {
		_ = in.editor.SetSize(width, height)
	}
	in.editor.SetPrompt(in.screen.Render(term.Row{term.Green(prompt)}))
	in.editor.SetBracketedPasteMode(true)
	return func() {
		in.editor.SetBracketedPasteMode(false)
		_ = xterm.Restore(stdin, cooked)
	}, nil
}

// typed reads one message from the terminal. Pasted lines count as one message, which Enter sends.
func (in *input) typed() (string, error) {
	var lines []string
	for {
		line, err := in.editor.ReadLine()
		if len([]rune(line)) == maxTypedLine {
			return "", fmt.Errorf("a typed line must be under %d characters; hand longer text over with --file", maxTypedLine)
		}
		lines = append(lines, line)
		if !errors.Is(err, xterm.ErrPasteIndicator) {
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
	if err := in.lines.Err(); err != nil {
		return "", err
	}
	return "", io.EOF
}
