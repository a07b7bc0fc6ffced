package decisions

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// answerTime is how long a receiver has to answer.
	answerTime  = 20 * time.Second
	longestWait = 24 * time.Hour
)

// waits are the pauses after each failed attempt, as the Standard Webhooks specification suggests.
var waits = [...]time.Duration{5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, longestWait}

// A reply is the result of one attempt. Its status is zero if the receiver did not answer.
type reply struct {
	status     int
	text       string
	retryAfter time.Duration
}

// post sends an announcement. It follows no redirects, and its reply reveals neither the URL's path nor the response
// body.
func (s *Service) post(ctx context.Context, url string, key []byte, a Announcement) reply {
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
	response, err := s.Outbound.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return reply{text: "No answer came in time."}
	}
	if err != nil {
		return reply{text: fmt.Sprintf("No answer: %.300s.", strings.ToValidUTF8(err.Error(), "?"))}
	}
	defer response.Body.Close()
	return reply{
		status:     response.StatusCode,
		text:       strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode))),
		retryAfter: retryAfter(response.Header.Get("Retry-After"), now),
	}
}

// signature computes the symmetric signature of Standard Webhooks 1.0.
func signature(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// retryAfter reads a Retry-After header, which is a date or a number of seconds. It returns at most longestWait.
func retryAfter(header string, now time.Time) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return min(at.Sub(now), longestWait)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // This gives zero for nonsense, and the maximum for too large a number.
	return min(time.Duration(seconds)*time.Second, longestWait)
}

// record stores the result of an attempt, and schedules the next one if the announcement is to be tried again.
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
