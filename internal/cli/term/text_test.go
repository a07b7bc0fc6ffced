package term

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

func FuzzHarmless(f *testing.F) {
	for _, text := range []string{"\x1b[2J", "a\rb", "\u009b1m", "\x9b1m", "tab\tand\nline", "\x7f"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		safe := Escape(text)
		acts := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if strings.ContainsFunc(safe, acts) || strings.ToValidUTF8(safe, "") != safe || Escape(safe) != safe {
			t.Errorf("harmless(%q) = %q", text, safe)
		}
	})
}

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	for _, word := range []string{"", "plain", "a b", "it's", "$HOME", "`id`", "~", "*", `back\slash`, "a;b", "!1", "=ls", "é", "{a,b}", "#"} {
		output, err := exec.Command("sh", "-c", "printf '[%s]' "+ShellQuote(word)).Output()
		if err != nil || string(output) != "["+word+"]" {
			t.Errorf("%q came back as %s (%v)", word, output, err)
		}
	}
}
