package rewrite

import "github.com/tdewolff/parse/v2/js"

// reach says what may continue an operand.
type reach int

const (
	anything  reach = iota
	operators       // after a++, which cannot be called or indexed
	nothing         // after an arrow function's block
)

// expression skips an expression, commas included.
func (s *scanner) expression() { s.expressionFrom(s.operand()) }

func (s *scanner) expressionFrom(operand reach) {
	s.rest(operand)
	for s.accept(js.CommaToken) {
		s.element()
	}
}

// element skips an expression up to a comma.
func (s *scanner) element() { s.rest(s.operand()) }

func (s *scanner) operand() reach {
	for s.prefix() {
		yields := s.kind == js.YieldToken
		s.next()
		if yields && s.newline {
			return nothing
		}
		if yields {
			s.accept(js.MulToken)
		}
	}
	switch start := s.start; {
	case s.kind == js.DivToken || s.kind == js.DivEqToken:
		s.regExp()
	case s.kind == js.OpenParenToken || s.kind == js.OpenBracketToken || s.kind == js.TemplateStartToken:
		s.group()
	case s.kind == js.OpenBraceToken:
		s.members()
	case s.kind == js.FunctionToken:
		s.function()
	case s.kind == js.ClassToken:
		s.class()
	case s.accept(js.AsyncToken):
		s.afterAsync()
	case s.accept(js.ImportToken):
		s.importCall(start)
	case s.closes() || js.IsPunctuator(s.kind): // the dot of new.target, or a mistake
	default:
		s.next()
	}
	return anything
}

func (s *scanner) prefix() bool {
	switch s.kind {
	case js.NotToken, js.BitNotToken, js.AddToken, js.SubToken, js.IncrToken, js.DecrToken, js.EllipsisToken,
		js.TypeofToken, js.VoidToken, js.DeleteToken, js.NewToken:
		return true
	case js.AwaitToken:
		return s.in.async
	case js.YieldToken:
		return s.in.generator
	}
	return false
}

// afterAsync skips what the word async introduced, if it is more than a name.
func (s *scanner) afterAsync() {
	switch {
	case s.newline:
		return
	case s.kind == js.FunctionToken:
		s.functionAs(body{async: true})
		return
	case s.kind == js.OpenParenToken:
		s.group()
	case s.isName() && s.kind != js.OfToken:
		s.next()
	}
	s.asyncArrow = s.kind == js.ArrowToken
}

// rest skips what follows an operand, up to a token that cannot continue it.
func (s *scanner) rest(after reach) {
	outer := s.in
	defer func() { s.in = outer }()
	for conditions := 0; ; {
		switch kind := s.kind; {
		case kind == js.ColonToken && conditions > 0:
			conditions--
			s.in = outer
			s.next()
			after = s.operand()
		case after == nothing:
			return
		case kind == js.IncrToken || kind == js.DecrToken:
			if s.newline {
				return
			}
			s.next()
			after = operators
		case kind == js.ArrowToken:
			after = s.arrowBody()
		case after == anything && s.suffix():
		case s.binary():
			if kind == js.QuestionToken {
				conditions++
			}
			s.next()
			after = s.operand()
		default:
			return
		}
	}
}

func (s *scanner) arrowBody() reach {
	s.in, s.asyncArrow = body{nested: true, async: s.asyncArrow}, false
	s.next()
	if s.kind != js.OpenBraceToken {
		return s.operand()
	}
	s.block()
	return nothing
}

// suffix skips one property, index, call or template.
func (s *scanner) suffix() bool {
	switch s.kind {
	case js.DotToken, js.OptChainToken:
		s.next()
		if js.IsIdentifierName(s.kind) || s.kind == js.PrivateIdentifierToken {
			s.next()
		}
	case js.OpenParenToken, js.OpenBracketToken, js.TemplateStartToken:
		s.group()
	case js.TemplateToken:
		s.next()
	default:
		return false
	}
	return true
}

func (s *scanner) binary() bool {
	switch s.kind {
	case js.NotToken, js.BitNotToken, js.OptChainToken:
		return false
	case js.QuestionToken, js.InToken, js.InstanceofToken:
		return true
	}
	return js.IsOperator(s.kind)
}

// group skips the expressions in round or square brackets, or in a template.
func (s *scanner) group() {
	defer s.nest()()
	for s.next(); !s.closes() || s.accept(js.TemplateMiddleToken); {
		start := s.start
		if s.kind == js.ConstToken || s.kind == js.VarToken {
			s.next()
		}
		s.element()
		if s.kind == js.OfToken || s.start == start && !s.closes() {
			s.next()
		}
	}
	s.next()
}

// members skips an object or the body of a class, where any word can be a key.
func (s *scanner) members() {
	defer s.nest()()
	var method body
	for s.next(); !s.closes(); {
		switch kind := s.kind; kind {
		case js.OpenBracketToken:
			s.group()
		case js.OpenParenToken, js.OpenBraceToken: // a method, or a static block
			s.functionBody(method)
			method = body{}
		case js.ColonToken, js.EqToken, js.EllipsisToken:
			s.next()
			s.element()
			method = body{}
		case js.CommaToken, js.SemicolonToken:
			s.next()
			method = body{}
		default:
			s.next()
			method.async = method.async || kind == js.AsyncToken && s.kind != js.OpenParenToken && !s.newline
			method.generator = method.generator || kind == js.MulToken
		}
	}
	s.next()
}

// function skips a function and gives its name, if it has one.
func (s *scanner) function() string { return s.functionAs(body{}) }

func (s *scanner) functionAs(kind body) (name string) {
	s.next()
	kind.generator = s.accept(js.MulToken)
	if s.isName() {
		name = s.text()
		s.next()
	}
	s.functionBody(kind)
	return name
}

func (s *scanner) functionBody(kind body) {
	outer := s.in
	s.in, s.in.nested = kind, true
	s.parentheses()
	s.block()
	s.in = outer
}

// class skips a class and gives its name, if it has one.
func (s *scanner) class() (name string) {
	defer s.nest()()
	s.next()
	if s.isName() {
		name = s.text()
		s.next()
	}
	if s.accept(js.ExtendsToken) {
		s.element()
	}
	if s.kind == js.OpenBraceToken {
		s.members()
	}
	return name
}
