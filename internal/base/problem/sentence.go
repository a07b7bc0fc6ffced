package problem

import (
	"strings"
)

// Capitalized returns an error's text with its first letter in upper case.
func Capitalized(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// Sentence returns an error's text as a sentence, with a capital letter and a full stop.
func Sentence(err error) string { return strings.TrimSuffix(Capitalized(err), ".") + "." }
