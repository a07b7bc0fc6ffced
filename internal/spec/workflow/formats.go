package workflow

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	phonePattern = `^\+[1-9][0-9]{1,14}$`
	domainLabel  = `[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?`
	emailPattern = "^[a-zA-Z0-9.!#$%&'*+/=?^_`{|}~-]+@" + domainLabel + `(?:\.` + domainLabel + `)+$`
)

// matcher compiles the pattern on first use.
func matcher(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

var formats = map[string]struct {
	name  string
	valid func(string) bool
}{
	"email": {"an e-mail address", matcher(emailPattern)},
	"url":   {"an http or https URL without credentials", validURL},
	"phone": {"a phone number in E.164 form such as +14155550100", matcher(phonePattern)},
}

func validURL(text string) bool {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return false
	}
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" && parsed.User == nil
}

func validFilePath(text string) bool {
	return plainSegments(strings.TrimPrefix(text, "/")) && !strings.ContainsAny(text, "\\\x00")
}

// time.Parse alone would take a one-digit hour, a decimal comma and the offset +24:00.
var dateTimeShaped = matcher(`^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$`)

// instant parses a value of the type date or date-time.
func instant(kind, text string) (time.Time, bool) {
	if kind == TypeDate {
		day, err := time.Parse(time.DateOnly, text)
		return day, err == nil
	}
	if !dateTimeShaped(text) {
		return time.Time{}, false
	}
	var leap time.Duration
	if seconds := len("2006-01-02T15:04:"); text[seconds:seconds+2] == "60" {
		text, leap = text[:seconds]+"59"+text[seconds+2:], time.Second
	}
	moment, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	return moment.Add(leap), err == nil
}
