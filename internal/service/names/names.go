// Package names checks and normalizes what users type: names, slugs, descriptions and e-mail addresses in names.go, and
// file paths in paths.go.
package names

import (
	"cmp"
	"fmt"
	"net/mail"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	maxName  = 100
	maxSlug  = 64
	maxEmail = 254
)

// Name trims and checks a display name. what names the thing in errors, such as "agent".
func Name(what, typed string) (string, error) {
	name := norm.NFC.String(strings.TrimSpace(typed))
	switch {
	case name == "":
		return "", problem.Invalid("name.invalid", "The %s needs a name.", what)
	case utf8.RuneCountInString(name) > maxName:
		return "", problem.Invalid("name.invalid", "The %s's name is longer than the limit of %d characters.", what, maxName)
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }):
		return "", problem.Invalid("name.invalid", "The %s's name must be one line, without control characters.", what)
	}
	return name, nil
}

// Text trims and checks a description. most is its limit in characters.
func Text(what, typed string, most int) (string, error) {
	text := strings.TrimSpace(strings.ReplaceAll(typed, "\r\n", "\n"))
	switch length := utf8.RuneCountInString(text); {
	case length > most:
		return "", problem.Invalid("text.invalid", "The %s has %d characters, and the limit is %d.", what, length, most)
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return "", problem.Invalid("text.invalid", "The %s holds a control character; remove it.", what)
	}
	return text, nil
}

// Email checks an e-mail address and returns it in lower case. It may be typed as Name <address>.
func Email(typed string) (string, error) {
	parsed, err := mail.ParseAddress(strings.TrimSpace(typed))
	if err != nil || len(parsed.Address) > maxEmail {
		return "", problem.Invalid("email.invalid", "Give an e-mail address, such as name@example.com.")
	}
	return strings.ToLower(parsed.Address), nil
}

var latinLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i")

// Slug derives the form of a name that goes in URLs. It is empty for a name without Latin letters or digits.
func Slug(name string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, latinLetters.Replace(strings.ToLower(norm.NFKD.String(name))))
	slug := strings.Join(strings.FieldsFunc(unaccented, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return strings.TrimRight(slug[:min(len(slug), maxSlug)], "-")
}

// FreeSlug returns the name's slug, with a number added if it is taken. fallback is used if the name yields no slug.
func FreeSlug(name, fallback string, taken func(slug string) (bool, error)) (string, error) {
	base := cmp.Or(Slug(name), fallback)
	for slug, n := base, 2; ; slug, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if used, err := taken(slug); err != nil || !used {
			return slug, err
		}
	}
}

// CheckSlug validates a slug that a user typed. The error does not repeat the text, which may be a secret typed in the
// wrong place.
func CheckSlug(what, slug string) error {
	if !workflow.ValidSlug(slug) || len(slug) > maxSlug {
		return problem.Invalid("name.invalid", "A %s's name is %s, and has at most %d characters.", what, workflow.SlugRule, maxSlug)
	}
	return nil
}
