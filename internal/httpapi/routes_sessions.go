package httpapi

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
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
	get(s, firing(one+"/cancel", "cancel", "Fail a running or parked session", run, 0).forTenants(),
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
	list(s, route{on: "GET " + all, id: "listSessions", about: "List the sessions, newest first", needs: read, tenants: true, options: queryOptions()},
		func(c *call) (db.Page[insights.SessionSummary], error) {
			return s.app.Insights.Sessions(c, c.env, c.sessionQuery(), c.cursor)
		})
	get(s, route{on: "GET " + one, id: "getSession", about: "Describe a session or a child, with its transcript", needs: read, tenants: true},
		func(c *call) (insights.SessionDetail, error) { return s.app.Insights.Session(c, c.env, c.path("id")) })
	list(s, route{on: "GET " + one + "/files", id: "listSessionFiles", about: "List a session's own files", needs: read, tenants: true},
		func(c *call) (page db.Page[storage.StoredFile], err error) {
			if !c.fromTenant() {
				return s.app.Insights.SessionFiles(c, c.env, c.path("id"), c.cursor)
			}
			paths, err := s.app.Tenants.HandedOver(c, c.env, c.path("id"))
			if err != nil {
				return page, err
			}
			return s.app.Insights.SessionFilesAt(c, c.env, c.path("id"), paths, c.cursor)
		})
	get(s, route{on: "GET " + one + "/files/{path...}", id: "readSessionFile", about: "Read one of them", needs: read, tenants: true},
		func(c *call) (out download, err error) {
			if c.fromTenant() {
				if paths, err := s.app.Tenants.HandedOver(c, c.env, c.path("id")); err != nil || !slices.Contains(paths, c.path("path")) {
					return out, cmp.Or[error](err, problem.NotFound("file", c.path("path")))
				}
			}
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
