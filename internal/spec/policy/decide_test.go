package policy_test

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/policy"
)

func TestPathsAndZones(t *testing.T) {
	p := build(t, "skills: { allow_always: [lighting] }", "tools: { allow: [print, task, eval] }")
	expect(t, p, agent, verdicts{
		`read_file {"file_path":7}`:                   "tool.path-argument",
		`print {"pages":["a",{}]}`:                    "tool.path-argument",
		`print {"pages":"a","PAGES":"checkpoints/x"}`: "tool.path-argument",
		`print {"pages":["a","b"]}`:                   "tool.allowed",
		`print {"pages":["a","checkpoints/x"]}`:       "zone.runtime-internal",
		`ls {"path":null}`:                            "tool.allowed",

		`read_file a\b`:                       "tool.path-form",
		`read_file {"file_path":"a\u0000"}`:   "tool.path-form",
		`read_file {"file_path":"a\u202eb"}`:  "tool.path-form",
		`read_file {"file_path":"a /b"}`:      "tool.path-form",
		`read_file {"file_path":"a/\u00a0b"}`: "tool.path-form",
		`read_file {"file_path":"cue é.md"}`:  "tool.allowed",
		`copy_file ../a b\c`:                  "tool.path-form",

		"read_file a/../../b": "zone.escape",
		"read_file /../b":     "zone.escape",
		"read_file ..b":       "tool.allowed",

		"read_file workflows/show/workflow.yaml": "tool.allowed",
		"archmax_run scratchpad/cue.js":          "script.skill-only",
		"archmax_run skills/loose.js":            "script.skill-only",
		"archmax_run skills/lighting/fade.js":    "tool.allowed",
		"eval":                                   "tool.eval",
		"task":                                   "tool.ungrantable",

		"write_file AGENTS.md":                 "zone.read-only",
		`write_file {"path":"AGENTS.md"}`:      "zone.read-only",
		"write_file AGENTS.md.old":             "tool.allowed",
		"write_file skills/lighting/SKILL.md":  "zone.read-only",
		"move_file props/antiques/vase a":      "zone.read-only",
		"copy_file props/antiques/vase a":      "tool.allowed",
		"write_file props/antiques-new/vase":   "tool.allowed",
		"copy_file checkpoints/x skills/x":     "zone.read-only",
		"ls artifacts":                         "zone.runtime-internal",
		"read_file scratchpad/../_specs/x":     "zone.runtime-internal",
		"read_file Checkpoints./x":             "zone.runtime-internal",
		"read_file notes/checkpoints/x":        "tool.allowed",
		"remove_file large_tool_results/a.txt": "zone.runtime-managed",
		"write_file Conversation_History/a":    "zone.runtime-managed",
	})
	for _, caller := range []policy.Call{script, hook} {
		expect(t, p, caller, verdicts{
			"read_file ./workflows/show/workflow.yaml": "zone.governance-plane",
			`upload {"file_path":"/workflows/x"}`:      "zone.governance-plane",
			`upload {"path":"workflows/x"}`:            "zone.governance-plane",
			"read_file workflows-old/x":                "tool.allowed",
		})
	}
	parked := agent
	parked.ReplyOnly = true
	expect(t, p, parked, verdicts{"ls": "tool.reply-only", "archmax_advance": "tool.reply-only", "eval": "tool.reply-only", "ls ..": "zone.escape"})
}

func TestSkills(t *testing.T) {
	p := build(t, "skills: { allow_always: [lighting, smoke], forbid_always: [rigging] }", "skills: { allow: [sound, rigging], forbid: [lighting] }")
	expect(t, p, agent, verdicts{
		"read_file skills/sound/SKILL.md":    "tool.allowed",
		"read_file props/sound/SKILL.md":     "skill.not-allowed",
		"read_file skills/lighting/SKILL.md": "skill.forbidden",
		"ls skills/rigging":                  "skill.forbidden",
		"read_file skills/smoke/SKILL.md":    "skill.not-allowed",
		"read_file skills/rigging-notes.md":  "tool.allowed",
	})
	expect(t, p, later, verdicts{"archmax_run skills/lighting/a.js": "tool.allowed", "archmax_run skills/sound/a.js": "skill.not-allowed"})
	expect(t, p, hook, verdicts{"ls skills/lighting": "tool.allowed", "ls skills/smoke": "tool.allowed", "ls skills/rigging": "skill.forbidden"})
}

