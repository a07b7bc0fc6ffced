package validate

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// read joins the files that match a pattern, tests aside.
func read(t *testing.T, pattern string) string {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join("../../..", pattern))
	var all strings.Builder
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(name, "_test.go") {
			all.WriteString(strings.ReplaceAll(string(data), "\r\n", "\n"))
		}
	}
	if all.Len() == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return all.String()
}

// captures gives the first group of every match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestEveryCodeIsDocumented(t *testing.T) {
	codes := setOf(slices.Concat(
		captures(`"(script\.[a-z-]+)"`, read(t, "internal/runtime/script/*.go")),
		captures(`"(case\.[a-z-]+)"`, read(t, "internal/analysis/cases/*.go"))))
	for _, name := range []string{"analysis/validate", "spec/workflow", "runtime/workspace", "base/yamldoc"} {
		maps.Copy(codes, setOf(captures(`"([a-z]+\.[a-z-]+)"`, read(t, "internal/"+name+"/*.go"))))
	}
	isFileName := regexp.MustCompile(`\.(y|ya?ml|md)$`).MatchString
	maps.DeleteFunc(codes, func(code string, _ bool) bool { return isFileName(code) })
	for _, code := range captures("(?m)^\\| `([^`]+)` \\| (?:Fatal|Error|Warning) \\|", read(t, "docs/diagnostics.md")) {
		if !codes[code] {
			t.Errorf("%s is documented twice, or is not in the source", code)
		}
		delete(codes, code)
	}
	for code := range codes {
		t.Errorf("%s is not documented", code)
	}
}

func TestTheRulesAreDocumentedInOrder(t *testing.T) {
	rows := captures("(?m)^\\| (`.+`) \\| .+ \\| (?:Block|Allow|The host's) \\|$", read(t, "docs/governance.md"))
	same(t, strings.Join(captures("`([^`]+)`", strings.Join(rows, " ")), " "),
		strings.Join(captures(`Rule\w+ += "(.+?)"`, read(t, "internal/spec/policy/call.go")), " "))
}

func TestTheWorkflowsInTheDocsAreClean(t *testing.T) {
	skill := captures("(?s)```markdown\n(.*?)```", read(t, "docs/files.md"))[0]
	for page, shown := range map[string]files{"workflows.md": {}, "governance.md": {"skills/pricing/SKILL.md": skill}} {
		for _, block := range captures("(?s)```(?:yaml|js)\n(.*?)```", read(t, "docs/"+page)) {
			name := captures(`\A(?:#|//) (workflows/\S+)\n`, block)
			if name == nil {
				t.Fatalf("%s: this block does not start with its file's name:\n%s", page, block)
			}
			shown[name[0]] = block
		}
		authored := shown.fs()
		slugs, _ := workflow.List(authored)
		if len(slugs) == 0 {
			t.Errorf("%s shows no workflow", page)
		}
		for _, slug := range slugs {
			report, err := Validate(authored, slug, Host{Mounts: workspace.DefaultMounts(authored)})
			if err != nil || len(report.Diagnostics) > 0 {
				t.Errorf("%s: %v %+v", page, err, report.Diagnostics)
			}
		}
	}
}
