package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/archmax/archmax/internal/base/glob"
)

// In a grant of a command, a wildcard that is a whole argument matches slashes
// too. So "jq *" admits paths, while "cat reports/*" stays inside its folder.

const (
	// anyText is a glob for a text with or without slashes.
	anyText   = "{*,*/*,*/**/*}"
	slashRule = "a wildcard matches a / only if it is a whole argument, or is ** after a /"
)

// withPathArguments rewrites the wildcards that are whole arguments in a pattern without { } groups.
// Each one triples the pattern's combinations, so it stops before there are more than limit.
func withPathArguments(pattern []piece, limit int) []piece {
	file, err := parseShell(sampleOf(pattern))
	if err != nil {
		return pattern
	}
	pieces := slices.Clone(pattern)
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		for i := 1; ok && i < len(call.Args) && limit >= 3; i++ {
			from, to := min(int(call.Args[i].Pos().Offset()), len(pieces)), min(int(call.Args[i].End().Offset()), len(pieces))
			if from >= to || !all(pieces[from:to], func(p piece) bool { return p.text == "*" }) {
				continue
			}
			for at := from; at < to; at++ {
				pieces[at].text = ""
			}
			pieces[from].text, limit = anyText, limit/3
		}
		return true
	})
	return pieces
}

func hasPathArgument(pattern string) bool {
	return slices.ContainsFunc(glob.Alternatives(pattern), func(alternative string) bool {
		pieces := piecesOf(alternative)
		return !slices.Equal(pieces, withPathArguments(pieces, glob.MaxAlternatives))
	})
}

// refusedForSlash reports whether a grant's pattern would admit a line if a slash were a letter.
func refusedForSlash(pattern, line string) bool {
	return admitsCommand(strings.ReplaceAll(pattern, "/", "_"), strings.ReplaceAll(line, "/", "_"))
}
