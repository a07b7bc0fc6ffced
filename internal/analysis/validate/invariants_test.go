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
		rule("tool: ls", "E invariant.shape 0"),
	})
}
