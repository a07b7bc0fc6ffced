package httpapi

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) triggerRoutes() {
	const trigger = environmentPath + "/triggers/{workflow}/{id}"

	list(s, route{on: "GET " + environmentPath + "/triggers", id: "listTriggers", about: "List the trigger deployments", needs: access.ReadAgent},
		func(c *call) (db.Page[platform.Trigger], error) { return c.env.Triggers(c, c.origin(), c.cursor) })
	get(s, route{on: "POST " + trigger + "/listen", id: "listen", about: "Send its next firing within 10 minutes to the draft", needs: access.RunSessions},
		func(c *call) (platform.Trigger, error) {
			return c.env.Listen(c, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "DELETE " + trigger + "/listen", id: "stopListening", about: "Close the listen window", needs: access.RunSessions},
		func(c *call) (platform.Trigger, error) {
			return c.env.StopListening(c, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "POST " + trigger + "/rotate", id: "rotateTrigger", about: "Give a webhook a new URL, and end the old one", needs: access.WriteAgent},
		func(c *call) (platform.Trigger, error) {
			return c.env.RotateTrigger(c, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "POST " + trigger + "/pause", id: "pauseSchedule", about: "Turn a schedule off, until it is resumed", needs: access.WriteAgent},
		func(c *call) (platform.Trigger, error) {
			return c.env.PauseSchedule(c, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "POST " + trigger + "/resume", id: "resumeSchedule", about: "Turn a schedule on, from its next tick", needs: access.WriteAgent},
		func(c *call) (platform.Trigger, error) {
			return c.env.ResumeSchedule(c, c.path("workflow"), c.path("id"), c.origin())
		})
	get(s, route{on: "GET " + environmentPath + "/chat", id: "getChatOffer", about: "Say whom a new chat would reach", needs: access.ReadAgent},
		func(c *call) (platform.ChatOffer, error) { return c.env.ChatOffer(c) })
	list(s, route{on: "GET " + environmentPath + "/chats", id: "listChats", about: "List your own chats, newest first", needs: access.ReadAgent},
		func(c *call) (db.Page[platform.Conversation], error) { return c.env.Conversations(c, c.cursor) })
	add(s, firing(environmentPath+"/chat/{workflow}", "chat", "Fire a workflow's trigger chat, in production", access.RunSessions, maxFiringBytes),
		func(c *call, in withFiles[platform.ChatMessage]) (platform.Receipt, error) {
			return c.env.Chat(c, c.path("workflow"), in.fields, in.Envelope)
		})
}
