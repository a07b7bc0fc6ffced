package notifications

import (
	"context"
	"database/sql"
	"net/url"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Notification is one message of a channel.
type Notification struct {
	ID        string  `json:"id" doc:"For a webhook, the header webhook-id of every attempt."`
	Event     string  `json:"event" enum:"decision.requested,release.requested,session.failed,effect.unknown,cap.reached,rollout.rolled_back"`
	Recipient string  `json:"recipient,omitempty" doc:"Of an e-mail."`
	SessionID string  `json:"sessionId" db:"session_name" doc:"Empty for a release."`
	Seq       int     `json:"seq" doc:"A decision's, and otherwise 0."`
	More      int     `json:"more,omitempty" doc:"How many later events of its type it counts, which get no message of their own."`
	Status    string  `json:"status" enum:"pending,delivered,failed"`
	Attempts  int     `json:"attempts"`
	Result    string  `json:"result,omitempty" doc:"Of the last attempt."`
	TriedAt   db.Time `json:"triedAt,omitzero"`
	NextAt    db.Time `json:"nextAt,omitzero"`
	// Body is the [Event] as JSON.
	Body []byte `json:"-"`
}

const (
	notificationColumns = "id, event, recipient, session_name, seq, more, status, attempts, result, tried_at, next_at"
	selectNotifications = "SELECT " + notificationColumns + " FROM notifications WHERE channel_id = $1"
)

// Notifications lists a channel's notifications, newest first, each with the result of its last attempt.
func (s *Service) Notifications(ctx context.Context, ref *content.EnvironmentRef, name string, at db.Cursor) (db.Page[Notification], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Notification], error) {
		c, err := findChannel(env, name)
		if err != nil {
			return db.Page[Notification]{}, err
		}
		return db.Newest(env.Tx, at, func(n Notification) string { return n.ID }, selectNotifications, c.ID)
	})
}

// NotifyOfSession is [Service.Notify] for an event of a session, which the caller must have locked. It tells nobody of
// an evaluation or a dry replay, and only the channels that ask for it of a testing session.
func (s *Service) NotifyOfSession(tx *db.Tx, row sessions.Row, e Event) error {
	if row.Mode != sessions.Production && row.Mode != sessions.Testing {
		return nil
	}
	channels, err := lockChannels(tx, row.EnvironmentID, func(c Channel) bool { return c.wants(e.Type) && (c.Testing || row.Mode == sessions.Production) })
	if err != nil || len(channels) == 0 {
		return err
	}
	if replay, err := row.Replay(tx); err != nil || replay.Dry() {
		return err
	}
	env, err := s.Content.LoadPlace(tx, row.Place)
	if err != nil {
		return err
	}
	e.Data.Workflow, e.Data.Mode, e.Data.SessionID = row.Workflow, row.Mode, row.Name
	return enqueue(env, channels, e, row.ID, "/sessions/"+url.PathEscape(row.Name))
}

// Notify stores a notification for each of the environment's channels that wants the event. page is the path of the
// event's page in the app, below the environment's.
func (s *Service) Notify(env *content.EnvironmentTx, e Event, page string) error {
	channels, err := lockChannels(env.Tx, env.ID, func(c Channel) bool { return c.wants(e.Type) })
	if err != nil {
		return err
	}
	return enqueue(env, channels, e, "", page)
}

// lockChannels makes the events of an environment take turns, so that a storm is counted rightly.
func lockChannels(tx *db.Tx, environmentID string, wanted func(Channel) bool) ([]Channel, error) {
	all, err := db.All[Channel](tx, selectChannels+" WHERE environment_id = $1 ORDER BY id"+tx.ForUpdate(), environmentID)
	return lists.Filter(all, wanted), err
}

func enqueue(env *content.EnvironmentTx, channels []Channel, e Event, sessionID, page string) error {
	e.Data = e.Data.shortened()
	for _, c := range channels {
		recipients, err := c.recipientsOf(e)
		if err != nil {
			return err
		}
		for _, recipient := range recipients {
			if err := c.store(env.Tx, c.addressed(env, e, page), recipient, sessionID); err != nil {
				return err
			}
		}
	}
	return nil
}

