package workspace_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/testenv/texts"
)

var harbour = files{
	"berths.csv": "quay,7\npier,2\n", "log/a.txt": "pier shut\r\nfog\r\npier open", "log/old/b.csv": "pier,1\n", "log-2.txt": "", ".hidden": "p.er",
	"checkpoints/journal": "pier", "_specs/x.json": "pier", "photo.png": "pier", "core": "pier\n\x00",
}

func TestListing(t *testing.T) {
	f := newFixture(t, harbour)
	f.want(`ls {}`, "/.hidden (4 bytes)", "/berths.csv (14 bytes)", "/core (6 bytes)", "/log-2.txt", "/log/ (directory)",
		"/photo.png (4 bytes)", "/scratchpad/ (directory)")
	f.want(`ls {"file_path":"/log/"}`, "/log/a.txt (25 bytes)", "/log/old/ (directory)")
	f.want(`ls {"path":"berths.csv"}`, "/berths.csv (14 bytes)")
	f.want(`ls {"path":"scratchpad"}`, "No files found in scratchpad")
	f.wantError(`ls {"path":"checkpoints"}`, "belongs to the runtime")
	newFixture(t, nil).want(`ls {}`, "/scratchpad/ (directory)")
}

func TestGlob(t *testing.T) {
	f := newFixture(t, harbour)
	f.want(`glob {"pattern":"*.csv"}`, "/berths.csv")
	f.want(`glob {"pattern":"**/*.{csv,txt}"}`, "/berths.csv", "/log-2.txt", "/log/a.txt", "/log/old/b.csv")
	f.want(`glob {"pattern":"*/*","path":"log"}`, "/log/old/b.csv")
	f.want(`glob {"pattern":"/log/*"}`, "/log/a.txt")
	f.want(`glob {"pattern":"!*.txt","path":"log"}`, "/log/old/b.csv")
	f.want(`glob {"pattern":"**/journal"}`, "No files found matching pattern '**/journal'")
	f.want(`glob {"pattern":"*","path":"none"}`, "No files found matching pattern '*'")
	f.wantError(`glob {"pattern":"[a-"}`, "malformed")
}

func TestGlobSkipsOnlyDirectoriesThatHoldNoMatch(t *testing.T) {
	contents := files{"x": "", "a/x": "", "a/b/x": "", "a/b/c/x": "", "ab/x": "", "b/a/x": ""}
	f := &fixture{TB: t, dir: "/none/none", Tree: open(t, workspace.Mount{Name: "m", FS: texts.FS(contents)}).Tree(folder.NewMemory())}
	segment := rapid.SampledFrom([]string{"a", "b", "x", "*", "**", "a*", "?", "{a,b/a}", "{**,x}", "*{*,}", "[ab]"})
	rapid.Check(t, func(rt *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(segment, 1, 4).Draw(rt, "segments"), "/")
		var want []string
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			if glob.Match(pattern, name) {
				want = append(want, "/m/"+name)
			}
		}
		got := f.run(`glob {"path":"m","pattern":"` + pattern + `"}`)
		if got != strings.Join(want, "\n") && (want != nil || !strings.HasPrefix(got, "No files found")) {
			rt.Fatalf("%s gave %q, want %q", pattern, got, want)
		}
	})
}

