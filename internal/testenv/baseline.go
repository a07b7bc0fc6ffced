package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Baseline holds what programs may rely on to a committed file, a line for each promise.
// ARCHMAX_UPDATE_BASELINES adds the new lines to it, and never removes one.
func Baseline(t *testing.T, file string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	slices.Sort(promised)
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	without := func(all, sorted []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(line string) bool {
			_, found := slices.BinarySearch(sorted, line)
			return found
		})
	}
	if broken := without(promised, lines); len(broken) > 0 {
		t.Fatalf("programs rely on these lines of %s, which no longer hold:\n%s", file, strings.Join(broken, "\n"))
	}
	if added := without(lines, promised); os.Getenv("ARCHMAX_UPDATE_BASELINES") != "" {
		must(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	} else if len(added) > 0 {
		t.Errorf("these are new; promise them with make baselines:\n%s", strings.Join(added, "\n"))
	}
}
