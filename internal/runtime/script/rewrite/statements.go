package rewrite

import "github.com/tdewolff/parse/v2/js"

// maxDepth bounds the nesting of brackets and statements.
const maxDepth = 2000

// scanner follows JavaScript's grammar just far enough to know where each
// statement starts and ends. It lets mistakes pass, for the engine to report.
type scanner struct {
	tokens
	script     *Script
	redeclare  bool
	in         body
	depth      int
	asyncArrow bool // the current token is the arrow of an async function
	returns    bool // the current top-level statement holds a return of the script's own
	refused    bool
}

// body is the kind of code that the scanner is in.
type body struct{ nested, async, generator bool }

func (s *scanner) nest() (leave func()) {
	if s.depth++; s.depth > maxDepth && !s.halted {
		s.refuse(s.start, "the script is nested too deeply")
	}
	return func() { s.depth-- }
}

func (s *scanner) program() {
	for s.kind != end {
		if s.accept(js.SemicolonToken) {
			continue
		}
		start := s.start
		opening := s.replace(start, start, "")
		s.returns = false
		s.script.HasValue = s.topStatement()
		if s.returns {
			s.script.edits[opening].text = "$next:{$return:{{"
			s.insert("}break $next}throw " + Handle + "}")
		}
		if s.start == start {
			s.halt()
		}
	}
}

func (s *scanner) topStatement() (isExpression bool) {
	switch start := s.start; {
	case s.accept(js.ImportToken):
		if s.kind == js.OpenParenToken || s.kind == js.DotToken {
			s.importCall(start)
			return s.expressionStatement(anything)
		}
		s.importDeclaration(start)
		return false
	case s.accept(js.ExportToken):
		s.exportDeclaration(start)
		return false
	}
	return s.statement(true)
}

func (s *scanner) statement(top bool) (isExpression bool) {
	defer s.nest()()
	start, kind := s.start, s.kind
	switch kind {
	case js.SemicolonToken:
		s.next()
	case js.OpenBraceToken:
		s.block()
	case js.FunctionToken:
		s.function()
	case js.ClassToken:
		s.classDeclaration(top)
	case js.VarToken, js.LetToken, js.ConstToken:
		s.next()
		if kind == js.LetToken && !s.isName() && s.kind != js.OpenBracketToken && s.kind != js.OpenBraceToken {
			return s.labelOrExpression()
		}
		s.variables(start, top && s.redeclare && kind != js.VarToken)
	case js.ReturnToken:
		s.returnStatement()
	case js.ThrowToken, js.CaseToken:
		s.next()
		s.expressionStatement(s.operand())
	case js.BreakToken, js.ContinueToken, js.DebuggerToken, js.DefaultToken:
		s.next()
		if !s.newline && s.isName() {
			s.next()
		}
		s.accept(js.SemicolonToken)
	case js.IfToken, js.ForToken, js.WhileToken, js.WithToken, js.SwitchToken, js.DoToken, js.TryToken:
		s.control()
	default:
		return s.wordOrExpression()
	}
	return false
}

func (s *scanner) control() {
	switch {
	case s.accept(js.DoToken):
		s.statement(false)
		s.accept(js.WhileToken)
		s.parentheses()
		s.accept(js.SemicolonToken)
	case s.accept(js.TryToken):
		s.block()
		if s.accept(js.CatchToken) {
			s.parentheses()
			s.block()
		}
		if s.accept(js.FinallyToken) {
			s.block()
		}
	default:
		conditional := s.kind == js.IfToken
		s.next()
		s.accept(js.AwaitToken)
		s.parentheses()
		s.statement(false)
		if conditional && s.accept(js.ElseToken) {
			s.statement(false)
		}
	}
}

// wordOrExpression skips a statement that starts with no reserved word of its own.
func (s *scanner) wordOrExpression() (isExpression bool) {
	switch {
	case s.accept(js.AsyncToken):
		declaration := s.kind == js.FunctionToken && !s.newline
		if s.afterAsync(); declaration {
			return false
		}
	case s.isName() && !s.prefix():
		s.next()
	default:
		return s.expressionStatement(s.operand())
	}
	return s.labelOrExpression()
}

// labelOrExpression continues a statement after its first word.
func (s *scanner) labelOrExpression() (isExpression bool) {
	if s.accept(js.ColonToken) {
		s.statement(false)
		return false
	}
	return s.expressionStatement(anything)
}

func (s *scanner) expressionStatement(operand reach) (isExpression bool) {
	s.expressionFrom(operand)
	s.accept(js.SemicolonToken)
	return true
}

func (s *scanner) parentheses() {
	if s.kind == js.OpenParenToken {
		s.group()
	}
}

func (s *scanner) block() {
	if !s.accept(js.OpenBraceToken) {
		return
	}
	for !s.closes() {
		start := s.start
		if s.statement(false); s.start == start { // the colon of a case, or a mistake
			s.next()
		}
	}
	s.next()
}

// variables skips the names after var, let or const. With asVar, a later
// script can declare them again.
func (s *scanner) variables(start int, asVar bool) {
	if asVar {
		s.replace(start, s.previous, "var")
	}
	for more := true; more; more = s.accept(js.CommaToken) {
		s.operand()
		if s.accept(js.EqToken) {
			s.element()
		} else if asVar {
			s.insert("=void 0")
		}
	}
	if !s.accept(js.SemicolonToken) && asVar && s.newline {
		s.insert(";")
	}
}

func (s *scanner) classDeclaration(top bool) {
	opening := s.replace(s.start, s.start, "")
	if name := s.class(); name != "" && top && s.redeclare {
		s.script.edits[opening].text = "var " + name + "="
		s.insert(";")
	}
}

// returnStatement turns the script's own return into a break, which no catch
// can stop and every finally sees.
func (s *scanner) returnStatement() {
	own := !s.in.nested
	start := s.start
	s.next()
	bare := s.newline || s.closes() || s.kind == js.SemicolonToken
	if own {
		s.returns = true
		s.replace(start, s.previous, "{"+Handle+".value=(")
	}
	if !bare {
		s.expression()
	}
	stop := s.previous
	s.endStatement()
	if !own {
		return
	}
	closing := ");break $return}"
	if bare {
		closing = "void 0" + closing
	}
	s.replace(stop, s.previous, closing)
}
