package mcptools

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/value"
)

const (
	// shortestSecret keeps a placeholder such as "x" from blotting out a result.
	shortestSecret = 4
	longestCause   = 800
)

// secrets are the spellings in which a server may echo what it was given, longest first.
type secrets []string

func secretsOf(credentials ...string) secrets {
	given := slices.Clone(credentials)
	for _, credential := range credentials {
		if _, token, hasScheme := strings.Cut(credential, " "); hasScheme { // as in "Basic dXNlcg=="
			given = append(given, token)
		}
	}
	var all secrets
	for _, secret := range given {
		if len(secret) >= shortestSecret {
			all = append(all, spellings(secret)...)
		}
	}
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

func spellings(secret string) []string {
	unquoted := func(text []byte) string { return string(text[1 : len(text)-1]) }
	forHTML, _ := json.Marshal(secret) // a string always encodes
	inJSON := unquoted(value.JSON(secret))
	all := []string{
		secret, inJSON, unquoted(forHTML), strings.ReplaceAll(inJSON, "/", `\/`),
		url.QueryEscape(secret), url.PathEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)),
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}

// shown makes a server's words fit for an error: one short line, without secrets.
func (s secrets) shown(text string) string {
	if text = s.hide(text); len(text) > longestCause {
		text = text[:longestCause] + "…"
	}
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
