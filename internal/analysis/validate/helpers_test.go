package validate

import (
	"cmp"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/testenv/texts"
)

type files map[string]string

func (f files) fs() fstest.MapFS { return texts.FS(f) }

const (
	spec      = "workflows/orchard/workflow.yaml"
	skillText = "---\ndescription: How it is done.\n---\n"
)

var skillFiles = files{"skills/pruning/SKILL.md": skillText, "skills/grafting/SKILL.md": skillText}

// hostOf has a mount of each kind, beside the default ones, and two tools.
func hostOf(authored fs.FS) Host {
	return Host{
		Mounts: append(workspace.DefaultMounts(authored),
			workspace.Mount{Name: "ledger", FS: folder.NewMemory(), Writable: true, Governed: true},
			workspace.Mount{Name: "maps", FS: folder.NewMemory(), Governed: true},
			workspace.Mount{Name: "shed", FS: folder.NewMemory(), Writable: true}),
		Tools: []engine.Tool{
			{Name: "export", Paths: []policy.PathArg{{Name: "into", Access: policy.Write}}},
			{Name: "weather", Connection: "north", Parameters: []byte(`{"properties": {"day": {}}}`)},
		},
	}
}

// An example is a workflow whose start state a leads to b, in a workspace with
// skillFiles and hostOf. Each line of root is a key.
type example struct {
	root, a, b string
	files      files
	// want is every finding as "severity code field", with ~ for states.a.
	want string
}

func (e example) text() string {
	text := "instructions: Tend the trees.\n" + e.root + "\n"
	for _, block := range []string{"skills", "mounts"} {
		if !strings.Contains(e.root, block+":") {
			text += block + ": {}\n"
		}
	}
	if !strings.Contains(e.a, "triggers:") {
		e.a = "triggers: { manual: }, " + e.a
	}
	return text + "states:\n  a: { transitions: [{ to: b, description: Done. }], " + e.a + " }\n  b: { " + e.b + " }\n"
}

func (e example) validate(t *testing.T) Report {
	t.Helper()
	all := files{spec: e.text()}
	maps.Copy(all, skillFiles)
	maps.Copy(all, e.files)
	authored := all.fs()
	return validate(t, authored, hostOf(authored))
}

func validate(t testing.TB, authored fs.FS, host Host) Report {
	t.Helper()
	report, err := Validate(authored, "orchard", host)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func summary(report Report) string {
	var lines []string
	for _, d := range report.Diagnostics {
		lines = append(lines, strings.TrimSpace(map[diag.Severity]string{diag.Error: "E ", diag.Warning: "W "}[d.Severity]+d.Code+" "+d.Field))
	}
	return cmp.Or(strings.Join(lines, ", "), "nothing")
}

func runExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		report := e.validate(t)
		want := cmp.Or(strings.ReplaceAll(e.want, "~", "states.a"), "nothing")
		if got := summary(report); got != want || report.Valid == strings.Contains(" "+want, " E ") {
			t.Errorf("%s%v\n got %s, valid %v\nwant %s", e.text(), e.files, got, report.Valid, want)
		}
		for _, d := range report.Diagnostics {
			if d.File == "" || strings.Contains(d.Message, "%!") || d.File == spec && (d.Line == 0 || d.Column == 0) {
				t.Errorf("%s\nincomplete finding %+v", e.text(), d)
			}
		}
	}
}

func allow(entries string) string        { return "tools: { allow: [" + entries + "] }" }
func forbid(entries string) string       { return "tools: { forbid: [" + entries + "] }" }
func allowAlways(entries string) string  { return "tools: { allow_always: [ls, " + entries + "] }" }
func forbidAlways(entries string) string { return "tools: { forbid_always: [" + entries + "] }" }

func both(grants, denials string) string {
	return "tools: { allow: [" + grants + "], forbid: [" + denials + "] }"
}

// on gives an entry with paths.
func on(tool string, globs ...string) string {
	return "{ tool: '" + tool + "', paths: ['" + strings.Join(globs, "', '") + "'] }"
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}
