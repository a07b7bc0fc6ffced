package validate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

func TestFindingsPointAtTheirEntryAndAreSorted(t *testing.T) {
	authored := files{
		"skills/pruning/SKILL.md": "---\nname: trimming\ndescription: How.\n---\n",
		spec: `instructions: Tend the trees.
skills: { allow_always: [pruning, pruninng] }
states:
  a:
    triggers: { manual: }
    after: { script: hooks/ripe.js }
    tools:
      allow:
        - 7
        - { tool: write_file, paths: [AGENTS.md] }
        - archmax_workflow_press
    colour: red
`}.fs()
	var got []string
	for _, d := range validate(t, authored, Host{Mounts: workspace.DefaultMounts(authored)}).Diagnostics {
		got = append(got, strings.TrimPrefix(d.Place(), "workflows/orchard/")+" "+d.Code+" "+d.Field)
		if d.Code == "skill.unknown" {
			same(t, d.Message, "The workflow names the skill 'pruninng', which the workspace lacks. Did you mean 'pruning'? Skills: pruning.")
		}
	}
	same(t, strings.Join(got, "\n"), `skills/pruning/SKILL.md:2:1 skill.name skills
hooks/ripe.js script.missing states.a.after
workflow.yaml:2:35 skill.unknown skills.allow_always
workflow.yaml:9:11 value.invalid states.a.tools.allow.0
workflow.yaml:10:11 path.read-only states.a.tools.allow
workflow.yaml:11:11 delegate.target states
workflow.yaml:12:5 key.unknown states.a.colour`)
}

func TestACleanReportHasAnEmptyList(t *testing.T) {
	encoded, _ := json.Marshal(example{}.validate(t))
	same(t, string(encoded), `{"workflow":"orchard","valid":true,"diagnostics":[]}`)
}

func TestAnUnreadableWorkflowEndsValidation(t *testing.T) {
	authored := files{"skills/pruning/SKILL.md": "No frontmatter."}
	same(t, summary(validate(t, authored.fs(), hostOf(authored.fs()))), "E file.missing")
	authored[spec] = "states: ["
	same(t, summary(validate(t, authored.fs(), hostOf(authored.fs()))), "E file.syntax")
}

func TestAHostThatCouldNotStartIsAnError(t *testing.T) {
	authored := folder.NewMemory()
	for says, mount := range map[string]workspace.Mount{
		"reserved":   {Name: "scratchpad", FS: authored},
		"workflows/": {Name: "all", FS: authored, Writable: true},
	} {
		_, err := Validate(authored, "orchard", Host{Mounts: []workspace.Mount{mount}})
		contains(t, fmt.Sprint(err), says)
	}
}

func TestTheHostsTriggerKeysDrawNoWarning(t *testing.T) {
	authored := files{spec: example{a: "triggers: { manual: { queue: slow } }"}.text()}.fs()
	same(t, summary(validate(t, authored, Host{})), "W trigger.host-key states.a.triggers.manual")
	same(t, summary(validate(t, authored, Host{TriggerKeys: []string{"queue"}})), "nothing")
}

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestOversizedFilesAreRefusedInLittleMemory(t *testing.T) {
	bomb := "metadata:\n  k0: &k0 [x, x, x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("  k%d: &k%[1]d [*k%d, *k%[2]d, *k%[2]d, *k%[2]d]\n", i, i-1)
	}
	for name, c := range map[string]struct {
		text string
		size int64
		says string
	}{
		"alias bomb":         {text: bomb, says: "aliases stand for more than"},
		"100 MB":             {size: 100e6, says: "limit of 2 MiB"},
		"deep flow nesting":  {text: "metadata: " + strings.Repeat("[", 90_000) + strings.Repeat("]", 90_000), says: "100 levels"},
		"deep block nesting": {text: strings.Repeat("- ", 190_000), says: "100 levels"},
		"too many brackets":  {text: strings.Repeat("[", 2e6), says: "limit is 200000"},
	} {
		root := t.TempDir()
		file := filepath.Join(root, spec)
		if err := os.CopyFS(root, files{spec: c.text}.fs()); err != nil {
			t.Fatal(err)
		}
		if err := os.Truncate(file, max(c.size, int64(len(c.text)))); err != nil {
			t.Fatal(err)
		}
		var report Report
		if spent := allocated(func() { report = validate(t, os.DirFS(root), Host{}) }); spent > 32<<20 {
			t.Errorf("%s: allocated %d MiB", name, spent>>20)
		}
		same(t, summary(report), "E file.syntax")
		contains(t, report.Diagnostics[0].Message, c.says)
	}
}

