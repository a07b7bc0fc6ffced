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
)

// guardOf looks in the content that the firing would execute. A guard that is broken lets nothing in.
func (s *Service) guardOf(env *content.EnvironmentTx, d triggers.Deployment) (guard content.Connection, secret string, err error) {
	files := env.Published()
	if d.Listening(env.Tx.Now) {
		if files, err = env.Draft.Snapshot(); err != nil {
			return guard, "", err
		}
	}
	w, err := env.WorkflowIn(files, d.Workflow)
	if err != nil || w.Trigger(d.TriggerID) == nil {
		return guard, "", errNoHook
	}
	slug := w.Trigger(d.TriggerID).Connection
	if slug == "" {
		return guard, "", nil
	}
	connections, err := env.ConnectionsFor(files)
	held, failed := env.Credentials()
	if err = cmp.Or(err, failed); err != nil {
		return guard, "", err
	}
	guard = connections[slug]
	if guard.Kind != "access" || guard.CredentialProblems(held) != nil {
		return guard, "", problem.New(http.StatusServiceUnavailable, "trigger.guard", "This webhook's guard is not set up: it needs the access connection %.64q, with its credential.", slug)
	}
	if guard.Credential != "" {
		secret, err = held[guard.Parsed.Credential].SecretToCompare(s.Vault)
	}
	return guard, secret, err
}

func (h *Hook) checkHeaders(ctx context.Context, guard content.Connection, secret string, header http.Header) error {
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
		return h.service.verifyToken(ctx, guard, given)
	default:
		if subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1 {
			return nil
		}
	}
	return errHookRefused
}

func (s *Service) verifyToken(ctx context.Context, guard content.Connection, token string) (err error) {
	if token == "" {
		return errHookRefused
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: s.Outbound, Timeout: 15 * time.Second})
	issuer, known := s.issuers.Get(guard.Issuer)
	if !known {
		if issuer, err = oidc.NewProvider(ctx, guard.Issuer); err != nil {
			return s.issuerFailed(err)
		}
		s.issuers.Add(guard.Issuer, issuer)
	}
	switch claims, err := issuer.Verifier(&oidc.Config{ClientID: guard.Audience, Now: s.Now}).Verify(ctx, token); {
	case err == nil && (guard.Subject == "" || guard.Subject == claims.Subject):
		return nil
	case err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys"): // the library has no type for it
		return s.issuerFailed(err)
	}
	return errHookRefused
}

// issuerFailed is no 401, after which a sender would not try again.
func (s *Service) issuerFailed(err error) error {
	s.Log.Warn("a webhook's token issuer failed", "error", err)
	return problem.New(http.StatusBadGateway, "trigger.guard", "The issuer of this webhook's tokens could not be reached.")
}

// Body passes the body on, past the guard's signature if it has one.
func (h *Hook) Body(body io.Reader) io.Reader {
	if h.signed == nil {
		return body
	}
	return io.TeeReader(body, h.signed)
}

// checkSignature comes when all of the body is read. A signature is hexadecimal or base64.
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
