package intake

import (
	"cmp"
	"context"
	"hash"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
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
	service    *Service
	deployment triggers.Deployment
	listening  bool
	// signature is what signed must come to, if the guard signs the body.
	signed    hash.Hash
	signature string
}

// OpenHook refuses what it can before the body is read.
func (s *Service) OpenHook(ctx context.Context, address string, header http.Header) (*Hook, error) {
	h := &Hook{service: s}
	var guard content.Connection
	var secret string
	err := s.DB.Read(ctx, func(tx *db.Tx) (err error) {
		d, _, err := triggers.ByAddress(tx, address)
		if h.deployment = d; err != nil || d.Type != triggers.Webhook || !d.Live && !d.Listening(tx.Now) {
			return cmp.Or[error](err, errNoHook)
		}
		h.listening = d.Listening(tx.Now)
		if err := s.throttleHook(d.ID); err != nil {
			return err
		}
		return s.Content.AtPlace(tx, sessions.Place{AgentID: d.AgentID, EnvironmentID: d.EnvironmentID}, func(env *content.EnvironmentTx) (err error) {
			guard, secret, err = s.guardOf(env, d)
			return err
		})
	})
	if err != nil || guard.Parsed == nil {
		return h, err
	}
	return h, h.checkHeaders(ctx, guard, secret, header)
}

func (s *Service) throttleHook(id string) error {
	limiter := rate.NewLimiter(hooksPerSecond, hookBurst)
	if known, found, _ := s.hookRates.PeekOrAdd(id, limiter); found {
		limiter = known
	}
	if limiter.AllowN(s.Now(), 1) {
		return nil
	}
	refusal := problem.New(http.StatusTooManyRequests, "trigger.throttled", "This webhook takes %d requests a second. Slow down, and send this one again.", hooksPerSecond)
	refusal.RetryAfter = time.Second
	return refusal
}

// Fire stores the firing.
func (h *Hook) Fire(ctx context.Context, o Occurrence) (sessions.Receipt, error) {
	if err := h.checkSignature(); err != nil {
		return sessions.Receipt{}, err
	}
	return h.service.onDeployment(ctx, h.deployment, func(env *content.EnvironmentTx, d *triggers.Deployment) (sessions.Receipt, error) {
		switch {
		case d.Address != h.deployment.Address || d.Type != triggers.Webhook:
			return sessions.Receipt{}, errNoHook
		case d.Listening(env.Tx.Now) != h.listening:
			// It passed the guard of other content than it would now execute.
			refusal := problem.New(http.StatusServiceUnavailable, "trigger.changed", "A listen window opened or closed meanwhile. Send the request again.")
			refusal.RetryAfter = time.Second
			return sessions.Receipt{}, refusal
		}
		return storeOccurrence(env, d, triggers.Webhook, o)
	})
}
