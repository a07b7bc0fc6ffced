// Package rewrite turns what an author wrote, the body of an async function
// with imports and exports, into a global script for the engine. Being global,
// its names outlast it, which is what a REPL needs. Every line keeps its number.
package rewrite

import (
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/textfile"
)

// Handle names the global object through which rewritten code reports back. A
// default export is assigned to its "main". A top-level return assigns to its
// "value", then throws the object itself.
const Handle = "$archmax"

// Script is a rewritten source. Code is meaningless if a problem stops it.
type Script struct {
	Code     string
	HasValue bool // the last statement is an expression
	Aliases  []Alias
	Problems []Problem

	source string
	edits  []edit
}

// Alias is an import under another name. Without Global it stands for all globals.
type Alias struct {
	Global string `json:"global"`
	Local  string `json:"local"`
}

// Cause says what kind of problem a script has.
type Cause int

// Only a DynamicImport lets the script start.
const (
	Syntax Cause = iota
	Import
	DynamicImport
)

// Problem is a mistake at a byte offset, for Script.Position.
type Problem struct {
	Cause   Cause
	Message string
	Offset  int
}

// maxProblems bounds how many problems of a script are worth telling.
const maxProblems = 100

// edit puts text in place of source[start:stop]. Edits are made in order.
type edit struct {
	start, stop int
	text        string
}

// Rewrite prepares a source. With redeclare, its top-level names can be
// declared again by a later script in the same global scope.
func Rewrite(source string, redeclare bool) *Script {
	source = strings.ToValidUTF8(strings.TrimPrefix(source, "\uFEFF"), "\uFFFD")
	source = textfile.PlainLineEnds(source)
	if strings.HasPrefix(source, "#!") {
		source = "//" + source[2:]
	}
	script := &Script{source: source}
	s := scanner{tokens: newTokens(source), script: script, redeclare: redeclare, in: body{async: true}}
	s.program()

	var code strings.Builder
	done := 0
	for i := range script.edits {
		e := &script.edits[i]
		e.text += strings.Repeat("\n", strings.Count(source[e.start:e.stop], "\n"))
		code.WriteString(source[done:e.start])
		code.WriteString(e.text)
		done = e.stop
	}
	code.WriteString(source[done:])
	script.Code = code.String()
	return script
}

// Position returns the line and the column, in characters and from 1, of an
// offset in the source.
func (s *Script) Position(offset int) (line, column int) {
	before := s.source[:offset]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}

// Offset finds a line and column of Code in the source.
func (s *Script) Offset(line, column int) int {
	rest := s.Code
	for ; line > 1; line-- {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for ; column > 1; column-- {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	offset := len(s.Code) - len(rest)
	for _, e := range s.edits {
		if offset < e.start+len(e.text) {
			return min(offset, e.start)
		}
		offset += e.stop - e.start - len(e.text)
	}
	return offset
}

// replace records an edit and gives its index.
func (s *scanner) replace(start, stop int, text string) int {
	s.script.edits = append(s.script.edits, edit{start, stop, text})
	return len(s.script.edits) - 1
}

// insert adds text after the last token that was passed.
func (s *scanner) insert(text string) { s.replace(s.previous, s.previous, text) }

func (s *scanner) report(cause Cause, offset int, message string) {
	if len(s.script.Problems) < maxProblems || cause != DynamicImport && len(s.script.Problems) == maxProblems {
		s.script.Problems = append(s.script.Problems, Problem{cause, message, offset})
	}
}

// refuse reports the first syntax error and stops reading.
func (s *scanner) refuse(offset int, message string) {
	if !s.refused {
		s.report(Syntax, offset, message)
	}
	s.refused = true
	s.halt()
}
