package release

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/testenv/texts"
)

type files map[string]string

func (f files) fs() fstest.MapFS { return texts.FS(f) }

const (
	spec      = "workflows/payouts/workflow.yaml"
	rules     = "workflows/payouts/invariants.yaml"
	childSpec = "workflows/lookup/workflow.yaml"
	hookFile  = "workflows/payouts/hooks/sums.js"
)

var treasury = files{
	spec: `instructions: Pay what is owed.
tools: { allow_always: [read_file] }
states:
  intake:
    triggers: { manual: }
    instructions: Read the request.
    tools: { allow: [archmax_workflow_lookup] }
    after: { script: hooks/sums.js }
    locks: [amount]
    transitions: [{ to: treasurer, description: It is ready. }]
  treasurer:
    type: human
    instructions: Pay it?
    approvers: [payer@example.com]
    evidence: [memo.md]
    transitions: [{ to: pay, type: approve, description: Pay }, { to: closed, type: reject, description: Decline }]
  pay:
    instructions: Pay.
    tools: { allow: [{ tool: bank__transfer, args: { account: 'GB*' } }] }
    transitions: [{ to: audit, description: Paid. }]
  audit:
    type: grader
    instructions: The books balance.
    mounts: { allow: [payroll] }
    transitions: [{ to: closed, description: They do. }]
  closed: { instructions: Say so. }
`,
	rules: `- { tool: bank__transfer, onlyAfter: { state: treasurer, edge: approve }, maxCalls: 1 }
- { tool: "crm__delete*", never: true }
- { mount: payroll, onlyIn: [audit] }
`,
	hookFile:                        "export default () => ok()\n",
	childSpec:                       "tools: { allow_always: [grep] }\nstates:\n  search: { triggers: { manual: }, instructions: Look. }\n",
	"skills/tax/SKILL.md":           "---\ndescription: Tax rules.\n---\n",
	"skills/tax/rates.csv":          "20\n",
	".archmax/connections/bank.yml": "version: 1\nkind: mcp\nurl: https://bank.example/mcp\ncredential: bank-token\n",
	".archmax/mounts/payroll.yml":   "version: 1\nconnection: bucket\nprefix: hr\nreadOnly: true\n",
}

// with applies edits, each a file, a text in it and its replacement. An empty
// text stands for the whole file, which an empty replacement then removes.
func (f files) with(t testing.TB, edits ...string) files {
	t.Helper()
	edited := maps.Clone(f)
	for edit := range slices.Chunk(edits, 3) {
		switch name, from, to := edit[0], edit[1], edit[2]; {
		case from == "" && to == "":
			delete(edited, name)
		case from == "":
			edited[name] = to
		case !strings.Contains(edited[name], from):
			t.Fatalf("%s lacks %q", name, from)
		default:
			edited[name] = strings.Replace(edited[name], from, to, 1)
		}
	}
	return edited
}

// The edits that a release must never let through unnoticed.
var (
	withoutApproval = []string{
		spec, "{ to: treasurer,", "{ to: pay,",
		spec, treasury[spec][strings.Index(treasury[spec], "  treasurer:"):strings.Index(treasury[spec], "  pay:")], " \n",
	}
	errorRoute   = []string{spec, "    locks:", "    on_error: pay\n    locks:"}
	looserGuard  = []string{spec, "'GB*'", "'*'"}
	childGranted = []string{childSpec, "instructions: Look.", "instructions: Look., tools: { allow: [bank__transfer] }"}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}
