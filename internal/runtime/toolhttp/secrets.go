package toolhttp

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/archmax/archmax/internal/base/value"
)

const (
	// shortestSecret keeps a placeholder such as "x" from blotting out a result.
	shortestSecret = 4
	longestCause   = 800
	// keptTokens bounds the work of hiding, since a connection gets new access tokens for as long as it lives.
	keptTokens = 8
)

// Secrets are the spellings in which a server may echo what it was given. The zero value has none.
// It is safe for concurrent use.
type Secrets struct {
	mu sync.Mutex
	// known has the longest first. It is replaced, and never changed.
	known []string
	// tokens are the access tokens among them, oldest first.
	tokens []string
}

// addToken is Add for a secret that expires. It forgets the oldest of them.
func (s *Secrets) addToken(token string) {
	s.Add(token)
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.tokens, token) {
		return
	}
	if s.tokens = append(s.tokens, token); len(s.tokens) > keptTokens {
		expired := spellings(s.tokens[0])
		s.tokens = s.tokens[1:]
		s.known = slices.DeleteFunc(slices.Clone(s.known), func(text string) bool { return slices.Contains(expired, text) })
	}
}

// Add hides more credentials from now on.
func (s *Secrets) Add(credentials ...string) {
	given := slices.Clone(credentials)
	for _, credential := range credentials {
		if _, token, hasScheme := strings.Cut(credential, " "); hasScheme { // as in "Basic dXNlcg=="
			given = append(given, token)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range given {
		if len(secret) >= shortestSecret && !slices.Contains(s.known, secret) {
			s.known = slices.Concat(s.known, spellings(secret))
			slices.SortFunc(s.known, func(a, b string) int { return len(b) - len(a) })
		}
	}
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

// Hide blanks the secrets out of a text.
func (s *Secrets) Hide(text string) string {
	s.mu.Lock()
	known := s.known
	s.mu.Unlock()
	for _, secret := range known {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}

// Shown makes a server's words fit for an error: one short line, without secrets.
func (s *Secrets) Shown(text string) string {
	if text = s.Hide(text); len(text) > longestCause {
		text = text[:longestCause] + "…"
	}
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
