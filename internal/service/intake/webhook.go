package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/intake/sender"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Each node limits the rate of each webhook.
const (
	hooksPerSecond = 50
	hookBurst      = 250
)

var errNoHook = problem.New(http.StatusNotFound, "trigger.not_found", "There is no webhook at this address.")

// A Hook is one request to a webhook.
type Hook struct {
	service    *Service
	header     http.Header
	deployment triggers.Deployment
	// listening is set if the request is for the draft, because a member is listening to the trigger.
	listening bool
	trigger   *workflow.Trigger
	guard     guard
	// signature is nil unless the guard asks for one.
	signature *sender.Signature
	// delivery is filled in as more becomes known.
	delivery HookDelivery
}

// A HookBody is a request's body, decoded.
type HookBody struct {
	Payload any
	// Form is set if the payload is a form's fields, which are all text.
	Form bool
	// Files have the names of their fields in place of variables.
	Files []sessions.Attachment
}

// A HookAnswer is what a webhook's sender is told.
type HookAnswer struct {
	Status int
	// Receipt is nil if the request led to no firing.
	Receipt *sessions.Receipt
	// Body is the answer's JSON, or nil for an empty answer.
	Body any
}

// ReceiveHook handles a request to the webhook at an address, and notes what became of it. It calls read only once the
// request has passed the webhook's rate, and what its guard asks of the headers. read must read through [Hook.Body].
func (s *Service) ReceiveHook(ctx context.Context, address string, header http.Header, read func(*Hook) (HookBody, error)) (answer HookAnswer, err error) {
	h := &Hook{service: s, header: header}
	if err = h.open(ctx, address); err == nil {
		answer, err = h.receive(ctx, read)
	}
	if h.deployment.ID != "" {
		h.note(answer, err)
	}
	return answer, err
}

func (h *Hook) open(ctx context.Context, address string) error {
	s := h.service
	return s.DB.Read(ctx, func(tx *db.Tx) error {
		d, _, err := triggers.ByAddress(tx, address)
		if err != nil {
			return err
		}
		if h.listening = d.Listening(tx.Now); d.Type != triggers.Webhook || !d.Live && !h.listening {
			return errNoHook
		}
		h.deployment = d
		if err := s.throttleHook(d.ID); err != nil {
			return err
		}
		env, err := s.environmentOf(tx, d)
		if err != nil {
			return err
		}
		return h.readTrigger(env)
	})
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

func (h *Hook) receive(ctx context.Context, read func(*Hook) (HookBody, error)) (none HookAnswer, err error) {
	if err := h.checkHeaders(ctx); err != nil {
		return none, err
	}
	body, err := read(h)
	if err == nil {
		err = h.CheckSignature()
	}
	if err != nil {
		return none, err
	}
	request := sender.Request{Scheme: h.guard.Scheme, Header: h.header, Payload: body.Payload}
	h.delivery.Event = request.Event()
	if reply, ok := request.Handshake(); ok {
		h.delivery.Outcome = handshake
		return h.answer(http.StatusOK, nil, reply), nil
	}
	request.RemoveSecrets()
	headers := sender.Headers(h.header, h.guard.Header, h.guard.secret, h.deployment.Address)
	if h.delivery.Reason, err = whyUnwanted(h.trigger.Webhook.When, body.Payload, headers); err != nil {
		return none, err
	}
	if h.delivery.Reason != "" {
		h.delivery.Outcome = dropped
		return h.answer(http.StatusOK, nil, map[string]any{dropped: true}), nil
	}

	nameFiles(body.Files)
	receipt, err := h.store(ctx, Occurrence{Payload: body.Payload, Envelope: Envelope{h.keyOf(request), body.Files}, request: &hookRequest{headers, body.Form}})
	if err != nil {
		return none, err
	}
	if h.delivery.Outcome, h.delivery.SessionID = accepted, receipt.SessionID; receipt.Repeated {
		h.delivery.Outcome = redelivered
	}
	return h.answer(cmp.Or(h.trigger.Webhook.Status, http.StatusAccepted), &receipt, receipt), nil
}

func (h *Hook) answer(status int, receipt *sessions.Receipt, body any) HookAnswer {
	// Slack shows the body of a 200 to the person who gave a command.
	if h.guard.Scheme == connection.Slack && status == http.StatusOK && h.delivery.Outcome != handshake {
		body = nil
	}
	return HookAnswer{status, receipt, body}
}

// keyOf gives the request's idempotency key. A request that lacks what the trigger's dedupe names has the usual one.
func (h *Hook) keyOf(r sender.Request) string {
	var id string
	if declared := h.trigger.Webhook; declared.DedupePath != nil {
		id = r.Field(declared.DedupePath...)
	} else if declared.DedupeHeader != "" {
		// Some senders have a field named header in their payload.
		id = cmp.Or(r.Header.Get(declared.DedupeHeader), r.Field("header", declared.DedupeHeader))
	}
	return cmp.Or(sender.Named("dedupe", id), r.Key())
}

func (h *Hook) store(ctx context.Context, o Occurrence) (sessions.Receipt, error) {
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

// note adds the request to the webhook's deliveries. Of an error it keeps only text that is written for users.
func (h *Hook) note(answer HookAnswer, err error) {
	d := h.delivery
	d.ID, d.At, d.Status = db.NewID(), h.service.DB.Now(), answer.Status
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		d.Outcome, d.Status, d.Reason = refused, refusal.Status, cmp.Or(d.Reason, refusal.Detail)
	} else if err != nil {
		d.Outcome, d.Status, d.Reason = refused, http.StatusInternalServerError, "The request broke off, or the server failed. The server's log has the cause."
	}
	d.Event, d.Reason = strings.ToValidUTF8(fmt.Sprintf("%.100s", d.Event), "\uFFFD"), fmt.Sprintf("%.300s", d.Reason)
	h.service.deliveries.add(h.deployment.ID, d)
}
