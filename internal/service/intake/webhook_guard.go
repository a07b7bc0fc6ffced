package intake

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/intake/sender"
	"github.com/archmax/archmax/internal/spec/connection"
)

var errHookRefused = problem.Unauthenticated("The request does not pass this webhook's guard.")

// A guard is the access connection that a webhook names, with its secret. Its Scheme is empty if there is none.
type guard struct {
	connection.Keys
	secret string
}

// readTrigger reads the trigger and its guard from the files that the firing would run on.
// A guard that is broken lets nothing in.
func (h *Hook) readTrigger(env *content.EnvironmentTx) (err error) {
	files := env.Published()
	if h.listening {
		if files, err = env.Draft.Snapshot(); err != nil {
			return err
		}
	}
	w, err := env.WorkflowIn(files, h.deployment.Workflow)
	if err != nil || w.Trigger(h.deployment.TriggerID) == nil {
		return errNoHook
	}
	if h.trigger = w.Trigger(h.deployment.TriggerID); h.trigger.Connection == "" {
		return nil
	}
	connections, err := env.ConnectionsFor(files)
	if err != nil {
		return err
	}
	held, err := env.Credentials()
	if err != nil {
		return err
	}
	c := connections[h.trigger.Connection]
	if c.Kind != connection.Access || c.CredentialProblems(held) != nil {
		return problem.New(http.StatusServiceUnavailable, "trigger.guard", "This webhook's guard is not set up: it needs the access connection %.64q, with its credential.", h.trigger.Connection)
	}
	if h.guard.Keys = c.Keys; c.Credential != "" {
		h.guard.secret, err = held[c.Credential].SecretToCompare(h.service.Vault)
	}
	return err
}

// refuse keeps the reason for the webhook's deliveries. The sender, who may be a stranger, is not told it.
func (h *Hook) refuse(reason error) error {
	h.delivery.Reason = problem.Capitalized(reason) + "."
	return errHookRefused
}

// checkHeaders checks the request's token. A signature is only noted, since the body has not been read yet.
func (h *Hook) checkHeaders(ctx context.Context) (err error) {
	g, name := h.guard, cmp.Or(h.guard.Header, "Authorization")
	given := strings.TrimSpace(h.header.Get(name))
	if scheme, token, _ := strings.Cut(given, " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	switch {
	case h.trigger.Connection == "":
	case g.Scheme != "bearer" && g.Scheme != "oidc":
		if h.signature, err = sender.NewSignature(g.Keys, g.secret, h.header, h.service.Now()); errors.Is(err, sender.ErrSecret) {
			return problem.New(http.StatusServiceUnavailable, "trigger.guard", "This webhook's guard is not set up: %v.", err)
		} else if err != nil {
			return h.refuse(err)
		}
	case given == "":
		return h.refuse(errors.New("the request has no token in the header " + name))
	case g.Scheme == "oidc":
		return h.verifyToken(ctx, given)
	case subtle.ConstantTimeCompare([]byte(given), []byte(g.secret)) != 1:
		return h.refuse(errors.New("the token in the header " + name + " is not the guard's credential"))
	}
	return nil
}

func (h *Hook) verifyToken(ctx context.Context, token string) (err error) {
	s, g := h.service, h.guard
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
	case err == nil:
		return h.refuse(errors.New("the token has another subject than the guard's"))
	case strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys"): // the library has no type for it
		return s.issuerFailed(err)
	}
	return h.refuse(errors.New("the token has expired, or is not one from the guard's issuer for its audience"))
}

// issuerFailed answers 502 and not 401, so that the sender tries again.
func (s *Service) issuerFailed(err error) error {
	s.Log.Warn("a webhook's token issuer failed", "error", err)
	return problem.New(http.StatusBadGateway, "trigger.guard", "The issuer of this webhook's tokens could not be reached.")
}

// Body wraps the request's body, so that a signature can be checked once all of it has been read.
func (h *Hook) Body(body io.Reader) io.Reader {
	if h.signature == nil {
		return body
	}
	return io.TeeReader(body, h.signature)
}

// CheckSignature checks the body that has been read, if the guard asks for a signature.
func (h *Hook) CheckSignature() error {
	if h.signature == nil {
		return nil
	}
	if err := h.signature.Verify(); err != nil {
		return h.refuse(err)
	}
	return nil
}
