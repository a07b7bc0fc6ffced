package notifications

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
)

const (
	// answerTime is how long a receiver has to answer.
	answerTime  = 20 * time.Second
	longestWait = 24 * time.Hour
)

// waits are the pauses after each failed attempt, as the Standard Webhooks specification suggests.
var waits = [...]time.Duration{5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, longestWait}

// An outcome says what follows from an attempt.
type outcome int

const (
	tryAgain outcome = iota
	delivered
	// rejected means that the receiver will never take this message, and gone that it will take no message at all.
	rejected
	gone
)

// A reply is the result of one attempt. Its text never holds a secret.
type reply struct {
	outcome    outcome
	text       string
	retryAfter time.Duration
}

// deliver makes one attempt. secret is the channel's.
func (s *Service) deliver(ctx context.Context, c Channel, secret []byte, n Notification) reply {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	var e Event
	if err := value.Unmarshal(n.Body, &e); err != nil {
		return reply{outcome: rejected, text: "The stored message is damaged."}
	}
	e.Data.More = n.More
	switch c.Kind {
	case KindSlack:
		return s.postToSlack(ctx, string(secret), c.messageOf(e))
	case KindEmail:
		return s.sendMail(ctx, n, c.messageOf(e))
	}
	return s.postSigned(ctx, c.URL, secret, n.ID, value.JSON(e))
}

// record stores the result of an attempt, and schedules the next one if the notification is to be tried again.
func (r reply) record(tx *db.Tx, c Channel, n Notification) error {
	status, next := "failed", db.Time{}
	switch {
	case r.outcome == delivered:
		status = "delivered"
	case r.outcome == gone:
		if err := c.giveUp(tx); err != nil {
			return err
		}
	case r.outcome == tryAgain && n.Attempts <= len(waits):
		wait := waits[n.Attempts-1]
		status, next = "pending", tx.Now.Plus(max(wait+rand.N(wait/10), r.retryAfter)) //nolint:gosec // only to spread the attempts
	}
	return tx.Exec("UPDATE notifications SET status = $3, result = $4, tried_at = $5, next_at = $6 WHERE id = $1 AND attempts = $2", n.ID, n.Attempts, status, r.text, tx.Now, next)
}

// giveUp marks the channel as gone and fails its queued notifications. It does nothing if the URL has changed in the
// meantime.
func (c Channel) giveUp(tx *db.Tx) error {
	if same, err := tx.Affect("UPDATE channels SET gone = 1 WHERE id = $1 AND url = $2 AND sealed = $3", c.ID, c.URL, c.Sealed); !same {
		return err
	}
	return tx.Exec("UPDATE notifications SET status = 'failed', result = 'The receiver is gone.', next_at = NULL WHERE channel_id = $1 AND next_at IS NOT NULL", c.ID)
}

// A ChannelTest says what became of a test message.
type ChannelTest struct {
	Delivered bool   `json:"delivered"`
	Result    string `json:"result"`
}

// TestChannel sends a test message at once, and stores nothing. An e-mail channel without addresses sends it to the caller.
func (s *Service) TestChannel(ctx context.Context, ref *content.EnvironmentRef, name string) (ChannelTest, error) {
	var c Channel
	var recipients []string
	e, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (e Event, err error) {
		if c, err = findChannel(env, name); err != nil {
			return e, err
		}
		if err := s.throttleTest(env.Caller.Organization.ID); err != nil {
			return e, err
		}
		if recipients, err = c.recipientsOf(e); len(recipients) == 0 {
			recipients = []string{env.Caller.Email}
		}
		return c.addressed(env, Event{Type: test}, "/notifications"), err
	})
	if err != nil {
		return ChannelTest{}, err
	}
	secret, err := c.secret(s.Vault)
	if err != nil {
		return ChannelTest{}, err
	}
	var got reply
	for _, recipient := range recipients {
		if got = s.deliver(ctx, c, secret, Notification{ID: "msg_" + db.NewID(), Recipient: recipient, Body: value.JSON(e)}); got.outcome != delivered {
			break
		}
	}
	return ChannelTest{got.outcome == delivered, got.text}, nil
}
