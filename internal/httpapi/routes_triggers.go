package httpapi

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

func (s *Server) triggerRoutes() {
	const trigger = environmentPath + "/triggers/{workflow}/{id}"

	list(s, route{on: "GET " + environmentPath + "/triggers", id: "listTriggers", about: "List the trigger deployments", needs: access.ReadAgent},
		func(c *call) (db.Page[intake.Trigger], error) {
			return s.app.Intake.Triggers(c, c.env, c.origin(), c.cursor)
		})
	list(s, route{on: "GET " + trigger + "/deliveries", id: "listDeliveries", about: "List what became of a webhook's last requests, newest first", needs: access.ReadAgent},
		func(c *call) (db.Page[intake.HookDelivery], error) {
			return s.app.Intake.Deliveries(c, c.env, c.path("workflow"), c.path("id"), c.cursor)
		})
	get(s, route{on: "POST " + trigger + "/listen", id: "listen", about: "Send its next firing within 10 minutes to the draft", needs: access.RunSessions},
		func(c *call) (intake.Trigger, error) {
			return s.app.Intake.Listen(c, c.env, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "DELETE " + trigger + "/listen", id: "stopListening", about: "Close the listen window", needs: access.RunSessions},
		func(c *call) (intake.Trigger, error) {
			return s.app.Intake.StopListening(c, c.env, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, firing(trigger+"/run", "runSchedule", "Fire a schedule now", access.RunSessions, 0),
		func(c *call) (sessions.Receipt, error) {
			return s.app.Intake.RunSchedule(c, c.env, c.path("workflow"), c.path("id"), c.envelope())
		})
	get(s, route{on: "POST " + trigger + "/rotate", id: "rotateTrigger", about: "Give a webhook a new URL, and end the old one", needs: access.WriteAgent},
		func(c *call) (intake.Trigger, error) {
			return s.app.Intake.RotateTrigger(c, c.env, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "POST " + trigger + "/pause", id: "pauseSchedule", about: "Turn a schedule off, until it is resumed", needs: access.WriteAgent},
		func(c *call) (intake.Trigger, error) {
			return s.app.Intake.PauseSchedule(c, c.env, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "POST " + trigger + "/resume", id: "resumeSchedule", about: "Turn a schedule on, from its next tick", needs: access.WriteAgent},
		func(c *call) (intake.Trigger, error) {
			return s.app.Intake.ResumeSchedule(c, c.env, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "GET " + environmentPath + "/chat", id: "getChatOffer", about: "Say whom a new chat would reach", needs: access.ReadAgent},
		func(c *call) (intake.ChatOffer, error) { return s.app.Intake.ChatOffer(c, c.env) })
	list(s, route{on: "GET " + environmentPath + "/chats", id: "listChats", about: "List your own chats, newest first", needs: access.ReadAgent, tenants: true},
		func(c *call) (db.Page[insights.Conversation], error) {
			return s.app.Insights.Conversations(c, c.env, c.cursor)
		})
	add(s, firing(environmentPath+"/chat/{workflow}", "chat", "Fire a workflow's trigger chat, in production", access.RunSessions, maxFiringBytes).forTenants(),
		func(c *call, in withFiles[intake.ChatMessage]) (sessions.Receipt, error) {
			return s.app.Intake.Chat(c, c.env, c.path("workflow"), in.fields, in.Envelope)
		})
}