func TestMounts(t *testing.T) {
	const allowed, missing, readOnly, forbidden = "tool.allowed", "mount.not-allowed", "mount.read-only", "mount.forbidden"
	for _, c := range []struct {
		root, stage, path string
		// Each is the rule for a read and for a write.
		inStage, inWings, byHook [2]string
	}{
		{"", "", "props/a", [2]string{allowed, allowed}, [2]string{allowed, allowed}, [2]string{allowed, allowed}},
		{"", "forbid: [props]", "props/a", [2]string{forbidden, forbidden}, [2]string{allowed, allowed}, [2]string{allowed, allowed}},
		{"forbid_always: [props]", "allow: [props]", "props/a", [2]string{forbidden, forbidden}, [2]string{forbidden, forbidden}, [2]string{forbidden, forbidden}},
		{"", "allow: [{ mount: props, access: read }]", "props/a", [2]string{allowed, readOnly}, [2]string{allowed, allowed}, [2]string{allowed, allowed}},
		{"", "", "payroll/a", [2]string{missing, missing}, [2]string{missing, missing}, [2]string{missing, missing}},
		{"", "allow: [payroll]", "payroll/a", [2]string{allowed, readOnly}, [2]string{missing, missing}, [2]string{allowed, readOnly}},
		{"allow_always: [payroll]", "allow: [{ mount: payroll, access: read_write }]", "payroll/a",
			[2]string{allowed, allowed}, [2]string{allowed, allowed}, [2]string{allowed, allowed}},
		{"allow_always: [{ mount: payroll, access: read }]", "allow: [{ mount: payroll, access: read_write }]", "payroll/a",
			[2]string{allowed, readOnly}, [2]string{allowed, readOnly}, [2]string{allowed, readOnly}},
		{"", "allow: [{ mount: archive, access: read_write }]", "archive/a",
			[2]string{allowed, "zone.read-only"}, [2]string{missing, "zone.read-only"}, [2]string{allowed, "zone.read-only"}},
	} {
		t.Run(c.root+" "+c.stage, func(t *testing.T) {
			p := build(t, "mounts: { "+c.root+" }", "mounts: { "+c.stage+" }")
			for caller, want := range map[*policy.Call][2]string{&agent: c.inStage, &later: c.inWings, &hook: c.byHook} {
				expect(t, p, *caller, verdicts{"read_file " + c.path: want[0], "write_file " + c.path: want[1]})
			}
		})
	}
}

func TestDenialsBeatGrants(t *testing.T) {
	p := build(t, `tools: { forbid_always: [remove_file, { tool: "*", paths: scratchpad/reviews/** }] }`,
		`tools: { allow: [remove_file, glob], forbid: [glob, remove_file, archmax_wait, { tool: archmax_advance, args: { to: wings } }] }`)
	for _, caller := range []policy.Call{agent, script} {
		expect(t, p, caller, verdicts{
			"remove_file scratchpad/a":          "tool.forbidden",
			"copy_file a scratchpad/reviews/a":  "tool.forbidden",
			"glob":                              "tool.forbidden-here",
			"archmax_wait":                      "tool.forbidden-here",
			`archmax_advance {"to":"wings"}`:    "tool.forbidden-here",
			`archmax_advance {"to":"anywhere"}`: "tool.allowed",
		})
	}
	expect(t, p, hook, verdicts{"remove_file a": "tool.forbidden", "ls scratchpad/reviews": "tool.forbidden", "glob": "tool.allowed", "upload": "tool.allowed"})
	expect(t, build(t, "", `tools: { forbid: ["*"] }`), agent,
		verdicts{"ls": "tool.forbidden-here", "archmax_raise": "tool.forbidden-here", "archmax_advance": "tool.allowed"})
}

