package validate

import (
	"testing"

	"github.com/archmax/archmax/internal/runtime/workspace"
)

func TestTools(t *testing.T) {
	const grader = "type: grader, instructions: Judge., "
	runExamples(t, []example{
		{},
		{a: allow("task, task"), want: "E tool.ungrantable ~.tools.allow"},
		{root: allowAlways("task, eval"), want: "E tool.ungrantable tools.allow_always, E tool.ungrantable tools.allow_always"},
		{a: allow("archmax_get_history"), want: "E tool.ungrantable ~.tools.allow"},
		{a: grader + both("archmax_eval", "archmax_eval"), want: "E tool.ungrantable ~.tools.allow"},
		{a: grader + allow("archmax_get_history"), root: allowAlways("archmax_eval")},

		{a: both("ls, "+on("ls", "x"), "ls"), want: "E tool.denied ~.tools.allow"},
		{a: allow("archmax_wait"), root: forbidAlways("'*'"), want: "E tool.denied ~.tools.allow"},
		{a: allow("ls"), b: forbid("ls"), root: forbidAlways("grep")},
		{a: allow("{ tool: mail, connection: x }"), root: forbidAlways("{ tool: mail, connection: x }"), want: "E tool.denied ~.tools.allow"},
		{a: allow("{ tool: mail, connection: x }"), root: forbidAlways("mail"), want: "E tool.denied ~.tools.allow"},
		{a: allow("{ tool: export, connection: x }"), root: forbidAlways("{ tool: export, connection: y }"), want: "E tool.denied ~.tools.allow"},
		{a: allow("{ tool: weather, connection: north }"), root: forbidAlways("{ tool: weather, connection: south }")},
		{a: allow("mail"), root: forbidAlways("{ tool: mail, connection: x }")},

		{a: both("ls, ls", on("ls", "x")), want: "W tool.overlap ~.tools.allow"},
		{a: both("ls", on("*", "x")+", grep")},

		{root: "tools: { allow_always: [mail] }", want: "W tool.no-defaults tools.allow_always"},
		{root: "tools: { allow_always: [] }\nruntime: { version: 3 }", want: "W tool.no-defaults tools.allow_always"},
		{root: "tools: { allow_always: [mail] }", b: allow("grep")},
		{root: "tools: { allow_always: [] }\nruntime: { version: 2 }", want: "W tool.defaults-added tools.allow_always"},
		{root: allowAlways("mail") + "\nruntime: { version: 2 }"},
		{root: "runtime: { version: 1 }"},
	})
}

func TestAdvance(t *testing.T) {
	to := func(globs string) string { return "{ tool: archmax_advance, args: { to: [" + globs + "] } }" }
	runExamples(t, []example{
		{a: forbid("ls, archmax_advance, archmax_advance"), want: "E tool.advance-denied ~.tools.forbid"},
		{a: both("archmax_advance", "archmax_advance"), want: "E tool.advance-denied ~.tools.forbid"},
		{root: forbidAlways("archmax_advance"), b: "transitions: [{ to: a, description: Again. }]", want: "E tool.advance-denied tools.forbid_always"},
		{a: forbid("'*', " + to("b")), b: forbid("archmax_advance")},
		{a: "type: human, instructions: Well?", root: forbidAlways("archmax_advance")},

		{a: allow(to("c, c")), want: "W tool.advance-target ~.tools.allow"},
		{a: allow(to("a")), want: "W tool.advance-target ~.transitions"},
		{root: allowAlways(to("a, c")), want: "W tool.advance-target tools.allow_always"},
		{a: allow(to("b, 'c*', '${{trigger}}'") + ", { tool: mail, args: { to: c } }")},
	})
}

func TestReferences(t *testing.T) {
	const guard = "{ tool: mail, args: { to: '${{grower.mail}}', cc: '${{grower.partner}}' } }"
	runExamples(t, []example{
		{a: allow(guard), want: "W guard.unbacked ~.tools.allow"},
		{root: forbidAlways(on("ls", "${{row}}/${{tree}}")), want: "W guard.unbacked tools.forbid_always, W guard.unbacked tools.forbid_always"},
		{a: "requires: [grower]", b: allow(guard)},
		{a: "triggers: { manual: { requires: [grower] } }", root: allowAlways(guard)},
		{a: forbid(on("ls", "${{trigger}}", "$${{row}}"))},
	})
}

