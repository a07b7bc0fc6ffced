// Package glob matches the patterns of guards and file tools: the syntax of
// doublestar, plus a leading ! that negates.
package glob

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// The limits of a pattern. They bound the time that one match can take.
const (
	// MaxLength is counted in characters.
	MaxLength = 4096
	// MaxAlternatives counts combinations: {a,b}/{c,d,e} has six.
	MaxAlternatives = 256
)

// Validate says why a pattern is malformed or past a limit. The error does not
// repeat the pattern.
func Validate(pattern string) error {
	if length := utf8.RuneCountInString(pattern); length > MaxLength {
		return fmt.Errorf("it has %d characters, and the limit is %d", length, MaxLength)
	}
	_, err := expand(pattern)
	return err
}

// Match reports whether the pattern covers the whole value. A malformed pattern
// matches nothing, and only the empty pattern matches the empty value. MaxLength
// is not applied, so a valid pattern stays usable with escaped text put into it.
func Match(pattern, value string) bool {
	if value == "" {
		return pattern == ""
	}
	rest := strings.TrimLeft(pattern, "!")
	negated := (len(pattern)-len(rest))%2 == 1
	alternatives, err := expand(rest)
	if err != nil {
		return false
	}
	return negated != slices.ContainsFunc(alternatives, func(plain string) bool { return matchPlain(plain, value) })
}

// matchPlain takes a pattern without alternatives.
func matchPlain(pattern, value string) bool {
	if doublestar.MatchUnvalidated(pattern, value) {
		return true
	}
	// A final ** may stand for no segment, which doublestar misses after another wildcard.
	parent := pattern
	for strings.HasSuffix(parent, "/**") {
		parent = strings.TrimSuffix(parent, "/**")
	}
	return parent != pattern && doublestar.MatchUnvalidated(parent, value)
}

// Literal returns the text that every match starts with, and whether that text is
// the only match.
func Literal(pattern string) (prefix string, whole bool) {
	if strings.HasPrefix(pattern, "!") {
		return "", false
	}
	var text strings.Builder
	for i := 0; i < len(pattern); i++ {
		if strings.IndexByte("*?[{", pattern[i]) >= 0 {
			return text.String(), false
		}
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		text.WriteByte(pattern[i])
	}
	return text.String(), true
}

var escaper = strings.NewReplacer(
	`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`, `,`, `\,`, `!`, `\!`,
)

// Escape returns a pattern that matches only text, on its own or as part of a larger one.
func Escape(text string) string { return escaper.Replace(text) }
