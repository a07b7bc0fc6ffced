package notifications

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/retryafter"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/vault"
)

// newSigningKey replaces a webhook's key, and returns it in the format of Standard Webhooks.
func (c *Channel) newSigningKey(v *vault.Vault) string {
	const keyBytes = 32
	key := make([]byte, keyBytes)
	rand.Read(key)
	c.Sealed = v.Seal(c.label(), key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// postSigned sends a body as Standard Webhooks specifies.
func (s *Service) postSigned(ctx context.Context, url string, key []byte, id string, body []byte) reply {
	timestamp := strconv.FormatInt(s.DB.Now().Unix(), 10)
	header := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature(key, id, timestamp, body)}}
	return s.post(ctx, url, header, body).reply
}

// An httpReply has the status, or zero if no answer came, and the start of the body.
type httpReply struct {
	reply
	status int
	body   string
}

// post sends JSON, and follows no redirects. The reply's text reveals neither the URL's path nor the response's body.
func (s *Service) post(ctx context.Context, url string, header http.Header, body []byte) (got httpReply) {
	const maxBodyBytes = 100
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		got.text = "The URL is malformed."
		return got
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "archmax")
	response, err := s.Outbound.RoundTrip(request)
	if err != nil {
		if got.text = "No answer: " + errorText(err) + "."; errors.Is(err, context.DeadlineExceeded) {
			got.text = "No answer came in time."
		}
		return got
	}
	defer response.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes)) // The status counts even if the body breaks off.
	got.status, got.body = response.StatusCode, string(start)
	got.text = strings.TrimSpace(fmt.Sprint(got.status, " ", http.StatusText(got.status)))
	wait, _ := retryafter.Of(response.Header, s.DB.Now().Time)
	got.retryAfter = min(wait, longestWait)
	if got.status/100 == 2 {
		got.outcome = delivered
	} else if got.status == http.StatusGone {
		got.outcome = gone
	}
	return got
}

// errorText makes an error fit to be stored and shown.
func errorText(err error) string { return value.Shorten(oneLine(err.Error()), maxValueCharacters) }

// signature computes the symmetric signature of Standard Webhooks 1.0.
func signature(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
