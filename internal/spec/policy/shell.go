package policy

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxShellLine limits the parser's work. It is above the longest line that a sandbox accepts.
	maxShellLine = 128 << 10
	// maxShellCommands and maxSpelledBytes bound what a denial tries of one line.
	maxShellCommands = 1000
	maxSpelledBytes  = 16 * maxShellLine
)

func parseShell(line string) (*syntax.File, error) {
	if len(line) > maxShellLine || !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return nil, errors.New("it is too long, or is not text")
	}
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(line), "")
}

// plainBytes tells for each byte of a shell line whether it is part of a plain
// word, a quoted text or the space between two words. Every other byte is
// syntax, so a construct that is not named here is never taken for plain.
func plainBytes(line string) ([]bool, error) {
	file, err := parseShell(line)
	if err != nil {
		return nil, err
	}
	m := marker{line, make([]bool, len(line))}
	for i := range len(line) {
		m.plain[i] = line[i] == ' ' || line[i] == '\t'
	}
	syntax.Walk(file, m.visit)
	// Shells and the parser differ on continued lines and on control characters.
	for i := range len(line) {
		if c := line[i]; c < ' ' && c != '\t' && (c != '\n' || i > 0 && line[i-1] == '\\') {
			m.plain[i] = false
		}
	}
	return m.plain, nil
}

type marker struct {
	line  string
	plain []bool
}

func (m marker) span(node syntax.Node) (from, to int) {
	return min(int(node.Pos().Offset()), len(m.line)), min(int(node.End().Offset()), len(m.line))
}

func (m marker) set(node syntax.Node, plain bool) {
	for i, to := m.span(node); i < to; i++ {
		m.plain[i] = plain
	}
}

func (m marker) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		// The end of the assignments before a command is syntax, or "A=* jq" would admit "A=1 rm jq".
		if call, ok := n.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Pos().After(n.Pos()) {
			start, _ := m.span(call.Args[0])
			m.plain[start-1] = false
		}
	case *syntax.Redirect:
		if n.Hdoc != nil {
			m.quoted(n.Hdoc.Parts, true)
		}
		syntax.Walk(n.Word, m.visit)
		return false
	case *syntax.Word:
		for _, part := range n.Parts {
			if literal, ok := part.(*syntax.Lit); ok {
				m.unquoted(literal)
			}
		}
	case *syntax.SglQuoted:
		m.set(n, !n.Dollar) // sh ends $'…' at another place than bash does
	case *syntax.DblQuoted:
		if m.set(n, !n.Dollar); !n.Dollar {
			m.quoted(n.Parts, false)
		}
		return false
	case *syntax.Assign:
		if n.Value != nil {
			syntax.Walk(n.Value, m.visit)
		}
		return false
	case *syntax.CmdSubst:
		return !n.Backquotes
	case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.TestClause, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ExtGlob:
		m.set(n, false) // bash evaluates the words in these once more
		return false
	}
	return true
}

// quoted marks the inside of double quotes or of a here-document.
func (m marker) quoted(parts []syntax.WordPart, hereDocument bool) {
	for _, part := range parts {
		literal, isText := part.(*syntax.Lit)
		if !isText {
			m.set(part, false)
			syntax.Walk(part, m.visit)
		} else if from, _ := m.span(literal); hereDocument && strings.HasPrefix(m.line[from:], literal.Value) {
			for i := range len(literal.Value) { // the node's end may lie past the closing line
				m.plain[from+i] = true
			}
		}
	}
}

// unquoted marks a word's text. The parser keeps a few operators inside a word
// that sh would act on, so those stay syntax.
func (m marker) unquoted(literal *syntax.Lit) {
	for i, to := m.span(literal); i < to; i++ {
		if m.line[i] == '\\' && i+1 < to {
			m.plain[i] = true
			i++
			m.plain[i] = true
		} else {
			m.plain[i] = strings.IndexByte(";&|<>()`\n'\"", m.line[i]) < 0
		}
	}
}

// runners are the common programs that run their arguments as a command.
var runners = []string{
	"bash", "builtin", "busybox", "command", "dash", "env", "eval", "exec", "find", "nice", "nohup",
	"setsid", "sh", "stdbuf", "su", "sudo", "time", "timeout", "trap", "watch", "xargs",
}

// commandsIn lists the commands that a line runs, each spelled in the ways that
// a denial might name it: as written, without quotes, and without the program's
// folder. It fails if it cannot tell which programs those are.
func commandsIn(line string) ([]string, error) {
	var l commandList
	file, err := parseShell(line)
	if err != nil {
		return nil, err
	}
	l.read(line, file)
	return l.spellings, l.err
}

type commandList struct {
	spellings   []string
	count, size int
	err         error
}

func (l *commandList) read(line string, file *syntax.File) {
	source := func(node syntax.Node) string {
		from, to := marker{line: line}.span(node)
		return line[from:max(from, to)]
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if l.room() {
				l.keep(strings.TrimRight(source(n), ";& \t"))
			}
		case *syntax.CallExpr:
			words := make([]string, len(n.Args))
			for i, arg := range n.Args {
				var known bool
				if words[i], known = unquote(arg.Parts, source); i == 0 && !known {
					l.err = errors.New("a program's name is computed")
				}
			}
			l.add(words)
		}
		return l.err == nil
	})
}

func (l *commandList) room() bool {
	if l.count++; l.count > maxShellCommands || l.size > maxSpelledBytes {
		l.err = errors.New("it has too many commands")
	}
	return l.err == nil
}

func (l *commandList) keep(spelling string) {
	l.spellings, l.size = append(l.spellings, spelling), l.size+len(spelling)
}

func (l *commandList) add(words []string) {
	if len(words) == 0 {
		return
	}
	l.spell(words)
	if !slices.Contains(runners, path.Base(words[0])) {
		return
	}
	for i := 1; i < len(words) && l.room(); i++ {
		l.spell(words[i:])
		if !strings.ContainsAny(words[i], " \t\n;&|") {
			continue
		}
		if inner, err := parseShell(words[i]); err == nil { // as after sh -c
			l.read(words[i], inner)
		}
	}
}

// spell ends a lone program in a space too, so that "rm *" catches "xargs rm".
func (l *commandList) spell(words []string) {
	for _, program := range slices.Compact([]string{words[0], path.Base(words[0])}) {
		l.keep(strings.Join(append([]string{program}, words[1:]...), " "))
		if len(words) == 1 {
			l.keep(program + " ")
		}
	}
}

// unquote returns a word's text, and whether the shell takes it as just that.
func unquote(parts []syntax.WordPart, source func(syntax.Node) string) (text string, known bool) {
	var word strings.Builder
	known = true
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(p.Value, `\`, ""))
			known = known && (p.Value == "[" && len(parts) == 1 || !strings.ContainsAny(p.Value, "*?[{"))
		case *syntax.SglQuoted:
			word.WriteString(p.Value)
			known = known && !p.Dollar
		case *syntax.DblQuoted:
			inner, innerKnown := unquote(p.Parts, source)
			word.WriteString(inner)
			known = known && innerKnown
		default:
			word.WriteString(source(part))
			known = false
		}
	}
	return word.String(), known
}
