package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/value"
)

// The limits of a document.
const (
	// MaxMarks bounds the characters in marks, wherever they stand. Every token
	// needs one, and the parser spends some 500 bytes on a token before any of
	// our code sees it, so this is what bounds its memory.
	MaxMarks = 200_000
	MaxDepth = 100
	// MaxAliasNodes and MaxAliasBytes bound what all aliases together stand for.
	MaxAliasNodes = 100_000
	MaxAliasBytes = 4 << 20
	// MaxTokenBytes bounds a key and a number.
	MaxTokenBytes = 1024

	marks = `,:-?[]{}#&*!%"'`
	// The parser compares each %TAG directive with all the others.
	maxTagDirectives = 100
)

// An Error says why a text is not a document, and where.
type Error struct {
	Position
	Reason string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Reason
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// YAML 1.1, which the parser follows here, ends a line at these three
// characters. Noncharacters stand in for them while it runs.
var (
	hideBreaks    = strings.NewReplacer("\u0085", "\uFDD0", "\u2028", "\uFDD1", "\u2029", "\uFDD2")
	restoreBreaks = strings.NewReplacer("\uFDD0", "\u0085", "\uFDD1", "\u2028", "\uFDD2", "\u2029")
)

// Parse reads one document. Text that holds none gives a Null node. A repeated
// key is an error and << is an ordinary key. Every error is an *Error.
func Parse(text string) (*Node, error) { return ParseUpTo(text, MaxMarks) }

// ParseUpTo is Parse with another limit than MaxMarks.
func ParseUpTo(text string, maxMarks int) (*Node, error) {
	if err := checkSize(text, maxMarks); err != nil {
		return nil, err
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	b := builder{breaksHidden: strings.Contains(text, "\u0085") || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029")}
	if b.breaksHidden {
		text = hideBreaks.Replace(text)
	}
	if rest, declared := strings.CutPrefix(text, "%YAML 1.2"); declared {
		text = "%YAML 1.1" + rest // the only version that the parser lets through
	}
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, &Error{Reason: err.Error()}
	}
	var first, second yaml.Node
	if err := loader.Load(&first); errors.Is(err, io.EOF) {
		return &Node{Position: Position{1, 1}}, nil
	} else if err != nil {
		return nil, syntaxError(text, err)
	}
	if err := loader.Load(&second); err == nil {
		return nil, errorAt(&second, "a second document starts here, and the file must hold one; remove the ---")
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(text, err)
	}
	root, _, err := b.build(first.Content[0], 1)
	return root, err
}

func checkSize(text string, maxMarks int) error {
	count := 0
	for _, mark := range marks {
		count += strings.Count(text, string(mark))
	}
	switch {
	case count > maxMarks:
		return &Error{Reason: fmt.Sprintf("the document has %d of the characters %s and the limit is %d; move bulky data to a file of its own", count, marks, maxMarks)}
	case strings.Count(text, "%TAG") > maxTagDirectives:
		return &Error{Reason: fmt.Sprintf("the document has more than %d %%TAG directives", maxTagDirectives)}
	}
	return nil
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &Error{Position{node.Line, node.Column}, fmt.Sprintf(format, args...)}
}

func syntaxError(text string, err error) error {
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
		return &Error{Reason: err.Error()}
	}
	at := Position{cause.Mark.Line, cause.Mark.Column}
	if cause.Stage == yaml.ReaderStage {
		before := text[:min(cause.Mark.Index, len(text))]
		at = Position{strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1}
	}
	if strings.HasPrefix(cause.Message, "exceeded max depth") { // the parser's own limit, far above ours
		return tooDeep(&yaml.Node{Line: at.Line, Column: at.Column})
	}
	reason := value.Shorten(cause.Message, 200)
	if cause.ContextMsg != "" && cause.ContextMark.Line > 0 && cause.ContextMark.Line != at.Line {
		reason += fmt.Sprintf(" %s that starts on line %d", cause.ContextMsg, cause.ContextMark.Line)
	}
	return &Error{at, reason + hint(text, at.Line, cause)}
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// hint names the way out of the mistakes that people make most.
func hint(text string, number int, cause *yaml.LoadError) string {
	switch line := lineOf(text, number); {
	case strings.HasPrefix(line, "```"):
		return "; remove the lines of ``` that came along from Markdown"
	case strings.Contains(lineOf(text, number-1)+line, ":\u00a0"):
		return "; a colon on this line or the one above is followed by a no-break space, so type that space again"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(cause.Message, "mapping values are not allowed"):
		return "; check the indentation, and put text that holds ': ' in quotes"
	case strings.HasPrefix(cause.Message, "unknown anchor"), strings.HasSuffix(cause.ContextMsg, "an alias"):
		return "; put text that starts with * in quotes"
	case strings.Contains(cause.ContextMsg, "flow") && strings.Contains(line, "${{"):
		return "; inside [ ] or { }, put text that holds ${{ in quotes"
	case strings.Contains(line, "args.") || strings.Contains(line, "facts.") || strings.Contains(line, "vars."):
		return "; put quotes around the whole expression"
	}
	return ""
}
