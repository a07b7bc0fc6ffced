package workspace_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/testenv/texts"
)

const knots = "---\ndescription: Which knot holds.\n---\nUse a bowline.\n"

func findings(w *workspace.Workspace) string {
	var lines []string
	for _, d := range w.Diagnostics() {
		lines = append(lines, fmt.Sprintf("%s %s %s:%d %s", d.Severity, d.Code, d.File, d.Line, d.Message))
	}
	return strings.Join(lines, "\n")
}

func TestSkillFiles(t *testing.T) {
	const skipped = "warning skill.skipped skills/knots/SKILL.md:"
	for _, c := range []struct{ name, text, finding, says string }{
		{name: "plain", text: knots},
		{name: "BOM and CRLF", text: "\ufeff" + strings.ReplaceAll(knots, "\n", "\r\n")},
		{name: "loose fences", text: "\n--- \ndescription: >\n  Which knot\n  holds.\n---"},
		{name: "other keys", text: "---\nname: knots\nallowed-tools: [ls]\ndescription: 'Which knot holds.'\n---\n---\n"},
		{"another name", "---\ndescription: Which knot holds.\nname: ropes\n---\n", "warning skill.name skills/knots/SKILL.md:3", "'ropes'"},
		{"no frontmatter", "# Knots\n" + knots, skipped + "0", "must open with"},
		{"unclosed", "---\ndescription: x\n", skipped + "0", "two --- lines"},
		{"empty", "", skipped + "0", "two --- lines"},
		{name: "bad YAML in another key", text: "---\nargument-hint: [rope] [load]\ndescription: \"Which knot holds.\"\n---\n"},
		{"bad YAML", "---\nname: knots\n description: Use when: tying\n---\n", skipped + "3", "does not parse at line 3"},
		{"no description", "---\nname: knots\ndescription:\n---\n", skipped + "0", "needs a description"},
		{"not a mapping", "---\n- a\n---\n", skipped + "0", "needs a description"},
		{"a list", "---\ndescription: [a]\n---\n", skipped + "2", "must be text"},
		{"long name", "---\nname: " + strings.Repeat("n", 65) + "\ndescription: Which knot holds.\n---\n", "warning skill.name skills/knots/SKILL.md:2", "call it 'knots'"},
		{"too large", knots + strings.Repeat("x", textfile.MaxBytes), skipped + "0", "2 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := open(t, workspace.DefaultMounts(texts.FS(files{"skills/knots/SKILL.md": c.text}))...)
			want := policy.Skill{Slug: "knots", Dir: "skills/knots", Description: "Which knot holds."}
			if strings.HasPrefix(c.finding, skipped) {
				want.Description, want.Broken = "", true
			}
			if got := w.Skills(); !slices.Equal(got, []policy.Skill{want}) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if got := findings(w); !strings.HasPrefix(got, c.finding) || !strings.Contains(got, c.says) || (got == "") != (c.finding == "") {
				t.Errorf("got %q, want %q and %q", got, c.finding, c.says)
			}
		})
	}
}

func TestDescriptionsAsPeoplePublishThem(t *testing.T) {
	long := strings.Repeat("é", workspace.MaxSkillDescription)
	for _, c := range []struct{ written, want, finding string }{
		{written: "Use when: tying, or\n  when it's wet: always", want: "Use when: tying, or when it's wet: always"},
		{written: `"Knots" and hitches`, want: `"Knots" and hitches`},
		{written: "[Beta] Knots", want: "[Beta] Knots"},
		{written: long, want: long},
		{long + "!", long, "warning skill.long skills/knots/SKILL.md:3"},
	} {
		w := open(t, workspace.DefaultMounts(texts.FS(files{"skills/knots/SKILL.md": "---\nname: knots\ndescription: " + c.written + "\nlicense: MIT\n---\n"}))...)
		if got := findings(w); w.Skills()[0].Description != c.want || !strings.HasPrefix(got, c.finding) || (got == "") != (c.finding == "") {
			t.Errorf("%.50q gave %.50q and the findings %q", c.written, w.Skills()[0].Description, got)
		}
	}
}

func TestNoBundleIsSkippedSilently(t *testing.T) {
	root := texts.FS(files{
		"skills/Big_Knots/SKILL.md": knots, "skills/lower/skill.md": knots, "skills/SKILL.md": knots,
		"skills/shared/table.csv": "", "elsewhere/SKILL.md": knots,
	})
	root["skills/linked"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../elsewhere")}
	root["skills/pointer/SKILL.md"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../elsewhere/SKILL.md")}
	w := open(t, workspace.DefaultMounts(root)...)
	lines := strings.Split(findings(w), "\n")
	for i, want := range [][2]string{
		{"warning skill.name skills/Big_Knots/SKILL.md", "slug"},
		{"warning skill.skipped skills/SKILL.md", "into a directory"},
		{"warning skill.skipped skills/linked", "symbolic link"},
		{"warning skill.skipped skills/lower/SKILL.md", "letter case"},
		{"warning skill.skipped skills/pointer/SKILL.md", "symbolic link"},
	} {
		if len(lines) != 5 || !strings.HasPrefix(lines[i], want[0]) || !strings.Contains(lines[i], want[1]) {
			t.Fatalf("want %q as finding %d of:\n%s", want, i, findings(w))
		}
	}
	if got := w.Skills(); len(got) != 3 || got[0].Broken || !got[1].Broken || !got[2].Broken {
		t.Errorf("got %+v", got)
	}
}

func TestALaterSkillSourceWins(t *testing.T) {
	mounts := []workspace.Mount{
		{Name: "skills", FS: texts.FS(files{"knots/SKILL.md": knots})},
		{Name: "skills/flags", FS: texts.FS(files{"SKILL.md": knots})},
		{Name: "fleet", FS: texts.FS(files{"knots/SKILL.md": "---\ndescription: The fleet's knots.\n---\n"})},
	}
	w, err := workspace.Open(mounts, []string{"/skills/", "skills", "fleet/knots", "fleet/missing"})
	must(t, err)
	if want := []policy.Skill{
		{Slug: "knots", Description: "Which knot holds.", Dir: "skills/knots", Broken: true},
		{Slug: "flags", Description: "Which knot holds.", Dir: "skills/flags"},
		{Slug: "knots", Description: "The fleet's knots.", Dir: "fleet/knots"},
	}; !slices.Equal(w.Skills(), want) {
		t.Errorf("got %+v", w.Skills())
	}
	if got := findings(w); !strings.HasPrefix(got, "warning skill.skipped skills/knots/SKILL.md") || strings.Contains(got, "\n") {
		t.Errorf("got %q", got)
	}
	if _, err := workspace.Open(mounts, []string{"scratchpad/skills"}); err == nil {
		t.Error("a source outside every mount was accepted")
	}
}

func FuzzSkillFile(f *testing.F) {
	for _, seed := range []string{knots, "\ufeff---\r\nname: a\r\ndescription: |\r\n  b\r\n---", "---\n---", "---\na: &a [*a]\n---\n", "---\n\"\n---"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := open(t, workspace.DefaultMounts(texts.FS(files{"skills/knots/SKILL.md": text}))...)
		skill := w.Skills()[0]
		if skill.Broken != strings.Contains(findings(w), "warning skill.skipped skills/knots/SKILL.md:") {
			t.Errorf("Broken is %v, with the findings %q", skill.Broken, findings(w))
		}
		if length := utf8.RuneCountInString(skill.Description); !skill.Broken && (length == 0 || length > workspace.MaxSkillDescription) {
			t.Errorf("a description of %d characters loaded", length)
		}
	})
}
