package cli

import (
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/sessions"
)

// editorVerbs reach what the app's editor uses.
func (a *app) editorVerbs() []*cobra.Command {
	return a.verbs(
		verb{use: "workflows [agent/env]", about: "List the workflows", route: "GET E/workflows", options: []option{atVersion}, columns: "slug title states triggers errors warnings"},
		verb{use: "graph <agent/env> <workflow>", about: "List a workflow's states, and where they lead", route: "GET E/workflows/{workflow}", options: []option{atVersion}, run: showRemoteGraph},
		verb{use: "check <agent/env> <workflow> <path> <file>", about: "Check a workflow as if a local file were saved at a path", route: "POST E/workflows/{workflow}/check",
			example: "archmax env check billing invoices workflows/invoices/workflow.yaml new.yaml", run: checkUnsaved},
		verb{use: "names [agent/env]", about: "List the tools, mounts, skills and connections that a workflow can name", route: "GET E/completions", run: showNames},
		verb{use: "design <agent/env> <message>", about: "Ask the design agent to work on the draft", route: "POST E/sessions", options: []option{
			{"session", "sessionId", aText, "Continue the conversation with this `id`, or start one under it"},
			{"no-wait", "", aSwitch, "Print the session's id once the server has stored this"}, {"key", "", aText, "An idempotency `key`, with which a repeat does nothing"},
		}, example: `archmax env design billing "Have a person approve refunds over 100 euros"`, run: func(r *remote) error {
			r.body["workflow"], r.body["mode"] = platform.DesignWorkflow, sessions.Testing
			return fire(r)
		}},
	)
}

func showRemoteGraph(r *remote) error {
	var detail platform.WorkflowDetail
	if err := r.send(&detail); err != nil || r.asJSON(detail) {
		return err
	}
	if r.showFindings(detail.Diagnostics); detail.Graph == nil {
		return errReported
	}
	var rows []map[string]any
	for _, state := range detail.Graph.States {
		var targets []any
		for _, t := range state.Transitions {
			targets = append(targets, t.To)
		}
		rows = append(rows, map[string]any{"state": state.Slug, "type": state.Type, "to": targets, "onError": state.OnError})
	}
	r.table(rows, []string{"state", "type", "to", "onError"})
	return nil
}

func checkUnsaved(r *remote) error {
	content, err := readLocal(r.args["file"])
	if err != nil {
		return err
	}
	r.body = map[string]any{"files": []platform.UnsavedFile{{Path: r.args["path"], Content: textfile.Decode(content)}}}
	var detail platform.WorkflowDetail
	if err := r.send(&detail); err != nil {
		return err
	}
	return r.showValidation(detail.Validation, detail)
}

// showValidation prints the whole answer with --json.
func (r *remote) showValidation(v platform.Validation, answer any) error {
	if r.showFindings(v.Diagnostics); !r.asJSON(answer) {
		r.showVerdict(archmax.Report{Diagnostics: v.Diagnostics})
	}
	if !v.Valid {
		return errReported
	}
	return nil
}

func showNames(r *remote) error {
	var answer map[string]any
	if err := r.send(&answer); err != nil {
		return err
	}
	if !r.on("json") {
		maps.DeleteFunc(answer, func(key string, _ any) bool { return strings.HasSuffix(key, "Schema") })
	}
	r.show(answer)
	return nil
}
