package release

import "testing"

func TestFreeingAFileToolFromReadFilesGrantWidens(t *testing.T) {
	granting := func(tools string) files { return treasury.with(t, spec, "[read_file]", "["+tools+"]") }
	const narrow = "{ tool: read_file, paths: notes/** }"
	for _, c := range []struct {
		before, after string
		widens        bool
	}{
		{narrow + ", grep", "grep", true},
		{narrow + ", grep", narrow + ", { tool: grep, paths: payroll/** }", true},
		{narrow + ", copy_file", narrow + ", copy_file, { tool: copy_file, args: { source: payroll/** } }", true},
		{narrow + ", copy_file", narrow + ", { tool: copy_file, args: { destination: out/** } }", false},
		{narrow + ", grep", "{ tool: read_file, paths: notes/a }, grep", false},
		{narrow + ", grep", narrow, false},
		{narrow + ", search_knowledge", "search_knowledge", true},
		{narrow + ", search_knowledge", narrow + ", { tool: search_knowledge, paths: knowledge/hr/** }", true},
		{"{ tool: search_knowledge, paths: knowledge/hr/** }", "search_knowledge", true},
		{"search_knowledge", "{ tool: search_knowledge, paths: knowledge/hr/** }", false},
		{"read_file, grep", narrow + ", grep", false},
	} {
		if diff := must(Compare(granting(c.before).fs(), granting(c.after).fs(), Host{})); diff.Widens != c.widens {
			t.Errorf("from [%s] to [%s]: %s", c.before, c.after, summary(diff))
		}
	}
}