func TestEffectiveEntries(t *testing.T) {
	host := theatre
	host.AlwaysOn = []string{"print", "clock"}
	p := policy.New(parse(t, "show", machine(
		"tools: { allow_always: [read_file, { tool: copy_file, paths: cues/** }, { tool: grep, paths: cues/** }, { tool: ls, paths: cues/** }] }",
		`tools: { allow: [{ tool: read_file, paths: cues/* }, { tool: read_file, paths: acts/* }, { tool: print, paths: cues/* },
			{ tool: archmax_advance, args: { to: nowhere } }] }`)), host)
	expect(t, p, agent, verdicts{
		"read_file cues/1": "tool.allowed", "read_file acts/1": "tool.allowed", "read_file notes": "tool.not-allowed",
		"clock": "tool.allowed", "print notes": "tool.not-allowed", "upload": "tool.not-allowed",
		`archmax_advance {"to":"wings"}`: "tool.allowed",

		"read_file scratchpad/a":                      "tool.scratchpad",
		"print scratchpad/a":                          "tool.scratchpad",
		"ls scratchpad":                               "tool.scratchpad",
		"read_file large_tool_results/a":              "tool.offload-read",
		"copy_file large_tool_results/a scratchpad/a": "tool.scratchpad",
		"copy_file cues/1 scratchpad/a":               "tool.not-allowed",
		"read_file Scratchpad/a":                      "tool.not-allowed",
		"write_file scratchpad/a":                     "tool.not-allowed",
		"grep scratchpad":                             "tool.not-allowed",
		"ls":                                          "tool.not-allowed",
	})
	expect(t, p, later, verdicts{"read_file notes": "tool.allowed", "print notes": "tool.allowed", "archmax_advance": "tool.allowed"})
	expect(t, build(t, "", "tools: { allow: [{ tool: print, paths: cues/* }] }"), agent, verdicts{"print scratchpad/a": "tool.not-allowed"})
	if !p.Grants("print") || !p.Grants("ls") || p.Grants("upload") {
		t.Error("Grants disagrees with the lists")
	}
}

func TestAStateTypeWithholdsTools(t *testing.T) {
	const yes, no = "tool.allowed", "tool.not-allowed"
	for keys, want := range map[string]verdicts{
		"":                                   {"archmax_eval": yes, "archmax_wait": yes, "archmax_get_history": no, "archmax_add_message": no},
		"type: human, instructions: Agree?":  {"archmax_eval": yes, "archmax_wait": yes, "archmax_get_history": no, "archmax_add_message": no},
		"type: grader, instructions: Judge.": {"archmax_eval": no, "archmax_wait": no, "archmax_get_history": yes, "archmax_add_message": no},
		"type: code, script: scripts/a.js":   {"write_todos": no, "archmax_reset": no, "archmax_get_history": yes, "archmax_add_message": yes},
	} {
		expect(t, build(t, "", keys), agent, want)
	}
}

func TestAChildIsBoundByEveryAncestorsForbidAlways(t *testing.T) {
	tour := policy.New(parse(t, "tour", machine(
		"tools: { forbid_always: [glob] }\nskills: { forbid_always: [sound] }\nmounts: { forbid_always: [props] }", "tools: { forbid: [grep] }")), theatre)
	season := policy.New(parse(t, "season", machine(
		`tools: { allow_always: [upload], forbid_always: [{ tool: write_file, paths: "${{sealed}}/**" }] }`, "")), theatre).Under(tour, "stage", nil)
	own := build(t, "skills: { allow_always: [sound] }", "")
	variables := object(t, `{"sealed":"reviews"}`)
	child := own.Under(season, "stage", variables)
	variables["sealed"] = "changed"

	steering := withVariables(t, agent, `{"sealed":"elsewhere"}`)
	expect(t, child, steering, verdicts{
		"glob": "tool.forbidden", "ls skills/sound": "skill.forbidden", "ls props": "mount.forbidden",
		"write_file reviews/a": "tool.forbidden", "write_file elsewhere/a": "tool.allowed",
		"grep": "tool.allowed", "upload": "tool.not-allowed",
	})
	expect(t, child, hook, verdicts{"glob": "tool.forbidden", "ls props": "mount.forbidden"})
	expect(t, own.Under(season, "stage", nil), steering, verdicts{"write_file other/a": "tool.forbidden"})
	expect(t, own, agent, verdicts{"glob": "tool.allowed"})

	if reason := child.Decide(fill(t, agent, "glob")).Reason; !strings.Contains(reason, "'tour'") {
		t.Errorf("the reason %q does not name the ancestor", reason)
	}
	if child.Offers("stage", tool("glob")) || len(child.Skills("stage")) > 0 || child.Visible(fill(t, agent, "ls"))("props") {
		t.Error("the child is shown what an ancestor forbids")
	}
}

