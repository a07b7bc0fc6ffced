package cases

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

func match(t *testing.T, expected string, observed any) (bool, error) {
	t.Helper()
	var reader yamldoc.Reader
	matches := readMatcher(reader.Root(must(yamldoc.Parse(expected))))
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
	return matches(t.Context(), observed)
}

func TestMatchers(t *testing.T) {
	for _, c := range []struct{ expected, matches, misses string }{
		{`{a: {b: 1}}`, `{a: {b: 1, c: 2}, d: 3}`, `{a: {c: 2}}`},
		{`{a: null}`, `{a: null}`, `{}`},
		{`{}`, `{a: 1}`, `[]`},
		{`[1, {a: 1}]`, `[1, {a: 1, b: 2}]`, `[1, {a: 1}, 3]`},
		{`[]`, `[]`, `null`},
		{`3`, `3.0`, `"3"`},
		{`9007199254740993`, `9007199254740993`, `9007199254740992`},
		{`true`, `true`, `"true"`},
		{`ash`, `ash`, `ash glaze`},
		{`/beds/north.csv`, `/beds/north.csv`, `/beds/northXcsv`},
		{`/`, `/`, `a/b`},
		{`/^/beds/north$/`, `/beds/north`, `/beds/north/2`},
		{`/^$/`, `null`, `0`},
		{`/^1,a,,2,3$/`, `[1, a, null, [2, 3]]`, `[1, a]`},
		{`'/"a":1/'`, `{a: 1}`, `{a: "1"}`},
		{`/ÄSH/i`, `äsh`, `ash`},
		{`/a.b/`, `a-b`, `"a\nb"`},
		{`/a.b/s`, `"a\nb"`, `ab`},
		{`/a$/`, `a`, `"a\n"`},
		{`/^b$/m`, `"a\nb\nc"`, `abc`},
		{`/b/gy`, `ba`, `ab`},
		{`/^\d$/`, `7`, `٣`},
		{`/^\p{Lu}/u`, `Äsh`, `äsh`},
		{`/(?<!un)fired/`, `fired`, `unfired`},
		{`/(?<w>\w+) \k<w>\b/`, `so so`, `so sorry`},
		{`"/a\nb/"`, `"a\nb"`, `a b`},
	} {
		for observed, want := range map[string]bool{c.matches: true, c.misses: false} {
			if got, err := match(t, c.expected, must(yamldoc.Parse(observed)).Value()); got != want || err != nil {
				t.Errorf("%s against %s: got %v, %v", c.expected, observed, got, err)
			}
		}
	}
}

func TestAGroupMayRepeatOverALongText(t *testing.T) {
	if got, err := match(t, `/^(.|\n)*end$/`, strings.Repeat("word\n", 20_000)+"end"); !got {
		t.Errorf("no match: %v", err)
	}
}

const (
	runaway     = `/^(a+)+\1$/`
	runawayText = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"
)

func TestAnExpressionThatIsGivenUpNeverPasses(t *testing.T) {
	t.Parallel()
	result := newStudio(t, pottery, "replies: [{ say: "+runawayText+" }]").play(`steps: [{ send: Hello }, { reply: { excludes: '` + runaway + `' } }]`)
	same(t, "records", statuses(result), "1 reply.excludes failed")
	contains(t, result.Verdict.Failures[0], "was given up")
}
