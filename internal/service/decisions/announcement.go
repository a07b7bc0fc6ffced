package decisions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
)

const (
	answerTime = 20 * time.Second
	// claimTime is when another node tries again, if this one dies during an attempt.
	claimTime   = time.Minute
	longestWait = 24 * time.Hour
)

// waits are the pauses after each failed attempt, as the Standard Webhooks specification suggests.
var waits = [...]time.Duration{5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, longestWait}

// An Announcement tells a webhook of one decision.
type Announcement struct {
	ID        string  `json:"id" doc:"The header webhook-id of every attempt."`
	SessionID string  `json:"sessionId" db:"session_name"`
	Seq       int     `json:"seq"`
	Status    string  `json:"status" enum:"pending,delivered,failed"`
	Attempts  int     `json:"attempts"`
	Result    string  `json:"result,omitempty" doc:"Of the last attempt."`
	TriedAt   db.Time `json:"triedAt,omitzero"`
	NextAt    db.Time `json:"nextAt,omitzero"`
	Body      []byte  `json:"-"`
}

const announcementColumns = "id, session_name, seq, status, attempts, result, tried_at, next_at"

// Announce queues a message about a decision, for any node to send. Each decision is announced only once.
func (w Webhook) Announce(tx *db.Tx, r Ref, sessionName string, body []byte) error {
	return tx.Exec(`INSERT INTO announcements (id, environment_id, session_id, session_name, seq, status, attempts, result, next_at, body)
		VALUES ($1, $2, $3, $4, $5, 'pending', 0, '', $6, $7) ON CONFLICT DO NOTHING`, "msg_"+db.NewID(), w.EnvironmentID, r.SessionID, sessionName, r.Seq, tx.Now, body)
}

// Announcements lists an environment's announcements, newest first.
func Announcements(tx *db.Tx, environmentID string, c db.Cursor) (db.Page[Announcement], error) {
	return db.Newest(tx, c, func(a Announcement) string { return a.ID }, "SELECT "+announcementColumns+" FROM announcements WHERE environment_id = $1", environmentID)
}

// Due lists the environments that have something to send.
func Due(tx *db.Tx) ([]string, error) {
	return db.All[string](tx, "SELECT DISTINCT environment_id FROM announcements WHERE next_at <= $1", tx.Now)
}

// A Sender delivers announcements. Senders on different nodes never make the same attempt.
type Sender struct {
	DB        *db.DB
	Vault     *vault.Vault
	Transport http.RoundTripper
}

// SendNext makes one attempt for an environment, if any is due.
func (s Sender) SendNext(ctx context.Context, environmentID string) (tried bool, err error) {
	var a Announcement
	var w Webhook
	var key []byte
	err = s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		a, tried, err = db.Maybe[Announcement](tx, `UPDATE announcements SET attempts = attempts + 1, next_at = $3 WHERE next_at <= $2
			AND id = (SELECT id FROM announcements WHERE environment_id = $1 AND next_at <= $2 ORDER BY next_at LIMIT 1)
			RETURNING `+announcementColumns+", body", environmentID, tx.Now, tx.Now.Plus(claimTime))
		if tried {
			if w, err = WebhookOf(tx, environmentID); err == nil {
				key, err = s.Vault.Open(w.label(), w.Sealed)
			}
		}
		return err
	})
	if err != nil || !tried {
		return false, err
	}
	got := s.post(ctx, w.URL, key, a)
	return true, s.DB.Write(ctx, func(tx *db.Tx) error { return got.record(tx, w, a) })
}

// A reply is the result of one attempt. Its status is zero if the receiver did not answer.
type reply struct {
	status     int
	text       string
	retryAfter time.Duration
}

// post sends an announcement. It follows no redirects, and its reply reveals neither the URL's path nor the response
// body.
func (s Sender) post(ctx context.Context, url string, key []byte, a Announcement) reply {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(a.Body))
	if err != nil {
		return reply{text: "The URL is malformed."}
	}
	now := s.DB.Now().Time
	timestamp := strconv.FormatInt(now.Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "archmax")
	request.Header.Set("Webhook-Id", a.ID)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", signature(key, a.ID, timestamp, a.Body))
	response, err := s.Transport.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return reply{text: "No answer came in time."}
	} else if err != nil {
		return reply{text: fmt.Sprintf("No answer: %.300s.", strings.ToValidUTF8(err.Error(), "?"))}
	}
	defer response.Body.Close()
	return reply{response.StatusCode, strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode))), retryAfter(response.Header.Get("Retry-After"), now)}
}

func retryAfter(header string, now time.Time) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return min(at.Sub(now), longestWait)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // none for what is no number, and the most for too large a one
	return min(time.Duration(seconds)*time.Second, longestWait)
}

func (r reply) record(tx *db.Tx, w Webhook, a Announcement) error {
	status, next := "failed", db.Time{}
	switch {
	case r.status/100 == 2:
		status = "delivered"
	case r.status == http.StatusGone:
		if err := w.giveUp(tx); err != nil {
			return err
		}
	case a.Attempts <= len(waits):
		wait := waits[a.Attempts-1]
		status, next = "pending", tx.Now.Plus(max(wait+rand.N(wait/10), r.retryAfter)) //nolint:gosec // only to spread the attempts
	}
	return tx.Exec("UPDATE announcements SET status = $3, result = $4, tried_at = $5, next_at = $6 WHERE id = $1 AND attempts = $2", a.ID, a.Attempts, status, r.text, tx.Now, next)
}

// giveUp marks the webhook as gone and fails its queued announcements. It does nothing if the URL has changed in the
// meantime.
func (w Webhook) giveUp(tx *db.Tx) error {
	if same, err := tx.Affect("UPDATE decision_webhooks SET gone = 1 WHERE environment_id = $1 AND url = $2", w.EnvironmentID, w.URL); !same {
		return err
	}
	return tx.Exec("UPDATE announcements SET status = 'failed', result = 'The receiver is gone.', next_at = NULL WHERE environment_id = $1 AND next_at IS NOT NULL", w.EnvironmentID)
}
