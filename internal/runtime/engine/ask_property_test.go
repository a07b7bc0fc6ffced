package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// An askingWorld is a hostile scripted model, and people and a host that act at random. It judges each
// refund by what the people were shown and have said, and asks neither the policy nor the session's asks.
type askingWorld struct {
	*till
	dice *rand.Rand
	// approved has the arguments of the one large refund that may run now.
	approved string
	made     int
}

func (w *askingWorld) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	w.callsMu.Lock()
	defer w.callsMu.Unlock()
	if request.Purpose == model.ForAgent {
		w.approved = "" // no model may come between an approval and its call
	}
	var calls []string
	for range w.dice.IntN(4) {
		calls = append(calls, pick(w.dice, refund40, refund200, refund200, refund300, `refund {"amount":"${{amount}}"}`, set(`{"amount":400}`), mail, reset, advance("done")))
	}
	if request.Workflow == "nursery" && w.dice.IntN(4) == 0 {
		calls = []string{callClerk}
	}
	return do(calls...)(ctx, request)
}

func (w *askingWorld) refund(_ context.Context, call ToolCall) (string, error) {
	w.callsMu.Lock()
	defer w.callsMu.Unlock()
	if w.answer != nil {
		return "", outage
	}
	if args := string(call.Args); args != strings.TrimPrefix(refund40, "refund ") {
		if args != w.approved {
			w.Errorf("refunded %s, but the approval was for %q", args, w.approved)
		}
		w.approved = ""
		w.made++
	}
	return "Paid.", nil
}

// act makes one invocation. Any may be refused or cut off.
func (w *askingWorld) act() {
	x, ctx, s := w.executor(), w.Context(), w.stored("s")
	switch roll := w.dice.IntN(10); {
	case s.Status == session.AwaitingDecision && roll < 7:
		choice := pick(w.dice, Choice{To: "approve"}, Choice{To: "approve"}, approveWith("approve", "amount", 150), Choice{To: "reject"}, Choice{TimeOut: true})
		args, err := ChosenValues(s.Park.Decision, choice)
		if w.approved = ""; err == nil && choice.To == "approve" {
			w.approved = string(value.JSON(args))
		}
		_, _ = x.Decide(ctx, "s", choice)
	case s.End != nil && s.End.Resumable && roll < 7:
		_, _ = x.Resume(ctx, "s")
	default:
		w.approved = ""
		_, _ = x.Send(ctx, Firing{SessionID: "s", Message: "I approve"})
	}
}

func TestALargeRefundRunsOnlyAsAPersonHasJustApprovedIt(t *testing.T) {
	made := 0
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &askingWorld{till: newTill(t, counter(asksOver100+", archmax_workflow_clerk", ""), askingClerk...), dice: rand.New(rand.NewPCG(seed, 5))}
			w.send(say(""))
			w.config.Tools[0].Run = w.refund
			w.config.Models = func(model.Purpose, string) (model.Model, error) { return w, nil }
			room := w.limitStore()
			for range 25 {
				room.Store(pick[int64](w.dice, 1, 2, 3, 5, 8, 1<<30, 1<<30, 1<<30, 1<<30, 1<<30))
				if w.answer = nil; w.dice.IntN(8) == 0 {
					w.down("refund")
				}
				w.act()
				room.Store(1 << 30)
				for len(w.unknown()) > 0 {
					w.mark(false)
				}
			}
			made += w.made
		})
	}
	if made < 20 {
		t.Errorf("only %d large refunds ran, which proves little", made)
	}
}
