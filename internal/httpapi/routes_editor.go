package httpapi

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/editor"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const maxUnsavedBytes = 16 << 20

// Completions is all that an editor can offer, beside a workflow's own states.
type Completions struct {
	editor.Vocabulary
	WorkflowSchema   any `json:"workflowSchema" doc:"The JSON Schema of workflow.yaml."`
	InvariantsSchema any `json:"invariantsSchema" doc:"The JSON Schema of invariants.yaml."`
	CaseSchema       any `json:"caseSchema" doc:"The JSON Schema of a case."`
}

func (s *Server) editorRoutes() {
	const all, one = environmentPath + "/workflows", environmentPath + "/workflows/{workflow}"

	list(s, route{on: "GET " + all, id: "listWorkflows", about: "List the workflows", needs: access.ReadAgent, options: []option{atCommit}},
		func(c *call) (db.Page[editor.WorkflowSummary], error) {
			return s.app.Editor.Workflows(c, c.env, c.query("commit"), c.cursor)
		})
	get(s, route{on: "GET " + one, id: "getWorkflow", about: "Give a workflow's graph and diagnostics", needs: access.ReadAgent, options: []option{atCommit}},
		func(c *call) (editor.WorkflowDetail, error) {
			return s.app.Editor.Workflow(c, c.env, c.path("workflow"), c.query("commit"))
		})
	add(s, route{on: "POST " + one + "/check", id: "checkWorkflow", about: "Give them as they would be if some files were saved", needs: access.WriteAgent, limit: maxUnsavedBytes},
		func(c *call, in editor.Unsaved) (editor.WorkflowDetail, error) {
			return s.app.Editor.CheckWorkflow(c, c.env, c.path("workflow"), in)
		})
	get(s, route{on: "GET " + environmentPath + "/completions", id: "getCompletions", about: "Give the names and the schemas that the draft's workflows can use", needs: access.ReadAgent},
		func(c *call) (Completions, error) {
			names, err := s.app.Editor.Vocabulary(c, c.env)
			return Completions{names, json.RawMessage(workflow.Schema()), json.RawMessage(workflow.InvariantsSchema()), json.RawMessage(cases.Schema())}, err
		})
}
