package httpapi

import (
	"fmt"
	"strings"
	"testing"
)

func TestSearchKnowledgeLeavesOutWhatMayNotBeRead(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PUT "+tools+"/knowledge/handbook.md", "Among many other things that are told here, a salary is paid monthly.")
		for i := range 3 { // these rank first, and would fill the limit
			owner.want(200, fmt.Sprintf("PUT %s/knowledge/hr/%d.md", tools, i), "Salary, salary: 90000.")
		}
		owner.want(200, link, `{"kit": "tools"}`)
		owner.runs(simple, runsTheMessage)

		const open, closed, mount = "paid monthly", "none of the documents may be read", "mounts: { allow_always: [knowledge] }\n"
		const search = `search_knowledge {"query": "salary", "limit": 1}`
		workflow := func(root, lists string) string {
			return root + "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [search_knowledge], " + lists + " } }\n  other: { triggers: { chat: }, instructions: Work. }\n"
		}
		for i, c := range []struct{ root, lists, invariants, want string }{
			{root: mount, want: "90000"},
			{root: mount + `tools: { forbid_always: [{ tool: "*", paths: knowledge/hr/** }] }` + "\n", want: open},
			{root: mount, lists: "forbid: [{ tool: read_file, paths: knowledge/hr/** }]", want: open},
			{root: mount, lists: "forbid: [{ tool: search_knowledge, paths: knowledge/hr/** }]", want: open},
			{root: mount, invariants: "- { tool: read_file, paths: knowledge/hr/**, onlyIn: [other] }", want: open},
			{root: mount, invariants: "- { mount: knowledge, onlyIn: [other] }", want: closed},
			{root: mount, lists: "forbid: [read_file]", want: closed},
			{root: "mounts: { forbid_always: [knowledge] }\n", want: closed},
			{want: closed},
		} {
			owner.publish(mainEnv, workFile, workflow(c.root, c.lists), "workflows/work/invariants.yaml", c.invariants+"\n- { tool: none, never: true }")
			got := owner.turn(fmt.Sprint("s", i), search).has(c.want)
			if c.want != "90000" {
				got.has("!90000", "!hr/")
			}
		}
		owner.get(mainEnv + "/validation").has("grants 'search_knowledge', but does not have the mount 'knowledge'")

		for i, c := range [][2]string{
			{"search_knowledge, { tool: read_file, paths: knowledge/*.md }", open},
			{"{ tool: search_knowledge, paths: knowledge/*.md }", open},
			{"{ tool: search_knowledge, paths: knowledge/*.md }, { tool: read_file, paths: notes/** }", open},
			{"search_knowledge, { tool: read_file, paths: notes/** }", closed},
			{"{ tool: search_knowledge, paths: hr/** }", closed},
		} {
			owner.publish(mainEnv, workFile, strings.Replace(workflow(mount, ""), "search_knowledge", c[0], 1))
			owner.turn(fmt.Sprint("narrow", i), search).has(c[1], "!90000")
			if report := owner.get(mainEnv + "/validation"); c[1] == open {
				report.has("!search_knowledge")
			} else {
				report.has("path.no-knowledge")
			}
		}
	})
}
