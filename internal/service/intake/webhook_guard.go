package intake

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
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A guard is the access connection that a webhook names, with its secret.
type guard struct {
	content.Connection
	secret string
}

// guardOf reads the guard from the files that the firing would run on. It gives nil if the webhook has none.
// A guard that is broken lets nothing in.
func (s *Service) guardOf(env *content.EnvironmentTx, d triggers.Deployment) (_ *guard, err error) {
	files := env.Published()
	if d.Listening(env.Tx.Now) {
		if files, err = env.Draft.Snapshot(); err != nil {
			return nil, err
		}
	}
	w, err := env.WorkflowIn(files, d.Workflow)
	if err != nil || w.Trigger(d.TriggerID) == nil {
		return nil, errNoHook
	}
	slug := w.Trigger(d.TriggerID).Connection
	if slug == "" {
		return nil, nil
	}
	connections, err := env.ConnectionsFor(files)
	if err != nil {
		return nil, err
	}
	held, err := env.Credentials()
	if err != nil {
		return nil, err
	}
	g := &guard{Connection: connections[slug]}
	if g.Kind != connection.Access || g.CredentialProblems(held) != nil {
		return nil, problem.New(http.StatusServiceUnavailable, "trigger.guard", "This webhook's guard is not set up: it needs the access connection %.64q, with its credential.", slug)
	}
	if g.Credential != "" {
		g.secret, err = held[g.Credential].SecretToCompare(s.Vault)
	}
	return g, err
}

// checkHeaders checks the request's token. A signature is only noted, since the body has not been read yet.
func (h *Hook) checkHeaders(ctx context.Context, g *guard, header http.Header) error {
	given := strings.TrimSpace(header.Get(cmp.Or(g.Header, "Authorization")))
	if scheme, token, _ := strings.Cut(given, " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	switch g.Scheme {
	case "hmac-sha256":
		h.signed = hmac.New(sha256.New, []byte(g.secret))
		h.signature = strings.TrimPrefix(strings.TrimSpace(header.Get(cmp.Or(g.Header, "X-Signature-256"))), "sha256=")
		if h.signature != "" {
			return nil
		}
	case "oidc":
		return h.service.verifyToken(ctx, g, given)
	default:
		if subtle.ConstantTimeCompare([]byte(given), []byte(g.secret)) == 1 {
			return nil
		}
	}
	return errHookRefused
}

func (s *Service) verifyToken(ctx context.Context, g *guard, token string) (err error) {
	if token == "" {
		return errHookRefused
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: s.Outbound, Timeout: 15 * time.Second})
	issuer, known := s.issuers.Get(g.Issuer)
	if !known {
		if issuer, err = oidc.NewProvider(ctx, g.Issuer); err != nil {
			return s.issuerFailed(err)
		}
		s.issuers.Add(g.Issuer, issuer)
	}
	switch claims, err := issuer.Verifier(&oidc.Config{ClientID: g.Audience, Now: s.Now}).Verify(ctx, token); {
	case err == nil && (g.Subject == "" || g.Subject == claims.Subject):
		return nil
	case err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys"): // the library has no type for it
		return s.issuerFailed(err)
	}
	return errHookRefused
}

// issuerFailed answers 502 and not 401, so that the sender tries again.
func (s *Service) issuerFailed(err error) error {
	s.Log.Warn("a webhook's token issuer failed", "error", err)
	return problem.New(http.StatusBadGateway, "trigger.guard", "The issuer of this webhook's tokens could not be reached.")
}

// Body wraps the request's body, so that a signature can be checked once all of it has been read.
func (h *Hook) Body(body io.Reader) io.Reader {
	if h.signed == nil {
		return body
	}
	return io.TeeReader(body, h.signed)
}

// checkSignature accepts a signature in hexadecimal or in base64.
func (h *Hook) checkSignature() error {
	if h.signed == nil {
		return nil
	}
	sum := h.signed.Sum(nil)
	if hmac.Equal([]byte(strings.ToLower(h.signature)), []byte(hex.EncodeToString(sum))) || hmac.Equal([]byte(h.signature), []byte(base64.StdEncoding.EncodeToString(sum))) {
		return nil
	}
	return errHookRefused
}
