package httpapi

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/notifications"
)

// Even to read these takes a maintainer, since a receiver's URL is often a secret.
func (s *Server) notificationRoutes() {
	const channels, channel, webhook = environmentPath + "/channels", environmentPath + "/channels/{channel}", environmentPath + "/decision-webhook"

	list(s, route{on: "GET " + channels, id: "listChannels", about: "List where notifications are sent", needs: access.WriteAgent},
		func(c *call) (db.Page[notifications.Channel], error) {
			return s.app.Notifications.Channels(c, c.env, c.cursor)
		})
	get(s, route{on: "GET " + channel, id: "getChannel", about: "Describe a channel", needs: access.WriteAgent},
		func(c *call) (notifications.Channel, error) {
			return s.app.Notifications.Channel(c, c.env, c.path("channel"))
		})
	add(s, route{on: "PUT " + channel, id: "saveChannel", about: "Create or replace a channel", needs: access.WriteAgent},
		func(c *call, in notifications.ChannelChange) (notifications.SavedChannel, error) {
			return s.app.Notifications.SaveChannel(c, c.env, c.path("channel"), in, c.origin())
		})
	do(s, route{on: "DELETE " + channel, id: "deleteChannel", about: "Delete a channel, with what it has not sent yet", needs: access.WriteAgent},
		func(c *call) error { return s.app.Notifications.DeleteChannel(c, c.env, c.path("channel")) })
	get(s, route{on: "POST " + channel + "/test", id: "testChannel", about: "Send a test message now", needs: access.WriteAgent},
		func(c *call) (notifications.ChannelTest, error) {
			return s.app.Notifications.TestChannel(c, c.env, c.path("channel"))
		})
	list(s, route{on: "GET " + channel + "/notifications", id: "listNotifications", about: "List what a channel was sent, newest first", needs: access.WriteAgent},
		func(c *call) (db.Page[notifications.Notification], error) {
			return s.app.Notifications.Notifications(c, c.env, c.path("channel"), c.cursor)
		})

	get(s, route{on: "GET " + webhook, id: "getDecisionWebhook", about: "Describe the webhook that announces decisions", needs: access.WriteAgent},
		func(c *call) (notifications.Webhook, error) { return s.app.Notifications.DecisionWebhook(c, c.env) })
	add(s, route{on: "PUT " + webhook, id: "setDecisionWebhook", about: "Set it", needs: access.WriteAgent},
		func(c *call, in notifications.WebhookChange) (notifications.SavedWebhook, error) {
			return s.app.Notifications.SetDecisionWebhook(c, c.env, in, c.origin())
		})
	do(s, route{on: "DELETE " + webhook, id: "deleteDecisionWebhook", about: "Remove it", needs: access.WriteAgent},
		func(c *call) error { return s.app.Notifications.DeleteDecisionWebhook(c, c.env) })
	list(s, route{on: "GET " + webhook + "/announcements", id: "listAnnouncements", about: "List what it was sent, newest first", needs: access.WriteAgent},
		func(c *call) (db.Page[notifications.Announcement], error) {
			return s.app.Notifications.Announcements(c, c.env, c.cursor)
		})
}
