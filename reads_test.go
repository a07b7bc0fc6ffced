package archmax_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/archmax/archmax"
)

// Each way of getting at a closed file is tried by a scripted model, under each kind of rule.
func TestAFileThatMayNotBeReadIsReadNoOtherWay(t *testing.T) {
	const secret = "the salary is 90000"
	show := func(_ context.Context, call archmax.ToolCall) (string, error) {
		var args struct{ File string }
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return "", err
		}
		content, err := fs.ReadFile(call.Files, args.File)
		return string(content), err
	}
	attempts := map[string]string{
		"a search of the root":   `grep: { pattern: salary }`,
		"a search of the folder": `grep: { pattern: salary, path: docs }`,
		"a search of the file":   `grep: { pattern: salary, path: docs/hr/pay.md }`,
		"a copy":                 `copy_file: { source: docs/hr/pay.md, destination: scratchpad/a }, read_file: { file_path: scratchpad/a }`,
		"a script":               `archmax_eval: { code: "await tools.grep({pattern: 'salary'})" }`,
		"a host tool":            `show: { file: docs/hr/pay.md }`,
		"a tool that writes":     `save: { file: scratchpad/pay.md }`,
		"a file argument":        `archmax_workflow_reader: { file: docs/hr/pay.md }`,
		"a returned file":        `archmax_workflow_fetcher: {}, grep: { pattern: salary, path: scratchpad/attachments }`,
		"evidence":               `archmax_advance: { to: review, reason: See, message: Sent., evidence: [docs/hr/pay.md] }`,
	}
	const denial = "[{ tool: read_file, paths: [docs/hr/**, scratchpad/pay.md] }]"
	for rule, c := range map[string]struct{ root, state, invariants string }{
		"none":         {},
		"the root's":   {root: "tools: { forbid_always: " + denial + " }\n"},
		"a state's":    {state: ", forbid: " + denial},
		"unguarded":    {state: ", forbid: [read_file]"},
		"an invariant": {invariants: "- { tool: read_file, paths: [docs/hr/**, scratchpad/pay.md], never: true }\n"},
	} {
		for attempt, calls := range attempts {
			t.Run(rule+"/"+attempt, func(t *testing.T) {
				tree := files(
					"workflows/desk/workflow.yaml", c.root+`instructions: Work.
states:
  work:
    triggers: { manual: }
    instructions: Work.
    tools: { allow: [show, save, archmax_workflow_reader, archmax_workflow_fetcher]`+c.state+` }
    transitions: [{ to: review, description: Done. }]
  review: { type: human, instructions: Good?, transitions: [{ to: work, description: No }] }`,
					"workflows/desk/invariants.yaml", c.invariants+"- { tool: none, never: true }",
					"workflows/reader/workflow.yaml", "states: { read: { triggers: { manual: { requires: [{ name: file, type: file }] } }, instructions: Read. } }",
					"workflows/fetcher/workflow.yaml", "states: { fetch: { triggers: { manual: { returns: [{ name: file, type: file }] } }, instructions: Fetch., tools: { allow: [ls]"+c.state+" } } }")
				scripts := map[string][]string{
					"desk":    strings.Split(strings.ReplaceAll(calls, "}, ", "}\n"), "\n"),
					"reader":  {`read_file: { file_path: scratchpad/attachments/pay.md }`},
					"fetcher": {`archmax_set_variables: { variables: { file: docs/hr/pay.md } }`},
				}
				if attempt == "a tool that writes" {
					scripts["desk"] = append([]string{`write_file: { file_path: scratchpad/pay.md, content: "` + secret + `" }`}, scripts["desk"]...)
				}
				seen := ""
				agent := newAgent(t, archmax.Config{
					FS: tree, Workflow: "desk", Mounts: []archmax.Mount{{Name: "docs", FS: files("hr/pay.md", secret)}},
					Tools: []archmax.Tool{
						{Name: "show", Paths: []archmax.PathArg{{Name: "file", Access: "read"}}, Run: show},
						{Name: "save", Paths: []archmax.PathArg{{Name: "file", Access: "write"}}, Run: show},
					},
					Model: modelFunc(func(request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
						for _, message := range request.Messages {
							seen += message.Text
						}
						reply := "say: Done."
						if left := scripts[request.Workflow]; len(left) > 0 {
							reply, scripts[request.Workflow] = fmt.Sprintf("call: { %s }", left[0]), left[1:]
						}
						return must(archmax.ScriptedModel("replies: [{ "+reply+" }]")).Complete(t.Context(), request)
					}),
				})
				outcome := must(agent.Send(t.Context(), archmax.Firing{Message: "Go."}))
				if got := strings.Contains(seen, secret) || outcome.Decision != nil; got != (rule == "none") {
					t.Errorf("the file was read: %v. The model saw: %s", got, seen)
				}
			})
		}
	}
}
