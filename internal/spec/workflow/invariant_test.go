package workflow

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

const someInvariants = `# Rules.
- { tool: bank__transfer, onlyAfter: { state: treasurer, edge: approve }, maxCalls: 2 }
- { tool: "crm__delete*", never: true }
- mount: payroll
  onlyIn: [audit, close]
- { tool: write_file, paths: out/**, onlyIn: pay }
`

func withInvariants(name, text string) fstest.MapFS {
	return fstest.MapFS{File("harbour", SpecFile): {Data: []byte(smallest)}, File("harbour", name): {Data: []byte(text)}}
}

func TestInvariantsLoadWithTheirWorkflow(t *testing.T) {
	for _, text := range []string{someInvariants, "\uFEFF" + strings.ReplaceAll(someInvariants, "\n", "\r\n")} {
		w, _ := Load(withInvariants(InvariantsFile, text), "harbour")
		var rules []string
		for _, rule := range w.Invariants {
			rules = append(rules, fmt.Sprint(rule.Line, ": ", rule))
		}
		same(t, "rules", rules, []string{
			"2: bank__transfer only after 'approve' at 'treasurer', at most 2 times", "3: never crm__delete*",
			"4: the mount payroll only in 'audit' or 'close'", "6: write_file on out/** only in 'pay'",
		})
	}
}

func TestAWorkflowDoesNotLoadWithoutItsInvariants(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(InvariantsSchema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"": "", "# None yet.": "", "[]": "", someInvariants: "",
		"- [":                                   "file.syntax 2:1",
		"tool: a":                               "file.syntax 1:1",
		"- a":                                   "value.invalid 1:3",
		"- { tool: a, nevr: true }":             "key.unknown 1:14",
		"- { tool: a, never: false }":           "value.invalid 1:21",
		"- { tool: a, onlyIn: [] }":             "value.invalid 1:14",
		"- { tool: '', never: true }":           "value.invalid 1:11",
		"- { tool: 'a[', never: true }":         "guard.glob 1:11",
		"- { tool: '${{a}}', never: true }":     "guard.reference 1:11",
		"- { tool: a }":                         "invariant.shape 1:3",
		"- { never: true }":                     "invariant.shape 1:3",
		"- { tool: a, mount: b, never: true }":  "invariant.shape 1:3",
		"- { tool: a, never: true, onlyIn: b }": "invariant.shape 1:3",
		"- { tool: a, onlyIn: b, maxCalls: 1 }": "invariant.shape 1:25",
		"- { mount: a, onlyIn: b, paths: c }":   "invariant.shape 1:3",
		"- { tool: a, onlyAfter: b }":           "value.invalid 1:25",

		"- { tool: a, onlyAfter: { state: b } }":                             "value.invalid 1:14",
		"- { tool: a, onlyAfter: { state: b, edge: approve }, maxCalls: 0 }": "value.invalid 1:64",
		strings.Repeat("- { tool: a, never: true }\n", maxInvariants+1):      "value.invalid 201:3",
	} {
		authored := withInvariants(InvariantsFile, text)
		_, findings := LoadInvariants(authored, "harbour")
		var got []string
		for _, d := range findings {
			got = append(got, fmt.Sprintf("%s %d:%d", d.Code, d.Line, d.Column))
		}
		if w, _ := Load(authored, "harbour"); strings.Join(got, ", ") != want || (w == nil) != (want != "") {
			t.Errorf("%.80q: got %v, want %q", text, findings, want)
		}
		var document any
		if node, err := yamldoc.Parse(text); err == nil && !strings.HasPrefix(want, "guard.") && json.Unmarshal(node.AppendJSON(nil), &document) == nil {
			if err := resolved.Validate(document); (err == nil) != (want == "") {
				t.Errorf("%.80q: the parser finds %q and the schema %v", text, want, err)
			}
		}
	}
}

func TestAMisnamedFileOfInvariantsIsNotPassedOver(t *testing.T) {
	for name, loads := range map[string]bool{"invariants.yml": false, "Invariants.yaml": false, "invariants.yaml.bak": true} {
		w, _ := Load(withInvariants(name, someInvariants), "harbour")
		same(t, name, w != nil, loads)
	}
}

func FuzzInvariants(f *testing.F) {
	f.Add(someInvariants)
	f.Fuzz(func(t *testing.T, text string) {
		rules, findings := LoadInvariants(withInvariants(InvariantsFile, text), "harbour")
		for _, d := range findings {
			if d.Code == "" || strings.ContainsAny(d.Message, "\x1b\n") {
				t.Fatalf("bad finding %#v", d)
			}
		}
		for _, rule := range rules {
			if (rule.Tool == "") == (rule.Mount == "") || rule.Never == (rule.OnlyIn != nil || rule.NeedsApproval()) || rule.MaxCalls > 0 && !rule.NeedsApproval() {
				t.Fatalf("a rule that limits nothing, or two things: %#v", rule)
			}
		}
	})
}
