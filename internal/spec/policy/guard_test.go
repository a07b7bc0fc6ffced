package policy_test

import (
	"testing"

	"github.com/archmax/archmax/internal/spec/policy"
)

// TestGuards tries each entry as a grant and as a denial.
func TestGuards(t *testing.T) {
	type outcome struct {
		grant  string
		denied bool
	}
	var (
		match      = outcome{"tool.allowed", true}
		miss       = outcome{"tool.not-allowed", false}
		denialOnly = outcome{"tool.not-allowed", true}
		unresolved = outcome{"tool.unresolved-variable", true}
	)
	for _, c := range []struct {
		entry, variables string
		calls            map[string]outcome
	}{
		{`tool: ls, paths: [/cues/**, ./acts//1/]`, `{}`, map[string]outcome{
			"ls cues": match, "ls /x/../cues//a/": match, "ls acts/1": match, "ls Cues": miss, "ls cues/../a": miss, "ls": miss, "ls /": miss,
			`ls {"file_path":"cues"}`: match,
		}},
		{`tool: ls, paths: /`, `{}`, map[string]outcome{"ls .": match, "ls a": miss, "ls": miss}},
		{`tool: ls, paths: "!/cues/**"`, `{}`, map[string]outcome{"ls acts": match, "ls cues/a": miss}},
		{`tool: ls, paths: "/!cues"`, `{}`, map[string]outcome{"ls !cues": match, "ls acts": miss}},
		{`tool: ls, args: { path: cues }`, `{}`, map[string]outcome{"ls /cues/": match}},
		{`tool: copy_file, paths: cues/*`, `{}`, map[string]outcome{
			"copy_file cues/a cues/b": match, "copy_file cues/a b": denialOnly, "copy_file cues/a": denialOnly, "copy_file a b": miss,
		}},
		{`tool: print, paths: cues/*`, `{}`, map[string]outcome{
			`print {"pages":["cues/a","/cues/b"]}`: match, `print {"pages":["a","cues/b"]}`: denialOnly, `print {"pages":[]}`: miss,
		}},
		{`tool: upload, paths: cues/*`, `{}`, map[string]outcome{
			`upload {"file_path":"./cues/a"}`: match, `upload {"file_path":"../cues/a"}`: denialOnly, `upload {"path":"cues/a"}`: miss,
		}},
		{`tool: book, args: { hall: [north, "so*"], seats: "1?" }`, `{}`, map[string]outcome{
			`book {"hall":"south","seats":12}`: match, `book {"hall":"north","seats":"12"}`: match,
			`book {"hall":"north","seats":2}`: miss, `book {"hall":"north"}`: miss,
			`book {"hall":["north","south"],"seats":12}`: match, `book {"hall":["north","east"],"seats":12}`: denialOnly,
			`book {"hall":["north",null],"seats":12}`: denialOnly, `book {"hall":"./north","seats":12}`: denialOnly,
			`book {"hall":"north","hAll":"east","seats":12}`: denialOnly, `book {"HALL":"north","seats":12}`: denialOnly,
		}},
		{`tool: book, args: { any: "**" }`, `{}`, map[string]outcome{
			`book {"any":true}`: match, `book {"any":null}`: miss, `book {"any":{}}`: miss, `book {"any":[]}`: miss, `book {"any":""}`: miss,
		}},
		{`tool: book, args: { target: /etc/* }`, `{}`, map[string]outcome{`book {"target":"/etc/a"}`: match, `book {"target":"/x/..//etc/a"}`: denialOnly}},
		{`tool: book, args: { cast.-1.role: lead }`, `{}`, map[string]outcome{
			`book {"cast":[{},{"role":"lead"}]}`: match, `book {"cast":[{"role":"lead"},{}]}`: miss, `book {"cast.-1.role":"lead"}`: denialOnly,
		}},
		{`tool: grep, paths: cues, args: { pattern: fade }`, `{}`, map[string]outcome{
			`grep {"path":"cues","pattern":"fade"}`: match, `grep {"path":"cues","pattern":"x"}`: miss, `grep {"path":"x","pattern":"fade"}`: miss,
		}},
		{`tool: notify, connection: cast`, `{}`, map[string]outcome{"notify": match}},
		{`tool: notify, connection: crew`, `{}`, map[string]outcome{"notify": miss}},
		{`tool: book, connection: crew`, `{}`, map[string]outcome{"book": match}},

		{`tool: ls, paths: "acts/${{act}}"`, `{"act":"*"}`, map[string]outcome{"ls acts/*": match, "ls acts/1": miss}},
		{`tool: ls, paths: "{${{a}},${{b}}}/**"`, `{"a":"/x/./y/","b":"p,q"}`, map[string]outcome{"ls x/y/z": match, "ls p,q": match, "ls q": miss}},
		{`tool: book, args: { id: "${{show.ids.0}}" }`, `{"show":{"ids":[9007199254740993]}}`, map[string]outcome{
			`book {"id":9007199254740993}`: match, `book {"id":9007199254740992}`: miss,
		}},
		{`tool: book, args: { id: "${{id}}" }`, `{"id":"!a"}`, map[string]outcome{`book {"id":"!a"}`: match, `book {"id":"b"}`: miss}},
		{`tool: book, args: { id: "${{id}}" }`, `{"id":".."}`, map[string]outcome{`book {"id":".."}`: match}},
		{`tool: ls, paths: [cues, "${{act}}"]`, `{}`, map[string]outcome{"ls cues": unresolved, "ls a": unresolved, "ls": unresolved}},
		{`tool: ls, paths: "${{act.name}}"`, `{"act":{}}`, map[string]outcome{"ls a": unresolved}},
		{`tool: ls, paths: "${{act}}"`, `{"act":["a"]}`, map[string]outcome{"ls a": unresolved}},
		{`tool: ls, paths: "acts/${{act}}/**"`, `{"act":""}`, map[string]outcome{"ls acts/1": unresolved}},
		{`tool: ls, paths: "${{act}}/**"`, `{"act":"./"}`, map[string]outcome{"ls a": unresolved}},
		{`tool: ls, paths: "acts/${{act}}.md"`, `{"act":"../a"}`, map[string]outcome{"ls a.md": unresolved}},
		{`tool: ls, paths: "acts/.${{act}}/**"`, `{"act":"."}`, map[string]outcome{"ls a": miss}},
		{`tool: ls, paths: "acts/a${{act}}"`, `{"act":""}`, map[string]outcome{"ls acts/a": match}},
	} {
		t.Run(c.entry+c.variables, func(t *testing.T) {
			granting := build(t, "", "tools: { allow: [{ "+c.entry+" }] }")
			denying := build(t, "", "tools: { forbid: [{ "+c.entry+" }] }")
			base := withVariables(t, agent, c.variables)
			for line, want := range c.calls {
				expect(t, granting, base, verdicts{line: want.grant})
				if got := denying.Decide(fill(t, base, line)); (got.Rule == policy.RuleForbiddenHere) != want.denied {
					t.Errorf("as a denial, %s gave %+v", line, got)
				}
			}
		})
	}
}

