package rewrite

import (
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// end stands for the end of the source, or for text that is no token. The
// engine explains the latter.
const end = js.ErrorToken

// tokens reads significant tokens, with no lookahead: whether a slash starts a
// regular expression is only known once the grammar reaches it.
type tokens struct {
	source string
	input  *parse.Input
	lexer  *js.Lexer

	kind        js.TokenType
	start, stop int  // of the current token
	previous    int  // where the token before it stopped
	newline     bool // a line break lies between the two
	halted      bool
}

func newTokens(source string) tokens {
	input := parse.NewInputString(source)
	t := tokens{source: source, input: input, lexer: js.NewLexer(input)}
	t.next()
	return t
}

func (t *tokens) next() {
	t.previous, t.newline = t.stop, false
	for !t.halted {
		t.start = t.input.Offset()
		switch t.kind = t.lex(); t.kind {
		case js.WhitespaceToken, js.CommentToken:
		case js.LineTerminatorToken, js.CommentLineTerminatorToken:
			t.newline = true
		case end:
			t.halt()
		default:
			t.stop = t.input.Offset()
			return
		}
	}
}

// lex adds numbers with a leading zero, as in new Date(2031, 04, 09), which
// the lexer refuses and code that is not strict may use.
func (t *tokens) lex() js.TokenType {
	digit := func(ahead int) bool { return '0' <= t.input.Peek(ahead) && t.input.Peek(ahead) <= '9' }
	if t.input.Peek(0) != '0' || !digit(1) {
		kind, _ := t.lexer.Next()
		return kind
	}
	for digit(0) {
		t.input.Move(1)
	}
	t.input.Skip()
	return js.IntegerToken
}

// regExp reads the current slash again, as a regular expression.
func (t *tokens) regExp() {
	if kind, _ := t.lexer.RegExp(); kind == end {
		t.halt()
		return
	}
	t.stop = t.input.Offset()
	t.next()
}

func (t *tokens) halt() { t.kind, t.halted = end, true }

func (t *tokens) text() string { return t.source[t.start:t.stop] }

// accept moves past the current token if it is of that kind.
func (t *tokens) accept(kind js.TokenType) bool {
	if t.kind != kind {
		return false
	}
	t.next()
	return true
}

// closes reports whether the current token ends a bracketed part.
func (t *tokens) closes() bool {
	switch t.kind {
	case end, js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.TemplateMiddleToken, js.TemplateEndToken:
		return true
	}
	return false
}

// isName is true of any token that can name a variable.
func (t *tokens) isName() bool {
	return js.IsIdentifier(t.kind) || t.kind == js.YieldToken || t.kind == js.AwaitToken
}