func TestHostRules(t *testing.T) {
	var seen string
	host := theatre
	host.Rules = []policy.Rule{
		func(call policy.Call) (policy.Verdict, bool) {
			seen = string(value.JSON(call.Args))
			return policy.Verdict{}, call.Args["file_path"] == "scratchpad/locked"
		},
		func(call policy.Call) (policy.Verdict, bool) {
			return policy.Verdict{Allowed: true, Rule: "tool.allowed"}, call.Tool.Name != "fetch"
		},
	}
	p := policy.New(parse(t, "show", machine("", "tools: { forbid: [glob] }")), host)
	expect(t, p, agent, verdicts{
		`read_file {"path":"/scratchpad/./locked"}`: "host.rule",
		"upload": "tool.allowed", "fetch": "tool.not-allowed", "glob": "tool.forbidden-here", "ls checkpoints": "zone.runtime-internal",
	})
	expect(t, p, hook, verdicts{"read_file scratchpad/locked": "host.rule"})

	call := fill(t, agent, `print {"pages":["/a","b/../c"],"copies":2}`)
	p.Decide(call)
	if given := string(value.JSON(call.Args)); seen != `{"copies":2,"pages":["a","c"]}` || given != `{"copies":2,"pages":["/a","b/../c"]}` {
		t.Errorf("the rule saw %s, and the caller's arguments are now %s", seen, given)
	}
}

func TestReasonsSayTheWayForward(t *testing.T) {
	p := build(t, "skills: { allow_always: [lighting] }\ntools: { allow_always: [ls, move_file, grep] }",
		`tools: { allow: [{ tool: write_file, paths: "acts/${{act}}.md" }, { tool: glob, paths: "${{dir}}" }], forbid: [grep, { tool: ls, paths: acts }] }`)
	for line, want := range map[string]string{
		"move_file AGENTS.md a": "move_file on 'AGENTS.md' (source): it is in a read-only mount. Keep your own files under scratchpad/.",
		"ls skills/sound":       "ls on 'skills/sound': the skill 'sound' is not enabled in state 'stage'. Skills enabled here: skills/lighting/.",
		"ls payroll": "ls on 'payroll': the mount 'payroll' is not granted in state 'stage'. " +
			"Mounts present here: skills, AGENTS.md, props (writable), props/antiques.",
		"upload":               "upload: state 'stage' does not have this tool. Tools granted here: glob, ls, move_file, write_file.",
		"write_file acts/2.md": "write_file on 'acts/2.md': state 'stage' allows it only where file_path matches 'acts/1.md'.",
		"ls acts":              "ls on 'acts': state 'stage' forbids it where path matches 'acts'. Stay clear of that, or go on without the call.",
		"glob a": "glob on 'a': its grant cannot be checked, because ${{dir}} refers to 'dir', which is not set. " +
			"Set the variable with archmax_set_variables, then try again.",
	} {
		if got := p.Decide(fill(t, withVariables(t, agent, `{"act":1}`), line)).Reason; got != want {
			t.Errorf("%s\n got: %s\nwant: %s", line, got, want)
		}
	}
	if reason := p.Decide(fill(t, agent, "read_file "+strings.Repeat("a/", 100_000))).Reason; len(reason) > 1000 {
		t.Errorf("a long path gave a reason of %d bytes", len(reason))
	}
}
