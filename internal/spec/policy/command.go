package policy

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
)

// This file matches guards on a shell line. In a grant, only the pattern's own
// text can stand for an operator, a redirection or a substitution. A denial is
// tried on every command of the line.

// valueMark stands on both sides of a variable's value in a pattern. No UTF-8 text holds it.
const valueMark = "\xff"

func unmarked(pattern string) string { return strings.ReplaceAll(pattern, valueMark, "") }

func wholeWildcard(pattern string) bool { return pattern != "" && strings.Trim(pattern, "*") == "" }

// negated takes the leading ! signs off a pattern.
func negated(pattern string) (rest string, is bool) {
	rest = strings.TrimLeft(pattern, "!")
	return rest, (len(pattern)-len(rest))%2 == 1
}

// admitsCommand reports whether a grant's pattern, with its values marked, matches a line.
func admitsCommand(pattern, line string) bool {
	if wholeWildcard(pattern) {
		return line != ""
	}
	if admitsAsWritten(pattern, line) {
		return true
	}
	if strings.HasPrefix(pattern, "!") || !strings.Contains(line, "/") {
		return false
	}
	got, err := shapeOfLine(line)
	alternatives := glob.Alternatives(pattern)
	return err == nil && slices.ContainsFunc(alternatives, func(alternative string) bool {
		return fitsLine(withPathArguments(piecesOf(alternative), glob.MaxAlternatives/len(alternatives)), line, got)
	})
}

func fitsLine(pattern []piece, line string, got shape) bool {
	want, ok := shapeOfPattern(pattern)
	return ok && want.fits(got) && glob.Match("x/"+globOf(pattern), "x/"+line)
}

// admitsAsWritten is admitsCommand with the wildcards of a plain glob, where * matches no slash.
func admitsAsWritten(pattern, line string) bool {
	if !glob.Match(unmarked(pattern), line) {
		return false
	}
	rest, isNegated := negated(pattern)
	if isNegated { // it is one wildcard with an exception
		got, err := shapeOfLine(line)
		return err == nil && len(got.syntax) == 0 && !deniesCommand(rest, line)
	}
	if _, literal := glob.Literal(rest); wholeWildcard(rest) || literal && !strings.Contains(rest, valueMark) {
		return true
	}
	got, err := shapeOfLine(line)
	return err == nil && slices.ContainsFunc(glob.Alternatives(rest), func(alternative string) bool {
		return fitsLine(piecesOf(alternative), line, got)
	})
}

// deniesCommand reports whether a denial's pattern matches a line or any command
// in it. It matches a line that cannot be understood. Its wildcards match a
// slash too, or "rm *" would miss most uses of rm.
func deniesCommand(pattern, line string) bool {
	if rest, isNegated := negated(pattern); isNegated {
		return !admitsAsWritten(rest, line)
	}
	commands, err := commandsIn(line)
	pattern = unmarked(pattern)
	flat := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return err != nil || slices.ContainsFunc(append(commands, line), func(command string) bool {
		return glob.Match(pattern, command) || glob.Match(flat(pattern), flat(command))
	})
}

// A shape is a shell line cut at its syntax: texts[i] comes before syntax[i],
// and one more text comes last. A pattern's texts are globs.
type shape struct{ texts, syntax []string }

// A piece is one byte of a line, or one character, wildcard or value of a pattern.
type piece struct {
	// sample is the byte that the parser sees in its place.
	sample byte
	text   string
	varies bool
}

func shapeOfLine(line string) (shape, error) {
	plain, err := plainBytes(line)
	if err != nil {
		return shape{}, err
	}
	return cut(line, plain, func(from, to int) string { return line[from:to] }), nil
}

// shapeOfPattern parses a pattern without { } groups as a shell line, with a
// dot for each wildcard and value. It fails if one of those is part of the syntax.
func shapeOfPattern(pieces []piece) (shape, bool) {
	sample := sampleOf(pieces)
	plain, err := plainBytes(sample)
	if err != nil {
		return shape{}, false
	}
	for i, p := range pieces {
		if p.varies && !plain[i] {
			return shape{}, false
		}
	}
	return cut(sample, plain, func(from, to int) string { return globOf(pieces[from:to]) }), true
}

func sampleOf(pieces []piece) string {
	sample := make([]byte, len(pieces))
	for i, p := range pieces {
		sample[i] = p.sample
	}
	return string(sample)
}

func globOf(pieces []piece) string {
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
	}
	return unmarked(text.String())
}

func piecesOf(pattern string) (pieces []piece) {
	for rest := pattern; rest != ""; {
		p := piece{sample: '.', text: rest[:1], varies: true}
		switch rest[0] {
		case '*', '?':
		case '[':
			p.text = glob.Set(rest)
		case valueMark[0]:
			p.text = rest[:strings.Index(rest[1:], valueMark)+2]
		case '\\':
			p.text = rest[:min(2, len(rest))]
			fallthrough
		default:
			p.sample, p.varies = p.text[len(p.text)-1], false
		}
		pieces, rest = append(pieces, p), rest[len(p.text):]
	}
	return pieces
}

// cut makes each byte of syntax an item of its own, so that an empty text between two of them has its place.
func cut(line string, plain []bool, text func(from, to int) string) (s shape) {
	from := 0
	for i := range len(line) {
		if !plain[i] {
			s.texts, s.syntax = append(s.texts, text(from, i)), append(s.syntax, line[i:i+1])
			from = i + 1
		}
	}
	s.texts = append(s.texts, text(from, len(line)))
	return s
}

// fits reports whether a line has exactly the pattern's syntax, and its texts between.
func (s shape) fits(line shape) bool {
	// The prefix lets * match an empty text, and keeps a leading ! from negating.
	return slices.Equal(s.syntax, line.syntax) &&
		slices.EqualFunc(s.texts, line.texts, func(pattern, text string) bool { return glob.Match("x/"+pattern, "x/"+text) })
}

// commandWithin reports whether outer matches every shell line that p does, given that it does so as a plain glob.
func (p pattern) commandWithin(outer pattern, denial bool) bool {
	if denial {
		// A negated pattern is tried on the whole line, and any other on each of its commands.
		return !strings.HasPrefix(outer.Source, "!")
	}
	if wholeWildcard(outer.Source) {
		return true
	}
	if line, literal := glob.Literal(p.marked()); literal && len(p.references) == 0 {
		return admitsCommand(outer.marked(), line)
	}
	if hasPathArgument(p.marked()) && !hasPathArgument(outer.marked()) && !strings.HasSuffix(outer.Source, "/**") {
		return false
	}
	return !wholeWildcard(p.Source) && hasNoSyntax(p.marked()) && hasNoSyntax(outer.marked())
}

func hasNoSyntax(pattern string) bool {
	return all(glob.Alternatives(pattern), func(alternative string) bool {
		s, ok := shapeOfPattern(piecesOf(alternative))
		return ok && len(s.syntax) == 0
	})
}