func TestAnUnresolvedGrantYieldsToOneThatMatches(t *testing.T) {
	p := build(t, "", `tools: { allow: [{ tool: ls, paths: "${{act}}" }, { tool: ls, paths: cues }] }`)
	expect(t, p, agent, verdicts{"ls cues": "tool.allowed", "ls scratchpad": "tool.scratchpad", "ls acts": "tool.unresolved-variable"})
}

func TestAnUnresolvedDenialOfEveryToolLetsTheVariableBeSet(t *testing.T) {
	p := build(t, `tools: { forbid_always: [{ tool: "*", paths: "${{sealed}}/**" }] }`, "")
	expect(t, p, agent, verdicts{"read_file scratchpad/a": "tool.forbidden", `archmax_set_variables {"variables":{"sealed":"a"}}`: "tool.allowed"})
	if p.Visible(fill(t, agent, "ls"))("scratchpad") {
		t.Error("a bare ls shows what the denial may cover")
	}
}

func TestFillsPathSegment(t *testing.T) {
	p := build(t, `tools: { forbid_always: [{ tool: "*", paths: "!${{first}}/**" }] }`, `tools: { allow: [
		{ tool: ls, paths: ["acts/${{middle}}/*", "acts/${{part}}.md", "{a,${{choice}}}", "${{show.dir}}/*", "a/${{x}}${{y}}"] },
		{ tool: copy_file, args: { source: "${{source}}", overwrite: "${{plain}}" } }] }`)
	for _, name := range []string{"first", "middle", "choice", "source", "x", "y"} {
		for given, want := range map[any]bool{"": true, ".": true, "/": true, "./": true, "a": false, "..": false, nil: false} {
			if got := p.FillsPathSegment(name, given); got != want {
				t.Errorf("%s = %q gave %v", name, given, got)
			}
		}
	}
	for _, name := range []string{"part", "plain", "show", "other"} {
		if p.FillsPathSegment(name, "") {
			t.Errorf("%s fills no segment", name)
		}
	}
	if !p.FillsPathSegment("show", object(t, `{"dir":"/"}`)) {
		t.Error("the root was missed inside an object")
	}
}
