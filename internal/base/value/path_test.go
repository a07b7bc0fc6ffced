package value

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestValidName(t *testing.T) {
	for name, want := range map[string]bool{"a": true, "bin_2": true, "": false, "2a": false, "_a": false, "Bin": false, "a-b": false, "aéb": false} {
		if ValidName(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func TestParsePathErrors(t *testing.T) {
	for dotted, want := range map[string]string{
		"":         "must start with a variable name",
		"Bin.a":    "must start with a variable name",
		"bin..a":   "empty segment",
		"bin.":     "empty segment",
		"${{bin}}": "without ${{ }}",
	} {
		if _, err := ParsePath(dotted); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", dotted, err, want)
		}
	}
}

func TestIn(t *testing.T) {
	root := parse(t, `{"bin":{"Parts":["nut","bolt"],"0":"key","lid":null}}`)
	for dotted, want := range map[string]string{
		" bin.Parts.0 ": `"nut"`, "bin.Parts.-1": `"bolt"`, "bin.0": `"key"`, "bin.lid": "null",
		"bin.Parts.2": "", "bin.Parts.-3": "", "bin.Parts.01": "", "bin.Parts.+1": "", "bin.Parts.-0": "",
		"bin.Parts.length": "", "bin.parts": "", "bin.lid.a": "", "bin.0.0": "",
	} {
		path, err := ParsePath(dotted)
		if err != nil {
			t.Fatal(err)
		}
		if got, found := path.In(root); found != (want != "") || found && string(JSON(got)) != want {
			t.Errorf("%s: got %v, %v", dotted, got, found)
		}
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{" bin.Parts.-1 ", "a..b", "${{a}}", "a.-9223372036854775808"} {
		f.Add(seed)
	}
	root := map[string]any{"a": []any{"x"}}
	f.Fuzz(func(t *testing.T, dotted string) {
		path, err := ParsePath(dotted)
		if err != nil {
			return
		}
		if again, err := ParsePath(path.String()); err != nil || !slices.Equal(path, again) {
			t.Fatalf("%q came back as %q, %v", path, again, err)
		}
		if _, found := path.In(root); found != slices.Contains([]string{"a", "a.0", "a.-1"}, path.String()) {
			t.Fatalf("%q: found is %v", path, found)
		}
	})
}
