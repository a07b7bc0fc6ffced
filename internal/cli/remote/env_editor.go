package remote

import (
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/editor"
	"github.com/archmax/archmax/internal/service/sessions"
)

// editorVerbs returns the commands for the routes that the web app's editor uses.
func editorVerbs(env *command.Env) []*cobra.Command {
	return buildVerbs(env,
		verb{use: "workflows [agent/env]", about: "List the workflows", route: "GET E/workflows", options: []option{commitOption}, columns: "slug title states triggers errors warnings"},
		verb{use: "graph <agent/env> <workflow>", about: "List a workflow's states, and where they lead", route: "GET E/workflows/{workflow}", options: []option{commitOption}, run: showGraph},
		verb{use: "check <agent/env> <workflow> <path> <file>", about: "Check a workflow as if a local file were saved at a path", route: "POST E/workflows/{workflow}/check",
			example: "archmax env check billing invoices workflows/invoices/workflow.yaml new.yaml", run: checkUnsaved},
		verb{use: "names [agent/env]", about: "List the tools, mounts, skills and connections that a workflow can name", route: "GET E/completions", run: showNames},
		verb{use: "design <agent/env> <message>", about: "Ask the design agent to work on the draft", route: "POST E/sessions", options: []option{
			{"session", "sessionId", textOption, "Continue the conversation with this `id`, or start one under it"},
			{"no-wait", "", switchOption, "Print the session's id once the server has stored this"}, {"key", "", textOption, "An idempotency `key`, with which a repeat does nothing"},
		}, example: `archmax env design billing "Have a person approve refunds over 100 euros"`, run: func(r *runner) error {
			r.body["workflow"], r.body["mode"] = sessions.DesignWorkflow, sessions.Testing
			return fire(r)
		}},
	)
}

func showGraph(r *runner) error {
	var detail editor.WorkflowDetail
	if err := r.send(&detail); err != nil || r.asJSON(detail) {
		return err
	}
	if view.Findings(r.Err, detail.Diagnostics); detail.Graph == nil {
		return command.ErrReported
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

func checkUnsaved(r *runner) error {
	content, err := readLocal(r.args["file"])
	if err != nil {
		return err
	}
	r.body = map[string]any{"files": []editor.UnsavedFile{{Path: r.args["path"], Content: textfile.Decode(content)}}}
	var detail editor.WorkflowDetail
	if err := r.send(&detail); err != nil {
		return err
	}
	return r.showValidation(detail.Validation, detail)
}

// showValidation prints the whole answer with --json.
func (r *runner) showValidation(v content.Validation, answer any) error {
	if view.Findings(r.Err, v.Diagnostics); !r.asJSON(answer) {
		view.Verdict(r.Out, archmax.Report{Diagnostics: v.Diagnostics})
	}
	if !v.Valid {
		return command.ErrReported
	}
	return nil
}

func showNames(r *runner) error {
	var answer map[string]any
	if err := r.send(&answer); err != nil {
		return err
	}
	if !r.flagIsOn("json") {
		maps.DeleteFunc(answer, func(key string, _ any) bool { return strings.HasSuffix(key, "Schema") })
	}
	r.show(answer)
	return nil
}
