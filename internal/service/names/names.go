// Package names checks the names, texts and paths that users give.
package names

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	maxName    = 100
	maxSlug    = 64
	maxEmail   = 254
	maxPath    = 1024
	maxSegment = 255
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

// Email gives the address in lower case. It may be typed as Name <address>.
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

// gitsOwn matches the names that git refuses to check out, such as .git, including their Windows spellings.
var gitsOwn = regexp.MustCompile(`(?i)(^|/)(\.git|\.gitmodules|git~1|gitmod~\d|gi7eba~\d)[. ]*([/:]|$)`)

// isGitsOwn tries a cheap test before the regular expression, which would slow down a push of many files.
func isGitsOwn(path string) bool {
	return (strings.Contains(path, "~") || strings.Contains(strings.ToLower(path), ".git")) && gitsOwn.MatchString(path)
}

// CheckPath accepts only file paths that are unambiguous and safe to check out.
func CheckPath(path string) error {
	var why string
	switch segments := strings.Split(path[:min(len(path), maxPath+1)], "/"); {
	case len(path) > maxPath || len(segments) > git.MaxDepth:
		why = fmt.Sprintf("it passes the limit of %d bytes or of %d segments", maxPath, git.MaxDepth)
	case !fs.ValidPath(path) || path == ".":
		why = "give names joined by single slashes, without . or .. and with no slash at either end"
	case !policy.Plain(path):
		why = "it holds a backslash, an invisible character, or a space at the edge of a name"
	case isGitsOwn(path):
		why = "git keeps that name for itself"
	default:
		for _, segment := range segments {
			if len(segment) > maxSegment {
				why = fmt.Sprintf("a name in it passes the limit of %d bytes", maxSegment)
			}
		}
	}
	if why != "" {
		return problem.Invalid("path.invalid", "The path %.200q is refused: %s.", path, why)
	}
	return nil
}

// Parents lists the folders that hold a path, outermost first.
func Parents(path string) (folders []string) {
	for i := range len(path) {
		if path[i] == '/' {
			folders = append(folders, path[:i])
		}
	}
	return folders
}

// Clash returns the error for a path that would be both a file and a folder.
func Clash(path, other string) error {
	return problem.Conflict("path.clash", "%q cannot be saved, because %q is in the way: one name cannot be both a file and a folder.", path, other)
}
