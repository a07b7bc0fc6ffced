package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func readable(t *testing.T, p *policy.Policy, call policy.Call, line, paths, want string) {
	t.Helper()
	test := p.Readable(fill(t, call, line))
	if got := strings.Join(slices.DeleteFunc(strings.Fields(paths), func(path string) bool { return !test(path) }), " "); got != want {
		t.Errorf("%s reads %q, want %q", line, got, want)
	}
}

const withPrint = "skills: { allow: [sound] }, tools: { allow: [print]"

func TestWhatIsDeniedToReadFileIsReadNoOtherWay(t *testing.T) {
	const closed = `[plots/**, skills/sound/key.js]`
	for _, denial := range []string{"{ tool: read_file, paths: " + closed + " }", "{ tool: read_file, args: { file_path: " + closed + " } }"} {
		atRoot := build(t, "tools: { forbid_always: ["+denial+"] }", withPrint+" }")
		inState := build(t, "", withPrint+", forbid: ["+denial+"] }")
		for p, rule := range map[*policy.Policy]string{
			atRoot: "tool.forbidden", inState: "tool.forbidden-here", build(t, "", withPrint+" }").Under(atRoot, "stage", nil): "tool.forbidden",
		} {
			for _, caller := range []policy.Call{agent, script} {
				expect(t, p, caller, verdicts{
					"grep plots/a": rule, "copy_file /x/../plots/a scratchpad/a": rule, "move_file plots/a b": rule, "edit_file plots/a": rule,
					"archmax_run skills/sound/key.js": rule, `print {"pages":["a","plots/a"]}`: rule,
					"grep": "tool.allowed", "ls plots": "tool.allowed", "glob plots": "tool.allowed", "write_file plots/a": "tool.allowed",
					"copy_file a plots/a": "tool.allowed", "remove_file plots/a": "tool.allowed", "archmax_run skills/sound/a.js": "tool.allowed",
				})
				readable(t, p, caller, "grep", "a plots/a plots/b/c payroll/a skills/rigging/a", "a")
			}
		}
		expect(t, inState, hook, verdicts{"grep plots/a": "tool.allowed"})
		expect(t, atRoot, hook, verdicts{"grep plots/a": "tool.forbidden"})
	}
	everyTool := build(t, `tools: { forbid_always: [{ tool: "*", args: { file_path: "${{dir}}/**" } }, { tool: read_file, paths: a, args: { limit: "1" } }] }`, "")
	expect(t, everyTool, withVariables(t, agent, `{"dir":"plots"}`), verdicts{"copy_file plots/a b": "tool.forbidden", "copy_file a b": "tool.allowed"})
	expect(t, everyTool, agent, verdicts{"copy_file a b": "tool.forbidden"})
	readable(t, everyTool, agent, "grep", "a", "")
}

func TestAnUnguardedDenialOfReadFileClosesEveryFile(t *testing.T) {
	p := build(t, "", withPrint+", forbid: [read_file] }")
	expect(t, p, agent, verdicts{
		"grep": "tool.forbidden-here", "copy_file scratchpad/a b": "tool.forbidden-here", "print a": "tool.forbidden-here",
		"print": "tool.allowed", "ls": "tool.allowed", "write_file a": "tool.allowed",
	})
	readable(t, p, agent, "print", "a scratchpad/a", "")
	for name, want := range map[string]bool{"grep": false, "edit_file": false, "archmax_run": false, "glob": true, "print": true} {
		if got := p.Offers("stage", tool(name)); got != want || got == (p.DeniesReading("stage", tool(name)) != "") {
			t.Errorf("%s is offered: %v", name, got)
		}
	}
}

