package problem

import (
	"strings"
)

func Capitalized(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// Sentence gives an error's text as one.
func Sentence(err error) string { return strings.TrimSuffix(Capitalized(err), ".") + "." }
