package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/script/quickjs"
	"github.com/archmax/archmax/internal/runtime/script/rewrite"
)

const (
	maxMessageChars = 100_000
	maxStackLines   = 10
)

// compile returns the script's imports and its first syntax error, in source order.
func (s *sandbox) compile(script *rewrite.Script) (quickjs.Value, []rewrite.Problem) {
	problems := script.Problems
	compiled, err := s.vm.Compile(s.job.Name, script.Code)
	if exception, ok := errors.AsType[*quickjs.Exception](err); ok {
		// The rewriter stops at its own syntax error, so the engine's errors about the rest would mislead.
		if !slices.ContainsFunc(problems, func(p rewrite.Problem) bool { return p.Cause == rewrite.Syntax }) {
			problems = append(problems, rewrite.Problem{Message: exception.Message, Offset: script.Offset(place(exception.Stack))})
		}
	}
	slices.SortStableFunc(problems, func(a, b rewrite.Problem) int { return cmp.Compare(a.Offset, b.Offset) })
	return compiled, problems
}

// place reads the line and column that end the first line of a stack.
func place(stack string) (line, column int) {
	first, _, _ := strings.Cut(stack, "\n")
	if parts := strings.Split(first, ":"); len(parts) > 2 {
		_, _ = fmt.Sscanf(strings.Join(parts[len(parts)-2:], " "), "%d %d", &line, &column)
	}
	return line, column
}

func listProblems(script *rewrite.Script, problems []rewrite.Problem) (list []Problem) {
	for _, p := range problems {
		code := importCode
		if p.Cause == rewrite.Syntax {
			code = syntaxCode
		}
		line, column := script.Position(p.Offset)
		list = append(list, Problem{Code: code, Message: p.Message, Line: line, Column: column})
	}
	return list
}

// firstObstacle returns the error that keeps a script from starting, if any.
func firstObstacle(name string, script *rewrite.Script, problems []rewrite.Problem) *scriptError {
	for _, p := range problems {
		if p.Cause == rewrite.DynamicImport {
			continue
		}
		err := &scriptError{Name: "SyntaxError", Message: p.Message}
		if p.Cause == rewrite.Import {
			err.Name = "ImportError"
		}
		line, column := script.Position(p.Offset)
		err.Stack = []string{fmt.Sprintf("    at %s:%d:%d", name, line, column)}
		return err
	}
	return nil
}

// thrown tidies an error's stack: it keeps the innermost of the author's own
// frames, without their columns, which rewriting may have moved.
func thrown(name, message, stack string) *scriptError {
	err := &scriptError{Name: clip(name, 200), Message: clip(message, maxMessageChars)}
	for frame := range strings.Lines(stack) {
		frame = strings.TrimSuffix(frame, "\n")
		if strings.Contains(frame, preludeName) {
			// Native frames that the prelude called are not the author's either.
			for n := len(err.Stack); n > 0 && strings.HasSuffix(err.Stack[n-1], "(native)"); n-- {
				err.Stack = err.Stack[:n-1]
			}
			continue
		}
		if len(err.Stack) == maxStackLines {
			err.Stack = append(err.Stack, "    …")
			break
		}
		if _, column := place(frame); column > 0 {
			frame = frame[:strings.LastIndexByte(frame, ':')] + frame[len(strings.TrimSuffix(frame, ")")):]
		}
		if top, ok := strings.CutPrefix(frame, "    at <eval> ("); ok {
			frame = "    at " + strings.TrimSuffix(top, ")")
		}
		err.Stack = append(err.Stack, clip(frame, 500))
	}
	return err
}
