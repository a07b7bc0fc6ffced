package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/archmax/archmax/internal/spec/policy"
)

var (
	someTool = rapid.SampledFrom(strings.Fields("ls read_file write_file grep copy_file move_file archmax_run print upload archmax_wait"))
	somePath = rapid.SampledFrom(strings.Fields(
		"cues cues/1 acts/1/a scratchpad/a large_tool_results/a checkpoints/a skills/sound/a skills/smoke/a props/a payroll/a workflows/a AGENTS.md"))
	someGuard = rapid.SampledFrom([]string{
		"", "", ", paths: cues/**", `, paths: "**"`, `, paths: "!cues/*"`, ", paths: [scratchpad/**, acts/**]", `, paths: "${{dir}}/**"`, `, args: { source: "*/a" }`,
	})
	someVariables = rapid.SampledFrom([]string{`{}`, `{"dir":"cues"}`, `{"dir":"/acts/"}`, `{"dir":""}`, `{"dir":".."}`})
)

func drawEntries(t *rapid.T) string {
	var entries string
	for range rapid.IntRange(0, 3).Draw(t, "entries") {
		entries += "{ tool: " + someTool.Draw(t, "tool") + someGuard.Draw(t, "guard") + " }, "
	}
	return entries
}

// drawPolicy gives random lists, with more denials put first in forbid_always.
func drawPolicy(t *rapid.T) func(denials string) *policy.Policy {
	root := rapid.SampledFrom([]string{"", "allow_always: [" + drawEntries(t) + "], "}).Draw(t, "root grant")
	rootDenials := drawEntries(t)
	stage := fmt.Sprintf("tools: { allow: [%s], forbid: [%s] }, ", drawEntries(t), drawEntries(t)) +
		rapid.SampledFrom([]string{"", "skills: { allow: [sound] }", "mounts: { allow: [payroll], forbid: [props] }"}).Draw(t, "reach")
	return func(denials string) *policy.Policy {
		return build(t, "tools: { "+root+"forbid_always: ["+denials+rootDenials+"] }", stage)
	}
}

func drawCall(t *rapid.T) policy.Call {
	line := someTool.Draw(t, "called")
	for range tool(line).Paths {
		line += " " + somePath.Draw(t, "path")
	}
	return fill(t, withVariables(t, rapid.SampledFrom([]policy.Call{agent, script, hook}).Draw(t, "caller"), someVariables.Draw(t, "variables")), line)
}

func forCalls(t *rapid.T, check func(policy.Call)) {
	for range 20 {
		check(drawCall(t))
	}
}

func TestADenialAlwaysWinsAndNeverWidens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		withDenials, name, path := drawPolicy(t), someTool.Draw(t, "denied tool"), somePath.Draw(t, "denied path")
		before, after := withDenials(""), withDenials(fmt.Sprintf(`%s, { tool: "*", paths: %s }, `, name, path))
		child := drawPolicy(t)("").Under(after, "stage", nil)
		forCalls(t, func(call policy.Call) {
			denied := call.Tool.Name == name
			for _, arg := range call.Args {
				denied = denied || arg == path
			}
			denied = denied || name == "read_file" && slices.Contains(strings.Fields("grep copy_file move_file archmax_run print"), call.Tool.Name)
			if got, want := after.Decide(call), !denied && before.Decide(call).Allowed; got.Allowed != want {
				t.Fatalf("%+v gave %+v", call, got)
			}
			if denied && child.Decide(call).Allowed {
				t.Fatalf("a child may make the call %+v", call)
			}
		})
	})
}

func TestSpellingAPathDifferentlyNeverChangesTheVerdict(t *testing.T) {
	detour := rapid.SampledFrom([]string{"/", "//", "/./", "/scratchpad/../", "/x/y/../../"})
	rapid.Check(t, func(t *rapid.T) {
		p := drawPolicy(t)("")
		forCalls(t, func(call policy.Call) {
			plain := p.Decide(call)
			for _, arg := range call.Tool.Paths {
				call.Args[arg.Name] = strings.ReplaceAll("./"+call.Args[arg.Name].(string)+"/", "/", detour.Draw(t, "detour"))
			}
			if got := p.Decide(call); got.Allowed != plain.Allowed || got.Rule != plain.Rule {
				t.Fatalf("%+v gave %+v, and spelled plainly %+v", call, got, plain)
			}
		})
	})
}

func TestWhatIsShownAgreesWithDecide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPolicy(t)("")
		forCalls(t, func(call policy.Call) {
			verdict, offered := p.Decide(call), p.Offers(call.State, call.Tool)
			if call.Caller != policy.Hook && verdict.Allowed && !offered {
				t.Fatalf("%+v is allowed and not offered", call)
			}
			if offered && (strings.Contains(verdict.Reason, "does not have this tool") || strings.Contains(verdict.Reason, "forbids this tool")) {
				t.Fatalf("%+v is offered and gave %+v", call, verdict)
			}
			path, lists := call.Args["path"].(string)
			closed := strings.HasPrefix(verdict.Rule, "skill.") || strings.HasPrefix(verdict.Rule, "mount.") || verdict.Rule == policy.RuleRuntimeInternal
			if visible := lists && p.Visible(call)(path); lists && (verdict.Allowed && !visible || closed && visible) {
				t.Fatalf("%+v gave %+v, and its path is visible: %v", call, verdict, visible)
			}
		})
	})
}

// largeWorkflow has n states, and n entries in each workflow-wide tool list.
func largeWorkflow(n int) string {
	var allow, forbid, states strings.Builder
	for i := range n {
		fmt.Fprintf(&allow, "tool%d, ", i)
		fmt.Fprintf(&forbid, "{ tool: tool%d, args: { a: b } }, ", i)
		fmt.Fprintf(&states, "  s%d: { tools: { allow: [{ tool: write_file, paths: \"acts/${{act}}/**\" }] } }\n", i)
	}
	return machine("tools: { allow_always: ["+allow.String()+"], forbid_always: ["+forbid.String()+"] }", "") + states.String()
}

func TestIndexingGrowsLinearly(t *testing.T) {
	allocations := func(n int) float64 {
		w := parse(t, "show", largeWorkflow(n))
		return testing.AllocsPerRun(1, func() { policy.New(w, theatre) })
	}
	if small, large := allocations(50), allocations(500); large > 11*small {
		t.Errorf("ten times the workflow took %v allocations, against %v", large, small)
	}
}

func BenchmarkDecide(b *testing.B) {
	for _, n := range []int{1, 1000} {
		p := policy.New(parse(b, "show", largeWorkflow(n)), theatre)
		call := fill(b, withVariables(b, policy.Call{State: "s0", Caller: policy.Agent}, `{"act":1}`), "write_file acts/1/notes.md")
		b.Run(fmt.Sprint(n, " states"), func(b *testing.B) {
			for b.Loop() {
				if !p.Decide(call).Allowed {
					b.Fatal("the call was blocked")
				}
			}
		})
	}
}
