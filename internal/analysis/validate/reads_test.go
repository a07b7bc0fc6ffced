package validate

import "testing"

func TestAGrantThatADenialOfReadingDefeats(t *testing.T) {
	plots := forbidAlways(on("read_file", "plots/**"))
	runExamples(t, []example{
		{a: both("grep", "read_file"), want: "E tool.denied ~.tools.allow"},
		{a: both("glob", "read_file")},
		{root: plots, a: allow(on("edit_file", "plots/a")), want: "E tool.denied ~.tools.allow"},
		{root: plots, a: allow("{ tool: copy_file, args: { source: plots/a } }"), want: "E tool.denied ~.tools.allow"},
		{root: plots, a: allow("{ tool: copy_file, args: { destination: plots/a } }")},
		{root: plots, a: allow(on("write_file", "plots/a"))},
	})
}
