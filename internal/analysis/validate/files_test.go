package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/textfile"
)

func TestScripts(t *testing.T) {
	const (
		hook = "after: { script: hooks/ripe.js }"
		code = "type: code, script: scripts/./weigh.js"
	)
	ripe := func(source string) files { return files{"workflows/orchard/hooks/ripe.js": source} }
	runExamples(t, []example{
		{a: hook, b: "before: [{ script: hooks/ripe.js }]", want: "E script.missing ~.after"},
		{b: code, want: "E script.missing states.b.script"},
		{a: hook, files: files{"workflows/orchard/hooks/ripe.js/index.js": ""}, want: "E script.missing ~.after"},
		{b: code, files: files{"workflows/orchard/scripts/weigh.js": "return;", "workflows/orchard/scripts/unused.js": "("}},
		{a: hook, files: ripe(strings.Repeat(" ", textfile.MaxBytes+1)), want: "E script.syntax ~.after"},
		{a: hook, files: ripe("\uFEFFimport { ok } from '@archmax-ai/harness';\r\nexport default () => ok();\r\n")},
		{a: hook, files: ripe("export default () => {"), want: "E script.syntax ~.after"},
		{b: code, files: files{"workflows/orchard/scripts/weigh.js": "import fs from 'node:fs';"}, want: "E script.import states.b.script"},

		{a: "before: [{ rubric: { instructions: Fair. } }, { frost: hard }]", want: "E hook.kind ~.before"},
		{a: "before: { frost: hard }", root: "extensions: { hooks: [frost] }"},
	})
}

func TestAScriptsProblemHasItsPlaceInTheScript(t *testing.T) {
	report := example{a: "after: { script: hooks/ripe.js }", files: files{"workflows/orchard/hooks/ripe.js": "// Ripe?\r\nconst = 1;"}}.validate(t)
	same(t, report.Diagnostics[0].Place(), "workflows/orchard/hooks/ripe.js:2:7")
}

func TestSkillBundles(t *testing.T) {
	runExamples(t, []example{
		{files: files{"skills/Mowing/SKILL.md": skillText}, want: "W skill.name skills"},
		{files: files{"skills/mowing/SKILL.md": "---\ndescription: " + strings.Repeat("x", 9000) + "\n---\n"}, want: "W skill.long skills"},
		{files: files{"skills/mowing/SKILL.md": "---\nname: mowing\ndescription: How.\n---\n"}},
		{files: files{"skills/mowing/SKILL.md": "---\nname: [\n---\n"}, want: "W skill.skipped skills"},
		{
			a:     "skills: { allow: [mowing] }, " + allow(on("ls", "skills/mowing")),
			files: files{"skills/mowing/SKILL.md": "No frontmatter."}, want: "W skill.skipped skills, E skill.unknown ~.skills.allow",
		},
	})
}

func TestCases(t *testing.T) {
	with := func(keys string) files {
		return files{
			"workflows/orchard/tests/pick.test.yaml": "title: Picks\ndescription: It picks.\n" + keys,
			"workflows/orchard/tests/rows.csv":       "1",
		}
	}
	const (
		graded = "steps: [{ send: Go. }, { grade: { closedQA: is polite, atLeast: 0.5 } }]"
		parked = "steps: [{ send: Go. }, { parked: { state: %s } }]"
	)
	runExamples(t, []example{
		{files: with("colour: red"), want: "E case.invalid colour"},
		{files: with("trigger: { id: nightly }"), want: "E case.trigger trigger"},
		{files: with("trigger: { id: nightly }"), b: "triggers: { nightly: }"},
		{files: with("trigger: { id: nightly }"), b: "triggers: [nightly]", want: "E value.invalid states.b.triggers"},
		{files: with("workspace: { a.csv: { from: trees.csv } }"), want: "E case.fixture workspace"},
		{files: with("workspace: { a.csv: { from: rows.csv } }")},
		{files: with(graded), want: "W case.no-judge steps.1"},
		{files: with(graded), root: "tests: { judge: {} }"},
		{files: with(fmt.Sprintf(parked, "c")), want: "W case.state steps.1"},
		{files: with(fmt.Sprintf(parked, "b"))},
	})
}