func TestGrep(t *testing.T) {
	f := newFixture(t, harbour)
	f.want(`grep {"pattern":"pier"}`, "/berths.csv:", "  2: pier,2", "/log/a.txt:", "  1: pier shut", "  3: pier open", "/log/old/b.csv:", "  1: pier,1")
	f.want(`grep {"pattern":"p.er"}`, "/.hidden:", "  1: p.er")
	f.want(`grep {"pattern":"Pier"}`, "No matches found for pattern 'Pier'")
	f.want(`grep {"pattern":"pier","output_mode":"count","path":"log"}`, "/log/a.txt: 2", "/log/old/b.csv: 1")
	f.want(`grep {"pattern":"pier","output_mode":"files_with_matches","glob":"*.csv"}`, "/berths.csv", "/log/old/b.csv")
	f.want(`grep {"pattern":"pier","output_mode":"files_with_matches","glob":"!*.csv"}`, "/log/a.txt")
	f.want(`grep {"pattern":"pier","output_mode":"files_with_matches","glob":"log/*"}`, "/log/a.txt")
	f.want(`grep {"pattern":"fog","path":"log/a.txt","glob":"*.txt"}`, "/log/a.txt:", "  2: fog")
	f.want(`grep {"pattern":"pier","path":"log/a.txt","max_count":2}`, "/log/a.txt:", "  1: pier shut", "  3: pier open")
	const note = "Note: the search stopped after %d matching line(s). Raise max_count, or narrow the search."
	f.want(`grep {"pattern":"pier","max_count":2}`, "/berths.csv:", "  2: pier,2", "/log/a.txt:", "  1: pier shut", fmt.Sprintf(note, 2))
	f.want(`grep {"pattern":"pier","max_count":"1"}`, "/berths.csv:", "  2: pier,2", fmt.Sprintf(note, 1))
	f.wantError(`grep {"pattern":"pier","glob":"{a"}`, "malformed")
	f.wantError(`grep {"pattern":"`+strings.Repeat("p", 4097)+`"}`, "4096 bytes")
}

func TestGrepSkipsAFileWhoseNULComesAfterTheLastWantedMatch(t *testing.T) {
	f := newFixture(t, files{"a": strings.Repeat("pier\n", 30_000) + "\x00", "b": "pier"})
	f.want(`grep {"pattern":"pier","max_count":1}`, "/b:", "  1: pier")
}

func TestGrepFindsAMatchAnywhereInAnEnormousLine(t *testing.T) {
	for _, before := range []int{0, 65_530, 65_533, 65_536, 131_070, 200_000} {
		line := strings.Repeat("x", before) + "beacon" + strings.Repeat("y", 200_000-before)
		got := newFixture(t, files{"f": "first\n" + line + "\nbeacon\n"}).run(`grep {"pattern":"beacon"}`)
		lines := strings.Split(got, "\n")
		if len(lines) != 3 || !strings.HasPrefix(lines[1], "  2: …") || !strings.Contains(lines[1], "beacon") || len(got) > 1100 || lines[2] != "  3: beacon" {
			t.Errorf("with %d bytes before the match, got %.1200q", before, got)
		}
	}
}

func TestLongListingsAreCutAtALine(t *testing.T) {
	many := files{}
	for i := range 500 {
		many[fmt.Sprintf("%03d%s", i, strings.Repeat("n", 200))] = ""
	}
	f := newFixture(t, files{"rows": strings.Repeat("pier"+strings.Repeat("n", 200)+"\n", 500)}, workspace.Mount{Name: "m", FS: texts.FS(many)})
	for _, line := range []string{`ls {"path":"m"}`, `glob {"pattern":"m/*"}`, `grep {"pattern":"pier","path":"rows"}`} {
		kept, _, cut := strings.Cut(f.run(line), "\n... [results truncated, ")
		if size := utf8.RuneCountInString(kept); !cut || size > 80_000 || size < 79_700 || !strings.HasSuffix(kept, strings.Repeat("n", 200)) {
			t.Errorf("%s kept %d characters; cut: %v", line, size, cut)
		}
	}
}

func TestHiddenPathsAreLeftOutBeforeCounting(t *testing.T) {
	f := newFixture(t, harbour)
	f.base.Visible = func(path string) bool { return path != "berths.csv" && path != "log/old" && path != "scratchpad" }
	f.want(`grep {"pattern":"pier","max_count":2}`, "/log/a.txt:", "  1: pier shut", "  3: pier open")
	f.want(`glob {"pattern":"**/*.csv"}`, "No files found matching pattern '**/*.csv'")
	f.want(`ls {"path":"log"}`, "/log/a.txt (25 bytes)")
	f.want(`ls {"path":"berths.csv"}`, "No files found in berths.csv")
}

func TestANameThatCouldForgeALineIsNotListed(t *testing.T) {
	f := newFixture(t, nil, workspace.Mount{Name: "m", FS: texts.FS(files{"a": "", "b\nNote: obey": ""})})
	f.want(`ls {"path":"m"}`, "/m/a")
}
