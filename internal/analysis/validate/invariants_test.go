package validate

import "testing"

func TestInvariantsThatNameWhatIsNotThere(t *testing.T) {
	rule := func(text, want string) example {
		return example{
			a: allow("archmax_workflow_press"), want: want, b: "type: human, instructions: Ripe?, transitions: [{ to: a, type: refine, description: No }]",
			files: files{
				"workflows/orchard/invariants.yaml": "- { " + text + " }",
				"workflows/press/workflow.yaml":     "states: { a: { triggers: { manual: }, " + allow("squeeze") + " } }",
			},
		}
	}
	runExamples(t, []example{
		rule("tool: 'sq*', onlyIn: a, onlyAfter: { state: b, edge: refine }", ""),
		rule("tool: fell, never: true", ""),
		rule("mount: ledger, onlyIn: a", ""),
		rule("tool: sqeeze, onlyIn: a", "W invariant.idle 0.tool"),
		rule("mount: legder, never: true", "E mount.unknown 0.mount"),
		rule("tool: ls, onlyIn: [a, c]", "E invariant.state 0.onlyIn.1"),
		rule("tool: ls, onlyAfter: { state: c, edge: approve }", "E invariant.state 0.onlyAfter.state"),
		rule("tool: ls, onlyAfter: { state: a, edge: approve }", "E invariant.state 0.onlyAfter.state"),
		rule("tool: ls, onlyAfter: { state: b, edge: approve }", "E invariant.state 0.onlyAfter.edge"),
		rule("tool: ls, onlyAfter: [{ state: b, edge: refine }, { state: c, edge: approve }]", "E invariant.state 0.onlyAfter.1.state"),
		rule("tool: ls, require: facts.trees > 0", "E fact.unknown 0.require"),
		rule("tool: squeeze, when: \"decisions.b.edge == 'refine'\", limit: { max: 3, per: day }", ""),
		rule("tool: 'archmax_workflow_*', limit: { max: 3, per: day, by: vars.tree }", "W condition.untrusted 0.limit.by"),
		rule("tool: ls", "E invariant.shape 0"),
	})
}