func TestPaths(t *testing.T) {
	const (
		pruning = "skills: { allow: [pruning] }, "
		ledger  = "mounts: { allow: [ledger] }, "
	)
	runExamples(t, []example{
		{a: allow(on("remove_file", "/artifacts/**")), want: "E path.runtime-area ~.tools.allow"},
		{a: allow("{ tool: copy_file, args: { destination: './large_tool_results/${{trigger}}' } }"), want: "E path.runtime-area ~.tools.allow"},
		{a: allow(on("copy_file", "_specs/*", "out/*")), want: "E path.runtime-area ~.tools.allow"},
		{a: allow(on("export", "conversation_history/x")), want: "E path.runtime-area ~.tools.allow"},
		{root: allowAlways(on("read_file", "checkpoints/*", "large_tool_results/*")), want: "E path.runtime-area tools.allow_always, E path.runtime-area tools.allow_always"},
		{root: allowAlways(on("grep", "large_tool_results/**") + ", " + on("copy_file", "large_tool_results/*", "out/*"))},
		{a: allow(on("write_file", "artifacts*/x", "!artifacts/**", "old/artifacts/x") + ", " + on("read_file", "large_tool_results/*"))},

		{a: allow(on("edit_file", "AGENTS.md")), want: "E path.read-only ~.tools.allow"},
		{a: allow(on("move_file", "skills/pruning/x", "out/*")), want: "E path.read-only ~.tools.allow"},
		{a: allow(on("copy_file", "AGENTS.md")), want: "E path.read-only ~.tools.allow"},
		{a: ledger + allow(on("write_file", `ledger/\[1\].csv`)), want: "E path.read-only ~.tools.allow"},
		{a: ledger + allow(on("write_file", "ledger/1.csv")), b: "mounts: { allow: [{ mount: ledger, access: read_write }] }"},
		{a: allow(on("write_file", "AGENTS.md.old", ".platform/*", "shed/x") + ", " + on("copy_file", "AGENTS.md", "out/*"))},

		{a: allow(on("read_file", "workflows/*/notes.md")), want: "E path.authoring ~.tools.allow"},
		{a: allow(on("mail", "workflows/x")), want: "E path.authoring ~.tools.allow"},
		{a: allow(on("read_file", "workflows-old/*") + ", { tool: grep, args: { pattern: workflows/x } }"), b: forbid(on("ls", "workflows/**"))},

		{a: allow(on("archmax_run", "**", "scratchpad/x.js")), want: "E path.outside-skill ~.tools.allow, E path.outside-skill ~.tools.allow"},
		{a: pruning + allow("archmax_run, "+on("archmax_run", "skills/**", "skills/pruning/scripts/*.js"))},
		{a: pruning + allow(on("archmax_run", "skills/grafting/**")), want: "E path.skill-off ~.tools.allow"},
		{a: "skills: { forbid: [pruning] }, " + allow(on("ls", "skills/pruning")), root: "skills: { allow_always: [pruning] }", want: "E path.skill-off ~.tools.allow"},
		{a: allow(on("ls", "skills/pruning", "skills/graft*")), root: "skills: { allow_always: [pruning] }"},

		{a: allow(on("read_file", "maps/**")), b: "mounts: { allow: [maps] }", want: "W path.mount-off ~.tools.allow"},
		{a: allow(on("write_file", "ledger/1.csv")), want: "W path.mount-off ~.tools.allow"},
		{a: ledger + allow(on("read_file", "ledger/**", "shed/**"))},

		{a: allow(on("write_file", "out/a.md", "tmp/b.md")), root: forbidAlways(on("*", "out/**")), want: "E tool.denied ~.tools.allow"},
		{a: both(on("write_file", "scratchpad/a"), on("write_file", "**/a")), want: "E tool.denied ~.tools.allow"},
		{a: "mounts: { forbid: [shed] }, " + allow(on("write_file", "shed/x")), want: "E tool.denied ~.tools.allow"},
		{a: allow(on("write_file", "out/*") + ", " + on("read_file", "out/a")), root: forbidAlways(on("*", "out/**"))},
		{a: allow(on("write_file", "a")), root: forbidAlways(on("write_file", "${{trigger}}") + ", { tool: write_file, paths: a, args: { content: x } }")},

		{a: allow(on("write_file", "scratchpad/a.md", "scratchpad/b/*")), want: "W path.scratchpad ~.tools.allow"},
		{root: allowAlways("{ tool: edit_file, args: { file_path: scratchpad/a.md } }"), want: "W path.scratchpad tools.allow_always"},
		{a: allow(on("write_file", "scratchpad/**") + ", " + on("edit_file", "scratchpad/a", "b") + ", " + on("read_file", "scratchpad/a"))},
		{a: allow("{ tool: copy_file, args: { source: scratchpad/a } }")},
	})
}

