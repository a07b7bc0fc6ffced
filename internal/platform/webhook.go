package platform

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/platform/triggers"
)

// What one node takes for one webhook.
const (
	hooksPerSecond = 50
	hookBurst      = 250
)

var (
	errNoHook      = problem.New(http.StatusNotFound, "trigger.not_found", "There is no webhook at this address.")
	errHookRefused = problem.Unauthenticated("The request does not pass this webhook's guard.")
)

// A Hook is one request to a webhook. Read its body through Body, then Fire.
type Hook struct {
	p          *Platform
	deployment triggers.Deployment
	listening  bool
	// signature is what signed must come to, if the guard signs the body.
	signed    hash.Hash
	signature string
}

// OpenHook refuses what it can before the body is read.
func (p *Platform) OpenHook(ctx context.Context, address string, header http.Header) (*Hook, error) {
	h := &Hook{p: p}
	var guard Connection
	var secret string
	err := p.db.Read(ctx, func(tx *db.Tx) (err error) {
		d, _, err := triggers.ByAddress(tx, address)
		if h.deployment = d; err != nil || d.Type != triggers.Webhook || !d.Live && !d.Listening(tx.Now) {
			return cmp.Or[error](err, errNoHook)
		}
		h.listening = d.Listening(tx.Now)
		if err := p.throttleHook(d.ID); err != nil {
			return err
		}
		return p.onPlace(tx, sessions.Place{AgentID: d.AgentID, EnvironmentID: d.EnvironmentID}, func(s *site) (err error) {
			guard, secret, err = s.guardOf(d)
			return err
		})
	})
	if err != nil || guard.parsed == nil {
		return h, err
	}
	return h, h.admit(ctx, guard, secret, header)
}

func (p *Platform) throttleHook(id string) error {
	limiter := rate.NewLimiter(hooksPerSecond, hookBurst)
	if known, found, _ := p.hookRates.PeekOrAdd(id, limiter); found {
		limiter = known
	}
	if limiter.AllowN(p.config.Now(), 1) {
		return nil
	}
	refusal := problem.New(http.StatusTooManyRequests, "trigger.throttled", "This webhook takes %d requests a second. Slow down, and send this one again.", hooksPerSecond)
	refusal.RetryAfter = time.Second
	return refusal
}

// guardOf looks in the content that the firing would execute. A guard that is broken lets nothing in.
func (s *site) guardOf(d triggers.Deployment) (guard Connection, secret string, err error) {
	content := s.published()
	if d.Listening(s.tx.Now) {
		if content, err = s.draft.Snapshot(); err != nil {
			return guard, "", err
		}
	}
	w, err := s.workflowIn(content, d.Workflow)
	if err != nil || w.Trigger(d.TriggerID) == nil {
		return guard, "", errNoHook
	}
	slug := w.Trigger(d.TriggerID).Connection
	if slug == "" {
		return guard, "", nil
	}
	connections, err := s.connectionsFor(content)
	held, failed := s.credentials()
	if err = cmp.Or(err, failed); err != nil {
		return guard, "", err
	}
	guard = connections[slug]
	if guard.Kind != "access" || guard.credentialTrouble(held) != nil {
		return guard, "", problem.New(http.StatusServiceUnavailable, "trigger.guard", "This webhook's guard is not set up: it needs the access connection %.64q, with its credential.", slug)
	}
	if guard.Credential != "" {
		secret, err = held[guard.parsed.Credential].SecretToCompare(s.caller.p.vault)
	}
	return guard, secret, err
}

func (h *Hook) admit(ctx context.Context, guard Connection, secret string, header http.Header) error {
	given := strings.TrimSpace(header.Get(cmp.Or(guard.Header, "Authorization")))
	if scheme, token, _ := strings.Cut(given, " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	switch guard.Scheme {
	case "hmac-sha256":
		h.signed, h.signature = hmac.New(sha256.New, []byte(secret)), strings.TrimPrefix(strings.TrimSpace(header.Get(cmp.Or(guard.Header, "X-Signature-256"))), "sha256=")
		if h.signature != "" {
			return nil
		}
	case "oidc":
		return h.p.verifyToken(ctx, guard, given)
	default:
		if subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1 {
			return nil
		}
	}
	return errHookRefused
}

func (p *Platform) verifyToken(ctx context.Context, guard Connection, token string) (err error) {
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: p.outbound, Timeout: 15 * time.Second})
	issuer, known := p.issuers.Get(guard.Issuer)
	if !known && token != "" {
		if issuer, err = oidc.NewProvider(ctx, guard.Issuer); err != nil {
			return p.issuerFailed(err)
		}
		p.issuers.Add(guard.Issuer, issuer)
	}
	if token == "" {
		return errHookRefused
	}
	switch claims, err := issuer.Verifier(&oidc.Config{ClientID: guard.Audience, Now: p.config.Now}).Verify(ctx, token); {
	case err == nil && (guard.Subject == "" || guard.Subject == claims.Subject):
		return nil
	case err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys"): // the library has no type for it
		return p.issuerFailed(err)
	}
	return errHookRefused
}

// issuerFailed is no 401, after which a sender would not try again.
func (p *Platform) issuerFailed(err error) error {
	p.config.Log.Warn("a webhook's token issuer failed", "error", err)
	return problem.New(http.StatusBadGateway, "trigger.guard", "The issuer of this webhook's tokens could not be reached.")
}

// Body passes the body on, past the guard's signature if it has one.
func (h *Hook) Body(body io.Reader) io.Reader {
	if h.signed == nil {
		return body
	}
	return io.TeeReader(body, h.signed)
}

// Verify comes when all of the body is read. A signature is hexadecimal or base64.
func (h *Hook) Verify() error {
	if h.signed == nil {
		return nil
	}
	sum := h.signed.Sum(nil)
	if hmac.Equal([]byte(strings.ToLower(h.signature)), []byte(hex.EncodeToString(sum))) || hmac.Equal([]byte(h.signature), []byte(base64.StdEncoding.EncodeToString(sum))) {
		return nil
	}
	return errHookRefused
}

// Fire stores the firing.
func (h *Hook) Fire(ctx context.Context, o Occurrence) (Receipt, error) {
	if err := h.Verify(); err != nil {
		return Receipt{}, err
	}
	return h.p.onDeployment(ctx, h.deployment, func(s *site, d *triggers.Deployment) (Receipt, error) {
		switch {
		case d.Address != h.deployment.Address || d.Type != triggers.Webhook:
			return Receipt{}, errNoHook
		case d.Listening(s.tx.Now) != h.listening:
			// It passed the guard of other content than it would now execute.
			refusal := problem.New(http.StatusServiceUnavailable, "trigger.changed", "A listen window opened or closed meanwhile. Send the request again.")
			refusal.RetryAfter = time.Second
			return Receipt{}, refusal
		}
		return s.fire(d, triggers.Webhook, o)
	})
}