// recipientsOf lists the addresses that get an e-mail each, so that a wrong one holds up no other. Any other kind of
// channel has one recipient, which is empty.
func (c Channel) recipientsOf(e Event) ([]string, error) {
	if c.Kind != KindEmail {
		return []string{""}, nil
	}
	if !c.Approvers || e.Approvers == nil {
		return c.To, nil
	}
	approvers, err := e.Approvers()
	return lists.SortedSet(slices.Concat(c.To, approvers)), err
}

// addressed returns the event as this channel sends it.
func (c Channel) addressed(env *content.EnvironmentTx, e Event, page string) Event {
	if e.Timestamp.IsZero() {
		e.Timestamp = session.Instant{Time: env.Tx.Now.Time}
	}
	e.Data.Agent, e.Data.Environment = env.Agent.Slug, env.Name
	e.Data.URL = c.environmentURL(e.Data) + page
	if c.HideValues {
		e.Data.Code, e.Data.Text, e.Data.Values, e.Data.ValuesLeftOut = "", "", nil, 0
	}
	return e
}

func (c Channel) environmentURL(d Data) string {
	return c.AppOrigin + "/agents/" + d.Agent + "/" + url.PathEscape(d.Environment)
}

// In any stormWindow, a recipient gets only so many messages of one type. The next one is held for that long, and counts
// those that follow it. So a storm that goes on costs one message in each window.
const (
	stormWindow = 15 * time.Minute
	// maxRequests is for decisions and releases, which each need an answer. maxAlarms is for the other events.
	maxRequests = 20
	maxAlarms   = 5
)

// limitOf is how many events of a type get their own message in a stormWindow. Zero means all.
func (c Channel) limitOf(eventType string) int {
	switch {
	case c.Kind == KindWebhook: // A program may act on each.
		return 0
	case eventType != DecisionRequested && eventType != ReleaseRequested:
		return maxAlarms
	}
	return maxRequests
}

// store queues the event for one recipient, or counts it in the notification that a storm holds back.
func (c Channel) store(tx *db.Tx, e Event, recipient, sessionID string) error {
	topic := e.Type + " " + e.Topic
	if told, err := tx.Has("SELECT 1 FROM notifications WHERE channel_id = $1 AND recipient = $2 AND topic = $3", c.ID, recipient, topic); err != nil || told {
		return err
	}
	due, held := tx.Now, false
	if limit := c.limitOf(e.Type); limit > 0 {
		const recent = " WHERE channel_id = $1 AND recipient = $2 AND event = $3 AND happened_at > $4"
		since := tx.Now.Plus(-stormWindow)
		counted, err := tx.Affect("UPDATE notifications SET more = more + 1, happened_at = $5"+recent+" AND held = 1 AND attempts = 0 AND next_at IS NOT NULL", c.ID, recipient, e.Type, since, tx.Now)
		if err != nil || counted {
			return err
		}
		count, err := db.Get[int](tx, "SELECT CAST(COALESCE(SUM(more + 1), 0) AS BIGINT) FROM notifications"+recent, c.ID, recipient, e.Type, since)
		if err != nil {
			return err
		}
		if held = count >= limit; held {
			due = tx.Now.Plus(stormWindow)
		}
	}
	err := tx.Exec(`INSERT INTO notifications (id, channel_id, recipient, event, topic, session_id, session_name, seq, happened_at, held, more, status, attempts, result, next_at, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, 'pending', 0, '', $11, $12)`,
		"msg_"+db.NewID(), c.ID, recipient, e.Type, topic, sql.NullString{String: sessionID, Valid: sessionID != ""}, e.Data.SessionID, e.Data.Seq, tx.Now, held, due, value.JSON(e))
	if err != nil {
		return err
	}
	return jobs.AddAt(tx, due, SendJob{db.NewID(), c.ID})
}
