package platform

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content/triggers"
)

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
	if token == "" {
		return errHookRefused
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: p.outbound, Timeout: 15 * time.Second})
	issuer, known := p.issuers.Get(guard.Issuer)
	if !known {
		if issuer, err = oidc.NewProvider(ctx, guard.Issuer); err != nil {
			return p.issuerFailed(err)
		}
		p.issuers.Add(guard.Issuer, issuer)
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

// verify comes when all of the body is read. A signature is hexadecimal or base64.
func (h *Hook) verify() error {
	if h.signed == nil {
		return nil
	}
	sum := h.signed.Sum(nil)
	if hmac.Equal([]byte(strings.ToLower(h.signature)), []byte(hex.EncodeToString(sum))) || hmac.Equal([]byte(h.signature), []byte(base64.StdEncoding.EncodeToString(sum))) {
		return nil
	}
	return errHookRefused
}