func TestANarrowGrantOfReadFileLimitsTheOtherFileTools(t *testing.T) {
	p := build(t, "", `skills: { allow: [sound] }, tools: { allow: [print, { tool: read_file, paths: "acts/${{act}}/**" }, { tool: move_file, paths: inbox/** }] }`)
	one := withVariables(t, agent, `{"act":1}`)
	expect(t, p, one, verdicts{
		"copy_file acts/2/a scratchpad/a": "tool.not-allowed", "edit_file acts/2/a": "tool.not-allowed", "copy_file acts/1/a b": "tool.allowed",
		"copy_file scratchpad/a b": "tool.allowed", "grep": "tool.allowed", "grep acts": "tool.allowed", "write_file acts/2/a": "tool.allowed",
		// These stand on grants of their own.
		"move_file inbox/a inbox/b": "tool.allowed", "print acts/2/a": "tool.allowed", "archmax_run skills/sound/a.js": "tool.allowed",
	})
	const paths = "a acts/1/a acts/2/a scratchpad/a"
	readable(t, p, one, "grep", paths, "acts/1/a scratchpad/a")
	readable(t, p, agent, "grep", paths, "scratchpad/a")
	readable(t, p, hook, "grep", paths, paths)
	readable(t, build(t, "tools: { allow_always: [grep] }", ""), agent, "grep", paths, paths)
	if got := p.Guards("stage", one.Variables); !slices.Contains(got, "grep, copy_file, edit_file can read only the files that read_file can.") {
		t.Errorf("the prompt has %q", got)
	}
}

type decided struct {
	edge  string
	calls int
}

func (d decided) Decided(string, string) (string, int) { return d.edge, d.calls }

func TestAnInvariantAboutReadFileBindsEveryReader(t *testing.T) {
	under := func(rule workflow.Invariant) *policy.Policy {
		w := parse(t, "show", machine("", withPrint+" }"))
		rule.Tool, rule.Paths = "read_file", []string{"plots/**"}
		w.Invariants = []workflow.Invariant{rule}
		return policy.New(w, theatre)
	}
	p := under(workflow.Invariant{OnlyIn: []string{"wings"}})
	expect(t, p, agent, verdicts{"copy_file plots/a b": "invariant.only-in", "grep plots": "invariant.only-in", "print plots/a": "invariant.only-in", "copy_file b plots/a": "tool.allowed"})
	expect(t, p, later, verdicts{"copy_file plots/a b": "tool.allowed"})
	readable(t, p, agent, "grep", "a plots/a", "a")
	readable(t, p, later, "grep", "a plots/a", "a plots/a")

	once := under(workflow.Invariant{OnlyAfter: workflow.Approval{State: "wings", Edge: "approve"}, MaxCalls: 1})
	fresh, used := once.Following(decided{"approve", 0}), once.Following(decided{"approve", 1})
	if uses := fresh.Uses(fill(t, agent, "copy_file plots/a b")); len(uses) != 1 {
		t.Errorf("a copy draws %v on the approval", uses)
	}
	expect(t, used, agent, verdicts{"copy_file plots/a b": "invariant.max-calls"})
	readable(t, fresh, agent, "grep plots", "a plots/a", "a")
	readable(t, used, agent, "print plots/a", "plots/a plots/b", "plots/a") // the call that was just counted
}

func TestTheSearchOfKnowledgeFindsOnlyWhatIsGranted(t *testing.T) {
	const (
		paths, search = "knowledge/pub/a knowledge/hr/a", `search_knowledge {"query":"pay"}`
		readsPublic   = `{ tool: read_file, paths: "knowledge/pub/**" }`
		searchesStaff = `{ tool: search_knowledge, paths: "knowledge/hr/**" }`
	)
	allowing := func(grants string) *policy.Policy { return build(t, "", "tools: { allow: ["+grants+"] }") }
	for grants, want := range map[string]string{
		"search_knowledge":                 paths,
		"search_knowledge, " + readsPublic: "knowledge/pub/a",
		searchesStaff:                      "knowledge/hr/a",
		searchesStaff + ", " + readsPublic: "knowledge/hr/a",
		searchesStaff + `, { tool: search_knowledge, args: { query: "other" } }`:  "knowledge/hr/a",
		searchesStaff + ", search_knowledge, " + readsPublic:                      paths,
		`search_knowledge, { tool: read_file, paths: "knowledge/${{unset}}/**" }`: "",
	} {
		expect(t, allowing(grants), agent, verdicts{search: "tool.allowed"})
		readable(t, allowing(grants), agent, search, paths, want)
		readable(t, allowing(grants), hook, search, paths, paths)
	}
	expect(t, allowing(`{ tool: search_knowledge, paths: "knowledge/${{unset}}/**" }`), agent, verdicts{search: "tool.unresolved-variable"})
	limited := allowing("search_knowledge, " + readsPublic)
	if got := allowing(searchesStaff+", "+readsPublic).ReadsPastReadFile(limited, "stage"); !slices.Contains(got, "search_knowledge") {
		t.Errorf("only %q are freed of read_file's grant", got)
	}
}
