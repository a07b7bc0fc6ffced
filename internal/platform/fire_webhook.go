package platform

import (
	"cmp"
	"context"
	"hash"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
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

// Fire stores the firing.
func (h *Hook) Fire(ctx context.Context, o Occurrence) (Receipt, error) {
	if err := h.verify(); err != nil {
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
