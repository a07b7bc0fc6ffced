package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

// firing is a route that answers with a receipt, or with wait the outcome.
func firing(on, id, about string, needs access.Permission, limit int64) route {
	return route{on: "POST " + on, id: id, about: about, needs: needs, status: http.StatusAccepted, limit: limit, options: firingOptions}
}

func (s *Server) sessionRoutes() {
	const all, one, read, run = environmentPath + "/sessions", environmentPath + "/sessions/{id}", access.ReadAgent, access.RunSessions

	add(s, firing(all, "startSession", "Send a message to a workflow", run, maxFiringBytes).forTenants(),
		func(c *call, in withFiles[intake.Start]) (sessions.Receipt, error) {
			return s.app.Intake.Start(c, c.env, in.fields, in.Envelope)
		})
	add(s, firing(one+"/decide", "decide", "Answer a pending decision, or vote on it", access.DecideSessions, maxJSONBytes),
		func(c *call, in decisions.Choice) (sessions.Receipt, error) {
			return s.app.Intake.Decide(c, c.env, c.path("id"), in, c.envelope())
		})
	add(s, firing(one+"/reply", "reply", "Have a session that awaits a decision answer", run, maxFieldsBytes).forTenants(),
		func(c *call, in intake.Remark) (sessions.Receipt, error) {
			return s.app.Intake.Reply(c, c.env, c.path("id"), in, c.envelope())
		})
	add(s, firing(one+"/deliver", "deliver", "Wake a session that waits for input", run, maxFiringBytes),
		func(c *call, in withFiles[intake.Delivery]) (sessions.Receipt, error) {
			return s.app.Intake.Deliver(c, c.env, c.path("id"), in.fields, in.Envelope)
		})
	get(s, firing(one+"/cancel", "cancel", "Fail a running or parked session", run, 0),
		func(c *call) (sessions.Receipt, error) {
			return s.app.Intake.Cancel(c, c.env, c.path("id"), c.envelope())
		})
	get(s, firing(one+"/resume", "resume", "Go on with a session that was cut off, or try a postponed one now", run, 0),
		func(c *call) (sessions.Receipt, error) {
			return s.app.Intake.Resume(c, c.env, c.path("id"), c.envelope())
		})
	add(s, firing(one+"/mark", "markCall", "Say whether a call with an unknown effect was done", access.DecideSessions, maxJSONBytes),
		func(c *call, in intake.CallMark) (sessions.Receipt, error) {
			return s.app.Intake.Mark(c, c.env, c.path("id"), in, c.envelope())
		})
	do(s, route{on: "DELETE " + one, id: "deleteSession", about: "Delete a session with its files and its replays", needs: run},
		func(c *call) error { return s.app.Intake.DeleteSession(c, c.env, c.path("id")) })

	s.replayRoutes()
	s.evaluationRoutes()
	s.decisionRoutes()
	list(s, route{on: "GET " + all, id: "listSessions", about: "List the sessions, newest first", needs: read, tenants: true, options: []option{
		{"workflow", "query", "string", "A slug."}, {"mode", "query", "string", "testing or production."}, {"status", "query", "string", "Such as awaiting_decision."},
		{"tenantId", "query", "string", "Only that tenant's."}, {"flagged", "query", "boolean", "With true, only those that have a call with an unknown effect."},
		{"startedBy", "query", "string", "Only those that the session with this id has started."},
	}}, func(c *call) (db.Page[insights.SessionSummary], error) {
		return s.app.Insights.Sessions(c, c.env, sessions.Filter{
			Workflow: c.query("workflow"), Mode: c.query("mode"), Status: c.query("status"), Tenant: c.query("tenantId"), Flagged: c.flag("flagged"),
			StartedBy: c.query("startedBy"),
		}, c.cursor)
	})
	get(s, route{on: "GET " + one, id: "getSession", about: "Describe a session or a child, with its transcript", needs: read, tenants: true},
		func(c *call) (insights.SessionDetail, error) { return s.app.Insights.Session(c, c.env, c.path("id")) })
	list(s, route{on: "GET " + one + "/files", id: "listSessionFiles", about: "List a session's own files", needs: read},
		func(c *call) (db.Page[storage.StoredFile], error) {
			return s.app.Insights.SessionFiles(c, c.env, c.path("id"), c.cursor)
		})
	get(s, route{on: "GET " + one + "/files/{path...}", id: "readSessionFile", about: "Read one of them", needs: read},
		func(c *call) (out download, err error) {
			out.Download, err = s.app.Insights.OpenSessionFile(c, c.env, c.path("id"), c.path("path"))
			return out, err
		})
	get(s, route{on: "GET " + one + "/events", id: "streamEvents", about: "Stream a session's events until it ends", needs: read, tenants: true, options: []option{
		lastEvent, {"follow", "query", "boolean", "With false, the stream also ends when the session parks or is postponed."},
	}}, func(c *call) (sessions.Stream, error) {
		after, err := c.lastEvent()
		if err != nil {
			return nil, err
		}
		return s.app.Runner.Events(c, c.env, c.path("id"), after, c.query("follow") != "false")
	})
}
