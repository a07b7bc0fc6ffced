package rewrite

import (
	"fmt"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// harness is the one package that a script may import. Its names are globals.
const harness = "@archmax-ai/harness"

const onlyHarness = "a script can import only from \"" + harness + "\""

func (s *scanner) importDeclaration(start int) {
	var aliases []Alias
	if s.kind != js.StringToken {
		aliases = s.importClause()
		s.expect(js.FromToken)
	}
	s.specifier()
	s.script.Aliases = append(s.script.Aliases, aliases...)
	s.drop(start)
}

func (s *scanner) importClause() (aliases []Alias) {
	if s.isName() {
		aliases = append(aliases, Alias{Local: s.name()})
		if !s.accept(js.CommaToken) {
			return aliases
		}
	}
	if s.accept(js.MulToken) {
		s.expect(js.AsToken)
		return append(aliases, Alias{Local: s.name()})
	}
	for _, pair := range s.nameList() {
		if pair[0] != pair[1] {
			aliases = append(aliases, Alias{Global: pair[0], Local: pair[1]})
		}
	}
	return aliases
}

// nameList reads { a, b as c } as the pairs a a and b c.
func (s *scanner) nameList() (pairs [][2]string) {
	s.expect(js.OpenBraceToken)
	for !s.closes() {
		first := s.name()
		second := first
		if s.accept(js.AsToken) {
			second = s.name()
		}
		pairs = append(pairs, [2]string{first, second})
		if !s.accept(js.CommaToken) {
			break
		}
	}
	s.expect(js.CloseBraceToken)
	return pairs
}

func (s *scanner) specifier() {
	if s.kind != js.StringToken {
		s.refuse(s.start, "expecting the name of a module, in quotes")
		return
	}
	if name := s.quoted(); name != harness && !strings.HasPrefix(name, harness+"/") {
		s.report(Import, s.start, fmt.Sprintf("cannot import %q: %s", name, onlyHarness))
	}
	s.next()
	if !s.newline && s.accept(js.WithToken) && s.kind == js.OpenBraceToken {
		s.members()
	}
}

// importCall notes an import(), which fails if the script gets that far.
func (s *scanner) importCall(start int) {
	if s.kind != js.OpenParenToken {
		return
	}
	open := s.stop
	s.group()
	argument := strings.TrimSpace(s.source[open:max(open, s.previous-1)])
	s.report(DynamicImport, start, fmt.Sprintf("cannot run import(%.200s): %s, with an import statement", argument, onlyHarness))
}

func (s *scanner) exportDeclaration(start int) {
	switch s.kind {
	case js.DefaultToken:
		s.next()
		s.exportDefault(start)
	case js.MulToken:
		if s.next(); s.accept(js.AsToken) {
			s.name()
		}
		s.expect(js.FromToken)
		s.specifier()
		s.drop(start)
	case js.OpenBraceToken:
		s.exportList(start)
	case js.VarToken, js.LetToken, js.ConstToken, js.FunctionToken, js.AsyncToken, js.ClassToken:
		s.replace(start, s.previous, ";")
		s.statement(true)
	default:
		s.refuse(s.start, "expecting a declaration or 'default' after 'export'")
	}
}

func (s *scanner) exportDefault(start int) {
	const assign = ";" + Handle + ".main="
	opening := s.replace(start, s.previous, assign)
	var name string
	switch {
	case s.kind == js.FunctionToken:
		name = s.function()
	case !s.accept(js.AsyncToken):
		s.element()
		s.endStatement()
		return
	case s.kind == js.FunctionToken && !s.newline:
		name = s.functionAs(body{async: true})
	default:
		s.afterAsync()
		s.rest(anything)
		s.endStatement()
		return
	}
	if name == "" {
		s.insert(";")
	} else {
		s.script.edits[opening].text += name + ";"
	}
}

func (s *scanner) exportList(start int) {
	pairs := s.nameList()
	if s.accept(js.FromToken) {
		s.specifier()
	}
	s.drop(start)
	for _, pair := range pairs {
		if pair[1] == "default" {
			// The name may be declared further down.
			s.insert(Handle + ".main=$input=>" + pair[0] + "($input);")
		}
	}
}

// drop removes the statement that began at start.
func (s *scanner) drop(start int) {
	s.endStatement()
	for edits := &s.script.edits; len(*edits) > 0 && (*edits)[len(*edits)-1].start > start; {
		*edits = (*edits)[:len(*edits)-1]
	}
	s.replace(start, s.previous, ";")
}

func (s *scanner) name() string {
	if !js.IsIdentifierName(s.kind) {
		s.refuse(s.start, "expecting a name")
		return ""
	}
	defer s.next()
	return s.text()
}

func (s *scanner) quoted() string { return s.source[s.start+1 : s.stop-1] }

func (s *scanner) expect(kind js.TokenType) {
	if !s.accept(kind) {
		s.refuse(s.start, fmt.Sprintf("expecting '%s'", kind))
	}
}

func (s *scanner) endStatement() {
	if !s.newline && !s.closes() || s.kind == js.SemicolonToken {
		s.expect(js.SemicolonToken)
	}
}