// large gives a clean workflow whose states and root lists both grow with size.
func large(size int) files {
	var tools, states strings.Builder
	for i := range size {
		fmt.Fprintf(&tools, "t%d, ", i)
		fmt.Fprintf(&states, `    transitions: [{ to: s%d, description: Done. }]
  s%[1]d:
    requires: [v%[1]d]
    skills: { allow: [pruning] }
    tools: { allow: [u%[1]d, archmax_workflow_press, { tool: write_file, paths: [out/%[1]d, "skills/pruning/${{v%[1]d}}"] }] }
`, i)
	}
	all := callers("press")
	all["skills/pruning/SKILL.md"] = skillText
	all[spec] = fmt.Sprintf("instructions: Tend.\nskills: {}\ntools: { allow_always: [%sls], forbid_always: [%[1]s%s] }\nstates:\n  a:\n    triggers: { manual: }\n%s",
		&tools, on("*", "private/**"), &states)
	return all
}

func validateClean(t testing.TB, all files) {
	authored := all.fs()
	if report := validate(t, authored, Host{Mounts: workspace.DefaultMounts(authored)}); len(report.Diagnostics) > 0 {
		t.Fatal(report.Diagnostics[0])
	}
}

func TestWorkGrowsLinearly(t *testing.T) {
	small, big := allocated(func() { validateClean(t, large(100)) }), allocated(func() { validateClean(t, large(1000)) })
	if big > 13*small {
		t.Errorf("100 states take %d bytes, and 1000 take %d", small, big)
	}
}

// BenchmarkValidate shows linear growth as an even ns/state.
func BenchmarkValidate(b *testing.B) {
	for _, size := range []int{10, 100, 1000, 4000} {
		all := large(size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				validateClean(b, all)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/state")
		})
	}
}

func TestComparingPathsWithDenialsStopsAtItsLimitAndSaysSo(t *testing.T) {
	paths := func(count int) string {
		return allow(on("write_file", append(strings.Fields(strings.Repeat("out/a ", count)), "private/a")...))
	}
	denial := forbidAlways(on("*", "private/**", "{a,b,c,d,e,f,g,h,i}/"+strings.Repeat("x", 1000)))
	runExamples(t, []example{
		{root: denial, a: paths(200), want: "E tool.denied ~.tools.allow"},
		{root: denial, a: paths(300), want: "W check.limit ~.tools.allow"},
	})
}

func FuzzValidate(f *testing.F) {
	f.Add(large(2)[spec])
	f.Add(example{
		root: "mounts: { allow_always: [{ mount: ledger, access: read }], forbid_always: [maps] }\nextensions: { hooks: [frost] }",
		a:    "after: [{ frost: x }, { script: hooks/a.js }], " + both(on("copy_file", "ledger/a", `/skills/pruning/\*`)+", archmax_workflow_orchard", on("*", "!{a,b}/${{c}}")),
		b:    "type: code, script: scripts/b.js, skills: { forbid: [pruning] }, " + allow("{ tool: archmax_advance, args: { to: a } }"),
	}.text())
	f.Fuzz(func(t *testing.T, text string) {
		report := example{files: files{spec: text}}.validate(t)
		for _, d := range report.Diagnostics {
			if d.Code == "" || d.File == "" || strings.ContainsAny(d.Message, "\x1b\n") || report.Valid && d.Severity == diag.Error {
				t.Fatalf("bad finding %#v", d)
			}
		}
	})
}
