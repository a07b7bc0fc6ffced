package policy_test

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/policy"
)

// FuzzCanonical holds Canonical to the definition, one segment at a time.
func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"", "/", ".", "/cues/1.md", "./cues//1.md/", "x/../cues", "..", "/../a", "a/../../a/b", ".../..a", `a\..\b`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		var kept []string
		escapes := false
		for segment := range strings.SplitSeq(written, "/") {
			switch {
			case segment == "" || segment == ".":
			case segment != "..":
				kept = append(kept, segment)
			case len(kept) == 0:
				escapes = true
			default:
				kept = kept[:len(kept)-1]
			}
		}
		got, err := policy.Canonical(written)
		if want := strings.Join(kept, "/"); (err != nil) != escapes || !escapes && got != want {
			t.Errorf("%q gave %q, %v; want %q, escaping: %v", written, got, err, want, escapes)
		}
	})
}

func TestReserved(t *testing.T) {
	for segment, want := range map[string]bool{
		"scratchpad": true, "large_tool_results": true, "conversation_history": true, "checkpoints": true, "ARTIFACTS": true, "_specs": true,
		"workflows": false, "skills": false, "scratchpad2": false, "": false,
	} {
		if policy.Reserved(segment) != want {
			t.Errorf("Reserved(%q) is not %v", segment, want)
		}
	}
}

func TestNormalizeArgs(t *testing.T) {
	for _, c := range [][3]string{
		{"read_file", `{"limit":1,"path":"a"}`, `{"file_path":"a","limit":1}`},
		{"archmax_run", `{"file_path":null,"path":"a"}`, `{"file_path":"a"}`},
		{"grep", `{"file_path":"a"}`, `{"path":"a"}`},
		{"read_file", `{"file_path":"a","path":"b"}`, `{"file_path":"a","path":"b"}`},
		{"copy_file", `{"path":"a"}`, `{"path":"a"}`},
		{"upload", `{"path":"a"}`, `{"path":"a"}`},
	} {
		args := object(t, c[1])
		if got := string(value.JSON(policy.NormalizeArgs(c[0], args))); got != c[2] || string(value.JSON(args)) != c[1] {
			t.Errorf("%s %s gave %s and left %v", c[0], c[1], got, args)
		}
	}
}
