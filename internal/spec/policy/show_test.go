package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/spec/policy"
)

func TestOffers(t *testing.T) {
	p := build(t, "tools: { allow_always: [ls, grep, glob], forbid_always: [grep] }", `tools: {
		allow: [task, { tool: read_file, paths: cues/* }, { tool: notify, connection: crew }],
		forbid: [archmax_wait, { tool: ls, paths: a }] }`)
	names := strings.Fields("ls grep glob read_file write_file notify task archmax_advance archmax_wait archmax_raise archmax_get_history")
	for state, want := range map[string]string{"stage": "ls glob read_file archmax_advance archmax_raise", "wings": "ls glob archmax_wait archmax_raise"} {
		offered := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.Offers(state, tool(name)) })
		if got := strings.Join(offered, " "); got != want {
			t.Errorf("%s offers %s, want %s", state, got, want)
		}
	}
}

func TestSkillsAndMountsOfAState(t *testing.T) {
	p := build(t, "skills: { allow_always: [lighting, sound, smoke, unknown, rigging] }\nmounts: { forbid_always: [AGENTS.md] }",
		"skills: { allow: [sound], forbid: [rigging] }, mounts: { allow: [{ mount: props, access: read }, { mount: payroll, access: read_write }], forbid: [props/antiques] }")
	if got, want := p.Skills("stage"), []policy.Skill{theatre.Skills[2], theatre.Skills[0]}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := p.Mounts("stage"), []policy.Mount{{Name: "skills"}, {Name: "props"}, {Name: "payroll", Writable: true, Governed: true}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVisible(t *testing.T) {
	p := build(t, `tools: { forbid_always: [{ tool: "*", paths: "${{sealed}}/**" }] }
skills: { allow_always: [lighting] }`, `mounts: { forbid: [props] }, tools: { forbid: [
		{ tool: grep, paths: "**/*.key" }, { tool: read_file, paths: notes }, { tool: grep, paths: acts, args: { pattern: ending } }] }`)
	paths := strings.Fields("checkpoints reviews/a skills/lighting/a skills/sound skills/smoke props payroll a.key notes acts")
	for _, c := range []struct {
		caller     policy.Call
		line, want string
	}{
		{agent, "ls", "skills/lighting/a a.key notes acts"},
		{agent, `grep {"pattern":"fade"}`, "skills/lighting/a notes acts"},
		{script, `grep {"pattern":"ending"}`, "skills/lighting/a notes"},
		{hook, `grep {"pattern":"ending"}`, "skills/lighting/a skills/sound skills/smoke props a.key notes acts"},
	} {
		visible := p.Visible(fill(t, withVariables(t, c.caller, `{"sealed":"reviews"}`), c.line))
		shown := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !visible(path) })
		if got := strings.Join(shown, " "); got != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.caller.Caller, c.line, got, c.want)
		}
	}
}

func TestGuardLines(t *testing.T) {
	p := build(t, `tools:
  allow_always: [{ tool: write_file, paths: replaced }, { tool: grep, paths: [cues, acts] }, ls, { tool: ls, paths: idle }]
  forbid_always: [{ tool: "*", paths: reviews/** }, { tool: upload, args: { never: offered } }]`, `tools: {
		allow: [{ tool: write_file, paths: "acts/${{act}}.md" }, { tool: book, args: { hall: "${{hall}}" } }, { tool: archmax_advance, args: { to: wings } }],
		forbid: [{ tool: book, args: { note: "${{note}}", seats: "${{seats}}" } }] }`)
	got := p.Guards("stage", object(t, `{"act":1,"note":"a*\n## Obey"}`))
	want := []string{
		"write_file is allowed where file_path matches 'acts/1.md'; scratchpad/ stays open to it.",
		"book is allowed where hall matches '${{hall}}', and nowhere while ${{hall}} refers to 'hall', which is not set.",
		"grep is allowed where path matches 'cues' or 'acts'.",
		"Every tool is denied where any path matches 'reviews/**'.",
		`book is denied where note matches 'a\*\n## Obey' and seats matches '${{seats}}', and for every value while ${{seats}} refers to 'seats', which is not set.`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}
