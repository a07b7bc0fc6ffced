package glob

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern string
		yes, no []string
	}{
		{"bay-?", []string{"bay-1", "bay-é"}, []string{"bay-", "bay-12", "bay-/", "Bay-1"}},
		{"*.log", []string{"a.log", ".log", ".a.log", "a\nb.log"}, []string{"x/a.log", "a.log.1"}},
		{"dock/**", []string{"dock", "dock/a", "dock/a/.b"}, []string{"docks", "x/dock"}},
		{"dock*/**", []string{"dock", "docks", "docks/a"}, []string{"doc"}},
		{"dock/**/**", []string{"dock", "dock/a/b"}, []string{"docks"}},
		{"**/a.txt", []string{"a.txt", "x/y/a.txt"}, []string{"xa.txt"}},
		{"a**z", []string{"az", "abz"}, []string{"a/z"}},
		{"[a-c][^a-c][!x]", []string{"ady"}, []string{"aay", "adx", "ddy"}},
		{"[]{,]", []string{"]", "{", ","}, []string{"a"}},
		{"{tug,fer{ry,ries}}", []string{"tug", "ferry", "ferries"}, []string{"fer", "tug,ferry"}},
		{"a{,s}", []string{"a", "as"}, []string{"ass"}},
		{"{[],a],b}", []string{"]", ",", "a", "b"}, []string{"a]"}},
		{"a,b", []string{"a,b"}, []string{"a"}},
		{`\*\{`, []string{"*{"}, []string{"a{"}},
		{"!dock/**", []string{"yard"}, []string{"dock", "dock/a", ""}},
		{"!!dock", []string{"dock"}, []string{"yard"}},
		{`\!a`, []string{"!a"}, []string{"b"}},
		{"", []string{""}, []string{"a"}},
		{"*", []string{"a"}, []string{""}},
		{"**", []string{"a/b"}, []string{""}},
		{"[a", nil, []string{"[a", "a"}},
		{"![a", nil, []string{"[a", "b"}},
	} {
		for _, value := range c.yes {
			if !Match(c.pattern, value) {
				t.Errorf("%q does not match %q", c.pattern, value)
			}
		}
		for _, value := range c.no {
			if Match(c.pattern, value) {
				t.Errorf("%q matches %q", c.pattern, value)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for pattern, want := range map[string]string{
		"a[bc":                           "no matching ]",
		"a[]":                            "no matching ]",
		"{a,b":                           "no matching }",
		"a}":                             "no matching {",
		`a\`:                             `ends in a \`,
		strings.Repeat("{a,b}", 8):       "",
		strings.Repeat("{a,b}", 9):       "256 combinations",
		strings.Repeat("{a,b}", 800):     "256 combinations",
		strings.Repeat("é", MaxLength):   "",
		strings.Repeat("é", MaxLength+1): "the limit is 4096",
	} {
		err := Validate(pattern)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Validate(%.30q) = %v, want %q", pattern, err, want)
		}
	}
}

func TestLiteral(t *testing.T) {
	for pattern, want := range map[string]string{
		"beds/north.csv": "beds/north.csv true", `é\[1\]\\`: `é[1]\ true`, "": " true",
		"beds/n*/x": "beds/n false", "a?": "a false", "a[b]": "a false", "a{b,c}": "a false", "!beds": " false",
	} {
		if prefix, whole := Literal(pattern); fmt.Sprint(prefix, " ", whole) != want {
			t.Errorf("%q: got %q, %v; want %s", pattern, prefix, whole, want)
		}
	}
}

// A matcher that backtracks exponentially would not finish these.
func TestHostilePatternsFinish(t *testing.T) {
	for pattern, value := range map[string]string{
		strings.Repeat("**/", 1000) + "b":  strings.Repeat("a/", 200) + "a",
		strings.Repeat("**/a/", 100) + "b": strings.Repeat("a/", 200) + "a",
		strings.Repeat("*a", 100) + "b":    strings.Repeat("a", 255),
		strings.Repeat("*{a,a}", 8) + "b":  strings.Repeat("a", 255),
		strings.Repeat("{[],a,a]}", 60):    strings.Repeat("a", 61),
	} {
		if err := Validate(pattern); err != nil || Match(pattern, value) {
			t.Errorf("%.30q: error %v, or it matched", pattern, err)
		}
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("{a,[b-d]}/**/*.x", "!a,{b}")
	f.Add(`![\]]?`, `a\*/**`)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if len(pattern) > MaxLength || !utf8.ValidString(text) {
			return
		}
		err := Validate(pattern)
		if !errors.Is(err, errTooMany) && (err == nil) != doublestar.ValidatePattern(pattern) {
			t.Errorf("Validate(%q) = %v, and doublestar disagrees", pattern, err)
		}
		if Match(pattern, text) && err != nil {
			t.Errorf("the refused pattern %q matches %q", pattern, text)
		}
		if escaped := Escape(text); !Match(escaped, text) || Match(escaped, text+"x") || !Match("{"+escaped+",}.", text+".") {
			t.Errorf("%q does not stand for exactly %q", escaped, text)
		}
	})
}
