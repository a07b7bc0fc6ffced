package cases

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	maxPatternBytes = 4096
	matchTimeout    = time.Second
	// maxBacktracking is in words of memory, and lets a group repeat over a long reply.
	maxBacktracking = 4 << 20
)

// A pattern is an ECMAScript regular expression, written as /body/flags.
type pattern struct {
	written string
	regexp  *regexp2.Regexp
	sticky  bool
}

// readPattern gives nil for a string that is meant as it is.
func readPattern(field *yamldoc.Field) *pattern {
	written := field.Node.Text
	body, flags, isPattern := cutPattern(written)
	if !isPattern {
		return nil
	}
	compiled, err := compile(body, flags)
	if err != nil {
		field.Invalidf("is %s, which reads as a regular expression, but %v. To match a path, put it inside one, as in \"/^/beds/north$/\"",
			yamldoc.Quote(written), err)
		return nil
	}
	return &pattern{written: written, regexp: compiled, sticky: strings.Contains(flags, "y")}
}

func cutPattern(written string) (body, flags string, isPattern bool) {
	end := strings.LastIndexByte(written, '/')
	if end < 1 || written[0] != '/' || strings.Trim(written[end+1:], "abcdefghijklmnopqrstuvwxyz") != "" {
		return "", "", false
	}
	return written[1:end], written[end+1:], true
}

func compile(body, flags string) (*regexp2.Regexp, error) {
	if len(body) > maxPatternBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxPatternBytes)
	}
	options := regexp2.ECMAScript
	for i, flag := range flags {
		switch flag {
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 's':
			options |= regexp2.Singleline
		case 'u':
			options |= regexp2.Unicode
		case 'd', 'g', 'y':
		default:
			return nil, fmt.Errorf("'%c' is not among the flags d, g, i, m, s, u and y", flag)
		}
		if strings.ContainsRune(flags[:i], flag) {
			return nil, fmt.Errorf("it has the flag '%c' twice", flag)
		}
	}
	compiled, err := regexp2.Compile(body, options, regexp2.OptionMaxBacktrackingStackSize(maxBacktracking))
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf(string(bad.Code), bad.Args...) // without the pattern, which the message has
	}
	if err != nil {
		return nil, fmt.Errorf("it does not parse: %s", yamldoc.Quote(err.Error()))
	}
	compiled.MatchTimeout = matchTimeout
	return compiled, nil
}

// index gives the byte at which the first match starts, or -1. It fails if the
// search takes too long to tell.
func (p *pattern) index(ctx context.Context, text string) (int, error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	match, err := p.regexp.FindStringMatch(text)
	if err != nil {
		return -1, fmt.Errorf("the regular expression %s was given up (%w); look for a repetition inside another, as in (a+)+", yamldoc.Quote(p.written), err)
	}
	if match == nil || p.sticky && match.RuneIndex > 0 {
		return -1, nil
	}
	at, _ := match.ByteRange()
	return at, nil
}
