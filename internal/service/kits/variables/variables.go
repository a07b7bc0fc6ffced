// Package variables stores the environment variables that a kit, a link or a sandbox passes to commands and tools. All
// the variables of one row are encrypted together, and bound to that row.
package variables

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
)

const (
	// Mask is shown in place of every value, whatever its length.
	Mask = "********"

	maxCount      = 200
	maxValueBytes = 32 << 10
	maxTotalBytes = 256 << 10
	// shortestSecret keeps short values such as "true" and "eu" from being redacted in output.
	shortestSecret = 6
)

// NamePattern matches the variable names that a shell accepts.
const NamePattern = `[A-Za-z_][A-Za-z0-9_]*`

var validName = regexp.MustCompile("^" + NamePattern + "$")

// A Set maps names to values.
type Set map[string]string

// A Change sets variables. A nil value removes the variable.
type Change map[string]*string

// With returns the set with a change applied. A value equal to Mask keeps the old value, so that a client can send back
// what it read.
func (s Set) With(change Change) (Set, error) {
	next := Merge(s)
	for name, given := range change {
		_, known := s[name]
		switch {
		case given == nil:
			delete(next, name)
		case len(name) > 128 || !validName.MatchString(name): // it may be a secret in the wrong place
			return nil, problem.Invalid("variable.invalid", "A variable's name has up to 128 letters, digits and underscores, and does not start with a digit.")
		case len(*given) > maxValueBytes:
			return nil, problem.TooLarge("The value of %s is larger than the limit of 32 KiB.", name)
		case strings.ContainsRune(*given, 0):
			return nil, problem.Invalid("variable.invalid", "The value of %s holds a NUL character, which no command could be given.", name)
		case *given == Mask && !known:
			return nil, problem.Invalid("variable.invalid", "The value of %s is only a mask. Give the value itself.", name)
		case *given != Mask:
			next[name] = *given
		}
	}
	size := 0
	for name, text := range next {
		size += len(name) + len(text)
	}
	if len(next) > maxCount || size > maxTotalBytes {
		return nil, problem.TooLarge("There can be at most %d variables, of 256 KiB together.", maxCount)
	}
	return next, nil
}

// Only is like With, but also removes the variables that the change does not mention.
func (s Set) Only(change Change) (Set, error) {
	kept := Merge(s)
	maps.DeleteFunc(kept, func(name, _ string) bool { return change[name] == nil })
	return kept.With(change)
}

// Merge combines sets. Later sets override earlier ones, and the result is never nil.
func Merge(sets ...Set) Set {
	merged := Set{}
	for _, s := range sets {
		maps.Copy(merged, s)
	}
	return merged
}

// Masked returns the names with Mask for every value.
func (s Set) Masked() map[string]string {
	masked := map[string]string{}
	for name := range s {
		masked[name] = Mask
	}
	return masked
}

// Secrets returns the texts to redact in output: each value, and each line of a value that has several.
func (s Set) Secrets() (secrets []string) {
	for _, text := range s {
		for _, part := range append(strings.Split(text, "\n"), text) {
			part = strings.TrimSpace(part)
			if len(part) >= shortestSecret {
				secrets = append(secrets, part)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
