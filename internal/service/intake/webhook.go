package intake

import (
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

// Each node limits the rate of each webhook.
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
	// listening is set if the request is for the draft, because a member is listening to the trigger.
	listening bool
	// If the guard asks for a signature, signed hashes the body as it is read, and must come to signature.
	signed    hash.Hash
	signature string
}

// OpenHook finds the webhook at an address, and checks its rate and what its guard asks of the headers.
// So a request that will be refused is refused before its body is read.
func (s *Service) OpenHook(ctx context.Context, address string, header http.Header) (*Hook, error) {
	h := &Hook{service: s}
	g, err := db.Reading(ctx, s.DB, func(tx *db.Tx) (*guard, error) {
		d, _, err := triggers.ByAddress(tx, address)
		if err != nil {
			return nil, err
		}
		h.deployment, h.listening = d, d.Listening(tx.Now)
		if d.Type != triggers.Webhook || !d.Live && !h.listening {
			return nil, errNoHook
		}
		if err := s.throttleHook(d.ID); err != nil {
			return nil, err
		}
		env, err := s.environmentOf(tx, d)
		if err != nil {
			return nil, err
		}
		return s.guardOf(env, d)
	})
	if err != nil || g == nil {
		return h, err
	}
	return h, h.checkHeaders(ctx, g, header)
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

// Fire checks the body's signature, and stores the firing.
func (h *Hook) Fire(ctx context.Context, o Occurrence) (sessions.Receipt, error) {
	if err := h.checkSignature(); err != nil {
		return sessions.Receipt{}, err
	}
	return h.service.acceptForTrigger(ctx, h.deployment, func(env *content.EnvironmentTx, d *triggers.Deployment) (sessions.Receipt, error) {
		switch {
		case d.Address != h.deployment.Address || d.Type != triggers.Webhook:
			return sessions.Receipt{}, errNoHook
		case d.Listening(env.Tx.Now) != h.listening:
			// The draft and the current version can have different guards, and it passed only one of them.
			refusal := problem.New(http.StatusServiceUnavailable, "trigger.changed", "A listen window opened or closed meanwhile. Send the request again.")
			refusal.RetryAfter = time.Second
			return sessions.Receipt{}, refusal
		}
		return h.service.storeOccurrence(env, d, triggers.Webhook, o)
	})
}
