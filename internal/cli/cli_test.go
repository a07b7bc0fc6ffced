package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archmax/archmax/internal/cli/command"
)

func TestMain(m *testing.M) {
	// The race detector would otherwise hold each process for a second as it exits.
	_ = os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"archmax": func() {
		env := command.NewEnv()
		if ahead, err := time.ParseDuration(os.Getenv("TEST_CLOCK_AHEAD")); err == nil {
			env.MachineClock = func() time.Time { return time.Now().Add(ahead) }
		}
		os.Exit(run(env))
	}})
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "paste": paste, "serve": serve, "keep": keep}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Cmds:                scriptCommands,
	})
}

// exits runs archmax, and wants the exit code that is its first argument.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("archmax", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("archmax ended with %v, want exit status %s", err, args[0])
	}
}

// paste gives a shell the offered command that matches a pattern.
func paste(ts *testscript.TestScript, _ bool, args []string) {
	command := offered(ts.ReadFile("stdout")+ts.ReadFile("stderr"), args[0])
	if command == "" {
		ts.Fatalf("no offered command matches %s", args[0])
	}
	ts.Check(ts.Exec("sh", "-c", command))
}

func offered(output, pattern string) string {
	return strings.TrimSpace(regexp.MustCompile(`(?m)^    \S.*` + pattern + `.*$`).FindString(output))
}

// environ leaves out the settings of whoever runs the tests, so that none of
// them can reach a real endpoint.
func environ(more ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		return strings.HasPrefix(name, "ARCHMAX_") || strings.HasPrefix(name, "OTEL_") || name == "NO_COLOR"
	}), more...)
}
