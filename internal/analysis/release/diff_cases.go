package release

import (
	"slices"

	"github.com/archmax/archmax/internal/analysis/cases"
)

// actingCases compares the cases that list realTools. Their steps and fixtures choose the arguments of real calls.
func (c *comparison) actingCases() {
	before, errBefore := cases.Acting(c.before.files, c.old.Workflow)
	after, errAfter := cases.Acting(c.after.files, c.new.Workflow)
	c.fail(errBefore, errAfter)
	c.state = ""
	for _, file := range union(before, after) {
		_, acted := before[file]
		switch is, acts := after[file]; {
		case !acts:
			c.add(Narrowed, "tool", "The case %s no longer calls a tool for real.", file)
		case !acted:
			c.add(Widened, "tool", "The case %s now calls %s for real.", file, counted("the tool", is.Tools))
		case c.edited(file) || slices.ContainsFunc(is.Fixtures, c.edited):
			c.add(Widened, "tool", "The case %s or a file that it uses is edited, and it calls %s for real.", file, counted("the tool", is.Tools))
		}
	}
}
