// Package sender knows the habits of the services that send webhooks: how they sign a request, how they mark a
// redelivery, and which requests only test the address. It does no I/O.
//
// Every scheme signs with HMAC-SHA256 over a short prefix and the body. So one [Signature] checks them all while the
// body streams past, where the vendors' verifiers would need all of it in memory, files included.
package sender

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/spec/connection"
)

// tolerance is how far a signed time may be from the server's clock, in either direction.
const tolerance = 5 * time.Minute

// ErrSecret is for a secret that the scheme cannot use as a key. It is the receiver's fault, and not the sender's.
var ErrSecret = errors.New("the credential is not a Standard Webhooks secret, which is whsec_ followed by base64")

// A claim is what a request's headers say about its signature.
type claim struct {
	// header carries the signatures. One of them must match: there are several while a secret is being replaced.
	header     string
	signatures []string
	// prefix is signed ahead of the body.
	prefix string
	// timed is set if the scheme signs a timestamp, which is in Unix seconds.
	timed     bool
	timestamp string
}

func claimOf(guard connection.Keys, h http.Header) (c claim) {
	switch guard.Scheme {
	case connection.GitHub:
		c.header = "X-Hub-Signature-256"
		c.signatures = withPrefix("sha256=", []string{h.Get(c.header)})
	case connection.Stripe:
		c.header, c.timed = "Stripe-Signature", true
		items := strings.Split(h.Get(c.header), ",")
		c.signatures, c.timestamp = withPrefix("v1=", items), cmp.Or(withPrefix("t=", items)...)
		c.prefix = c.timestamp + "."
	case connection.Slack:
		c.header, c.timed, c.timestamp = "X-Slack-Signature", true, h.Get("X-Slack-Request-Timestamp")
		c.signatures, c.prefix = withPrefix("v0=", []string{h.Get(c.header)}), "v0:"+c.timestamp+":"
	case connection.StandardWebhooks:
		c.header, c.timed, c.timestamp = "webhook-signature", true, standardHeader(h, "timestamp")
		c.signatures, c.prefix = withPrefix("v1,", strings.Fields(standardHeader(h, "signature"))), standardHeader(h, "id")+"."+c.timestamp+"."
	default:
		c.header = cmp.Or(guard.Header, "X-Signature-256")
		if given := strings.TrimPrefix(strings.TrimSpace(h.Get(c.header)), "sha256="); given != "" {
			c.signatures = []string{given}
		}
	}
	return c
}

// standardHeader reads a header of Standard Webhooks. Senders that use Svix have the same ones under its name.
func standardHeader(h http.Header, name string) string {
	return cmp.Or(h.Get("Webhook-"+name), h.Get("Svix-"+name))
}

// withPrefix gives the items that start with prefix, without it.
func withPrefix(prefix string, items []string) (found []string) {
	for _, item := range items {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(item), prefix); ok {
			found = append(found, rest)
		}
	}
	return found
}

// A Signature checks one request. Write the whole body to it, and then call Verify.
// Its errors say what is wrong without repeating anything that was sent.
type Signature struct {
	mac   hash.Hash
	claim claim
}

// NewSignature checks all that can be known from the headers. The guard's scheme must be one that signs.
func NewSignature(guard connection.Keys, secret string, h http.Header, now time.Time) (*Signature, error) {
	key := []byte(secret)
	if guard.Scheme == connection.StandardWebhooks {
		var err error
		key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
		if err != nil || len(key) == 0 {
			return nil, ErrSecret
		}
	}
	c := claimOf(guard, h)
	if c.signatures == nil {
		return nil, fmt.Errorf("the request has no signature in the header %s. Check that the sender has a secret, and that the guard's scheme is the sender's", c.header)
	}
	if c.timed {
		seconds, err := strconv.ParseInt(c.timestamp, 10, 64)
		if err != nil {
			return nil, errors.New("the request does not say when it was signed")
		}
		if seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
			return nil, errors.New("the request's timestamp is more than five minutes from the server's time. It is an old request, or a clock is wrong")
		}
	}
	s := &Signature{hmac.New(sha256.New, key), c}
	s.mac.Write([]byte(c.prefix))
	return s, nil
}

// Write implements io.Writer.
func (s *Signature) Write(body []byte) (int, error) { return s.mac.Write(body) }

// Verify accepts a signature in hexadecimal or in base64.
func (s *Signature) Verify() error {
	sum := s.mac.Sum(nil)
	inHex, inBase64 := []byte(hex.EncodeToString(sum)), []byte(base64.StdEncoding.EncodeToString(sum))
	for _, given := range s.claim.signatures {
		if hmac.Equal([]byte(strings.ToLower(given)), inHex) || hmac.Equal([]byte(given), inBase64) {
			return nil
		}
	}
	return fmt.Errorf("the signature in %s does not match. Check that the guard's credential is the sender's secret, and that nothing changes the body on its way", s.claim.header)
}
