package value

import (
	"encoding/json"
	"testing"
)

func FuzzSizeAndAppendStringAgreeWithJSON(f *testing.F) {
	var ascii []byte
	for c := range byte(128) {
		ascii = append(ascii, c)
	}
	for _, text := range []string{"", string(ascii), "é\u2028😀\u2029\ufffd", "cut \xe2\x80", "\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := string(AppendString(nil, text)), string(JSON(text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		v := map[string]any{text: []any{text, nil, true, false, json.Number("-1.50"), []any{}, map[string]any{}, []any(nil), 7}}
		if got, want := Size(v), len(JSON(v)); got != want {
			t.Errorf("the size of %s is %d, not %d", JSON(v), want, got)
		}
	})
}
