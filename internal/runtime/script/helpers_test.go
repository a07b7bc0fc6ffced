package script

import (
	"context"
	"errors"
	"regexp"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
)

// request offers three tools: echo answers with its arguments, jam fails, and
// the unlisted open_vault is blocked.
func request(kind Kind, source string) Request {
	return Request{
		Kind: kind, Name: "main.js", Source: source, Limits: Limits{ToolCalls: -1},
		Tools: []string{"echo", "jam"}, Unlisted: []string{"open_vault"},
		Start: func(_ context.Context, tool string, args map[string]any) func() (string, error) {
			return func() (string, error) {
				switch tool {
				case "jam":
					return "", errors.New("paper stuck")
				case "open_vault":
					return "", &BlockedError{Rule: "tool.forbidden", Reason: "not here"}
				}
				return string(value.JSON(args)), nil
			}
		},
	}
}

func newREPL(t *testing.T) *REPL {
	repl := &REPL{}
	t.Cleanup(repl.Close)
	return repl
}

func wantText(t *testing.T, result Result, want string) {
	t.Helper()
	if got := result.Text(); got != want {
		t.Errorf("got:\n%.2000s\nwant:\n%s", got, want)
	}
}

func wantMatch(t *testing.T, result Result, pattern string) {
	t.Helper()
	if got := result.Text(); !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got:\n%.2000s\nwant a match of: %s", got, pattern)
	}
}
