package workflow

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

const maxPatternLength = 1000

// checkPattern accepts what RE2 and ECMAScript with the u flag both read, so
// that a form in a browser can apply the same pattern rule as the runtime.
func checkPattern(pattern string) error {
	if pattern == "" {
		return nil
	}
	if utf8.RuneCountInString(pattern) > maxPatternLength {
		return fmt.Errorf("it is longer than %d characters", maxPatternLength)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if broken := new(syntax.Error); errors.As(err, &broken) {
		return fmt.Errorf("RE2 finds %s at %s", broken.Code, yamldoc.Quote(broken.Expr))
	}
	seen := map[string]bool{}
	for _, name := range parsed.CapNames() {
		if name != "" && seen[name] {
			return fmt.Errorf("two groups are named %s", name)
		}
		seen[name] = true
	}
	for rest := pattern; rest != ""; {
		term := ecmaTerm().FindString(rest)
		if term == "" || !ecmaDetails(term) || term == "(" && strings.HasPrefix(rest, "(?") {
			return fmt.Errorf("ECMAScript cannot read it from %s on", yamldoc.Quote(rest))
		}
		rest = rest[len(term):]
	}
	return nil
}

// The parts of ECMAScript's grammar that RE2 shares. RE2 has already checked
// how they nest.
const (
	ecmaSetEscape = `\\[dDsSwW]|\\[pP]\{\w+\}`
	ecmaEscape    = `\\[fnrtv^$\\.*+?()\[\]{}|/]|\\x[[:xdigit:]]{2}|\\0[0-9]?`
	ecmaMember    = ecmaSetEscape + `|` + ecmaEscape + `|\\-|[^\\\]]`
	ecmaAtom      = ecmaSetEscape + `|` + ecmaEscape + `|\[\^?(?:` + ecmaMember + `)*\]|[^\\^$*+?(\[\]{}|]`
	ecmaRepeat    = `(?:[*+?]|\{\d+(?:,\d*)?\})\??`
)

var (
	ecmaTerm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:` + ecmaAtom + `)(?:` + ecmaRepeat + `)?|\(\?:|\(\?<[A-Za-z_]\w*>|[(|^$]|\\[bB])`)
	})
	// ecmaRange finds one member, and the other end if it starts a range.
	ecmaRange = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(` + ecmaMember + `)(?:-(` + ecmaMember + `))?`)
	})
)

// ecmaDetails checks the escapes and ranges of one term.
func ecmaDetails(term string) bool {
	members := strings.TrimPrefix(strings.TrimPrefix(term, "["), "^")
	for _, match := range ecmaRange().FindAllStringSubmatch(members, -1) {
		from, to := match[1], match[2]
		if !ecmaEscapeExists(from) || !ecmaEscapeExists(to) || to != "" && (isSetEscape(from) || isSetEscape(to)) {
			return false
		}
	}
	return true
}

func isSetEscape(member string) bool {
	return len(member) > 1 && member[0] == '\\' && strings.ContainsAny(member[1:2], "dDsSwWpP")
}

// ecmaEscapeExists refuses octal escapes, and properties that only RE2 names so.
func ecmaEscapeExists(member string) bool {
	if !isSetEscape(member) || len(member) == 2 {
		return !strings.HasPrefix(member, `\0`) || member == `\0`
	}
	name := member[3 : len(member)-1]
	return unicode.Categories[name] != nil || unicode.CategoryAliases[name] != "" || name == "Any" || name == "ASCII" || name == "Assigned"
}
