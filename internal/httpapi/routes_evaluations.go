package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/evaluations"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
)

func (s *Server) evaluationRoutes() {
	const all, one = environmentPath + "/evaluations", environmentPath + "/evaluations/{id}"

	add(s, route{on: "POST " + all, id: "evaluate", about: "Run a workflow's cases on the draft", needs: access.RunSessions, status: http.StatusCreated,
		options: []option{{"wait", "query", "boolean", "Answer when it has ended."}}},
		func(c *call, in evaluations.NewEvaluation) (sessions.EvaluationDetail, error) {
			return s.app.Evaluations.Evaluate(c, c.env, in, c.flag("wait"))
		})
	list(s, route{on: "GET " + all, id: "listEvaluations", about: "List the evaluations, newest first", needs: access.ReadAgent},
		func(c *call) (db.Page[sessions.Evaluation], error) {
			return s.app.Evaluations.Evaluations(c, c.env, c.cursor)
		})
	get(s, route{on: "GET " + one, id: "getEvaluation", about: "Describe an evaluation, with its results", needs: access.ReadAgent},
		func(c *call) (sessions.EvaluationDetail, error) {
			return s.app.Evaluations.Evaluation(c, c.env, c.path("id"))
		})
	do(s, route{on: "DELETE " + one, id: "deleteEvaluation", about: "Stop and delete an evaluation", needs: access.RunSessions},
		func(c *call) error { return s.app.Evaluations.DeleteEvaluation(c, c.env, c.path("id")) })
}