func TestSkillsAndMounts(t *testing.T) {
	const (
		pruning = "skills: { allow_always: [pruning] }"
		ledger  = "mounts: { allow_always: [ledger] }"
	)
	access := func(key, mount, access string) string {
		return "mounts: { " + key + ": [{ mount: " + mount + ", access: " + access + " }] }"
	}
	runExamples(t, []example{
		{a: "skills: { allow: [picking, picking], forbid: [mowing] }", want: "E skill.unknown ~.skills.allow, E skill.unknown ~.skills.forbid"},
		{root: "mounts: { allow_always: [barn], forbid_always: [loft] }", want: "E mount.unknown mounts.allow_always, E mount.unknown mounts.forbid_always"},

		{root: pruning, a: "skills: { allow: [pruning, grafting] }", want: "W grant.redundant ~.skills.allow"},
		{root: ledger, a: "mounts: { allow: [ledger] }", want: "W grant.redundant ~.mounts.allow"},
		{root: access("allow_always", "ledger", "read"), a: access("allow", "ledger", "read_write"), want: "W grant.redundant ~.mounts.allow"},
		{root: ledger, a: access("allow", "ledger", "read"), b: access("allow", "ledger", "read_write")},
		{root: access("allow_always", "ledger", "read_write"), a: access("allow", "ledger", "read")},

		{root: pruning + "\n" + ledger, a: "skills: { allow: [] }", b: "mounts: { allow: [] }", want: "W grant.empty ~.skills.allow, W grant.empty states.b.mounts.allow"},
		{root: "skills: { allow_always: [] }", a: "skills: { allow: [] }, tools: { allow: [] }"},

		{root: pruning, a: "skills: { allow: [pruning], forbid: [pruning] }", want: "W grant.cancelled ~.skills.allow"},
		{root: "mounts: { forbid_always: [maps] }", a: "mounts: { allow: [maps] }", b: "mounts: { allow: [maps] }", want: "W grant.cancelled mounts.forbid_always"},
		{root: "skills: { forbid_always: [pruning] }", a: "skills: { allow: [grafting] }"},

		{a: "skills: { forbid: [pruning] }", b: "skills: { allow: [pruning] }, mounts: { forbid: [maps] }", want: "W forbid.idle ~.skills.forbid, W forbid.idle states.b.mounts.forbid"},
		{root: pruning, a: "skills: { forbid: [pruning] }, mounts: { forbid: [shed] }"},

		{a: "mounts: { allow: [shed] }", want: "W mount.inert ~.mounts.allow"},
		{a: access("allow", "skills", "read"), want: "W mount.inert ~.mounts.allow"},
		{root: access("allow_always", "maps", "read_write"), want: "W mount.inert mounts.allow_always"},
		{a: access("allow", "shed", "read"), b: access("allow", "maps", "read")},
	})
}

func TestAMissingBlockMattersOnlyIfThereIsSomethingToGrant(t *testing.T) {
	const bare = "instructions: Tend.\nstates: { a: { triggers: { manual: } } }"
	authored := files{spec: bare, "skills/pruning/SKILL.md": skillText}.fs()
	same(t, summary(validate(t, authored, hostOf(authored))), "W mount.no-block mounts, W skill.no-block skills")
	authored = files{spec: bare, "skills/notes/readme.md": "No bundle."}.fs()
	same(t, summary(validate(t, authored, Host{Mounts: workspace.DefaultMounts(authored)})), "nothing")
}

func TestScriptsMayRunFromTheHostsSkillSources(t *testing.T) {
	e := example{a: allow(on("archmax_run", "shelf/kits/**", "skills/**"))}
	authored := files{spec: e.text()}.fs()
	report := validate(t, authored, Host{Mounts: []workspace.Mount{{Name: "shelf", FS: files{}.fs()}}, SkillSources: []string{"/shelf/kits/"}})
	same(t, summary(report), "E path.outside-skill states.a.tools.allow")
	contains(t, report.Diagnostics[0].Message, "'skills/**'")
}

func TestADefectHasNoFollowOnFindings(t *testing.T) {
	runExamples(t, []example{
		{a: allow(on("write_file", "artifacts/[") + ", " + on("archmax_run", "${{No}}")), want: "E guard.glob ~.tools.allow.0, E guard.reference ~.tools.allow.1"},
		{a: both("ls", on("ls", "[")), want: "E guard.glob ~.tools.forbid.0"},
		{root: "tools: { allow_always: [{ tol: ls }] }", want: "E key.unknown tools.allow_always.0.tol"},
		{a: "requires: row, " + allow(on("ls", "${{row}}")), want: "E value.invalid ~.requires"},
		{a: "skills: { alow: [pruning] }, " + allow(on("ls", "skills/pruning")), want: "E key.unknown ~.skills.alow"},
		{a: "skills: { allow: [prunning] }, " + allow(on("ls", "skills/pruning")), want: "E skill.unknown ~.skills.allow"},
		{root: "mounts: { allow_always: maps }", a: "mounts: { forbid: [maps] }, " + allow(on("ls", "maps")), want: "E value.invalid mounts.allow_always"},
		{root: "extensions: { hook: [frost] }", a: "before: { frost: hard }", want: "E key.unknown extensions.hook"},
		{b: "transitions: [{ to: aa }], " + allow("{ tool: archmax_advance, args: { to: a } }"), want: "E state.undefined states.b.transitions.0.to"},
	})
}
