package problem

import (
	"strings"
)

// Capitalized gives an error's text with a capital first letter.
func Capitalized(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// Sentence gives an error's text as a sentence, with a full stop.
func Sentence(err error) string { return strings.TrimSuffix(Capitalized(err), ".") + "." }
