package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
)

// The limits of one expression. A step takes about as long as one comparison.
const (
	MaxLength = 10_000
	MaxDepth  = 50
	MaxSteps  = 1_000_000
)

// A Type is what an expression must give.
type Type int

// The types, each for the method of Expr that evaluates it.
const (
	AnyType Type = iota
	BoolType
	NumberType
	KeyType
)

// check returns why a value of that kind will not do, or "".
func (t Type) check(got kind) string {
	switch {
	case got == unknown:
	case t == BoolType && got != aBool:
		return fmt.Sprintf("it gives %s, and a condition must give true or false", got)
	case t == NumberType && got != aNumber:
		return fmt.Sprintf("it gives %s, not a number", got)
	case t == KeyType && got != aString && got != aNumber:
		return fmt.Sprintf("it gives %s, and a key must be a string or a whole number", got)
	}
	return ""
}

// A CompileError says what is wrong with an expression, and where.
type CompileError struct {
	Reason string
	// Offset counts the characters before the place.
	Offset int
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s (at character %d)", e.Reason, e.Offset+1)
}

// Compile checks an expression that may use the given roots, such as Args. Every error is a *CompileError.
func Compile(source string, want Type, roots ...string) (*Expr, error) {
	if length := utf8.RuneCountInString(source); length > MaxLength {
		return nil, &CompileError{Reason: fmt.Sprintf("it has %d characters, and the limit is %d; split it into several conditions", length, MaxLength)}
	}
	if strings.TrimSpace(source) == "" {
		return nil, &CompileError{Reason: "it is empty"}
	}
	text := common.NewTextSource(source)
	tree, problems := library().parser.Parse(text)
	if found := problems.GetErrors(); len(found) > 0 {
		offset, _ := text.LocationOffset(found[0].Location)
		return nil, syntaxError(source, found[0].Message, int(offset))
	}
	e := &Expr{source: strings.TrimSpace(source), roots: roots, tree: tree}
	p := newPlanner(source, tree, roots)
	plan, got := p.plan(tree.Expr())
	if p.problem != nil {
		return nil, p.problem
	}
	if reason := want.check(got); reason != "" {
		return nil, &CompileError{Reason: reason}
	}
	var err error
	if e.program, err = library().env.PlanProgram(ast.NewAST(plan, ast.NewSourceInfo(nil)), cel.CustomDecoratorV2(p.decorate)); err != nil {
		return nil, &CompileError{Reason: err.Error()}
	}
	e.references, e.innerKeys = e.referencesIn(tree.Expr(), nil), e.findInnerKeys()
	return e, nil
}

// syntaxError words the parser's message, and adds the way out of the slips that habits from other languages cause.
func syntaxError(source, message string, offset int) *CompileError {
	characters := []rune(source)
	offset = min(max(offset, 0), len(characters))
	rest := string(characters[offset:])
	word, _, _ := strings.Cut(strings.ToLower(rest), " ")
	reason := oneLine(strings.TrimPrefix(message, "Syntax error: "))
	switch {
	case strings.Contains(message, "recursion"):
		reason = fmt.Sprintf("it is nested more than %d deep; name its parts with cel.bind, or split it into several conditions", MaxDepth)
	case strings.Contains(message, "int literal"):
		reason = tooManyDigits
	case strings.HasPrefix(rest, "$"):
		reason += "; write vars.name for a variable"
	case strings.HasPrefix(rest, "="):
		reason += "; compare with ==, !=, <= or >="
	case word == "and" || word == "or" || word == "not" || strings.HasPrefix(source, "not "):
		reason += "; write &&, || and ! for and, or and not, as in !(x in list)"
	case strings.IndexAny(rest, "“”‘’") == 0:
		reason += "; put a string between straight quotes"
	}
	return &CompileError{Reason: reason, Offset: offset}
}
