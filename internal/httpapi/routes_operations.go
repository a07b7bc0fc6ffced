package httpapi

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/bulk"
	"github.com/archmax/archmax/internal/service/evaluations"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/sessions"
)

// queryOptions makes the list of sessions take the same fields as the filter of a bulk action.
func queryOptions() []option {
	options := []option{{"tenantId", "query", "string", "The same as tenant."}}
	for field := range reflect.TypeFor[index.Query]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		options = append(options, option{name, "query", strings.Replace(field.Type.Name(), "bool", "boolean", 1), field.Tag.Get("doc")})
	}
	return options
}

func (c *call) sessionQuery() index.Query {
	return index.Query{
		Q: c.query("q"), From: c.query("from"), To: c.query("to"), Workflow: c.query("workflow"), Mode: c.query("mode"), Status: c.query("status"),
		Outcome: c.query("outcome"), Code: c.query("code"), Commit: c.query("commit"), Trigger: c.query("trigger"),
		Tenant: cmp.Or(c.query("tenant"), c.query("tenantId")), StartedBy: c.query("startedBy"), Flagged: c.flag("flagged"),
	}
}

func (s *Server) operationRoutes() {
	const e, read, run, write = environmentPath, access.ReadAgent, access.RunSessions, access.WriteAgent

	get(s, route{on: "GET " + e + "/stats", id: "getStats", about: "Sum up the sessions", needs: read, options: []option{
		{"by", "query", "string", "day (the default), version, workflow or state."},
		{"from", "query", "string", "The first day on which they opened, in UTC, such as 2026-01-01."}, {"to", "query", "string", "The last day."},
		{"mode", "query", "string", "production (the default) or testing."},
		{"workflow", "query", "string", "Only this workflow's."}, {"commit", "query", "string", "Only this version's."},
	}}, func(c *call) (insights.Stats, error) {
		return s.app.Insights.Stats(c, c.env, insights.StatsQuery{
			By: c.query("by"), From: c.query("from"), To: c.query("to"), Mode: c.query("mode"), Workflow: c.query("workflow"), Commit: c.query("commit"),
		})
	})
	add(s, route{on: "POST " + e + "/sessions/{id}/feedback", id: "giveFeedback", about: "Say how good a session was", needs: run, tenants: true},
		func(c *call, in intake.Rating) (sessions.Feedback, error) {
			return s.app.Intake.Rate(c, c.env, c.path("id"), in)
		})
	add(s, route{on: "POST " + e + "/sessions/{id}/case", id: "makeCase", about: "Write a case that repeats a session into the draft", needs: write, status: http.StatusCreated},
		func(c *call, in evaluations.NewCase) (evaluations.MadeCase, error) {
			return s.app.Evaluations.MakeCase(c, c.env, c.path("id"), in)
		})

	get(s, route{on: "GET " + e + "/rollout", id: "getRollout", about: "Compare the two versions of the rollout", needs: read},
		func(c *call) (publishing.Rollout, error) { return s.app.Publishing.Rollout(c, c.env) })
	add(s, route{on: "PATCH " + e + "/rollout", id: "changeRollout", about: "Change the new version's share, or end the rollout with 100", needs: write},
		func(c *call, in publishing.RolloutChange) (publishing.Rollout, error) {
			return s.app.Publishing.ChangeRollout(c, c.env, in)
		})
	get(s, route{on: "DELETE " + e + "/rollout", id: "rollBack", about: "End the rollout, and restore the version before", needs: write},
		func(c *call) (publishing.Release, error) { return s.app.Publishing.RollBack(c, c.env) })

	add(s, route{on: "POST " + e + "/actions", id: "startAction", about: "Resume, cancel or delete all the sessions that a filter finds", needs: run, status: http.StatusAccepted,
		options: []option{{"wait", "query", "boolean", "Answer once the action has finished."}}},
		func(c *call, in bulk.NewAction) (bulk.Action, error) {
			action, err := s.app.Bulk.Start(c, c.env, in)
			if err != nil || !c.flag("wait") {
				return action, err
			}
			return s.app.Bulk.Await(c, c.env, action.ID)
		})
	list(s, route{on: "GET " + e + "/actions", id: "listActions", about: "List the actions on many sessions, newest first", needs: read},
		func(c *call) (db.Page[bulk.Action], error) { return s.app.Bulk.Actions(c, c.env, c.cursor) })
	get(s, route{on: "GET " + e + "/actions/{id}", id: "getAction", about: "Tell how far an action has come", needs: read},
		func(c *call) (bulk.Action, error) { return s.app.Bulk.Action(c, c.env, c.path("id")) })

	get(s, route{on: "GET " + e + "/retention", id: "getRetention", about: "Tell how long finished sessions are kept", needs: read},
		func(c *call) (bulk.Retention, error) { return s.app.Bulk.Retention(c, c.env) })
	add(s, route{on: "PUT " + e + "/retention", id: "setRetention", about: "Have finished sessions deleted after some days", needs: access.DeleteAgent, options: []option{confirmation}},
		func(c *call, in bulk.Retention) (bulk.Retention, error) { return s.app.Bulk.SetRetention(c, c.env, in) })
	add(s, route{on: "POST " + e + "/erase", id: "erase", about: "Erase a tenant's sessions, or the given ones", needs: access.DeleteAgent},
		func(c *call, in bulk.Erasure) (bulk.Erased, error) { return s.app.Bulk.Erase(c, c.env, in) })
}
