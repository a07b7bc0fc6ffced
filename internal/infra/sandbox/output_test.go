//go:build linux

package sandbox

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMaskingDoesNotDependOnHowAStreamIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{4,7}`), 1, 3).Draw(t, "secrets")
		pieces := rapid.SliceOf(rapid.StringMatching(`[ab]{0,9}c?`)).Draw(t, "pieces")
		mask := func(pieces ...string) string {
			var out strings.Builder
			m := newMasker(&out, secrets)
			for _, piece := range pieces {
				_, _ = m.Write([]byte(piece))
			}
			m.flush()
			return out.String()
		}
		text := strings.Join(pieces, "")
		hidden := make([]bool, len(text))
		for at := range text {
			for _, secret := range secrets {
				for i := 0; strings.HasPrefix(text[at:], secret) && i < len(secret); i++ {
					hidden[at+i] = true
				}
			}
		}
		var shown []byte
		for at := range text {
			if !hidden[at] {
				shown = append(shown, text[at])
			}
		}
		if whole, cut := mask(text), mask(pieces...); whole != cut || strings.ReplaceAll(whole, masked, "") != string(shown) {
			t.Fatalf("whole: %q, cut: %q, to be shown: %q", whole, cut, shown)
		}
	})
}

func TestACaptureKeepsBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"12345678":                "12345678",
		"1234 and much more 5678": "1234\n[15 bytes left out]\n5678",
		"123é5678":                "123\uFFFD\n[1 bytes left out]\n5678",
	} {
		c := newCapture(8)
		for _, b := range []byte(text) {
			_, _ = c.Write([]byte{b})
		}
		if c.String() != want {
			t.Errorf("got %q, want %q", c, want)
		}
	}
}
